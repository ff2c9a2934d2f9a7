"""Questionnaires, grids and listings, from Slack and the terminal."""

import asyncio
import csv
import io
import re

import docx
import openpyxl
import pytest
from openpyxl.worksheet.datavalidation import DataValidation
from typer.testing import CliRunner

from bot.cli import app
from bot.sandbox.reading import buttons_of, text_of
from graphs.sources.files import attached
from tests.bot.graphs.test_files_to_send import files_in
from tests.bot.office import BOT
from tests.bot.worker import Worker
from tests.graphs.rows.clerk import FILL, Clerk, part, sources
from tests.servers.model import Call, Hold, ModelServer, Refuse

COLUMNS = [
    {"heading": name.title(), "question": f"What is the {name}?", "queries": [name]}
    for name in ("fee", "notice")
]
GRID = {"kind": "grid", "title": "Terms", "documents": ["vendors"], "columns": COLUMNS}


def questions(count):
    return [f"What is the code of vault{n}?" for n in range(count)]


def form(asked, choices=""):
    book = openpyxl.Workbook()
    book.active.append(["Question", "Answer"])
    for question in asked:
        book.active.append(question if isinstance(question, list) else [question])
    if choices:
        book.active.add_data_validation(rule := DataValidation("list", formula1=f'"{choices}"'))
        rule.add("B2:B99")
    book.save(data := io.BytesIO())
    return [("form.xlsx", data.getvalue())]


async def sheet_in(office, message, count=1):
    """The rows below the headings of the latest file."""
    file = list((await files_in(office, message, count)).values())[-1]
    return list(openpyxl.load_workbook(file).worksheets[0].values)[1:]


def holding(clerk, words):
    """Holds up the request that would answer these words."""
    hold = Hold(Refuse(400, "Too late."))
    clerk.instead = lambda r: hold if r.schema == "Entries" and words in part(r, "cells") else None
    return hold


@pytest.fixture
def docs(tmp_path):
    (folder := tmp_path / "docs" / "vendors").mkdir(parents=True)
    vaults = (f"## Vault{n}\n\nThe code of vault{n} is {1000 + n}." for n in range(60))
    (folder.parent / "vaults.md").write_text("# Vaults\n\n" + "\n\n".join(vaults))
    (folder.parent / "safe.md").write_text("# Combination\n\nThe pin of safe is 4711.")
    for n, name in enumerate(["acme", "bolt", "core"], 1):
        notice = f"The notice of {name} is {n}0 days." * (name != "core")
        facts = f"The fee of {name} is {n}00. {notice} The owner of {name} is Team{n}."
        (folder / f"{name}.md").write_text(f"# {name}\n\n{facts}")
    return folder.parent


@pytest.fixture
def clerk():
    return Clerk()


@pytest.fixture
def open_with(office_with, docs, clerk):
    async def make(**settings):
        office = await office_with(docs_dir=docs, **settings)
        office.model.respond = clerk
        return office

    return make


@pytest.fixture
async def office(open_with):
    return await open_with()


async def test_a_long_job_is_shown_first_and_its_approval_stands_for_the_caps(open_with, clerk):
    office = await open_with(turn_max_model_calls=4)
    asked = [*questions(50), ["What is the code of vault55?", "Ours"], "What is the age of Bo?"]
    card = await office.ask("fill this in", files=form(asked))
    assert buttons_of(card) == ["Approve", "Edit", "Reject"]
    assert re.search(r"51 rows.* about \d+ model calls", text_of(card))
    assert not clerk.written

    await asyncio.gather(*(office.slack.click(card, "Approve") for _ in range(2)))
    answer = await office.reply_to(card)
    assert "50 answered, 1 not found" in text_of(answer)
    rows = await sheet_in(office, card)
    assert [str(row[1]) for row in rows] == [*map(str, range(1000, 1050)), "Ours", "None"]
    assert rows[7][2:] == ("Answered", "Vaults, Vault7", "vaults.md", "The code of vault7 is 1007")
    assert rows[-1][2] == "Not found"
    assert len(office.model.requests) < 51
    assert clerk.written.count(asked[0]) == 1
    assert clerk.written.count(asked[-1]) == 2
    evidence = await office.open(answer, "Evidence")
    page = await office.open(evidence, "Row 44, What is the code of vault42?: 1042")
    assert "The code of vault43 is 1043" in text_of(page)
    step = text_of(await office.open(page, "How this was made"))
    assert "Row 44: 1042" in step and "Row 2: 1000" not in step
    assert "What is the code of vault42?" in step.partition("Prompts")[2]
    assert "Row 2: 1000" in text_of(await office.open(answer, "History"))


