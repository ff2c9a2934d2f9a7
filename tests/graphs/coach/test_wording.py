"""The documented wording, which code reads, and other words, which it does not guess at."""

import re
from datetime import UTC, date

import pytest
from hypothesis import given
from hypothesis import strategies as st

from graphs.coach.agents.logbook import session_of
from graphs.coach.wording.days import read_day
from graphs.coach.wording.phrases import WORDING, is_about_training, read_phrases
from graphs.coach.wording.plans import read_wishes

TODAY = date(2026, 12, 25)  # a Friday


@pytest.mark.parametrize("phrase", re.findall("“(.+?)”", WORDING))
def test_the_wording_that_it_shows_is_understood(phrase):
    assert read_phrases(phrase, TODAY)[1] == []
    assert is_about_training(phrase)


@pytest.mark.parametrize(
    ("text", "distance", "time", "day"),
    [
        ("8k run today, 42 min", "8k", "42:00", 25),
        ("coach: ran 7 km, 38 minutes, December 3rd", "7 km", "38:00", 3),
        ("ran 21.1 km in 1h45 on Sunday", "21.1 km", "1:45:00", 20),
        ("I swam 400 m in 8:30 last Friday!", "400 m", "8:30", 18),
    ],
)
def test_a_session_in_the_documented_words(text, distance, time, day):
    (told,) = read_phrases(text, TODAY)[0].log
    assert (told.distance, told.time, told.day.day) == (distance, time, day)


@pytest.mark.parametrize(
    "text",
    [
        "8k run today?",
        "10 km run on Sunday",
        "my sister ran 8 km today",
        "I almost ran 8 km",
        "ran 8 km at 7:30",
        "ran 8 km last week",
        "do not delete my last session",
    ],
)
def test_other_words_are_never_guessed_at(text):
    request, unread = read_phrases(text, TODAY)
    assert unread
    assert not request.model_dump(exclude_defaults=True)


@pytest.mark.parametrize(
    "text",
    [
        "I swam 1500 m in the lake",
        "ran 8 km with the dog",
        "coach: what should I run today?",
    ],
)
def test_a_session_in_other_words_reaches_the_coach_and_not_a_search(text):
    assert is_about_training(text)


@pytest.mark.parametrize(
    "text",
    [
        "we did 5k in sales",
        "we have a 5k run rate",
        "can I run on Windows?",
        "is my 401k taxed?",
        "I ran 3 hosts",
        "the job ran for 30 minutes, why?",
        "Who ran a marathon fastest?",
        "what is the world record for a 10k run?",
        "make a 12-week plan for onboarding",
        "make a training plan for new hires",
        "Please, make a sandwich",
    ],
)
def test_talk_of_work_does_not(text):
    assert not is_about_training(text)


def test_the_end_of_a_long_message_is_not_dropped_in_silence():
    text = f"ran 5 km today.{' ' * 576}ran 8 km in 42:10 yesterday"
    request, unread = read_phrases(text, TODAY)
    assert ([told.distance for told in request.log], unread) == (["5 km"], ["ran 8 km…"])


WORDS = "ran run 8 km 0 m 99:59 1h on in 30 february 0000 2026-13-01 how far did i my plan show , ."


@given(st.lists(st.sampled_from(WORDS.split()), max_size=9).map(" ".join))
def test_no_wording_breaks_the_reader(text):
    request, _ = read_phrases(text, TODAY)
    assert len(request.log) <= text.count("ran") + text.count("run")


@pytest.mark.parametrize(
    ("told", "sport", "metres", "seconds", "day"),
    [
        ("ran 8 km in 42:10 today", "run", 8000, 2530, 4),
        ("Yesterday I cycled 25 miles in 1h30", "ride", 40_234, 5400, 3),
        ("swam 1,500 m in 32 minutes", "swim", 1500, 1920, 4),
    ],
)
def test_a_session_told_in_words(told, sport, metres, seconds, day):
    today = date(2026, 3, 4)
    (logged,) = read_phrases(told, today)[0].log
    session = session_of(logged, today, UTC)
    assert (session.sport, round(session.metres), session.seconds, session.day(UTC).day) == (
        sport,
        metres,
        seconds,
        day,
    )
    assert not read_phrases("Should I run 8 km tomorrow?", today)[0].log


@pytest.mark.parametrize(
    "text",
    [
        "I did not run 10 km today",
        "I ran out of time so skipped my 15 km",
        "ran the migration on 5m rows",
        "ran 400 km of cable",
        "can I run docker on windows?",
        "how do I fix my test runs?",
    ],
)
def test_what_is_not_training_is_not_taken_for_it(text):
    assert not is_about_training(text)


def test_two_distances_in_a_sentence_are_left_unread():
    _, unread = read_phrases("ran 2 km warmup and 8 km tempo in 55:00", date(2026, 3, 4))
    assert unread


@pytest.mark.parametrize(
    "text",
    [
        "rode 25 miles in 1h30 yesterday",
        "swam 1500 m in 42 min on 14 March, 150 bpm",
        "walked 5 km at 9:30/km on Monday",
        "ran 5 km anyway",
        "delete my last walk",
        "how is my training going over 12 weeks?",
        "show my recent swims",
        *(f"how far did I run {when}?" for when in ("this week", "in 2026", "yesterday")),
        "show my plan for next week",
        "See how my training is going, then adjust my half-marathon plan",
        "Coach, make a 12-week plan",
        "Make a 10k plan. 4 hours a week. Never on Tuesdays.",
    ],
)
def test_the_wording_of_the_manual_is_understood(text):
    assert read_phrases(text, TODAY)[1] == []
    assert is_about_training(text)


@pytest.mark.parametrize(
    ("text", "wishes"),
    [
        (
            "Make a half-marathon plan for 14 March, 3,5 hours a week",
            {"race": "half marathon", "race_date": date(2027, 3, 14), "weekly_hours": 3.5},
        ),
        ("I did a 5k once, make a 12-week marathon plan", {"race": "marathon", "weeks": 12}),
        ("I can never run on Mondays, make a cycling plan", {"sport": "ride"}),
        ("I’ve never run before. Make a 5k plan", {"sport": "run", "race": "5k"}),
        ("make a 10k plan, never on Monday or Friday", {"days_off": ["monday", "friday"]}),
        ("I make a mess of hills, adjust my plan", {"afresh": False, "race": ""}),
    ],
)
def test_wishes_come_from_the_words_that_ask_for_the_plan(text, wishes):
    assert read_wishes(text, [], [], TODAY).model_dump(include=set(wishes)) == wishes


@pytest.mark.parametrize(
    ("text", "unread"),
    [
        ("delete my last run. delete my last ride", "delete my last ride"),
        ("show my plan. " * 4 + "show my recent runs", "show my recent runs"),
        ("ran 5 km. " * 15, "ran 5 km"),
        ("ran 8 km on a sore knee, make a 10k plan", "ran 8 km on a sore knee"),
    ],
)
def test_no_request_is_dropped_in_silence(text, unread):
    assert read_phrases(text, TODAY)[1] == [unread]


def test_a_leap_day_is_found_from_a_year_that_has_none():
    assert read_day("29 february", date(2027, 12, 1), ahead=True) == date(2028, 2, 29)
    assert read_day("29 feb", date(2029, 1, 5), ahead=False) == date(2028, 2, 29)
