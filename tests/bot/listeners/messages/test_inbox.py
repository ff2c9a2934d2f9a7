"""A message is safe while Slack is slow to describe its sender, and runs only once they pass."""

import pytest

from bot.listeners.messages import events
from bot.sandbox.reading import text_of
from bot.store.erasure.forget import forget_person
from tests.bot.office import BOT

FILE = [("notes.txt", b"The launch is on Friday.")]


@pytest.fixture(autouse=True)
def impatient(monkeypatch):
    monkeypatch.setattr(events, "LOOKUP_SECONDS", 0.05)


async def inbox_is_empty(office):
    async def is_empty():
        return not await office.bot.inbox.older_than(float("inf"))

    await office.slack.until(is_empty)


async def test_it_outlives_a_restart_and_is_screened_afterwards(office):
    office.slack.add_user("UEVE", "Eve", team_id="TOTHER")
    office.slack.add_channel("CSHARED", members=["UALICE", "UEVE"], ext_shared=True)
    office.slack.fail("users.info", status=503, times=None)
    ours = await office.mention("read this", files=FILE)
    theirs = await office.mention("and this", user="UEVE", channel="CSHARED", files=FILE)
    await office.stop()
    office.slack.recover()
    await office.start()

    await office.reply_to(ours)
    await office.whisper("ALLOW_EXTERNAL_USERS", "UEVE")
    await inbox_is_empty(office)
    await office.idle()
    assert (len(office.replies(ours)), office.replies(theirs)) == (1, [])
    assert "on Friday" in office.model.requests[0].text


@pytest.mark.slow
async def test_an_edit_or_a_deletion_reaches_it_while_it_waits(office):
    office.slack.fail("users.info", status=503, times=None)
    edited = await office.mention("6*7", bot_id="BAPP")
    await office.slack.edit(edited, f"{BOT} 6*8")
    await office.slack.delete(await office.mention("never mind", bot_id="BAPP"))
    office.slack.recover()

    assert "**48**" in text_of(await office.reply_to(edited))
    await inbox_is_empty(office)
    await office.idle()
    assert not office.model.requests


async def test_a_sender_who_may_be_a_person_is_told_when_slack_will_not_say(office_with):
    office = await office_with(allowed_bots="BFLOW")
    office.slack.fail("users.info", "user_not_found", times=None)
    asked = await office.mention("6*7", bot_id="BAPP")
    await office.whisper("a person or a bot")
    assert "**4**" in text_of(await office.ask("2+2", user="UBOB", bot_id="BFLOW"))
    assert not office.replies(asked)


@pytest.mark.slow
async def test_forgetting_a_person_takes_what_of_theirs_is_waiting(office):
    office.slack.fail("users.info", status=503, times=None)
    for user in ("UALICE", "UBOB"):
        await office.mention("6*7", user=user, bot_id="BAPP")
    await forget_person(office.bot.engine, "UALICE")
    waiting = await office.bot.inbox.older_than(float("inf"))
    assert {event["user"] for _, event in waiting} == {"UBOB"}