async def test_a_yes_that_the_judge_does_not_support_is_left_out(office, clerk):
    def guess(request):
        if request.schema == "Entries":
            quotes = [{"source": 1, "words": "The code"}]
            cells = re.findall(r"Cell (\d+)", part(request, "cells"))
            guessed = {"quotes": quotes, "value": "yes", "status": "answered"}
            return {"cells": [{"id": id, **guessed} for id in cells]}
        if request.schema == "Judgements":
            verdicts = ["not_found", "no_claim", "partly_supported", "supported"]
            words = ["The code", "The code", "The code", "It is audited"]
            findings = [
                {"statement": n, "verdict": verdict, "quotes": [{"source": 1, "words": said}]}
                for n, (verdict, said) in enumerate(zip(verdicts, words, strict=True), 1)
            ]
            return {"findings": findings if "Statement 4" in request.text else []}
        return None

    clerk.instead = guess
    asked = [f"Is the code of vault{n} audited?" for n in range(4)]
    answer = await office.ask("fill this in", files=form(asked, "Yes,No"))
    rows = await sheet_in(office, answer)
    assert [row[1] for row in rows] == [None] * 4
    assert [row[2].partition(":")[0] for row in rows] == [*["Not found"] * 2, "Partly", "Not found"]


def two_sheets():
    book = openpyxl.Workbook()
    book.active.title = "Security"
    for sheet, count in ((book.active, 9), (book.create_sheet("Privacy"), 3)):
        for row in [["Question", "Answer", "Comments"], *([each] for each in questions(count))]:
            sheet.append(row)
    book["Security"].append(["What is the age of Bo?", "Forty", "Signed off"])
    book.save(data := io.BytesIO())
    return [("form.xlsx", data.getvalue())]


async def test_a_form_of_two_sheets_is_edited_in_words_and_redone_by_row_number(office, clerk):
    clerk.plan = {"kind": "fill"}
    card = await office.ask("fill this in", files=two_sheets())
    lines = [
        f"{name}, from row 2: questions in A, answers in B" for name in ("Security", "Privacy")
    ]
    assert all(line in text_of(card) for line in lines)
    await office.slack.submit(await office.open(card, "Edit"), {"tables": "Security"})
    card = await office.reply_to(card)
    assert "Word each line like" in text_of(card)
    edit = {"tables": "\n".join([lines[0].replace("row 2", "row 3"), lines[1]])}
    await office.slack.submit(await office.open(card, "Edit"), edit)
    assert [row[1] for row in (await sheet_in(office, card))[:2]] == [None, 1001]

    clerk.plan = {"kind": "redo", "rows": ["11"]}
    again = await office.ask("Redo row 11, and look in the HR handbook", card)
    assert "keeps the answer that it had" in text_of(again)
    assert "HR handbook" in part(office.model.requests[-1], "cells")
    assert (await sheet_in(office, card, 2))[-1][1:3] == ("Forty", "Signed off")
    clerk.plan = {"kind": "redo", "rows": ["3"]}
    assert "“redo row 3 of Privacy”" in text_of(await office.ask("Redo row 3", card))
    assert "Row Privacy 3" in text_of(await office.ask("Redo row 3 of privacy", card))


async def test_a_second_look_in_other_words_comes_before_not_found(office, clerk):
    def entry(request, id, question, row):
        return Clerk.entry(clerk, request, id, "the pin of safe", row)

    clerk.entry = entry
    answer = await office.ask("fill this in", files=form(["How does one open the strongbox?"]))
    assert str((await sheet_in(office, answer))[0][1]) == "4711"
    assert len(clerk.written) == 2


