"""Sheets as people keep them. Each figure is what an answer without a model says in bold."""

import io
import random
import re
import zipfile
from datetime import date, timedelta
from pathlib import Path

import pytest
import xlsxwriter

from graphs.attachments import file_of_grid, table_at
from graphs.errors import Failure
from graphs.reading.documents import read_document
from graphs.reading.sheets.table import unpack
from tests.graphs.tools.tables.asking import (
    Cell,
    figure,
    query,
    read,
    styled,
    summary,
    tables_in,
    workbook,
)

HEAD = ["Order", "Region", "Amount"]
ORDERS = [HEAD, ["A1", "North", 120], ["A2", "South", 85], ["A3", "North", 40], ["A4", "East", 310]]
BY_REGION = [["North", 160], ["South", 85], ["East", 310]]
COSTS = [["Item", "Amount"], ["Rent", 900], ["Power", 130], ["Post", 45]]


def beside(left, right):
    return [[*a, None, *b] for a, b in zip(left, [*right, [], []], strict=False)]


@pytest.mark.parametrize(
    ("rows", "total"),
    [
        ([*ORDERS, [], [None, "By region"], *([None, *row] for row in BY_REGION)], "555"),
        ([*ORDERS, [], *BY_REGION], "555"),
        ([*ORDERS, [], [None, "North", Cell("=SUMIF(B2:B5,B7,C2:C5)", 160)]], "555"),
        ([*ORDERS, ["Booked", "so far", Cell("=C2+C3", 205)]], "555"),
        ([*ORDERS, ["All", None, Cell("=SUM(C2:C4)", 245)]], "555"),
        ([HEAD, ["All", "All", Cell("=SUBTOTAL(9,C3:C99)", 555)], *ORDERS[1:]], "555"),
        ([["Sales"], *ORDERS, [], ["Staff"], ["Team", "People"], ["Field", 23]], "555"),
        ([["Rate", 0.2], ["As of", date(2026, 1, 5)], [], *ORDERS], "555"),
        ([["Client", "Orvane"], ["Account", 4410], *ORDERS], "555"),
        (beside(ORDERS, [["Team", "People"], ["Field", 23], ["Desk", 4]]), "555"),
        ([[*row[:2], None, row[2]] for row in ORDERS], "555"),
        ([*ORDERS[:3], [], *ORDERS[3:]], "555"),
        ([*ORDERS[:3], [], HEAD, *ORDERS[3:]], "555"),
        ([HEAD, [None, None, "£"], *ORDERS[1:], [], ["Checked by the auditors in May."]], "555"),
        ([*ORDERS, [], ["A5", "North", "pending"], ["A6", "East", 5]], "560 (incomplete)"),
        ([*ORDERS, [], [None, "Budget", 900]], "555 (1455 with row 7)"),
        ([*ORDERS, [], styled([None, "East", 50], font_strikeout=True)], "555 (605 with row 7)"),
        ([*ORDERS, ["Total", None, 500]], "555 (1055 with row 6)"),
        ([*ORDERS, ["Total", None, 555], ["A5", "East", 5]], "560 (555 without row 7)"),
        ([*ORDERS, styled(["A5", "East", 5000], font_strikeout=True)], "555 (5555 with row 6)"),
        ([*ORDERS, styled(["A5", "East", 555], bold=True)], "1110 (555 without row 6)"),
        ([*ORDERS, ["A5", "Total Gas", 555]], "1110 (555 without row 6)"),
        (
            [*ORDERS[:3], [None, "Carried forward", 205], HEAD, *ORDERS[3:], ["Total", None, 555]],
            "555",
        ),
        (
            [["Item", "Plan", "Amount"], ["Tea", 5, 9], [], ["Rent", 2000, 2001], ["Van", 7, 3]],
            "2013",
        ),
        (
            [
                COSTS[0],
                ["All", 1075],
                *COSTS[1:],
                ["Pay", 7],
                ["Ann", 3],
                ["Bo", 4],
                ["Total", 1082],
            ],
            "1082",
        ),
        (
            [*COSTS, ["Spent", Cell("=SUM(B2:B4)", 1075)], ["Budget", 2000]],
            "1075 (3075 with row 6)",
        ),
        ([["Firm", "Amount"], ["Elm", 7], *[["Total Gas", 5]] * 2], "17 (7 without rows 3, 4)"),
        ([*ORDERS, ["A5", "East", Cell(50, font_strikeout=True)]], "555 (605 with row 6)"),
        ([*ORDERS, ["A5", Cell("East", font_strikeout=True), 50]], "605 (555 without row 6)"),
        ([*(row[1:] for row in ORDERS), [], ["By region"], *BY_REGION], "555"),
        ([*COSTS, [], ["Memo"], ["Loan", 5000]], "6075 (1075 without row 7)"),
        ([*ORDERS, ["A5", "East", "1,200.50"]], "1755.50"),
        ([*ORDERS, ["A5", "East", Cell("=1/0", "#DIV/0!")]], "555 (incomplete)"),
        ([*ORDERS, ["A5", "East", Cell("=C5*2", "")]], "555 (incomplete)"),
        (
            [*COSTS, ["Subtotal", Cell("=SUM(B2:B4)", 1075)], ["VAT", Cell("=B5*0.2", 215)]],
            "1075 (1290 with row 6)",
        ),
    ],
)
def test_a_total_is_right_or_shows_its_doubt(rows, total):
    assert figure(workbook(rows)) == total


