"""Questions about tables and dates, through the local Slack."""

import asyncio
import io
import os
import signal
import sys
from datetime import date
from pathlib import Path

import pytest
from openpyxl import Workbook

from bot.sandbox.reading import text_of
from graphs.sources.library import Library
from tests.bot.office import colleague
from tests.bot.worker import Worker
from tests.graphs.tools.tables.asking import workbook as made
from tests.servers.model import Call

SALES = b'Region,Amount\nNorth,"$1,250.50"\nSouth,$320.00\nNorth,$89.99\nTotal,"$1,660.49"\n'
SQL = "SELECT Region, sum(Amount) AS Revenue FROM sales GROUP BY 1 ORDER BY 2 DESC"


def workbook():
    book = Workbook()
    book.active.title = "Targets"
    for row in [("Region", "Target", "Due"), ("North", 1000.125, date(2027, 3, 4))]:
        book.active.append(row)
    book.create_sheet("Notes").append(["Ask finance."])
    book.save(file := io.BytesIO())
    return file.getvalue()


async def test_an_answer_shows_its_query_and_chart_and_a_wrong_figure_is_marked(office_with):
    office = await office_with(check_with_model=False)
    office.model.script(
        Call("query_table", sql=SQL, chart="bar"),
        "North made about $1,340 [2]. South made $230 [2].",  # the file itself is [1]
    )
    answer = await office.ask("Revenue by region, with a chart", files=[("sales.csv", SALES)])
    assert '"Amount" DECIMAL(38,2) in $' in office.model.requests[0].text
    assert SQL in text_of(answer)
    assert text_of(answer).partition("South")[0].count("⚠") == 0
    assert "⚠" in text_of(answer)
    await office.idle()
    assert office.replies(answer)[0]["files"][0]["name"] == "result.png"


@pytest.mark.slow
async def test_a_workbook_joins_an_earlier_file_and_another_thread_sees_neither(office):
    first = await office.ask("keep this", files=[("sales.csv", SALES)])
    joined = "SELECT min(Due), sum(Amount) - min(Target) FROM sales NATURAL JOIN plan_targets"
    office.model.script(Call("query_table", sql=joined, as_file=True))
    office.model.respond = lambda r: "Done." if r.last_role == "tool" else colleague(r)
    await office.ask("compare", first, files=[("plan.xlsx", workbook())])
    assert any("| 2027-03-04 | 340.365 |" in request.last for request in office.model.requests)
    office.model.script(Call("query_table", sql=SQL))
    await office.ask("and here")
    assert "No table is attached" in office.model.requests[-1].last


async def test_the_file_just_attached_comes_first_or_nothing_is_answered(office_with):
    office = await office_with(llm_provider="none", search_provider="docs")
    first = await office.dm("average Amount", files=[("sales.csv", SALES)])
    assert text_of(first).startswith("**$553.50**\n")
    other = [("other.csv", b"Item,Amount\nPen,2\nInk,5\n")]
    assert text_of(await office.dm("What is the total amount?", files=other)).startswith("**7**")
    contract = [("contract.md", "The total contract value is £148,500.".encode())]
    both = await office.ask("What is the total contract value?", files=[*other, *contract])
    assert "£148,500" in text_of(both)
    assert "days" in text_of(await office.dm("How many days until 5 October 2099?")).split("\n")[0]

    del office.settings["llm_provider"]
    await office.restart()
    refused = await office.dm("What is the total?", first, files=[("new.pdf", b"%PDF-1.4 broken")])
    assert "new.pdf" in text_of(refused)
    assert not office.model.requests


async def first_step(office, answer):
    return await office.open(await office.open(answer, "History"), "Open", nth=0)


async def test_a_replay_uses_the_file_that_its_step_had(office_with, storage):
    office = await office_with(llm_provider="none", **storage)
    answer = await office.ask("total of Amount", files=[("sales.csv", SALES)])
    await office.ask("total of Amount", answer, files=[("sales.csv", b"Item,Amount\na,1\nb,2")])

    replay = office.slack.click(await first_step(office, answer), "Replay")
    assert "$1,660.49" in text_of(await office.reply_to(await office.new_thread(replay)))
    fork = await office.reply_to(await office.new_thread(office.say("fork", answer)))
    for thread in (answer, fork):
        assert "**3**" in text_of(await office.ask("total of Amount", thread))


async def test_two_files_of_one_name_in_a_message_are_both_kept(office_with):
    office = await office_with(llm_provider="none")
    files = [("export.csv", b"Item,Amount\na,%d\nb,2" % amount) for amount in (5, 500)]
    answer = await office.ask("total of Amount in export.csv", files=files)
    assert "**7**" in text_of(answer)
    assert "**502**" in text_of(await office.ask("total of Amount in export_2.csv", answer))


async def test_a_fork_cannot_seem_to_change_a_table_that_sql_still_reads(office):
    pasted = "total cost\nItem,Cost\nPen,10\nInk,15\nPad,35"
    form = await office.open(await first_step(office, await office.ask(pasted)), "Edit and fork")
    assert "Passage from" not in text_of(form)

    refused = await office.slack.submit(form, {"question": pasted.replace("10", "1000")})
    assert "kept as a file" in refused["errors"]["question"]
    await office.new_thread(office.slack.submit(form, {"question": f"the {pasted}"}))