async def test_stop_leaves_open_a_row_that_has_had_only_its_first_look(office, clerk):
    hold = holding(clerk, "Already searched for")
    asked = await office.mention("fill this in", files=form([*questions(1), "Is the age of Bo 7?"]))
    await hold.reached.wait()
    await office.press(await office.stop_button(asked), "Stop")
    assert [row[2] for row in await sheet_in(office, asked)] == ["Answered", None]


async def test_a_failing_row_fails_alone_and_retry_does_only_that(office, clerk):
    refusal = Refuse(400, "That is not allowed.")
    clerk.instead = lambda r: refusal if "vault2?" in part(r, "cells") else None
    answer = await office.ask("fill this in", files=form(questions(4)))
    assert "3 answered" in text_of(answer)
    assert "row 4: " in text_of(answer)
    assert [bool(row[1]) for row in await sheet_in(office, answer)] == [True, True, False, True]

    refusal = Refuse(400, "That is still not allowed.")
    answer = await office.press(answer, "Retry")
    assert "still not allowed" in text_of(answer)

    clerk.instead, clerk.written = lambda request: None, []
    await office.slack.click(answer, "Retry")
    assert all(row[1] for row in await sheet_in(office, answer, 3))
    assert clerk.written == questions(4)[2:3]

    clerk.instead = lambda r: refusal if r.schema == "Entries" else None
    clerk.plan = {"kind": "redo", "rows": ["2"]}
    assert "I could not redo row 2." in text_of(await office.ask("Redo row 2", answer))
    assert all(row[1] for row in await sheet_in(office, answer, 4))


async def test_stop_returns_what_is_done_while_others_are_answered(office, clerk):
    hold = holding(clerk, "vault12?")
    card = await office.ask("fill this in", files=form(questions(15)))
    await office.slack.click(card, "Approve")
    progress = await office.shows(await office.stop_button(card), "10 of 15")
    await office.slack.until(hold.reached.is_set)
    assert "Hello" in text_of(await office.ask("hello", user="UBOB"))
    assert "10 answered" in text_of(await office.press(progress, "Stop"))
    assert [bool(row[1]) for row in await sheet_in(office, card)] == [True] * 10 + [False] * 5

    clerk.instead, clerk.written, clerk.plan = lambda request: None, [], {"kind": "redo"}
    await office.ask("do the remaining rows", card)
    assert all(row[1] for row in await sheet_in(office, card, 2))
    assert clerk.written == questions(15)[10:]


@pytest.mark.slow
async def test_after_a_kill_no_finished_row_is_done_again(open_with, clerk, tmp_path):
    asked = questions(55)
    asked[47] = "What is the age of Bo?"
    office, hold = await open_with(start=False), holding(clerk, "Already searched for")
    async with Worker(office.settings, tmp_path / "bot.log") as worker:
        card = await office.ask("fill this in", files=form(asked))
        await office.slack.click(card, "Approve")
        await office.shows(await office.stop_button(card), "54 of 55")
        await hold.reached.wait()
        await worker.kill()
        clerk.instead = lambda request: None
        await worker.start()
        rows = await sheet_in(office, card)
    assert [int(row[1] or 1047) for row in rows] == list(range(1000, 1055))
    assert sorted(clerk.written) == sorted([*asked, asked[47]])


