import pytest

from bot.sandbox.reading import text_of
from graphs.settings import GraphSettings
from graphs.sources.library import Library
from tests.bot.office import BOT
from tests.graphs.reading.files import office_files
from tests.servers.search import SearchServer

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
            found = (await library.search("launch")).passages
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
