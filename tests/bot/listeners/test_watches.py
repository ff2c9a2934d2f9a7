"""Making a watch in Slack, with a model and without."""

import time

import pytest

from bot.listeners import interaction
from bot.sandbox.reading import text_of
from bot.turns.handlers.new_threads import run_due_watches
from tests.servers.model import Hold, Refuse

DAY = 86_400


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


@pytest.mark.slow
async def test_nothing_is_broadcast_until_search_works_again(office_with, tmp_path):
    (folder := tmp_path / "docs").mkdir()
    office = await office_with(llm_provider="none", docs_dir=folder)
    post = await office.new_thread(
        office.slack.command("/footnote", "watch daily Oslo inhabitants")
    )
    first = await office.reply_to(post)
    (folder / "oslo.md").write_text("# Oslo\n\nOur census counts 730,000 inhabitants in Oslo.")
    await office.restart()
    office.web.fail(status=400)
    await run_due_watches(office.bot, time.time() + 2 * DAY)
    partial = await office.reply_to(first)
    assert "730,000" in text_of(partial)
    assert partial.get("subtype") != "thread_broadcast"

    office.web.recover()
    await run_due_watches(office.bot, time.time() + 4 * DAY)
    whole = await office.reply_to(partial)
    assert ("730,000" in text_of(whole), whole["subtype"]) == (True, "thread_broadcast")


async def test_step_mode_in_its_thread_does_not_hold_up_a_watch(office):
    command = office.slack.command("/footnote", "watch daily How many inhabitants has Oslo?")
    first = await office.reply_to(await office.new_thread(command))
    stepping = await office.ask("step on", first, user="UBOB")
    await run_due_watches(office.bot, time.time() + 2 * DAY)
    assert "Nothing new" in text_of(await office.reply_to(stepping))


async def test_a_day_that_may_begin_the_question_gets_the_form(office):
    await office.slack.command("/footnote", "watch weekly Sun Microsystems news")
    form = await shown(office, "Is “Sun” the day")
    await office.reply_to(await office.new_thread(office.slack.submit(form, {})))
    (watch,) = await office.bot.watches.of("UALICE")
    assert (watch.question, watch.schedule.days) == ("Sun Microsystems news", (0,))


async def test_stop_offers_to_pause_or_delete(office_with):
    office = await office_with(llm_provider="none")
    command = office.slack.command("/footnote", "watch daily Oslo inhabitants")
    first = await office.reply_to(await office.new_thread(command))
    for words in ("stop", "Stop Oslo", "cancel all"):
        listed = await office.slack.command("/footnote", f"watch {words}")
        assert [b["text"]["text"] for b in listed["blocks"][1]["elements"]] == ["Pause", "Delete"]

    await office.mention("stop", first, user="UBOB")
    await office.whisper("who alone can pause", "UBOB")
    await office.say("stop", first)
    await office.slack.click(await office.whisper("Pause this watch"), "Pause")
    (watch,) = await office.bot.watches.of("UALICE")
    assert watch.due_at is None


async def test_a_watch_is_made_only_if_it_has_more_to_read_than_the_manual(office_with, tmp_path):
    office = await office_with(start=False, llm_provider="none", search_provider="docs")
    office.slack.add_channel("CLAUNCH")
    await office.start()

    async def watch(question):
        return await office.new_thread(office.slack.command("/footnote", f"watch daily {question}"))

    await office.slack.command("/footnote", "watch daily Acme pricing")
    await office.whisper("I made no watch. Here I can search only my own manual")
    assert not await office.bot.watches.of("UALICE")
    assert "#launch" in text_of(await watch("<#CLAUNCH>"))
    await watch(f"<{office.web.add('Acme', 'All is well.')}>")

    (folder := tmp_path / "docs").mkdir()
    await office.restart(docs_dir=folder, docs_audience="CLAUNCH")
    await watch("Acme pricing")
    await office.restart(docs_audience="CNOWHERE")
    await office.slack.command("/footnote", "watch daily Acme pricing", user="UBOB")
    await office.whisper("only my own manual", "UBOB")


async def test_a_watch_posts_what_is_new_once_however_long_the_gap(office):
    watch = await office.new_thread(
        office.slack.command("/footnote", "watch daily 7:30 Oslo inhabitants")
    )
    assert "every day at 07:30 (America/Los_Angeles)" in text_of(watch)
    first = await office.reply_to(watch)
    assert "717,710" in text_of(first)

    for _ in range(2):  # two workers, after ten days of downtime
        await run_due_watches(office.bot, time.time() + 10 * DAY)
    quiet = await office.reply_to(first)
    assert text_of(quiet) == "Nothing new since the last check."
    office.web.add("Census", "The census counts 730,000 inhabitants in Oslo.")
    await run_due_watches(office.bot, time.time() + 11 * DAY)
    news = await office.reply_to(quiet)
    assert "730,000" in text_of(news)
    assert "717,710" not in text_of(news)
    assert news["subtype"] == "thread_broadcast"
    await office.idle()
    assert len(office.replies(watch)) == 3

    await office.restart(daily_person_model_calls=1)
    await run_due_watches(office.bot, time.time() + 12 * DAY)
    assert "today's limit" in text_of(await office.reply_to(news))
