"""Several workers on one Postgres."""

import asyncio
import signal

from bot.sandbox.reading import text_of
from bot.settings import Settings
from bot.store.moving import move_to_postgres
from bot.turns.lease import REPLACED
from tests.bot.worker import Worker
from tests.servers.model import Call, Hold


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


async def test_migrate_copies_an_installation_whole(office_with, postgres):
    office = await office_with(approve_tools="multiply")
    office.model.script(Call("remember", fact="we deploy on Fridays"))
    remembered = await office.ask("remember that we deploy on Fridays")
    plan = await office.reply_to(await office.research("deep How many inhabitants has Oslo?"))
    card = await office.ask("Multiply 2 and 3")
    office.model.script(hold := Hold())
    running = await office.mention("hello")
    await hold.reached.wait()
    await office.stop()

    url = postgres.new_database()
    assert (await move_to_postgres(Settings(**office.settings, database_url=url)))["memories"] == 1
    await office.restart(database_url=url)
    assert "You said: hello" in text_of(await office.reply_to(running))
    assert "The tool said: 6" in text_of(await office.press(card, "Approve"))
    assert "717,710" in text_of(await office.press(plan, "Approve"))
    await office.ask("and", remembered)
    assert office.model.requests[-1].text.count("we deploy on Fridays") >= 2
