"""Screenshots and scans, from Slack to a model and back as cited answers."""

import base64

import pytest
from sqlalchemy import select

from bot.sandbox.reading import text_of
from bot.store.erasure.forget import expire, forget_person, forget_thread
from graphs.sources.files import images
from graphs.timeline.state_text import in_full
from tests.bot.office import BOT
from tests.graphs.reading.files import drawn_pdf, text
from tests.graphs.reading.pictures import encoded, joined, picture, scan, screenshot
from tests.graphs.research.script import researcher
from tests.servers.model import Call, Hold, Refuse

SHOT = [("image.png", screenshot())]
READING = "The page shows error 502 from the billing gateway."


def sighted(office, *replies, reading=READING):
    """The model reads every image alike, and the assistant gives these replies in turn."""
    left = list(replies)
    office.model.respond = lambda r: researcher(r) or (reading if r.images else left.pop(0))


def looks(office):
    return [request for request in office.model.requests if request.images and not request.schema]


async def threads_with_images(office):
    async with office.bot.engine.context.database.connect() as connection:
        return list(await connection.scalars(select(images.c.thread)))


async def test_a_screenshot_is_cited_checked_labelled_and_looked_at_again(office, tmp_path):
    sighted(office, f"{READING} [1]")
    answer = await office.ask("what went wrong", files=SHOT)
    assert "image.png (read from an image)" in text_of(answer)
    assert [r.schema for r in office.model.requests] == [None, None, "Judgements"]
    assert "read from an image by a model" in text_of(await office.open(answer, "Evidence"))
    await office.idle()
    assert (await office.bot.usage.used("UALICE"))[0].model_calls == 3

    again = Call("look_at_image", name="IMAGE.png", question="What colour is the banner?")
    sighted(office, again, "The banner is red. [2]", reading="The banner is red.")
    second = await office.ask("and the banner", answer, user="UBOB")
    assert "The banner is red." in text_of(second)
    assert "(read from an image)" in text_of(second)
    first_look, second_look = looks(office)
    assert first_look.images == second_look.images

    content = first_look.images[0].content
    await office.stop()
    stored = b"".join(path.read_bytes() for path in (tmp_path / "data").glob("*.db"))
    assert stored.count(content[:200]) == 1
    assert base64.b64encode(content)[:200] not in stored


async def test_images_that_others_posted_are_read_and_told_apart(office):
    sighted(office, Call("research", question="Which error does the page show?"))
    first = await office.say("", user="UBOB", files=SHOT)
    await office.say("again", first, user="UBOB", files=[("image.png", screenshot("Other"))])
    office.model.asides["WebQueries"] = {"queries": []}
    answer = await office.ask("dig into this", first, files=SHOT)
    assert "error 502" in text_of(answer)
    assert "(read from an image)" in text_of(answer)
    asked = next(request for request in office.model.requests if request.tools)
    for name in ("image.png from Bob", "image_2.png from Bob", "image.png"):
        assert f"(Attached: {name})" in asked.text


async def test_a_text_only_model_answers_the_rest_though_the_thread_has_files(office):
    office.model.dialect.sees = False
    office.model.respond = lambda request: researcher(request) or "Hello there."
    first = await office.ask("keep this", files=[("notes.txt", b"The launch is on Friday.")])
    answer = text_of(await office.ask("say hello", first, files=SHOT))
    assert "Hello there." in answer
    assert "I cannot see image.png. The model" in answer
    assert any("take no other file in its place" in r.last for r in office.model.requests)


async def test_with_no_model_an_older_file_does_not_answer_for_an_image(office_with):
    office = await office_with(llm_provider="none", search_provider="docs")
    first = await office.dm("total Price", files=[("invoice.csv", b"Item,Price\nA,700\nB,77\n")])
    for asked, rest in (("What is the total price?", ""), ("6 * 7", "42"), ("", "")):
        answer = text_of(await office.dm(asked, first, files=SHOT))
        assert "I cannot see image.png. That takes a model" in answer
        assert rest in answer
        assert not any(word in answer for word in ("777", "invoice.csv"))
    assert "777" in text_of(await office.dm("total Price", first))
    assert not await threads_with_images(office)


