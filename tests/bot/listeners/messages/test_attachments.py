"""Files and tables, in each of the places where Slack puts them."""

import pytest

from bot.sandbox.reading import text_of
from tests.bot.message_attachments import forwarded, pasted_table
from tests.bot.office import BOT

FILE = [("notes.txt", b"The launch is on Friday.")]
STOCK = [["Item", "In", "Out"], ["Pens", "100", "100"], ["Ink", 7, None]]


async def test_a_pasted_table_is_read_in_a_question_and_in_an_earlier_message(office):
    await office.ask("what is left", attachments=[pasted_table(STOCK)])
    earlier = await office.say("our stock", user="UBOB", attachments=[pasted_table(STOCK)])
    await office.ask("what is left", earlier)
    for request in office.model.requests:
        assert "| Pens | 100 | 100 |" in request.text
        assert "pasted_table.csv" in request.text


async def test_pasted_tables_can_be_summed_and_do_not_replace_each_other(office_with):
    office = await office_with(llm_provider="none")
    answer = await office.ask("total In", attachments=[pasted_table(STOCK)])
    assert "107" in text_of(answer)
    second = [pasted_table([["Item", "In"], ["Tape", 2], ["Glue", 3]])]
    assert "**5**" in text_of(
        await office.ask("total In in pasted_table_2.csv", answer, attachments=second)
    )
    assert "107" in text_of(await office.ask("total In in pasted_table.csv", answer))


async def test_a_table_pasted_as_text_is_summed_and_summed_again_when_it_is_edited(office_with):
    office = await office_with(llm_provider="none")
    asked = await office.mention("total In\n```Item,In\nR&amp;D,100\nInk,7```")
    assert "**107**" in text_of(await office.reply_to(asked))
    await office.slack.edit(asked, asked["text"].replace("100", "200"))
    await office.slack.until(lambda: "**207**" in text_of(office.replies(asked)[-1]))


@pytest.mark.parametrize(
    "order", [["app_mention", "message"], ["app_mention"]], ids=["first", "alone"]
)
async def test_a_file_is_read_though_app_mention_lacks_it(office, order):
    asked = await office.mention("read this", files=FILE, deliver=False)
    events = {event["type"]: event for event in office.slack.app.events_for(asked)}
    assert "files" not in events["app_mention"]
    for kind in order:
        await office.slack.send_event(events[kind])
    await office.reply_to(asked)
    (request,) = [each for each in office.model.requests if each.tools]  # not the check's
    assert "on Friday" in request.text


@pytest.mark.slow
async def test_a_file_that_comes_too_late_is_not_lost_in_silence(office):
    office.slack.fail("conversations.replies", status=503)
    asked = await office.mention("read this", files=FILE, deliver=False)
    for event in sorted(office.slack.app.events_for(asked), key=lambda event: event["type"]):
        await office.slack.send_event(event)
    await office.whisper("Send it again")


async def test_a_forwarded_file_and_a_canvas_are_read(office):
    original = await office.say("see this", user="UBOB", files=FILE)
    canvas = office.slack.add_canvas("Launch plan", "<h1>Plan</h1><p>Ship <b>twelve</b> units.</p>")
    asked = await office.say(BOT, attachments=[forwarded(original), {"files": [canvas]}])
    await office.reply_to(asked)
    assert all(
        words in office.model.requests[0].text
        for words in ("on Friday", "Launch plan", "Ship twelve units.")
    )


@pytest.mark.parametrize("http", [pytest.param(False, marks=pytest.mark.slow), True])
async def test_nul_and_half_an_emoji_are_cleaned_on_the_way_in(office_with, http):
    office = await office_with(http=http)
    office.slack.workspace.add_user("UBOB", "Bo\0b\ud83d")
    earlier = await office.say("be\0fore \ud83d", user="UBOB")
    assert "You said: hello \ufffd" in text_of(await office.ask("hel\0lo \ud83d", earlier))
    assert "before \ufffd" in office.model.requests[0].text
    assert all(attempt.ack_seconds is not None for attempt in office.slack.deliveries)
