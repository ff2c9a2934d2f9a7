"""Reading a watch's schedule, and working out its runs."""

from datetime import datetime, time
from zoneinfo import ZoneInfo

import pytest
from hypothesis import given
from hypothesis import strategies as st

from bot.domain.schedule import DAYS, Schedule, zone_named
from bot.domain.watch_request import from_form, from_wording
from graphs.watches.form import WatchForm

OSLO = "Europe/Oslo"


@pytest.mark.parametrize(
    ("words", "schedule"),
    [
        ("daily", "day at 09:00 (Europe/Oslo)"),
        ("weekly", "Monday at 09:00 (Europe/Oslo)"),
        ("every day at 8am", "day at 08:00 (Europe/Oslo)"),
        ("daily at 17", "day at 17:00 (Europe/Oslo)"),
        ("daily at 7.30", "day at 07:30 (Europe/Oslo)"),
        ("daily 12am", "day at 00:00 (Europe/Oslo)"),
        ("daily 17:00 UTC", "day at 17:00 (UTC)"),
        ("every weekday 8:15 america/new_york:", "weekday at 08:15 (America/New_York)"),
        ("weekly every Friday at 4pm", "Friday at 16:00 (Europe/Oslo)"),
        ("weekly on Sun", "Sunday at 09:00 (Europe/Oslo)"),
        ("weekly Sat 4pm", "Saturday at 16:00 (Europe/Oslo)"),
        ("weekly Monday and Thursday", "Monday and Thursday at 09:00 (Europe/Oslo)"),
        ("every sun, wed, and fri noon", "Wednesday, Friday and Sunday at 12:00 (Europe/Oslo)"),
    ],
)
@pytest.mark.parametrize("question", ["Oslo news", "50 best films", "digest of <#C1|general>"])
def test_the_documented_wording_is_taken(words, schedule, question):
    request = from_wording(f"{words} {question}")
    assert (request.problem, request.question) == ("", question)
    assert str(request.schedule(OSLO)) == f"every {schedule}"


@pytest.mark.parametrize(
    "text",
    [
        "daily at 8 Oslo news",
        "daily 3.14 release news",
        "daily 8 news",
        "weekly Friday 16 Oslo news",
        "daily 25:00 Oslo news",
        "daily 9am PST Oslo news",
        "daily 9am New York time Oslo news",
        "daily 17:00 UTC+2 Oslo news",
        "daily 9am and 5pm Oslo news",
        "daily 9am, 5pm Oslo news",
        "daily in the evening Oslo news",
        "daily Oslo news at 8pm",
        "daily except Sundays Oslo news",
        "daily 8am Oslo news, but not on weekends",
        "weekly Monday to Thursday Oslo news",
        "weekly Oslo news on Fridays",
        "weekly on the 1st Oslo news",
        "every other Friday Oslo news",
        "Friday Oslo news",
        "weekly mon-fri Oslo news",
        "weekly mon thu Oslo news",
        "daily 8 o'clock Oslo news",
        "daily 0800 Oslo news",
        "daily 9am Europe/Olso Oslo news",
        "daily 9am +02:00 Oslo news",
        "daily 9am in Tokyo Oslo news",
        "hourly Oslo news",
        "daily 8am",
        "weekly Sun Microsystems news",
        "weekly sat nav reviews",
        "weekly Monday Night Football scores",
        "weekly Sunday Times bestsellers",
    ],
)
def test_other_wording_is_not_guessed_at(text):
    assert from_wording(text).problem


@given(
    st.lists(
        st.sampled_from(
            [
                "daily",
                "weekly",
                "every",
                "at",
                "8",
                "99",
                "4pm",
                "7:61",
                "fri",
                "and",
                "UTC",
                ",",
                "x",
            ]
        )
    )
)
def test_any_words_give_a_schedule_or_a_problem(words):
    request = from_wording(text := " ".join(words))
    assert text.endswith(request.question)
    assert request.problem or (request.question and request.schedule(OSLO).after(1e9) > 1e9)


