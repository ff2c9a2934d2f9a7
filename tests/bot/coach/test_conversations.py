"""The coach, from a file in a DM to an approved plan."""

import io
import re
import time
import zipfile
from datetime import UTC, datetime
from urllib.parse import parse_qs, urlsplit

import aiohttp
import pytest

from bot.sandbox.reading import buttons_of, text_of
from graphs.coach.store.records import TrainingRecords
from graphs.coach.training.activity import Activity
from tests.bot.listeners.test_history import steps_in
from tests.graphs.coach.exports import export
from tests.servers.model import Call, Hold
from tests.servers.strava import StravaServer

REQUEST = "See how my training is going, then adjust my half-marathon plan"


def coaching(request):
    """Asks for trends and a plan, and accepts the plan that rules give."""
    match request.schema:
        case "CoachRequest":
            return {"show": [{}], "plan": True}
        case "Draft":
            return {"weeks": re.findall(r"^\d{4}-\d\d-\d\d: .*", request.last, re.MULTILINE)}
        case "Critique":
            return {"problems": []}
        case "Wishes":
            return {"race": "half marathon", "race_km": 21.0975}
    return Call("coach", question=request.last) if request.tools else "Keep it up."


@pytest.fixture
async def office(office):
    office.model.respond = coaching
    return office


def reader(office, user="UALICE"):
    return TrainingRecords(office.bot.engine.context.database, user)


async def test_from_an_imported_file_to_an_approved_plan(office):
    assert "Read 36 runs (312 km)" in text_of(
        await office.dm("", files=[("activities.csv", export())])
    )
    assert "Added 0" in text_of(await office.dm("", files=[("activities (1).csv", export())]))
    assert not office.model.requests

    hold = Hold({"problems": []})
    office.model.respond = lambda r: hold if r.schema == "Critique" else coaching(r)
    asked = await office.say(REQUEST, channel="DALICE")
    assert "Data" in text_of(await office.shows(await office.stop_button(asked), "Planner"))
    hold.release()
    card = await office.reply_to(asked)
    assert "half marathon" in text_of(card)
    assert not await reader(office).plans()

    answer = await office.press(card, "Approve")
    assert re.search(r"Volume a week.*Saved.*Keep it up", text_of(answer), re.DOTALL)
    await office.idle()
    assert [m["files"][0]["name"][-4:] for m in office.replies(answer)] == [".png", ".ics"]
    assert len(await reader(office).plans()) == 1

    history = await office.open(answer, "History")
    draft = await office.open(history, "Open", nth=steps_in(history).index("planner/draft"))
    assert "endurance coach" in text_of(draft)
    branch = await office.new_thread(office.slack.click(draft, "Replay"), "DALICE")
    again = await office.reply_to(branch)
    assert "Approve" in buttons_of(again)
    assert sum(request.schema == "CoachRequest" for request in office.model.requests) == 1
    await office.slack.submit(await office.open(again, "Reject"))
    assert "not saved" in text_of(await office.reply_to(again))


async def test_a_reckless_draft_is_revised_and_an_edit_is_read_before_it_is_saved(office):
    drafts = [{"weeks": ["Mon long 60 km, Tue long 60 km, Sun long 60 km"] * 3}]
    office.model.respond = lambda r: drafts.pop() if r.schema == "Draft" and drafts else coaching(r)
    card = await office.dm(REQUEST)
    revision = [request for request in office.model.requests if request.schema == "Draft"][1]
    assert "too big a step up" in revision.last
    assert "60 km" not in text_of(card)

    await office.slack.submit(await office.open(card, "Edit"), {"weeks": "whenever I like"})
    card = await office.reply_to(card)
    assert "could not read that" in text_of(card)
    await office.slack.submit(await office.open(card, "Edit"), {"weeks": "rest\nTue easy 3 km"})
    assert "1 session" in text_of(await office.reply_to(card))