@pytest.mark.parametrize(
    ("condition", "total"),
    [("Day > 2026-02-01", 12), ("Day = 2026-02", 6), ("Day != 2026-02-01", 13)],
)
async def test_a_condition_compares_dates_however_the_file_writes_them(
    office_with, condition, total
):
    office = await office_with(llm_provider="none")
    table = b"Day,Amount\n1/5/2026,1\n2/1/2026,2\n2/3/2026,4\n3/2/2026,8\n,16"
    said = text_of(await office.ask(f"total of Amount where {condition}", files=[("d.csv", table)]))
    assert f"**{total} (" in said
    assert f"{total} with the month first" in said


async def test_a_query_of_a_replaced_file_is_no_longer_a_source(office_with):
    office = await office_with(check_with_model=False)
    office.model.script(Call("query_table", sql=SQL), "North leads [2].")
    answer = await office.ask("Revenue by region", files=[("sales.csv", SALES)])
    await office.ask("Revenue again", answer)
    assert "The result of:" in office.model.requests[-1].last
    await office.ask(
        "Revenue again", answer, files=[("sales.csv", b"Region,Amount\nEast,1\nWest,2")]
    )
    assert "The result of:" not in office.model.requests[-1].last


async def test_the_model_corrects_a_range_from_the_sketch(office_with):
    office = await office_with(check_with_model=False)
    book = made([["Item", "Amount"], ["Rent", 900], ["Post", 45], ["Team", "People"], ["Desk", 7]])
    costs = {"name": "costs", "file": "costs.xlsx", "range": "A1:B3"}
    office.model.script(
        Call("query_table", sql="SELECT sum(Amount), max(sheet_row) FROM costs", ranges=[costs]),
        "Costs are 945 [2].",
    )
    answer = await office.ask("What are the costs?", files=[("costs.xlsx", book)])
    assert "Row 1 (headings): Item | Amount" in office.model.requests[0].text
    assert "| 945 | 3 |" in office.model.requests[1].last
    assert "Read costs.xlsx A1:B3 as costs." in text_of(answer)


async def test_the_rows_of_a_table_are_never_embedded(office, monkeypatch):
    ranked = []

    async def rank(self, passages, queries):
        ranked.append(passages)
        return list(passages)

    monkeypatch.setattr(Library, "rank", rank)
    rows = "".join(f"order {n},customer {n % 97},{n}\n" for n in range(3000))
    files = [("orders.csv", f"Order,Customer,Amount\n{rows}".encode())]
    await office.ask("thanks", await office.ask("What did order 2718 cost?", files=files))
    assert "order 2718 | customer 2 | 2718" in office.model.requests[0].text
    assert not ranked


@pytest.mark.parametrize("said", ["North made $1,340.49 [3].", "Here is the chart."])
async def test_an_answer_carries_only_the_query_and_chart_that_it_rests_on(office_with, said):
    office = await office_with(check_with_model=False)
    wrong = SQL.replace("sum", "max")
    office.model.script(
        Call("query_table", sql=wrong, chart="bar", title="Wrong"),
        Call("query_table", sql=SQL, chart="bar", title="Right"),
        said,
    )
    answer = await office.ask("Revenue by region, with a chart", files=[("sales.csv", SALES)])
    assert (SQL in text_of(answer), wrong in text_of(answer)) == (True, False)
    await office.idle()
    posted = [file["name"] for reply in office.replies(answer) for file in reply.get("files", [])]
    assert posted == ["right.png"]


async def test_without_a_model_a_question_can_name_a_sheet(office_with):
    office = await office_with(llm_provider="none")
    book = made(March=[["Item", "Amount"], ["Rent", 120]], April=[["Item", "Amount"], ["Rent", 66]])
    answer = await office.ask("total of Amount", files=[("months.xlsx", book)])
    assert text_of(answer).startswith("**120 in March; 66 in April; 186 together**")
    assert text_of(await office.ask("total of Amount in April", answer)).startswith("**66**")


@pytest.mark.slow
@pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
async def test_a_query_is_resumed_after_sigterm_to_every_process(office_with, tmp_path):
    office = await office_with(start=False, drain_seconds=0.5)
    heavy = "SELECT count(*) FROM sales, range(400000000) AS t(n) WHERE n % 7 = 0"
    office.model.respond = lambda r: (
        "Done." if r.last_role == "tool" else Call("query_table", sql=heavy)
    )
    async with Worker(office.settings, tmp_path / "log") as bot:
        asked = await office.mention("count", files=[("sales.csv", SALES)])
        await office.slack.until(lambda: office.model.requests, 60)
        await asyncio.sleep(0.3)
        for children in Path(f"/proc/{bot.process.pid}/task").glob("*/children"):
            for pid in children.read_text().split():
                os.kill(int(pid), signal.SIGTERM)
        assert await bot.kill(signal.SIGTERM) == 0
    assert not office.replies(asked)
    await office.start()
    await office.reply_to(asked, timeout=60)
    (result,) = [each.last for each in office.model.requests if each.last_role == "tool"][:1]
    assert "171428574" in result.replace(",", "")