async def test_redo_changes_one_row_of_the_same_file_after_a_restart_and_in_a_fork(
    open_with, clerk, storage
):
    office, document = await open_with(**storage), docx.Document()
    table = document.add_table(3, 2)
    for row, text in enumerate(["Question", *questions(1), "What is the badge of us?"]):
        table.cell(row, 0).text = text
    table.cell(0, 1).text = "Answer"
    document.save(data := io.BytesIO())
    clerk.plan = {"kind": "fill"}
    answer = await office.ask("fill this in", files=[("form.docx", data.getvalue())])
    await files_in(office, answer)
    await office.restart()
    branch = await office.new_thread(office.say("fork", answer))
    await office.reply_to(branch)

    clerk.plan, clerk.written = {"kind": "redo", "rows": ["3"], "states_facts": True}, []
    again = await office.ask("Redo row 3. The badge of us is ISO 27001.", branch)
    assert "is now: ISO 27001" in text_of(again)
    table = docx.Document((await files_in(office, branch))["form.docx"]).tables[0]
    assert [cell.text for cell in table.column_cells(1)] == ["Answer", "1000", "ISO 27001"]
    assert "Alice, in this thread" in table.cell(2, 2).text
    assert len(clerk.written) == 1
    step = await office.open(await office.open(again, "Evidence"), "How this was made")
    assert "Row 2: 1000" in text_of(step)  # which was made before the fork

    clerk.plan = {"kind": "redo", "rows": ["9"]}
    assert "There is no row 9" in text_of(await office.ask("Redo row 9", branch))


async def test_a_small_grid_is_a_table_that_can_be_queried(office, clerk):
    clerk.plan = GRID
    answer = await office.ask("For each vendor, give the fee and the notice")
    assert re.search(r"vendors/bolt.md \| 200.* \| 20 days", text_of(answer))
    assert re.search(r"vendors/core.md \| 300.* \| ⚠ not found", text_of(answer))

    office.model.script(Call("query_table", sql="SELECT sum(Fee) FROM terms_grid"), "Done.")
    await office.ask("What do they come to?", answer)
    assert any("600" in r.last for r in office.model.requests if r.last_role == "tool")


async def test_a_cell_cannot_rest_on_another_rows_document(office, clerk):
    def entry(request, id, question, row):
        return Clerk.entry(clerk, request, id, question, "acme.md")

    clerk.plan, clerk.entry = GRID | {"columns": COLUMNS[:1]}, entry
    clerk.findings = lambda request: [
        {"statement": n, "verdict": "supported", "quotes": [{"source": s, "words": "is 100"}]}
        for n in (1, 2, 3)
        for s, text in sources(request).items()
        if "is 100" in text
    ]
    assert "1 answered, 2 not found" in text_of(await office.ask("For each vendor, the fee"))


async def test_a_large_grid_can_be_edited_and_is_a_workbook(office, clerk):
    code = {"heading": "Code", "question": "What is the code?", "queries": []}
    things = [f"vault{n}" for n in range(22)]
    clerk.plan = {"kind": "grid", "title": "Codes", "things": things, "columns": [code]}
    clerk.entry = lambda r, id, _, row: Clerk.entry(clerk, r, id, f"the code of {row}", row)
    card = await office.ask("Give each vault's code")
    await office.slack.submit(await office.open(card, "Edit"), {"within": "nowhere"})
    card = await office.reply_to(card)
    assert "no source or folder called nowhere" in text_of(card)
    await office.slack.submit(await office.open(card, "Edit"), {"things": "\n".join(things[1:])})
    assert await sheet_in(office, card) == [(f"vault{n}", 1000 + n) for n in range(1, 22)]
    await office.ask("as a workbook", card)
    assert list(await files_in(office, card, 2)) == ["codes.xlsx"]


async def test_a_listing_says_what_it_read_and_what_it_could_not(open_with, clerk, docs):
    (docs / "vendors" / "dent.pdf").write_bytes(b"%PDF-1.4 torn")
    owner = {"heading": "Owner", "question": "Who owns it?"}
    clerk.plan = {"kind": "list", "title": "Owners", "subject": "Vendor", "columns": [owner]}
    text = text_of(await (await open_with()).ask("List every vendor and its owner"))
    assert "I read 5 of 6 documents, and found 3." in text
    assert re.search(r"core.* \| Team3", text)
    assert "dent.pdf" in text.partition("Could not read")[2]


