"""Crashes, deploys and storage faults."""

import asyncio
import json
import signal
import sqlite3
from contextlib import closing

import pytest

from bot.app import serve
from bot.sandbox.reading import buttons_of, text_of
from bot.settings import Settings
from bot.store.backend import sqlite
from bot.turns import runner
from graphs.errors import Failure
from tests.bot.chaos import run_chaos
from tests.bot.office import colleague
from tests.bot.worker import Worker
from tests.graphs.research.script import step_of
from tests.servers.model import BreakOff, Hold, Raw, Refuse

QUESTION = "How many inhabitants has Oslo?"


async def test_after_a_kill_the_turn_goes_on_from_its_checkpoint(office_with, tmp_path):
    office, writing = await office_with(start=False), Hold()
    office.model.respond = lambda r: writing if step_of(r) == "write" else colleague(r)
    async with Worker(office.settings | {"drain_seconds": 5}, tmp_path / "log") as worker:
        opening = await office.research(f"quick {QUESTION}")
        await writing.reached.wait()
        await office.stop_button(opening)
        await worker.kill()

        writing = Hold("Oslo has 717,710 inhabitants [1].")
        await worker.start()
        await writing.reached.wait()
        asyncio.get_running_loop().call_later(0.3, writing.release)
        assert await worker.kill(signal.SIGTERM) == 0  # it drains

    _, answer = office.thread(opening)  # the progress of the first process is gone
    assert "717,710" in text_of(answer)
    assert len(office.web.queries) == 1
    lines = [json.loads(line) for line in worker.log.read_text().splitlines()]
    assert any(line.get("thread", "").endswith(opening["ts"]) for line in lines)
    assert not any(word in worker.log.read_text() for word in ("Oslo", "xoxb"))


@pytest.mark.slow
async def test_seeded_kills_and_slack_faults_lose_nothing(office_with, tmp_path):
    counts = await run_chaos(await office_with(start=False), tmp_path, kills=3)
    assert counts == {"asked": 6, "lost": 0, "doubled": 0, "stuck": 0}


async def test_a_turn_that_was_running_in_five_crashes_is_given_up(office):
    office.model.script(hold := Hold())
    asked = await office.mention("poison")
    await hold.reached.wait()
    await office.stop()
    with (
        closing(sqlite3.connect(office.settings["data_dir"] / "footnote.db")) as database,
        database,
    ):
        assert database.execute("SELECT attempts FROM turns").fetchall() == [
            (0,)
        ]  # a deploy is no crash
        database.execute("UPDATE turns SET attempts = 5")
    await office.start()
    assert "given it up" in text_of(await office.reply_to(asked))
    assert "You said: hello" in text_of(await office.ask("hello", asked))


@pytest.mark.parametrize(
    "fault", [Hold(), BreakOff("Half a"), Raw("<html>", "text/html"), Refuse(429)], ids=type
)
async def test_a_faulty_model_ends_in_a_failure_and_the_fallback_takes_over(office_with, fault):
    fault = Hold() if isinstance(fault, Hold) else fault
    office = await office_with(llm_timeout=1)
    office.model.respond = lambda request: "Spare." if request.model == "spare" else fault
    failure = await office.ask("hello")
    assert buttons_of(failure) == ["Retry"]
    await office.restart(llm_fallback_model="spare")
    assert "Spare." in text_of(await office.press(failure, "Retry"))


@pytest.mark.slow
async def test_a_full_disk_delays_the_answer_and_cannot_run_up_a_bill(office, monkeypatch):
    monkeypatch.setattr(runner, "COSTLY_PAUSES", (0.1, 0.1))
    office.model.script(hold := Hold("word " * 2000))
    office.model.respond = lambda request: hold
    asked = await office.mention("hello")
    await hold.reached.wait()
    saver = office.bot.engine.persistence.saver()
    await saver.conn.execute("PRAGMA max_page_count = 1")  # SQLite's own "disk is full"
    hold.release()
    await office.whisper("will keep trying")
    failure = await office.reply_to(asked)
    assert ("cannot save" in text_of(failure), len(office.model.requests)) == (True, 3)
    await saver.conn.execute("PRAGMA max_page_count = 100000")
    assert "word word" in text_of(await office.press(failure, "Retry"))


async def test_a_passing_lock_on_the_checkpoints_only_delays(office, monkeypatch):
    monkeypatch.setattr(sqlite, "BUSY_SECONDS", 0.02)
    await office.ask("1+1")
    with closing(sqlite3.connect(office.settings["data_dir"] / "checkpoints.db")) as other, other:
        other.execute("DELETE FROM writes")
        asked = await office.mention("6*7")
        await asyncio.sleep(0.5)
    assert "**42**" in text_of(await office.reply_to(asked))


async def test_a_message_that_cannot_be_stored_is_not_acked(office, monkeypatch):
    monkeypatch.setattr(sqlite, "BUSY_SECONDS", 0.02)
    with closing(sqlite3.connect(office.settings["data_dir"] / "footnote.db")) as other:
        other.execute("BEGIN EXCLUSIVE")
        asked = await office.mention("6*7", deliver=False)
        sending = asyncio.create_task(office.slack.send_event(asked | {"type": "app_mention"}))
        await office.whisper("could not save")
    await sending
    assert office.slack.deliveries[0].ack_seconds is None
    assert "**42**" in text_of(await office.reply_to(asked))  # on Slack's retry


async def test_a_second_process_on_the_same_folder_is_refused(office):
    with pytest.raises(Failure, match="Another Footnote is already using"):
        async with serve(Settings(**office.settings)):
            pass


async def test_continue_takes_one_step_even_if_its_ending_is_stored_at_the_second_try(
    office, monkeypatch
):
    monkeypatch.setattr(runner, "COSTLY_PAUSES", (0.01,))
    card = await office.ask("Multiply 2 and 3", await office.ask("step on"))
    await office.idle()
    ledger = type(office.bot.ledger)
    end = ledger.end

    async def fail_once(*_):
        monkeypatch.setattr(ledger, "end", end)
        raise sqlite3.OperationalError("database is locked")

    monkeypatch.setattr(ledger, "end", fail_once)
    assert "Next: act" in text_of(await office.press(card, "Continue"))
    assert (ledger.end, len(office.model.requests)) == (end, 1)
