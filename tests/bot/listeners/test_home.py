"""The Home tab, the buttons in its panels, and the agent view."""

import time

from bot.sandbox.reading import buttons_of, text_of
from bot.slack.manifest import required_scopes
from tests.servers.model import Hold

DAY = 86_400


async def test_watches_are_listed_paused_and_deleted(office):
    await office.slack.command("/footnote", "watch sometimes Oslo")
    await office.whisper("Say how often")
    await office.reply_to(
        await office.new_thread(office.slack.command("/footnote", "watch weekly fri Oslo"))
    )
    await office.slack.command("/footnote", "watch")
    await office.slack.click(await office.whisper("every Friday"), "Pause")
    paused = await office.whisper("paused")
    assert not await office.bot.watches.due(time.time() + 30 * DAY)
    await office.slack.click(paused, "Resume")
    await office.slack.click(await office.whisper("every Friday"), "Delete")
    await office.whisper("no watches")


async def test_home_shows_a_person_their_own_things(office_with):
    office = await office_with(approve_tools="multiply", llm_provider="none", approvers="UBOB")
    await office.dm("remember that I like tea")
    await office.restart(llm_provider=None)
    await office.ask("Multiply 2 and 3")
    await office.dm("Multiply 4 and 5")
    await office.slack.open_home()
    home = await office.slack.until(office.slack.home)
    for words in (
        "/research",
        "Run multiply?",
        "Multiply 2 and 3",
        "I like tea",
        "no watches",
        "You, today",
    ):
        assert words in text_of(home)
    await office.slack.click(home, "Delete")
    await office.slack.until(lambda: "Delete" not in buttons_of(office.slack.home()))

    await office.slack.open_home("UBOB")
    his = text_of(await office.slack.until(lambda: office.slack.home("UBOB")))
    assert his.count("A decision") == 1
    assert "Multiply" not in his


async def test_the_agent_view_has_status_title_prompts_and_stop(office_with):
    office = await office_with(scopes=[*required_scopes(), "assistant:write"])
    workspace = office.slack.workspace
    await office.slack.open_home(tab="messages")
    await office.slack.until(lambda: workspace.prompts.get("DALICE"))
    office.model.script(hold := Hold())
    asked = await office.say("think hard", channel="DALICE")
    await hold.reached.wait()
    key = f"DALICE:{asked['ts']}"
    await office.slack.until(
        lambda: workspace.sessions.get(key) == {"title": "think hard", "status": "processing"}
    )
    stop = {
        "channel": "DALICE",
        "thread_ts": asked["ts"],
        "user": "UALICE",
        "event_ts": workspace.next_ts(),
    }
    await office.slack.send_event({"type": "agent_session_stopped", **stop})
    assert "Stopped" in text_of(await office.reply_to(asked))
    await office.slack.until(lambda: workspace.sessions[key]["status"] == "active")
