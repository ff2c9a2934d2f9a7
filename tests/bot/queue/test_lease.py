"""Several workers on one Postgres."""

import asyncio
import signal

import pytest

from bot.queue.lease import REPLACED
from bot.sandbox.reading import text_of
from tests.bot.worker import Worker
from tests.servers.model import Hold


@pytest.mark.slow
async def test_any_worker_takes_a_stop_and_a_frozen_one_is_fenced(office_with, postgres, tmp_path):
    office = await office_with(start=False, http=True, database_url=postgres.new_database())
    first, second = (Worker(office.settings, tmp_path / f"{n}.log") for n in (1, 2))
    await asyncio.gather(first.start(), second.start())  # both migrate at once
    try:

        async def start_on_first(hold):
            """With the other frozen for a moment, only the first can take the turn."""
            office.slack.deliver_to(f"{first.url}/slack/events")
            office.model.script("Warm.", hold)
            second.process.send_signal(signal.SIGSTOP)
            asked = await office.mention("hello", await office.ask("warm up"))
            await hold.reached.wait()
            second.process.send_signal(signal.SIGCONT)
            office.slack.deliver_to(f"{second.url}/slack/events")
            return asked

        await asyncio.sleep(1.2)  # on a new database, workers find the queue after a second
        asked = await start_on_first(Hold())
        await office.say("stop", asked)
        assert "Stopped" in text_of(await office.reply_to(asked, timeout=3))

        asked = await start_on_first(stale := Hold("From the frozen worker."))
        first.process.send_signal(signal.SIGSTOP)
        stale.release()
        assert "You said: hello" in text_of(await office.reply_to(asked, timeout=20))
        await office.ask("later", asked)
        first.process.send_signal(signal.SIGCONT)
        assert await first.process.wait() == REPLACED

        await office.ask("last", asked)
        assert "You said: later" in office.model.requests[-1].text
        assert "frozen" not in office.model.requests[-1].text
        assert len(office.replies(asked)) == 3
    finally:
        await asyncio.gather(first.kill(), second.kill())
