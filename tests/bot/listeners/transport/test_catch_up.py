"""Messages that Slack gave up delivering are found, and answered once."""

import asyncio
import time

import pytest
from sqlalchemy import select

from bot.listeners.transport import catch_up, connection
from bot.sandbox.reading import text_of
from bot.store import outages
from bot.store.tables import listening
from bot.store.threads import note_thread
from tests.bot.store.erasure.test_rewind import holders, next_prompt
from tests.bot.worker import Worker


@pytest.fixture(autouse=True)
def quick(monkeypatch):
    monkeypatch.setattr(catch_up, "BEAT_SECONDS", 0.05)
    monkeypatch.setattr(outages, "SHORTEST_SECONDS", 0.5)
    monkeypatch.setattr(connection, "PING_SECONDS", 0.3)


async def caught_up(office):
    async def is_over():
        async with office.bot.engine.context.database.connect() as connection:
            return await connection.scalar(select(listening.c.outage_start)) is None

    await office.slack.until(is_over)
    await office.idle()


async def test_what_was_missed_while_down_is_answered_once(office_with, storage):
    office = await office_with(llm_provider="none", **storage)
    earlier = await office.ask("1+1")
    theirs = await office.say("Lunch?", user="UBOB")
    await office.idle()
    await office.stop()
    for number in range(201):  # more than a page of history
        await office.say(f"Chatter {number}", user="UBOB", deliver=False)
    missed = {
        "**4**": await office.mention("2+2", deliver=False),
        "**6**": await office.say("3+3", channel="DBOB", user="UBOB", deliver=False),
        "**8**": await office.say("4+4", earlier, deliver=False),
        "**10**": await office.mention("5+5", theirs, deliver=False),
    }
    aside = await office.say("6+6", deliver=False)
    await asyncio.sleep(0.5)

    await office.start()
    await office.slack.send_event(missed["**4**"])  # a late retry
    await caught_up(office)
    for answer, message in missed.items():
        assert [answer in text_of(reply) for reply in office.replies(message)] == [True]
    assert not office.replies(aside) and not office.replies(earlier)[1:]


async def test_a_terminals_thread_does_not_stand_in_the_way(office):
    async with office.bot.database.begin() as connection:
        await note_thread(connection, "t-0123abcd", "local", "asked in a terminal")
    await office.stop()
    missed = await office.mention("2+2", deliver=False)
    await asyncio.sleep(0.5)
    await office.start()
    assert "**4**" in text_of(await office.reply_to(missed, timeout=5))


async def test_what_was_deleted_or_edited_out_while_down_is_erased(office):
    first = await office.ask("the launch is on Friday")
    remark = await office.say("the code is timbuktu", first, user="UBOB")
    pasted = await office.mention("my password is xylophq", first, files=[("a.txt", b"okavango")])
    await office.reply_to(pasted)
    await office.idle()
    await office.stop()
    workspace = office.slack.workspace
    workspace.remove(workspace.message("CGENERAL", pasted["ts"]))
    workspace.put(remark | {"text": "ask me", "edited": {"ts": workspace.next_ts()}})
    await asyncio.sleep(0.5)

    await office.start()
    await caught_up(office)
    for word in ("timbuktu", "xylophq", "okavango"):
        assert await holders(office, word) == []
    assert "launch is on Friday" in await next_prompt(office, first)


async def test_a_refused_socket_gets_a_new_ticket_and_catches_up(office_with):
    office = await office_with(llm_provider="none")
    office.slack.refuse_sockets = True
    await office.slack.drop_sockets()
    asked = await office.mention("6*7", deliver=False)
    await asyncio.sleep(0.8)
    office.slack.fail("conversations.history", status=429, retry_after=0)
    office.slack.refuse_sockets = False
    assert "**42**" in text_of(await office.reply_to(asked))


async def test_a_follow_up_is_found_however_far_back_its_thread_began(office_with, monkeypatch):
    monkeypatch.setattr(catch_up, "UNNOTICED_SECONDS", 0)
    office = await office_with(llm_provider="none")
    earlier = await office.ask("1+1")
    for number in range(201):
        await office.say(f"Chatter {number}", user="UBOB", deliver=False)
    await asyncio.sleep(0.2)
    await office.stop()
    asked = await office.say("4+4", earlier, deliver=False)
    await asyncio.sleep(0.5)
    await office.start()
    assert "**8**" in text_of(await office.reply_to(asked))


async def test_nothing_older_than_the_window_is_answered(office_with, monkeypatch):
    monkeypatch.setattr(catch_up, "WINDOW_SECONDS", 0.4)
    office = await office_with(llm_provider="none")
    await office.stop()
    stale = await office.mention("2+2", deliver=False)
    await asyncio.sleep(0.5)
    await office.start()
    await caught_up(office)
    assert any(call.method == "conversations.history" for call in office.slack.calls)
    assert not office.replies(stale)


async def test_one_worker_takes_an_outage_and_another_takes_over(office_with, storage, monkeypatch):
    office = await office_with(llm_provider="none", **storage)
    monkeypatch.setattr(catch_up, "BEAT_SECONDS", 60)
    await asyncio.sleep(0.1)
    record = outages.Outages(office.bot.engine.context.database)
    await record.note_listening(later := 4e9)
    (outage,) = filter(None, await asyncio.gather(*(record.claim(later) for _ in range(4))))
    await record.renew(later + 50)
    assert await record.claim(later + 100) is None
    assert await record.claim(later + 200) == outage

    await record.note_listening(later + 300)
    await record.finish(outage)
    assert await record.claim(later + 300) == (outage.start, later + 300)


@pytest.mark.slow
async def test_two_workers_that_start_together_search_once(office_with, postgres, tmp_path):
    office = await office_with(llm_provider="none", database_url=postgres.new_database())
    async with office.bot.engine.context.database.connect() as connection:
        await office.stop()
        await connection.execute(listening.update().values(heard_at=time.time() - 600))
        await connection.commit()
    asked = await office.say("ran 5 km and ran 5 km", channel="DALICE", deliver=False)
    first, second = (Worker(office.settings, tmp_path / f"{n}.log") for n in (1, 2))
    try:
        await asyncio.gather(first.start(), second.start())
        answer = await office.reply_to(asked, timeout=30)
        assert "Removed" in text_of(await office.press(answer, "Undo 2: run 5 km"))
    finally:
        await asyncio.gather(first.kill(), second.kill())
    assert len(office.replies(asked)) == 2
    assert sum(call.method == "users.conversations" for call in office.slack.calls) == 4
