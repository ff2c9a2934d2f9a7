"""Word files, workbooks and comparisons, from Slack."""

import asyncio
import io
import re

import docx
import openpyxl
import pytest

from bot.sandbox.reading import buttons_of, text_of
from tests.bot.office import colleague
from tests.bot.worker import Worker
from tests.servers.model import Call, Hold

TABLE = "| Town | People |\n|---|---|\n| Oslo | 717,710 |"
OLD = b"1. The fee is 100 euros a month.\n\n2. Notice is 60 days.\n\n3. Write to us in Leeds."
NEW = b"1. The fee is 100 euros a month.\n\n2. Notice is 30 days.\n\n3. Write to us in York."
VERSIONS = [("terms-v2.txt", NEW), ("terms-v1.txt", OLD)]
POINT = {
    "changes": [1],
    "topic": "Notice",
    "what": "Notice is 30 days, down from 60 days.",
    "why": "",
}


async def files_in(office, message, count=1):
    def posted():
        files = [f for m in office.thread(message) if "bot_id" in m for f in m.get("files", ())]
        return len(files) >= count and files

    files = await office.slack.until(posted)
    return {file["name"]: io.BytesIO(office.slack.workspace.contents[file["id"]]) for file in files}


def words_of(file):
    return "\n".join(paragraph.text for paragraph in docx.Document(file).paragraphs)


async def test_evidence_posts_a_short_answer_as_a_file_once(office):
    answer = await office.ask("What is the capital of Norway?")
    assert not any("Word" in label for label in buttons_of(answer))
    evidence, calls = await office.open(answer, "Evidence"), len(office.model.requests)
    await asyncio.gather(*(office.slack.click(evidence, "Post as a Word file") for _ in range(2)))
    (file,) = (await files_in(office, answer)).values()
    assert "Oslo is the capital of Norway" in words_of(file)
    await office.slack.click(await office.open(answer, "Evidence", "UBOB"), "Post as a Word file")
    await office.slack.until(lambda: "in the thread" in text_of(office.slack.modal("UBOB")))
    assert sum("files" in message for message in office.thread(answer)) == 1
    assert len(office.model.requests) == calls


async def test_a_table_has_a_menu_and_can_be_asked_for(office):
    office.model.script(TABLE)
    answer = await office.ask("make a table")
    await office.slack.click(answer, "Post as a workbook")
    (file,) = (await files_in(office, answer)).values()
    assert openpyxl.load_workbook(file).active["B2"].value == 717710

    calls = len(office.model.requests)
    await office.ask("Send that as a Word file", answer)
    office.model.script(Call("send_as_file", format="xlsx", answer="last"))
    await office.ask("und als Excel-Datei bitte", answer)
    files = await files_in(office, answer, 3)
    assert docx.Document(files["make-a-table.docx"]).tables[0].cell(1, 0).text == "Oslo"
    assert openpyxl.load_workbook(files["make-a-table.xlsx"]).active["A2"].value == "Oslo"
    assert len(office.model.requests) == calls + 1


async def test_a_file_that_is_asked_for_with_the_question_comes_with_the_answer(office):
    calls = [
        Call("send_as_file", format="docx", answer="next"),
        Call("research", question="Is Bergen a port?"),
    ]
    office.model.script(calls)
    answer = await office.ask("Is Bergen a port? In Word")
    assert "Bergen is a port" in words_of((await files_in(office, answer))["is-bergen-a-port.docx"])
    assert "no table" in text_of(await office.ask("as a workbook", answer))
    assert "no answer in this thread" in text_of(await office.ask("as a Word file"))


async def test_with_no_model_every_change_is_listed(office_with):
    office = await office_with(llm_provider="none")
    answer = await office.ask("What changed?", files=VERSIONS)
    text = text_of(answer)
    assert "From terms-v1.txt to terms-v2.txt, I found 2 differences" in text
    assert "~~60~~ **30**" in text and "~~Leeds~~ **York**" in text
    assert "redline-terms-v2.docx" in await files_in(office, answer)

    many = "\n\n".join(f"{n}. Rule number {n} is new." for n in range(4, 44)).encode()
    again = await office.ask("what changed", answer, files=[("terms-v2.txt", NEW + b"\n\n" + many)])
    assert "40 added" in text_of(again) and "And 10 more" in text_of(again)
    assert "number 43 is new" in words_of((await files_in(office, answer, 3))["what-changed.docx"])
    assert "no file or document" in text_of(await office.ask("compare a.pdf with b.pdf"))


@pytest.fixture(params=["restart", pytest.param("kill", marks=pytest.mark.slow)])
async def interruptible(request, office_with, tmp_path):
    """An office that has indexed both versions, and the way to interrupt its bot."""
    (folder := tmp_path / "documents").mkdir()
    for name, data in VERSIONS:
        (folder / name).write_bytes(data)
    office = await office_with(docs_dir=folder, start=request.param == "restart")
    if request.param == "restart":
        yield office, office.restart
        return

    async def kill():
        await worker.kill()
        await worker.start()

    async with Worker(office.settings, tmp_path / "log") as worker:
        yield office, kill


async def test_a_comparison_is_checked_and_goes_on_after_an_interruption(interruptible):
    office, interrupt = interruptible
    holds = [hold := Hold("")]

    def respond(request):
        if request.schema == "Points":
            return {"points": [POINT]}
        if request.schema == "Judgements":
            return holds.pop() if holds else colleague(request)
        return Call(
            "compare_versions", question="What is new?", old="terms-v1.txt", new="terms-v2.txt"
        )

    office.model.respond = respond
    asked = await office.mention("how do our terms differ")
    await asyncio.wait_for(hold.reached.wait(), 15)
    await interrupt()
    answer = await office.reply_to(asked)
    matters, others = text_of(answer).split("Other changes")
    assert re.search(r"Notice is 30 days, down from 60 days\.? \[1\]\[2\]", matters)
    assert "York" in others and "Clause 2," not in others and "Checked 1 statement" in others
    assert [request.schema for request in office.model.requests].count("Points") == 1
    assert len(await files_in(office, asked)) == 1


async def test_a_comparison_asks_before_it_reads_documents(office_with, tmp_path):
    (folder := tmp_path / "docs").mkdir()
    for name, days in (("old.txt", 60), ("new.txt", 30)):
        (folder / name).write_text(f"Either party may end this agreement with {days} days' notice.")
    office = await office_with(llm_provider="none", docs_dir=folder, approve_tools="read_source")
    card = await office.ask("compare old.txt with new.txt")
    assert all(words in text_of(card) for words in ("Run read_source?", "old.txt", "new.txt"))
    answer = await office.press(card, "Approve")
    assert "1 difference" in text_of(answer)
    await office.idle()

    card = await office.ask("compare new.txt with old.txt", answer)
    await office.slack.submit(await office.open(card, "Reject"))
    assert "it was not approved" in text_of(await office.reply_to(card))


async def test_history_says_how_many_differences_a_comparison_found(office_with):
    office = await office_with(llm_provider="none")
    answer = await office.ask("what changed", files=VERSIONS)
    history = await office.open(answer, "History")
    assert "Aligned the clauses and found 2 differences." in text_of(history)
