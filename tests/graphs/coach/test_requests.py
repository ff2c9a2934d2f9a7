"""What people say to the coach, with a model, with none, and while the model is down."""

import re
from datetime import date

import pytest

from graphs.coach.training.profile import AthleteProfile
from graphs.coach.wording.phrases import WORDING
from tests.servers.model import Call, Refuse


@pytest.fixture
async def alone(athlete_with):
    """With no model."""
    return await athlete_with(model=False)


@pytest.fixture
async def helped(athlete_with):
    """With a model that hands over to the coach, fills in `forms` and accepts each draft."""
    athlete = await athlete_with(model=True)
    athlete.forms = {}

    def respond(request):
        if request.schema == "Draft":
            return {"weeks": re.findall(r"^\d{4}-\d\d-\d\d: .*", request.last, re.MULTILINE)}
        if request.schema:
            return athlete.forms.get(request.schema, {"problems": []})
        return Call("coach", question=request.last) if request.tools else "Keep it up."

    athlete.model.respond = respond
    return athlete


async def test_what_is_not_understood_is_said_and_the_rest_is_done(alone):
    answer = await alone.say("ran 5 km yesterday and ran 3 km with the dog")
    assert "Thu 2026-12-24: run 5 km" in answer.text
    assert "nothing for “ran 3 km with the dog”" in answer.text
    assert WORDING in answer.text and "need a capable model" in answer.text
    assert await alone.distances() == [5]


async def test_a_limit_on_agents_hides_nothing_that_was_left_undone(alone):
    settings = alone.context.settings.model_copy(update={"coach_max_steps": 1})
    unread = await alone.say("ran 5 km yesterday and ran 3 km with the dog", settings=settings)
    assert "nothing for “ran 3 km with the dog”" in unread.text
    unplanned = await alone.say("ran 8 km today, make a marathon plan", settings=settings)
    assert "COACH_MAX_STEPS" in unplanned.text
    assert "COACH_MAX_STEPS" not in (await alone.say("ran 2 km on Monday", settings=settings)).text
    assert await alone.distances() == [2, 5, 8]


async def test_the_last_session_is_the_one_logged_last(alone):
    await alone.say("ran 8 km today")
    await alone.say("ran 60 km on Monday")
    assert "run 60 km" in (await alone.say("delete my last session")).text
    assert await alone.distances() == [8]


async def test_a_repeated_run_asks_before_it_deletes(alone):
    await alone.say("ran 8 km today. ran 9 km yesterday")
    card = await alone.say("delete my last run", repeats_work=True)
    assert "run 9 km" in card.pause.text
    assert "Nothing was deleted" in (await alone.decide(card, "reject")).text
    await alone.decide(await alone.say("delete my last run", repeats_work=True))
    assert await alone.distances() == [8]


async def test_totals_and_averages_cover_the_right_days(alone):
    await alone.say("ran 10 km on 14 December. ran 10 km on 16 December")
    assert "| Volume a week | 20 km | – |" in (await alone.say("how is my training going?")).text
    await alone.say("ran 7 km on 30 November. cycled 30 km on 2 December")
    total = (await alone.say("How far did I run in December?")).text
    assert total.startswith("**20 km** in 2 runs from 2026-12-01 to 2026-12-25.")
    assert "**7 km**" in (await alone.say("how far did I run last month?")).text


async def test_an_adjusted_plan_keeps_what_the_person_set(alone):
    await alone.say("ran 4 km on Monday")
    card = await alone.say("make a half marathon plan for 2027-05-23")
    weeks = card.pause.arguments["weeks"]
    weeks[next(n for n, week in enumerate(weeks) if "13 Jan" in week or "11 Jan" in week)] = (
        "Wed 13 Jan intervals 5x1km, Sun long 5 km"
    )
    assert "intervals run, 5 km" in (await alone.decide(card, "edit", weeks=weeks)).text
    before = await alone.records.plan()

    alone.wait(18)
    assert "intervals run, 5 km" in (await alone.say("what is my run tomorrow?")).text
    assert "Wed 13 Jan intervals 5 km" in (await alone.say("show my plan")).text
    card = await alone.say("I missed this week, adjust my plan")
    assert "This changes" in card.pause.text
    await alone.decide(card)
    after = await alone.records.plan()
    assert "intervals run, 5 km" in (await alone.say("what is my run tomorrow?")).text
    assert [s.day for s in after.sessions] == [s.day for s in before.sessions]
    assert sum(s.metres for s in after.sessions) < sum(s.metres for s in before.sessions)