def test_a_running_balance_and_a_share_are_records():
    rows = [
        ["Item", "Amount", "Balance", "Share"],
        ["a", 5, Cell("=B2", 5), Cell("=B2/SUM(B$2:B$4)", 0.25)],
    ]
    for n, (amount, balance) in enumerate([(5, 10), (10, 20)], 3):
        rows.append(
            [
                f"b{n}",
                amount,
                Cell(f"=SUM(C{n - 1},B{n})", balance),
                Cell(f"=B{n}/SUM(B$2:B$4)", 0.25),
            ]
        )
    assert figure(workbook(rows)) == "20"


def test_a_typed_statement_has_sections_and_its_totals_are_no_records():
    text = (
        "Line,2025,2026\nRevenue,,\nFares,500,640\nFreight,210,190\nTotal revenue,710,830\n"
        "Costs,,\nFuel,300,310\nCrew,120,160\nTotal costs,420,470\nProfit,290,360\n"
    )
    result = query(text, 'SELECT Section, sum("2026"), count(*) FROM t GROUP BY 1 ORDER BY 2')
    assert (result.rows, result.differences) == ([("Costs", 470, 2), ("Revenue", 830, 2)], [])
    assert "row 5 (“Total revenue”), row 9 (“Total costs”), row 10 (“Profit”)" in result.notes[0]


def test_a_report_of_aged_debts_has_figures_for_headings_and_shares_below_its_total():
    rows = [
        ["Aged debtors"],
        ["As at", date(2026, 1, 31)],
        [],
        styled(["Invoice", "Current", 30, 60, "Owed"], bold=True),
        styled(["Acme"], bold=True),
        ["INV-1", 100, None, None, 100],
        ["INV-2", None, 250, None, 250],
        styled(["Acme", 100, 250, 0, 350], bold=True),
        styled(["Birch"], bold=True),
        ["INV-3", None, None, 650, 650],
        ["Total Birch", 0, 0, 650, 650],
        ["Grand total", 100, 250, 650, 1000],
        ["Share", *styled([0.1, 0.25, 0.65, 1], num_format="0%")],
    ]
    assert figure(workbook(rows), "Owed") == "1000"
    assert figure(workbook(rows), "30", where="Section = Acme") == "250"