@pytest.mark.parametrize("things", [[], [f"vault{n}" for n in range(20)]])
async def test_a_grids_workbook_says_what_could_not_be_read(open_with, clerk, docs, things):
    (docs / "vendors" / "dent.pdf").write_bytes(b"%PDF-1.4 torn")
    office, clerk.plan = await open_with(), GRID | {"things": things, "columns": COLUMNS[:1]}
    clerk.entry = lambda r, id, question, _: Clerk.entry(clerk, r, id, question, "acme.md")
    answer = await office.ask("For each vendor, give the fee")
    await office.slack.click(answer, "Approve" if things else "Post as a workbook")
    (file,) = (await files_in(office, answer)).values()
    assert "dent.pdf is a damaged" in str(
        [[*sheet.values] for sheet in openpyxl.load_workbook(file)]
    )


async def test_a_rejection_with_a_reason_plans_again_and_a_bare_one_ends(office, clerk):
    card = await office.ask("fill this in", files=form(questions(12)))
    await office.slack.submit(await office.open(card, "Reject"), {"reason": "Use column C"})
    card = await office.reply_to(card)
    assert "Use column C" in office.model.requests[-1].text
    await office.slack.submit(await office.open(card, "Reject"))
    assert "not approved" in text_of(await office.reply_to(card))
    assert not clerk.written


@pytest.mark.parametrize(
    ("count", "refusal"), [(2001, "a job can have 2,000"), (200, "would pass today's limit of 99")]
)
async def test_a_job_past_a_limit_is_refused_before_it_starts(open_with, clerk, count, refusal):
    office = await open_with(daily_person_model_calls=99)
    assert refusal in text_of(await office.ask("fill this in", files=form(questions(count))))
    assert not clerk.written


async def test_the_daily_limit_ends_a_job_with_what_is_done(open_with, clerk):
    office = await open_with(daily_person_tokens=20_000)
    card = await office.ask("fill this in", files=form(questions(45)))
    text = text_of(await office.press(card, "Approve"))
    assert "today's limit of 20,000 tokens" in text
    assert "40 answered" in text


async def test_a_grid_goes_with_the_file_that_it_was_made_from(office, clerk):
    clerk.plan = GRID | {"documents": ["x/zinc.md"]}
    sent = [("x/zinc.md", b"The fee of zinc is 900. The notice of zinc is 9 days.")]
    first = await office.ask("hello")
    asked = await office.say(f"{BOT} For each file, the terms", first, files=sent)
    assert "2 answered" in text_of(await office.reply_to(asked))
    database = office.bot.engine.context.database
    thread = f"{office.bot.me.team}:{first['channel']}:{first['thread_ts']}"
    assert len(await attached(database, thread)) == 2
    await office.slack.delete(asked)

    async def is_empty():
        return not await attached(database, thread)

    await office.slack.until(is_empty)


async def test_a_job_on_private_sources_is_gone_once_a_guest_has_joined(office, clerk):
    clerk.plan = GRID
    answer = await office.ask("For each vendor, give the fee and the notice")
    office.slack.workspace.add_user("UGUEST", "Guest")
    office.slack.workspace.users["UGUEST"]["is_restricted"] = True
    office.slack.workspace.channels["CGENERAL"].members.append("UGUEST")
    await office.restart()
    clerk.plan, before = {"kind": "redo", "rows": ["1"]}, len(office.model.requests)
    assert "no job here" in text_of(await office.ask("Redo row 1", answer))
    assert not any("bolt" in request.text for request in office.model.requests[before:])


async def test_a_file_beside_the_questionnaire_is_a_source(office_with, clerk):
    office = await office_with()
    office.model.respond = clerk
    assert "no sources" in text_of(await office.ask("fill this in", files=form(questions(1))))
    facts = ("facts.txt", b"The code of vault0 is 4242.")
    answer = await office.ask("fill this in", files=[*form(questions(1)), facts])
    assert (await sheet_in(office, answer))[0][1] == 4242


async def test_things_can_be_looked_up_on_the_web_once_that_is_approved(office_with, clerk):
    office = await office_with(approve_tools="search")
    office.web.add("Zinc", "The fee of zinc is 900.")
    clerk.plan = {"kind": "grid", "things": ["zinc"], "columns": COLUMNS[:1], "searches_web": True}
    clerk.entry = lambda r, id, question, _: Clerk.entry(clerk, r, id, question, "zinc.md")
    office.model.respond = clerk
    card = await office.ask("For zinc, give the fee")
    assert not office.web.queries
    assert "900" in text_of(await office.press(card, "Approve"))