async def test_a_plan_for_another_race_leaves_the_profiles_race_alone(alone):
    half = AthleteProfile(goal="Half marathon under 1:50", race_date=date(2027, 5, 23))
    await alone.records.save_profile(half)
    await alone.decide(await alone.say("A bit sore from yesterday, make a 10k plan for 14 March"))
    assert await alone.records.profile() == half
    assert "10k on 2027-03-14" in (await alone.say("adjust my plan")).pause.text
    card = await alone.say("make a half marathon plan")
    assert "half marathon on 2027-05-23" in card.pause.text
    assert "is past" in (await alone.say("make a 10k plan for 2026-03-14")).text


async def test_a_memory_is_not_training_and_is_found_without_a_model(alone):
    fact = "the training plan for new hires is in Notion"
    assert fact in (await alone.in_channel(f"remember that {fact}")).notes[0]
    for asked in ("Where is the training plan for new hires?", "what do you remember?"):
        assert fact in (await alone.in_channel(asked)).text
    assert fact not in (await alone.say("what do you remember?")).text

    await alone.say("Remember that I can never run on Tuesdays")
    card = await alone.say("make a 10k plan")
    assert "No training on Tuesdays" in card.pause.text
    assert "Tue" not in " ".join(card.pause.arguments["weeks"])


async def test_asking_what_is_remembered_goes_to_neither_the_coach_nor_a_search(alone):
    await alone.say("remember that my marathon is on 3 May")
    assert "3 May" in (await alone.say("What do you remember about my marathon?")).text
    assert "nothing about that" in (await alone.say("what do you remember about tax?")).text


async def test_a_first_session_by_pace_and_a_first_plan(alone):
    assert "run 10 km, 55:00" in (await alone.say("ran 10 km at 5:30/km")).text
    assert "no full week to compare" in (await alone.say("how is my training going?")).text
    card = await alone.say("Please make a 10k plan, never on Fridays")
    assert "No training on Fridays" in card.pause.text


async def test_a_change_keeps_the_plan_when_the_model_fails_to_read_the_wishes(helped):
    helped.forms = {"CoachRequest": {"plan": True}, "Wishes": Refuse(500, "down")}
    await helped.decide(await helped.say("make a 10k plan"))
    assert "the same plan" in (await helped.say("move my long runs to Saturday")).pause.text


async def test_the_documented_wishes_are_followed(alone):
    card = await alone.say("make a 12-week plan, 3.5 hours a week, never on Sundays")
    assert "in 12 weeks" in card.pause.text
    await alone.decide(card)
    assert (await alone.records.profile()).weekly_hours == 3.5


async def test_the_model_sees_the_session_that_it_is_asked_to_correct(helped):
    await helped.say("ran 9 km in 35:00 yesterday")
    helped.forms["CoachRequest"] = {"advice": True}
    await helped.say("oops, that was 6 km")
    (asked,) = (r for r in helped.model.requests if r.schema == "CoachRequest")
    assert "2026-12-24: run 9 km, 35:00" in asked.text


async def test_a_correction_that_deletes_nothing_logs_nothing(helped):
    told = {"sport": "run", "day": "2026-12-24", "distance": "6 km"}
    helped.forms["CoachRequest"] = {"delete": {"day": "2026-12-24"}, "log": [told]}
    assert "logged nothing" in (await helped.say("my watch was wrong, that was 6 km")).text
    assert await helped.distances() == []


async def test_a_model_reads_and_code_checks_and_computes(helped):
    told = {"sport": "run", "day": "2026-12-24", "distance": "2 km + 6 x 500 m", "pace": "5:00 /km"}
    helped.forms["CoachRequest"] = {"log": [told, told | {"day": "2026-12-31"}]}
    answer = await helped.say("gestern Intervalle gemacht")
    assert "run 5 km, 25:00, 5:00 /km" in answer.text
    assert "cannot log a session on 2026-12-31" in answer.text
    assert (await helped.distances(), len(helped.model.requests)) == ([5], 2)


async def test_memories_reach_the_planner_and_a_day_off_binds_the_model(helped):
    helped.model.script(Call("remember", fact="Tuesday is choir night"), "Noted.")
    await helped.say("Remember that Tuesday is choir night")
    helped.forms = {"CoachRequest": {"plan": True}, "Wishes": {"days_off": ["tuesday"]}}
    respond = helped.model.respond
    helped.model.respond = lambda r: (
        {"weeks": ["", "2026-12-28: Tue easy 3 km"]} if r.schema == "Draft" else respond(r)
    )
    card = await helped.say("get me fit")
    asked = [r for r in helped.model.requests if r.schema in ("Wishes", "Draft")]
    assert all("choir night" in request.text for request in asked)
    assert "Tue " not in " ".join(card.pause.arguments["weeks"])