@pytest.mark.slow
async def test_a_partly_scanned_pdf_keeps_its_text_for_a_text_only_model(office):
    office.model.dialect.sees = False
    sighted(office, "Rent is due in May. [1]")
    lease = joined(drawn_pdf(text(72, 72, "Rent is due in May.")), scan("Signed"))
    answer = text_of(await office.ask("when is rent due", files=[("lease.pdf", lease)]))
    assert "Rent is due in May." in answer
    assert "but not its scanned pages (2)" in answer


@pytest.mark.slow
async def test_a_scan_is_retried_without_reading_a_page_twice(office):
    sighted(office, f"{READING} [1]")
    office.model.script(READING, Refuse(503))
    failure = await office.dm("what went wrong", files=[("fax.pdf", scan("one", "two"))])
    assert "overloaded or down" in text_of(failure)
    assert "page 1" in text_of(await office.press(failure, "Retry"))
    assert len(looks(office)) == 3


@pytest.mark.slow
async def test_a_sum_takes_no_model_call_and_the_image_waits(office):
    again = Call("look_at_image", name="image.png from Bob", question="Which error?")
    sighted(office, again, f"{READING} [2]")
    posted = await office.say("look", user="UBOB", files=SHOT)
    assert "42" in text_of(await office.ask("6 * 7", posted))
    assert not office.model.requests
    assert "error 502" in text_of(await office.ask("what does it show", posted))


@pytest.mark.slow
async def test_the_next_dm_knows_the_image_and_forgetting_reaches_it(office_with, storage):
    office = await office_with(**storage)
    sighted(office, f"{READING} [1]", f"{READING} [1]")
    await office.dm("what went wrong", files=SHOT)
    (source,) = await threads_with_images(office)
    assert "error 502" in text_of(await office.dm("say it again"))
    assert (len(looks(office)), len(await threads_with_images(office))) == (1, 2)
    await office.idle()
    await forget_thread(office.bot.engine, source)
    assert not await threads_with_images(office)


@pytest.mark.slow
async def test_a_fork_has_the_image_and_forgetting_its_poster_clears_both(office):
    sighted(office, f"{READING} [1]", f"{READING} [1]")
    posted = await office.say("", user="UBOB", files=SHOT)
    answer = await office.ask("what went wrong", posted)
    await office.new_thread(office.mention("fork", answer))
    await office.idle()
    assert len(set(await threads_with_images(office))) == 2
    await forget_person(office.bot.engine, "UBOB")
    assert not await threads_with_images(office)


@pytest.mark.slow
async def test_a_heic_photo_is_read_from_slacks_preview(office):
    sighted(office, f"{READING} [1]")
    heic, jpeg = b"\0\0\0\x18ftypheic\0\0\0\0", encoded(picture(), "JPEG")
    sent = await office.say("", channel="CGENERAL", files=[("a.HEIC", heic), ("t.jpg", jpeg)])
    photo, preview = sent["files"]
    photo = photo | {"thumb_1024": preview["url_private"]}
    asked = await office.say(f"{BOT} what is it", attachments=[{"files": [photo]}])
    assert "Slack's smaller preview" in text_of(await office.reply_to(asked))
    assert len(looks(office)) == 1


@pytest.mark.slow
async def test_stop_ends_the_reading_of_an_image(office):
    office.model.script(held := Hold())
    asked = await office.mention("what went wrong", files=SHOT)
    await held.reached.wait()
    await office.slack.click(await office.stop_button(asked), "Stop")
    await office.idle()
    assert len(office.model.requests) == 1
    assert not await threads_with_images(office)


@pytest.mark.slow
async def test_retention_deletes_an_idle_threads_images(office):
    sighted(office, f"{READING} [1]")
    await office.ask("what went wrong", files=SHOT)
    await office.idle()
    assert await threads_with_images(office)
    await expire(office.bot.engine, days=0)
    assert not await threads_with_images(office)


def test_history_names_an_attachment_without_its_bytes():
    shown = in_full({"answer": {"attachments": [{"name": "chart.png", "content": "iVBORw0KGgo"}]}})
    assert "chart.png (a file)" in shown
    assert "iVBOR" not in shown