async def test_with_no_model_and_in_step_mode_it_takes_the_same_way(office_with):
    office = await office_with(llm_provider="none")
    logged = await office.dm("ran 8 km in 42:10 today")
    assert "run 8 km, 42:10, 5:16 /km" in text_of(logged)
    await office.dm("step on", logged)
    card, steps = await office.dm(REQUEST, logged), []
    while buttons := {"Continue", "Approve"}.intersection(buttons_of(card)):
        steps.append(card["text"].removeprefix("Next: "))
        card = await office.press(card, buttons.pop())
    wanted = ["coach/data", "coach/planner", "planner/critique", "Save this plan?", "coach/chat"]
    assert [step for step in steps if step in wanted] == wanted
    assert "Saved." in text_of(card)


async def test_it_is_private_careful_with_pain_and_can_be_switched_off(office):
    await office.dm("", files=[("activities.csv", export())])
    assert "direct message" in text_of(await office.ask(REQUEST))
    assert len(office.model.requests) == 1
    office.model.script(Call("coach", question="UALICE's runs; my knee hurts"), {"advice": True})
    assert "physiotherapist" in text_of(await office.dm("show me", user="UBOB"))
    assert "nothing recorded" in office.model.requests[-1].text

    await office.restart(footnote_coach=False)
    office.model.script("Hello.")
    await office.dm("hello")
    assert "coach" not in office.model.requests[-1].tools


async def test_the_profile_is_edited_and_everything_is_exported_and_deleted(office):
    await office.dm("", files=[("activities.csv", export())])
    await office.slack.command("/footnote", "coach")
    panel = await office.whisper("36 activities")
    form = await office.open(panel, "Edit profile")
    assert "race_date" in (await office.slack.submit(form, {"race_date": "soon"}))["errors"]
    assert "past" in str(await office.slack.submit(form, {"race_date": "2020-01-01"}))
    await office.slack.submit(form, {"goal": "Marathon", "units": "miles"})
    office.model.script(Call("coach", question="trends"), {"show": [{}]})
    trends = await office.dm("how am I doing")
    assert "/mi" in text_of(trends)

    await office.open(panel, "Export")
    packed = office.slack.workspace.contents[office.slack.messages("DALICE")[-1]["files"][0]["id"]]
    assert b"Marathon" in zipfile.ZipFile(io.BytesIO(packed)).read("profile.json")
    await office.idle()
    await office.slack.submit(await office.open(panel, "Delete everything"))
    assert await reader(office).count() == 0
    assert "Nothing has run" in text_of(await office.open(trends, "History"))


async def test_strava_connects_once_is_not_synced_again_after_a_crash_and_disconnects(office_with):
    async with StravaServer() as strava, aiohttp.ClientSession() as browser:
        office = await office_with(**strava.settings)
        strava.add(time.time() - 86_400)
        await office.slack.command("/footnote", "coach")
        link = re.search(r"<(http[^|]+)", text_of(await office.whisper("Connect Strava")))[1]
        state = parse_qs(urlsplit(link.replace("&amp;", "&")).query)["state"][0]
        query = {"state": state, "code": "good", "scope": "read,activity:read_all"}
        url = f"{office.bot.url}/strava/callback"
        assert [(await browser.get(url, params=query)).status for _ in range(2)] == [200, 400]

        hold = Hold()
        office.model.respond = lambda r: hold if r.schema == "Draft" else coaching(r)
        asked = await office.say(REQUEST, channel="DALICE")
        await hold.reached.wait()
        listed, office.model.respond = len(strava.lists), coaching
        await office.restart()
        assert "Approve" in buttons_of(await office.reply_to(asked))
        assert (len(strava.lists), await reader(office).count()) == (listed, 1)

        await office.slack.command("/footnote", "coach")
        await office.open(await office.whisper("1 activity"), "Disconnect Strava")
        assert (strava.access, await reader(office).count()) == (None, 0)