async def test_a_row_waits_for_a_source_that_is_down_though_another_matches(office, clerk):
    office.web.fail()
    clerk.plan = {"kind": "grid", "things": ["acme"], "columns": COLUMNS[:1], "searches_web": True}
    clerk.entry = lambda r, id, question, _: Clerk.entry(clerk, r, id, question, "acme.md")
    answer = await office.ask("For acme, give the fee")
    assert "Not done" in text_of(answer)
    assert "Entries" not in [request.schema for request in office.model.requests]
    office.web.recover()
    assert "100" in text_of(await office.press(answer, "Retry"))


async def fill(tmp_path, *more):
    arguments = ["fill", str(tmp_path / "form.csv"), "--output", str(tmp_path / "out.csv"), *more]
    result = await asyncio.to_thread(CliRunner().invoke, app, arguments)
    out = tmp_path / "out.csv"
    return result, list(csv.reader(io.StringIO(out.read_text())))[1:] if out.exists() else []


@pytest.fixture
def terminal(tmp_path, docs, monkeypatch):
    (tmp_path / "form.csv").write_text("\n".join(["Ask,Reply", *(f"{q}," for q in questions(12))]))
    monkeypatch.setenv("DOCS_DIR", str(docs))


async def test_fill_quotes_with_no_model(terminal, tmp_path):
    result, rows = await fill(tmp_path, "--column", "Nothing")
    assert "no column “Nothing”" in str(result.exception)
    result, rows = await fill(tmp_path, "--column", "Ask")
    assert result.exit_code == 0
    assert {row[1] for row in rows} == {""}
    assert "vault7 is 1007" in rows[7][5]


async def test_fill_goes_on_where_it_left_off(terminal, tmp_path, clerk, monkeypatch):
    async with ModelServer() as model:
        model.respond, clerk.plan = clerk, FILL | {"file": "", "layout": None}
        for name, value in (model.settings | {"llm_retries": 0}).items():
            monkeypatch.setenv(name.upper(), str(value))
        clerk.instead = lambda r: Refuse(400, "No.") if "vault3?" in part(r, "cells") else None
        result, rows = await fill(tmp_path)
        assert (result.exit_code, sum(bool(row[1]) for row in rows)) == (1, 11)
        clerk.instead, clerk.written = lambda request: None, []
        result, rows = await fill(tmp_path)
    assert [row[1] for row in rows] == [str(1000 + n) for n in range(12)]
    assert (result.exit_code, len(clerk.written)) == (0, 1)


async def test_with_no_judge_code_still_refuses_a_figure_that_is_not_there(open_with, clerk):
    def entry(request, id, question, row):
        slip = {"value": "7777"} if "vault1" in question else {}
        return Clerk.entry(clerk, request, id, question, row) | slip

    office, clerk.entry = await open_with(check_with_model=False), entry
    rows = await sheet_in(office, await office.ask("fill this in", files=form(questions(2))))
    assert [str(row[1]) for row in rows] == ["1000", "None"]


@pytest.mark.slow
async def test_a_cell_is_shown_the_rest_of_a_table_that_its_search_finds(open_with, clerk, docs):
    prose = (f"## Part {n}\n\nNo fee. " + f"Clause {n} binds both. " * 40 for n in range(150))
    head, fees = "| Item | Amount |\n|---|---|\n", (f"| Fee {n} | 5 |\n" for n in range(8))
    table = ["## Schedule", head + "".join(fees), "## Continued", f"{head}| All | 1030 |"]
    (docs / "long.md").write_text("\n\n".join(["# Terms", *prose, *table]))
    office = await open_with()
    clerk.plan = GRID | {"documents": ["long.md"], "columns": COLUMNS[:1]}
    await office.ask("For each contract, give the fee")
    shown = sources(next(r for r in office.model.requests if r.schema == "Entries")).values()
    (start,), (end,) = ([text for text in shown if words in text] for words in ("Fee 0", "1030"))
    assert start != end