def test_a_models_form_only_cuts_the_schedule_out_of_the_question():
    text = "What was said in <#C1|friday> on Friday? each friday, at teatime"
    form = WatchForm(schedule_words=["each Friday", "at teatime"], days=["Friday"], time="16:00")
    request = from_form(form, text)
    assert (request.problem, request.question) == ("", "What was said in <#C1|friday> on Friday?")
    form = WatchForm(schedule_words=["friday"], days=["Friday"])
    assert from_form(form, "<#C1|friday> friday").question == "<#C1|friday>"


@pytest.mark.parametrize(
    "slip",
    [
        {"days": []},
        {"time": "24:30"},
        {"time": "morning"},
        {"timezone": "IST"},
        {"schedule_words": ["every Friday"]},
        {"schedule_words": []},
        {"schedule_words": ["fridays Oslo"]},
        {"doubt": "Which Friday?"},
    ],
)
def test_a_models_slip_or_doubt_is_a_problem(slip):
    sound = {"schedule_words": ["fridays"], "days": ["Friday"]}
    assert not from_form(WatchForm(**sound), "fridays Oslo").problem
    assert from_form(WatchForm(**sound | slip), "fridays Oslo").problem


def test_zones_are_found_by_name_or_city():
    names = ["utc", " new  york ", "EUROPE/OSLO", "EST", "Central", "../etc"]
    assert list(map(zone_named, names)) == ["UTC", "America/New_York", OSLO, None, None, None]


@pytest.mark.parametrize(
    ("start", "runs"),
    [
        ("2027-03-27", ["27 02:30 +0100", "28 03:30 +0200", "29 02:30 +0200"]),
        ("2027-10-30", ["30 02:30 +0200", "31 02:30 +0200", "01 02:30 +0100"]),
    ],
)
def test_a_skipped_or_repeated_time_comes_once(start, runs):
    schedule = Schedule.on(range(7), time(2, 30), OSLO)
    moment = datetime.fromisoformat(start).replace(tzinfo=ZoneInfo(OSLO)).timestamp()
    for run in runs:
        moment = schedule.after(moment)
        assert f"{datetime.fromtimestamp(moment, ZoneInfo(OSLO)):%d %H:%M %z}" == run


@given(
    st.sets(st.integers(0, 6), min_size=1),
    st.sampled_from([OSLO, "America/Santiago", "Australia/Lord_Howe", "Asia/Kathmandu"]),
    st.floats(1.7e9, 1.9e9),
)
def test_a_week_has_one_run_on_each_chosen_day(days, zone, moment):
    schedule = Schedule(**Schedule.on(days, time(8, 15), zone).stored())
    runs = [schedule.local(moment := schedule.after(moment)).split() for _ in days]
    assert {(run[0], run[-1]) for run in runs} == {(DAYS[day], "08:15") for day in days}


def test_a_schedule_stored_by_the_first_release_is_read_and_written_alike():
    stored = {"every": "weekly", "timezone": OSLO, "weekday": 4, "hour": 16}
    assert str(Schedule(**stored)) == "every Friday at 16:00 (Europe/Oslo)"
    assert Schedule.on([4], time(16), OSLO).stored() == stored


@pytest.mark.parametrize(
    ("request_", "after", "due"),
    [
        ("daily 10 best films", "2027-03-27 09:00", "2027-03-28 09:00"),  # the clocks change
        ("weekdays at 4pm 10 best films", "2027-01-01 17:00", "2027-01-04 16:00"),
        ("weekly 4 p.m. thurs 10 best films", "2027-01-01 17:00", "2027-01-07 16:00"),
        ("daily at noon 10 best films", "2027-01-01 17:00", "2027-01-02 12:00"),
        ("Weekly on sundays 0:30: 10 best films", "2027-01-01 17:00", "2027-01-03 00:30"),
    ],
)
def test_a_watch_is_due_in_its_owners_time(request_, after, due):
    request = from_wording(request_)
    schedule, question = request.schedule("Europe/Oslo"), request.question
    after, due = (
        datetime.fromisoformat(t).replace(tzinfo=ZoneInfo("Europe/Oslo")).timestamp()
        for t in (after, due)
    )
    assert (schedule.after(after), question) == (due, "10 best films")
    assert "time of day" in from_wording("daily 25:00 films").problem
