"""Making a watch in Slack, with a model and without."""

import pytest

from bot.listeners import interaction
from bot.sandbox.reading import text_of
from tests.servers.model import Hold, Refuse


async def shown(office, words):
    slack = office.slack
    return await slack.until(lambda: (view := slack.modal()) and words in text_of(view) and view)


async def test_unclear_wording_opens_a_filled_in_form(office_with):
    office = await office_with(llm_provider="none")
    await office.slack.command("/footnote", "watch weekly mon and thu at 8 Oslo &amp; Bergen")
    form = await shown(office, "morning or the evening")
    await office.whisper("You wrote: weekly mon and thu at 8 Oslo & Bergen")
    refused = await office.slack.submit(form, {"zone": "Mars", "question": " "})
    assert refused["errors"].keys() == {"zone", "question"}

    post = await office.new_thread(office.slack.submit(form, {"zone": "oslo"}))
    await office.reply_to(post)
    (watch,) = await office.bot.watches.of("UALICE")
    assert watch.question == "Oslo &amp; Bergen"
    echo = "every Monday and Thursday at 08:00 (Europe/Oslo). Next run: "
    assert echo + watch.schedule.local(watch.due_at) in text_of(post)


async def test_a_slow_model_reads_other_wording_after_the_ack(office, monkeypatch):
    monkeypatch.setattr(interaction, "TRIGGER_SECONDS", 0.01)
    when = "Tuesdays and Fridays at half past six in the evening, Berlin time"
    form = {"days": ["Friday", "Tuesday"], "time": "18:30", "timezone": "Europe/Berlin"}
    office.model.script(hold := Hold({"schedule_words": [when], **form}))
    assert await office.slack.command("/footnote", f"watch Oslo inhabitants {when}") == {}
    await shown(office, "One moment")
    hold.release()
    await shown(office, "every Tuesday and Friday at 18:30 (Europe/Berlin). Next run: ")
    await office.idle()
    (watch,) = await office.bot.watches.of("UALICE")
    assert watch.question == "Oslo inhabitants"
    mine, _ = await office.bot.usage.used("UALICE")
    assert (mine.turns, mine.model_calls) == (1, len(office.model.requests))


@pytest.mark.slow
@pytest.mark.parametrize(
    ("reply", "problem"),
    [
        (Refuse(400, "No."), "Say how often"),
        ({"schedule_words": [], "days": [], "doubt": "Not monthly."}, "Not monthly."),
    ],
)
async def test_a_model_that_fails_or_doubts_leaves_the_wording_or_the_form(office, reply, problem):
    office.model.script(reply, reply)
    await office.slack.command("/footnote", "watch monthly Oslo")
    await shown(office, problem)
    assert not await office.bot.watches.of("UALICE")
    post = await office.new_thread(office.slack.command("/footnote", "watch daily 17:00 UTC Oslo"))
    assert "every day at 17:00 (UTC)" in text_of(post)