def test_a_sheet_that_sums_up_another_is_not_added_to_it():
    summed = [["Region", "Amount"], ["North", Cell("=SUMIF(Data!B:B,A2,Data!C:C)", 160)]]
    book = workbook(Data=ORDERS, Summary=summed)
    assert (figure(book), figure(book, "Amount in Summary")) == ("555", "160")


@pytest.mark.parametrize("name", ["kept.xls", "kept.ods"])
def test_the_other_formats_keep_what_a_sheet_says_about_itself(name):
    book = (Path(__file__).parent / name).read_bytes()
    assert figure(book) == (
        "$555 ($470 for the rows shown; $5,555 with row 7;"
        " $5,470 for the rows shown and with row 7)"
    )
    assert figure(book, "Share", "max", "Day < 2026-02").startswith("25%")
    assert figure(book, "Time").startswith("41:45")
    text = read_document(name, book).text
    assert ("~~A5~~" in text, "A2" in text, "Secret" in text) == (True, False, False)


def test_months_may_be_headings():
    months = [Cell(date(2026, month, 1), num_format="mmm yy") for month in (1, 2)]
    book = workbook([["Plan"], [], ["Team", *months], ["Art", 5, 6], ["IT", 7, 9]])
    assert figure(book, "2026-02") == "15"


def test_a_doubt_is_mentioned_only_where_it_changes_the_result():
    book = workbook(ORDERS, lambda sheet: sheet.set_row(2, options={"hidden": True}))
    assert summary(book).notes == [
        "Row 3 is hidden or filtered out. The result is 555 in all, and 470 for the rows shown."
    ]
    assert summary(book, where="Region = North") == (
        "t.xlsx: total of Amount where Region = North = 160",
        [],
    )


def test_a_hidden_column_is_read_out_nowhere():
    rows = [["Name", "Salary", "Days"], ["Ann", 81234, 4], ["Bo", 79876, 6]]
    book = workbook(rows, lambda sheet: sheet.set_column(1, 1, options={"hidden": True}))
    file = read(book)
    said = [file.text, file.layout, read_document("t.xlsx", book).text, query(book, "FROM t")]
    assert not re.search("Salary|81234", str(said))
    assert [column.name for column in table_at(file, "t", "", "A1:C3", 1, []).columns] == [
        "Name",
        "Days",
    ]


def test_a_name_written_once_or_merged_stands_for_its_group():
    rows = [["Region", "Item", "Amount"], ["North", "a", 120], [None, "b", 85], ["South", "a", 9]]
    assert figure(workbook(rows), where="Region = North") == "205 (120 as written)"
    merged = workbook(rows, lambda sheet: sheet.merge_range("A2:A3", ""))
    assert figure(merged, where="Region = North") == "205"
    assert figure(workbook(rows)) == "214"
    rows[2][0] = '"'
    assert figure(workbook(rows), where="Region = North") == "205"


@pytest.mark.parametrize(
    ("cells", "total"),
    [
        ([8, 3], "11"),
        (styled([timedelta(hours=8), timedelta(hours=3)], num_format="[h]:mm"), "11:00"),
        (["$8.50", "$3.00"], "$11.50"),
    ],
)
def test_an_amount_that_is_merged_over_two_rows_counts_once(cells, total):
    rows = [HEAD, ["A1", "North", cells[0]], ["A2", "North"], ["A3", "East", cells[1]]]
    assert figure(workbook(rows, lambda sheet: sheet.merge_range("C2:C3", ""))) == total


def test_a_date_written_once_stands_for_its_group_though_another_is_unknown():
    text = "Day,Item,Amount\n2026-02-01,a,1\n,b,20\nsoon,c,300\n,d,4000\n2026-03-01,e,5"
    result = query(text, "SELECT sum(Amount) FROM t WHERE month(Day) = 2")
    assert (result.rows, result.differences[0].usual) == ([(21,)], "incomplete")


