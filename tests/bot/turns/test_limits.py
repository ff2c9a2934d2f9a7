"""The daily caps, and the limits on a message and on a thread's queue."""

from bot.sandbox.reading import text_of
from tests.servers.model import Hold, Refuse


async def test_daily_caps_stop_model_calls_but_not_sums(office_with):
    office = await office_with(daily_person_model_calls=2, daily_model_calls=3)
    answer = await office.ask("Multiply 2 and 3")
    assert "DAILY_PERSON_MODEL_CALLS" in text_of(await office.ask("hello"))
    await office.ask("hello", user="UBOB")
    assert "This workspace has reached" in text_of(await office.ask("again", user="UBOB"))
    assert "**2**" in text_of(await office.ask("1+1"))
    assert len(office.model.requests) == 3

    for label, user in [("👎", "UALICE"), ("👍", "UALICE"), ("👍", "UBOB")]:
        await office.slack.click(answer, label, user)
    await office.slack.command("/footnote", "usage")
    shown = text_of(await office.whisper("You, today"))
    assert all(
        words in shown for words in ("2 of 2 model calls", "3 of 3 model calls", "👍 2 👎 0")
    )


async def test_usage_counts_a_turn_that_failed(office):
    office.model.script(Refuse(401))
    assert "API key" in text_of(await office.ask("hello"))
    mine, _ = await office.bot.usage.used("UALICE")
    assert (mine.turns, mine.model_calls) == (1, 0)


async def test_long_messages_and_long_queues_are_refused(office_with):
    office = await office_with(max_message_chars=100, max_queued_turns=1)
    await office.mention("x" * 101)
    await office.whisper("up to 100")

    office.model.script(hold := Hold("One."))
    first = await office.mention("one")
    await office.mention("two", first)
    assert "limit" in text_of(await office.ask("three", first))
    hold.release()
    await office.idle()
    assert len(office.model.requests) == 2
