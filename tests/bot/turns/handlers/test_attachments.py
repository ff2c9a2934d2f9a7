"""Attached files through the whole bot: what is read, what is refused, and while it is parsed."""

import signal
from pathlib import Path

import pytest

from bot.sandbox.reading import text_of
from graphs.settings import GraphSettings
from graphs.sources.library import Library
from tests.bot.office import BOT, colleague
from tests.bot.worker import Worker
from tests.graphs.reading.files import drawn_pdf, lines, office_files
from tests.graphs.reading.pdf.pages import FILLER
from tests.servers.model import Call
from tests.servers.search import SearchServer
from tests.servers.web import WebServer, pdf

pytestmark = pytest.mark.slow


async def test_a_files_evidence_is_kept_over_a_restart(office_with, storage):
    office = await office_with(**storage)
    office.model.respond = lambda r: "The launch is on Friday [1]." if r.tools else colleague(r)
    first = await office.ask(
        "when", files=[("notes.txt", b"The launch is on Friday.\n\nBe there.")]
    )
    await office.restart()
    assert "Be there" in text_of(await office.open(first, "Evidence"))
    assert "notes.txt" in text_of(await office.ask("say it again", first))


def parsers_of(worker):
    children = Path(f"/proc/{worker.process.pid}/task").glob("*/children")
    return [Path("/proc", pid) for listed in children for pid in listed.read_text().split()]


def is_running(process):
    try:
        return bool((process / "cmdline").read_bytes())  # empty until a dead one is collected
    except OSError:
        return False


@pytest.mark.skipif(not Path("/proc/thread-self/children").exists(), reason="needs Linux's /proc")
async def test_a_parse_holds_up_neither_a_question_nor_a_deploy(office_with, tmp_path):
    office = await office_with(start=False)
    pdf = drawn_pdf(*[lines(50, 60, *[FILLER] * 55)] * 200)
    async with Worker(office.settings, tmp_path / "log") as worker:
        reading = await office.mention("read this", files=[("long.pdf", pdf)])
        parsers = await office.slack.until(lambda: parsers_of(worker))
        assert "hello" in text_of(await office.ask("hello", user="UBOB"))
        assert await worker.kill(signal.SIGTERM) == 0
        assert not office.replies(reading)
        await office.slack.until(lambda: not any(map(is_running, parsers)))

        await worker.start()
        await office.reply_to(reading, timeout=120)
        assert any(FILLER in request.text for request in office.model.requests)


SENTENCE = "The launch is on 4 May."


@pytest.mark.slow
async def test_office_files_are_read_as_attachments(office):
    for file in office_files(SENTENCE).items():
        office.model.script("The launch is on 4 May [1].")
        answer = await office.ask("when is the launch", files=[file])
        assert file[0] in text_of(answer)
        assert SENTENCE in text_of(await office.open(answer, "Evidence"))


async def test_office_files_are_read_from_links_and_from_the_documents_folder(tmp_path):
    (folder := tmp_path / "docs").mkdir()
    async with SearchServer("searxng") as web:
        for name, data in office_files(SENTENCE).items():
            (folder / name).write_bytes(data)
            web.add(name, "launch", body=data, content_type="application/octet-stream")
        settings = GraphSettings(**web.settings, docs_dir=folder, embedding_model="none")
        async with Library(settings, tmp_path / "data") as library:
            found = (await library.search("launch", web_query="launch")).passages
    places = {(p["origin"], p.get("place")) for p in found if SENTENCE in p["text"]}
    assert places == {
        (origin, place)
        for origin in ("page", "document")
        for place in (None, "slide 1", "sheet Costs")
    }


async def test_a_voice_clip_is_read_from_slacks_transcript_or_plainly_refused(office):
    captions = f"WEBVTT\n\n00:00.000 --> 00:02.000\n- Hello.\n\n00:02.000 --> 00:04.000\n{SENTENCE}"
    files = [("clip.mp3", b"\0sound"), ("clip.vtt", captions.encode())]
    clip, vtt = (await office.say("", channel="CGENERAL", files=files))["files"]
    asked = await office.say(f"{BOT} when is the launch", attachments=[{"files": [clip]}])
    await office.idle()
    assert "I cannot listen to clip.mp3" in text_of(await office.reply_to(asked))

    heard = {"status": "complete", "preview": {"content": "Hello.", "has_more": True}}
    clip = clip | {"transcription": heard, "vtt": vtt["url_private"]}
    office.model.script("The launch is on 4 May [1].")
    asked = await office.say(f"{BOT} when is the launch", attachments=[{"files": [clip]}])
    evidence = await office.open(await office.reply_to(asked), "Evidence")
    assert f"Hello. {SENTENCE}" in text_of(evidence)


@pytest.mark.parametrize(
    "file",
    [
        ("plan.pdf", pdf("The launch is on 4 May.")),
        ("plan.md", "The launch is on 4 May.".encode("utf-16")),
    ],
    ids=["pdf", "utf-16"],
)
async def test_a_file_is_a_citable_source_of_its_thread_only(office, file):
    office.model.script("The launch is on 4 May [1].")
    answer = await office.ask("when is the launch", files=[file])
    assert f"1. [{file[0]}](" in text_of(answer)
    assert "from the attached file" in text_of(await office.open(answer, "Evidence"))
    await office.ask("when is the launch", answer)
    assert f"{file[0]}: The launch" in office.model.requests[-1].text
    await office.ask("when is the launch")
    assert "4 May" not in office.model.requests[-1].text


async def test_a_column_is_totalled_exactly_with_or_without_a_model(office):
    sales = "Sales 2026\n\nStadt;Betrag\nKöln;1.200,10\nBonn;0,20\n".encode("cp1252")
    office.model.script(Call("summarise_column", column="Betrag", operation="total"))
    answer = await office.ask("total please", files=[("sales.csv", sales)])
    assert "1200.3" in text_of(answer).replace(",", "")
    await office.restart(llm_provider="none")
    branch = await office.new_thread(office.say("fork", answer))
    await office.reply_to(branch)
    assert "**600.15**" in text_of(await office.ask("average of Betrag", branch))


async def test_a_file_that_cannot_be_read_is_named_with_its_cause(office):
    assert "password" in text_of(await office.dm("", files=[("a.pdf", pdf("x", password="p"))]))
    async with WebServer() as elsewhere:
        seen = []
        url = elsewhere.route("/f", seen.append)
        big = {"id": "F1", "name": "big.txt", "size": 20_000_001, "url_private": url}
        linked = {"id": "F2", "name": "drive.txt", "size": 5, "url_private": url}
        asked = await office.mention("hello", deliver=False)
        await office.slack.send_event(asked | {"type": "app_mention", "files": [big, linked]})
        answer = text_of(await office.reply_to(asked))
    assert "big.txt is over 20 MB" in answer
    assert "drive.txt is not stored in Slack" in answer
    assert not seen


async def test_a_file_sent_again_replaces_the_first_and_reaches_the_next_dm(office_with):
    office = await office_with(llm_provider="none")
    first = await office.dm("total of Amount", files=[("s.csv", b"Item,Amount\na,1\nb,2")])
    assert "**3**" in text_of(await office.dm("total of Amount"))
    again = await office.dm("max of Amount", first, files=[("s.csv", b"Item,Amount\na,500\nb,2")])
    assert "**500**" in text_of(again)
