"""Files through the whole bot: on each kind of storage, and while they are being parsed."""

import signal
from pathlib import Path

import pytest

from bot.sandbox.reading import text_of
from tests.bot.office import colleague
from tests.bot.worker import Worker
from tests.graphs.reading.files import drawn_pdf, lines
from tests.graphs.reading.test_pdf import FILLER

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