async def test_only_a_race_date_is_one_and_a_session_can_be_taken_back(office_with):
    office = await office_with(llm_provider="none")
    await office.dm("ran 8 km in 42:10 today")
    assert "Deleted" in text_of(await office.dm("delete my last session"))
    assert await reader(office).count() == 0
    away = await office.dm("adjust my half-marathon plan: I am away on 10 January, my knee is sore")
    assert "A plan for half marathon:" in text_of(away)
    assert "physiotherapist" in text_of(away)
    assert "A plan for 10k on 2099-03-14" in text_of(
        await office.dm("make a plan for a 10k on 2099-03-14")
    )
    assert "does not exist" in text_of(await office.dm("make a marathon plan for 30 February"))


async def test_a_corrected_question_replaces_the_session_that_it_logged(office_with):
    office = await office_with(llm_provider="none")
    await office.dm("ran 5 km in 30 min today")
    asked = await office.say("ran 5 km in 30 min today, ran 80 km in 8h today", channel="DALICE")
    first = await office.reply_to(asked)
    await office.slack.edit(asked, "ran 8 km in 48 min today")

    said = text_of(await office.dm("retry", first))

    assert "80 km" in said.partition("before your correction")[2]
    mine = TrainingRecords(office.bot.engine.context.database, "UALICE")
    assert sorted(each.metres for each in await mine.all_activities()) == [5000, 8000]


async def test_a_session_stays_if_its_correction_is_not_understood(office_with):
    office = await office_with(llm_provider="none")
    asked = await office.say("ran 12 km in 70 min, swam 1 km in 30 min", channel="DALICE")
    first = await office.reply_to(asked)
    await office.slack.edit(asked, "ran 13 km in 70 min, swam 1 km in 30 sec")
    await office.dm("retry", first)
    mine = TrainingRecords(office.bot.engine.context.database, "UALICE")
    assert sorted(each.metres for each in await mine.all_activities()) == [1000, 13000]


async def test_a_near_match_is_offered_and_each_button_is_for_its_own_session(office_with):
    office = await office_with(llm_provider="none")
    mine = TrainingRecords(office.bot.engine.context.database, "UALICE")
    noon = int(time.time() // 86_400 * 86_400) - 43_200
    await mine.add([Activity("strava:1", "file", noon - 86_400, "run", "", 5000, 1500)])
    day = datetime.fromtimestamp(noon - 86_400, UTC).date()
    first = await office.dm("ran 9 km today")
    offer = await office.dm(f"ran 5.2 km on {day}")
    assert "run 5 km, 25:00" in text_of(offer) and "Undo" not in buttons_of(offer)

    async def metres():
        return sorted(each.metres for each in await reader(office).all_activities())

    await office.restart()
    office.slack.workspace.channel("DALICE").members.append("UBOB")
    await office.slack.click(offer, "Add anyway", "UBOB")
    await office.whisper("Only the person", "UBOB")
    added = await office.press(offer, "Add anyway")
    await office.slack.click(offer, "Add anyway")
    await office.whisper("already added")
    assert await metres() == [5000, 5200, 9000]

    assert "Removed" in text_of(await office.press(first, "Undo"))
    await office.dm("ran 9 km today")
    await office.slack.click(first, "Undo")
    await office.whisper("already gone")
    await office.press(added, "Undo")
    assert await metres() == [5000, 9000]


@pytest.mark.parametrize("correction", ["show my recent runs", "2+2", "sorry, I never went out"])
async def test_a_correction_that_retracts_a_session_removes_it(office_with, correction):
    office = await office_with(llm_provider="none")
    await office.dm("ran 3 km yesterday")
    asked = await office.say("ran 12 km", channel="DALICE")
    first = await office.reply_to(asked)
    await office.slack.edit(asked, correction)
    said = text_of(await office.dm("retry", first))
    assert "run 12 km" in said.partition("before your correction")[2]
    assert [each.metres for each in await reader(office).all_activities()] == [3000]