async def test_logging_and_trends_work_while_the_model_is_down(helped):
    helped.model.respond = lambda request: Refuse(500, "down")
    assert "Logged" in (await helped.say("8k run today, 42 min")).text
    assert "This week so far: 8 km" in (await helped.say("How is my training going?")).text


async def test_with_no_model_a_memory_that_is_not_applied_is_named(alone):
    await alone.say("remember that my wife can never run on Sundays")
    await alone.say("remember that I work late, so I can never run on Mondays")
    card = (await alone.say("make a 10k plan")).pause.text
    assert "No training on Mondays." in card
    assert card.count("did not apply") == card.count("memory: “my wife can never run") == 1


async def test_two_like_sessions_in_one_message_are_both_kept(helped):
    ride = {"sport": "ride", "day": "2026-12-25", "distance": "12 km"}
    helped.forms["CoachRequest"] = {"log": [ride, ride]}
    answer = await helped.say("Biked to work and back, 12 km each way")
    assert await helped.distances() == [12, 12]
    assert [button.label for button in answer.buttons] == [
        "Undo 1: ride 12 km",
        "Undo 2: ride 12 km",
    ]

    helped.forms["CoachRequest"] = {"log": [ride] * 3}
    await helped.say("rode that three times today")
    assert await helped.distances() == [12, 12, 12]
    helped.forms["CoachRequest"] = {"delete": {"km": 12, "count": 2}}
    await helped.say("two of those were last week")
    assert await helped.distances() == [12]


async def test_a_session_told_twice_is_added_only_when_they_insist(alone):
    await alone.say("ran 5 km and ran 5 km")
    assert "looks like one that I have" in (await alone.say("ran 5 km")).text
    await alone.say("ran 5 km anyway")
    assert await alone.distances() == [5, 5, 5]


@pytest.mark.parametrize(
    ("text", "logged"),
    [
        ("a 30 minute jog", "run 30 min"),
        ("went for a 45-minute walk yesterday", "2026-12-24: walk 45 min"),
        ("cycled for 1.5 hours", "ride 90 min"),
    ],
)
async def test_a_session_by_time_alone_is_logged_and_counted(alone, text, logged):
    assert logged in (await alone.say(text)).text
    assert f"so far: {logged[-6:]}" in (await alone.say("how is my training going?")).text


@pytest.mark.parametrize("text", ["ran 5m in 40:00", "rode 100m", "swam 2 m in 1h"])
async def test_a_distance_that_is_hardly_metres_is_asked_about(alone, text):
    assert re.search(r"Did you mean (\d+) miles or \1 km\?", (await alone.say(text)).text)
    assert await alone.distances() == []


async def test_a_new_runner_starts_with_a_walk_on_a_real_date(alone):
    card = await alone.say("I've never run before. Make a 5k plan")
    first, second = card.pause.arguments["weeks"][:2]
    assert first == "Sun 27 Dec easy walk 20 min"
    assert "Dec run-walk 20 min (jog 1 min, walk 2)" in second
    saved = await alone.decide(card)
    assert "changed nothing" not in saved.text
    assert b"Walk: easy\\, 20 min" in saved.attachments[0].content
    alone.wait(2)
    await alone.say("walked 20 min")
    assert "1 of 1 session due" in (await alone.say("show my plan")).text


async def test_a_models_walks_stay_walks_and_its_early_runs_are_sent_back(helped):
    drafts = [
        "Mon walk 2 km, Wed run/walk 20 minutes, Sat easy 2 km",
        "Mon walk 2 km, Wed run/walk 20 min",
    ]
    helped.forms = {"CoachRequest": {"plan": True}, "Wishes": {}}
    respond = helped.model.respond
    helped.model.respond = lambda r: (
        {"weeks": [f"2026-12-28: {drafts.pop(0)}"]} if r.schema == "Draft" else respond(r)
    )
    await helped.decide(await helped.say("I've never run before, get me started"))
    sessions = (await helped.records.plan()).sessions
    assert [(s.name, s.extent("km")) for s in sessions] == [
        ("easy walk", "2 km"),
        ("run-walk", "20 min"),
    ]


@pytest.mark.parametrize(
    "text", ["ran 8 km today, make a marathon plan", "8k run today, 42 min. Make a marathon plan"]
)
async def test_a_session_before_a_request_for_a_plan_is_logged_and_is_not_its_race(alone, text):
    assert "A plan for marathon" in (await alone.say(text)).pause.text
    assert await alone.distances() == [8]