def test_a_ditto_mark_repeats_a_date_or_a_figure():
    text = "Day,Item,Amount\n2026-02-01,a,5\n〃,b,〃\n2026-03-01,c,7"
    assert figure(text, where="Day < 2026-03") == "10"


def test_the_sketch_shows_a_totals_formula_and_the_odd_rows_of_a_long_table():
    rows = [[f"A{n}", date(2026, 3, 1), 7 * n] for n in range(1, 60)]
    rows[30] = ["Moved from the old book", None, 4]
    total = ["All", None, Cell("=SUM(C2:C60)", 12177)]
    sketch = read(workbook([["No", "Day", "Amount"], *rows, total])).layout
    assert "Row 32: Moved from the old book" in sketch
    assert "Row 61 (total row =SUM(C2:C60), not in the table)" in sketch
    assert sketch.count("\nRow ") < 10


def test_spellings_that_differ_only_in_case_are_one_name():
    result = query(
        "Region,Amount\nNorth,1\nnorth ,2\nNorth,4", "SELECT Region, sum(Amount) FROM t GROUP BY 1"
    )
    assert (result.rows, len(result.differences[0].rows)) == ([("North", 7)], 2)


@pytest.mark.parametrize(
    ("cells", "operation", "shown"),
    [
        (
            [Cell(400, num_format='"$"0'), Cell(52000, num_format="[$¥-411]0")],
            "total",
            "$400; ¥52,000",
        ),
        (styled([0.06, 0.09], num_format="0.0%"), "average", "7.5%"),
        (["6%", "9%"], "average", "7.5%"),
        ([Cell(0.06, num_format="0%"), Cell(9, num_format='0"%"')], "average", "7.5%"),
        (["50.00 DR", "30.00 Cr", "5.00 dr"], "total", "55 DR; 30 CR"),
        (["50.00", "30.00CR", "5.00"], "total", "55; 30 CR"),
        (["£50.00", "£30.00 CR"], "total", "£50; 30 £ CR"),
        (
            [Cell(50, num_format='0.00" Dr"'), Cell(30, num_format='0.00" Cr"')],
            "total",
            "50 DR; 30 CR",
        ),
        (
            styled([timedelta(hours=26), timedelta(hours=7.75)], num_format="[h]:mm"),
            "total",
            "33:45",
        ),
        (["7:20", "7:20", "0:20"], "total", "15:00"),
        (["1,250", "2,500"], "total", "3750 (3.750 if 1,250 is 1.250)"),
    ],
)
def test_a_figure_keeps_its_unit(cells, operation, shown):
    rows = [["Item", "Amount"], *([f"item {n}", cell] for n, cell in enumerate(cells))]
    assert figure(workbook(rows), "Amount", operation) == shown


def test_numbering_stays_text():
    rows = [["No", "Question"], ["1.1", "Who?"], ["1.2", "Why?"], ["1.10", "How?"]]
    for content in (workbook(rows), "\n".join(map(",".join, rows))):
        assert query(content, "SELECT list(No) FROM t").rows == [("[1.1, 1.2, 1.10]",)]


def test_a_defined_table_is_found_though_another_touches_it():
    def define(sheet):
        sheet.add_table("A1:C5", {"name": "Orders", "columns": [{"header": name} for name in HEAD]})

    rows = [[*a, *b] for a, b in zip(ORDERS, [*COSTS, []], strict=True)]
    assert [(t.title, t.range) for t in tables_in(workbook(rows, define))] == [
        ("Orders", "A1:C5"),
        ("", "D1:E4"),
    ]


def test_a_title_merged_across_the_whole_sheet_is_only_a_title():
    book = workbook([["Orders"], *ORDERS], lambda sheet: sheet.merge_range("A1:XFD1", ""))
    assert figure(book) == "555"


