"""The work that is done once a minute."""

from bot import app
from bot.sandbox.reading import text_of


async def test_a_chore_that_keeps_failing_does_not_stop_retention(office_with, monkeypatch):
    async def fail(bot, now):
        raise RuntimeError("a fault that does not pass")

    office = await office_with(thread_retention_days=1e-9)
    answer = await office.ask("hello")
    await office.idle()
    monkeypatch.setattr(app, "look_after_answers", fail)
    await app.do_scheduled_work(office.bot)
    assert "Nothing has run" in text_of(await office.open(answer, "History"))