def test_row_names_have_no_heading_but_split_amounts_are_refused():
    assert figure('"Vans";"Drivers"\n"Quay";12;15\n"Mill";7;9', "Vans") == "19"
    assert figure("Item,Amount\na,5\nb,1,250\nc,7") == "13 (incomplete)"
    with pytest.raises(Failure, match="Row 2 has 3 cells"):
        read("Item,Amount\na,12,50\nb,1,250")


def test_cells_need_not_give_their_places_and_tags_may_have_a_prefix():
    book = workbook([*ORDERS, styled(["A5", "East", 5000], font_strikeout=True)])
    with (
        zipfile.ZipFile(io.BytesIO(book)) as old,
        zipfile.ZipFile(saved := io.BytesIO(), "w") as new,
    ):
        for name in old.namelist():
            xml = old.read(name)
            if name.endswith("sheet1.xml"):
                xml = re.sub(rb"<(/?)(?=\w)", rb"<\1x:", re.sub(rb' r="\w+"', b"", xml))
                xml = xml.replace(b"xmlns=", b"xmlns:x=")
            new.writestr(name, xml)
    assert figure(saved.getvalue()) == "555 (5555 with row 6)"


@pytest.mark.parametrize("strays", [["ZZ9000"], ["C1048576", "XFD2"]])
def test_stray_cells_far_away_are_left_out_and_named(strays):
    book = workbook(ORDERS, lambda sheet: [sheet.write(cell, "=1+1") for cell in strays])
    assert figure(book) == "555"
    assert re.search("|".join(strays), read(book).doubt)


def test_a_second_table_far_away_is_not_taken_for_stray_cells():
    with pytest.raises(Failure, match="more than 5,000,000 cells"):
        read(workbook(ORDERS, lambda sheet: sheet.write_column("ZZ9000", range(200))))


def test_a_grid_becomes_a_table():
    file = file_of_grid(
        "G", "answers.csv", [["Vendor", "Seats"], ["Orvane, Ltd", 4], ["Elm", None]]
    )
    (table,) = unpack(file.tables)
    assert (table.name, table.size, table.columns[1].type) == ("answers", 2, "BIGINT")


@pytest.mark.parametrize("seed", range(12, 24))
def test_a_total_survives_any_mix_of_titles_gaps_margins_and_subtotals(seed):
    chance = random.Random(seed)
    rows = [*[["Orvane Ferries"], ["Period:", "March"], []][: chance.randrange(4)], HEAD]
    amounts, has_subtotals = [], chance.random() < 0.5
    for region in ("North", "South", "East"):
        group = [chance.randrange(100, 99_999) for _ in range(chance.randint(1, 4))]
        rows += [[f"A{amount}", region, amount] for amount in group]
        rows += [[None, f"{region} total", sum(group)]] * has_subtotals + [[]] * chance.randrange(2)
        amounts += group
    rows += [["Total", None, sum(amounts)]] * chance.randrange(2)
    margin = [None] * chance.randrange(3)
    assert figure(workbook([[*margin, *row] for row in rows])) == str(sum(amounts))


@pytest.mark.parametrize("is_inline", [False, True], ids=["shared", "inline"])
def test_a_cell_keeps_what_is_struck_out_or_raised_in_it(is_inline):
    with xlsxwriter.Workbook(data := io.BytesIO(), {"constant_memory": is_inline}) as book:
        sheet = book.add_worksheet()
        struck, raised = (book.add_format({name: 1}) for name in ("font_strikeout", "font_script"))
        sheet.write_row("A1", ["Item", "Terms"])
        sheet.write("A2", "Notice")
        sheet.write_rich_string("B2", struck, "60", " 30 days")
        sheet.write("A3", "Limit")
        sheet.write_rich_string("B3", "10", raised, "6", " calls")
    text = read_document("t.xlsx", data.getvalue()).text
    assert "| Notice | ~~60~~ 30 days |" in text
    assert "| Limit | 10⁶ calls |" in text
