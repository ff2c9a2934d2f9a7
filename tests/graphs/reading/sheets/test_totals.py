"""Rows that are no records, in reports as finance staff keep them."""

import random
from datetime import date, timedelta

import pytest

from tests.graphs.tools.tables.asking import Cell, figure, query, styled, summary, workbook

COSTS = [["Item", "Amount"], ["Rent", 900], ["Power", 130], ["Post", 45]]
SPENT = ["Spent", Cell("=SUM(B2:B4)", 1075)]
HEAD = "Date,Payee,Amount\n"
PAID = "2026-03-02,Elm,120.5\n2026-03-03,Oak,85.25\n2026-03-09,Elm,41.1\n2026-03-12,Ash,310\n"


@pytest.mark.parametrize(
    ("text", "total"),
    [
        (f"{HEAD}{PAID}2026-03-31,Closing balance,556.85", "556.85 (1113.70 with row 6)"),
        (f"{HEAD},Opening balance,1000\n{PAID}", "1556.85 (556.85 without row 2)"),
        (f"{HEAD}{PAID},,9000\n,,9500", "556.85 (19056.85 with rows 6, 7)"),
        (
            f"{HEAD}{PAID}2026-03-13,Week total,556.85\n{PAID}2026-03-20,Week total,556.85",
            "1113.70 (2227.40 with rows 6, 11)",
        ),
        (
            "Line,Amount\nStaff,500\nof which overtime,60\nRent,200\nTravel,90\nTotal,790",
            "850 (790 without row 3)",
        ),
        ("Line,Amount\nStaff,500\nRent,200\nTravel,90\nTotal,777", "790 (1567 with row 5)"),
        (
            "Task,Amount\nDesign,510\nSurvey,440\nPlans,70\nBuild,935\nFrame,700\nRoof,235",
            "1445 (2890 with rows 2, 5)",
        ),
        (
            "Task,Amount\nDesign,510\nSurvey,440\nPlans,70\nBuild,935\nFrame,700\nRoof,235\nAll,1445",
            "1445 (4335 with rows 2, 5, 8)",
        ),
        ("Task,Amount\na,2\nb,1\nc,1\nd,2\ne,1\nf,1", "8"),
        (
            "Rep,Q1,Q2,Amount\na,5,6,11\nb,7,8,15\nTeam,12,14,26\nTarget,20,20,40\nGap,-8,-6,-14",
            "26 (52 with row 4; 52 with rows 5, 6; 78 with row 4 and with rows 5, 6)",
        ),
    ],
)
def test_typed_figures_are_right_or_show_their_doubt(text, total):
    assert figure(text) == total


def test_a_charge_that_the_sheet_adds_to_its_total_is_not_lost():
    spare, whole = ["Spare", Cell("=0.2*SUM(B2:B4)", 215)], ["All", Cell("=B5+B6", 1290)]
    assert figure(workbook([*COSTS, SPENT, spare, whole])) == "1075 (1290 with row 6)"


def test_last_months_figures_below_a_total_are_not_added_though_one_is_the_same():
    rows = [["Firm", "New", "Old", "Amount"], ["Elm", 40, 5, 45], ["Oak", 60, 70, 130]]
    rows += [["Total", 100, 75, 175], ["Last month", 20, 75, 95]]
    assert figure(workbook(rows)) == "175 (270 with row 5)"


def test_pay_and_signatures_below_the_hours_are_no_records():
    hours = [Cell(timedelta(hours=n), num_format="[h]:mm") for n in (8, 7.5, 9, 24.5)]
    rows = [
        ["Date", "Job", "Amount"],
        *([date(2026, 3, n + 1), "Pick", hours[n]] for n in range(3)),
    ]
    rows += [["Total", None, hours[3]], ["Pay", None, Cell("=C5*240", 245, num_format='"$"0')]]
    assert figure(workbook([*rows, [], ["Signed:", "Approved:"]])) == "24:30"


def test_a_forecast_from_an_average_is_a_record():
    rows = [["Month", "Amount", "Power"], ["Jan", 9, 30], ["Feb", 8, 40]]
    assert figure(workbook([*rows, ["Mar", 7, Cell("=AVERAGE(C2:C3)", 35)]])) == "24"


def test_formulas_filled_down_past_the_records_are_none():
    rows = [["Item", "Net", "Amount"], ["Tea", 5, Cell("=B2*2", 10)], ["Van", 7, Cell("=B3*2", 14)]]
    rows += [[None, None, Cell(f"=B{n}*2", 0)] for n in (4, 5, 6)]
    assert figure(workbook(rows), operation="average") == "12"


def test_a_sum_that_did_not_grow_with_its_table_is_pointed_out():
    line, notes = summary(workbook([*COSTS, ["Tea", 5], SPENT]))
    assert line.endswith("= 1080")
    assert notes[-1] == "The sheet's own total in row 6 misses row 5."


def test_the_totals_of_a_pivot_table_name_the_rows_under_them():
    rows = [["Row Labels", "Amount"], styled(["East", 70], bold=True), ["Desks", 30], ["Lamps", 40]]
    rows += [styled(["West", 25], bold=True), ["Lamps", 25], styled(["Grand Total", 95], bold=True)]
    result = query(workbook(rows), "SELECT Section, sum(Amount) FROM t GROUP BY 1 ORDER BY 1")
    assert (result.rows, result.differences) == ([("East", 70), ("West", 25)], [])


@pytest.mark.parametrize("seed", range(8))
def test_a_plain_ledger_raises_no_doubt(seed):
    chance = random.Random(seed)
    amounts = [chance.randrange(1, 10 ** (2 + seed % 4)) for _ in range(chance.randint(5, 80))]
    lines = (
        f"INV-{n},2026-03-02,{chance.choice(['Elm', 'Total Gas'])},{amount},{'Paid' * (n % 4 > 0)}"
        for n, amount in enumerate(amounts)
    )
    assert figure("\n".join(["No,Date,Firm,Amount,Status", *lines])) == str(sum(amounts))


def test_entries_that_cancel_each_other_make_no_total():
    assert figure("Item,Amount\na,1120.55\nb,99.99\nc,-99.99\nd,1120.55\ne,5") == "2246.10"


def test_a_typed_margin_between_the_lines_is_no_record():
    text = "Line,Amount\nAir,500\nSea,210\nTotal,710\nMargin,53%\nOil,300\nPay,120\nTotal,420"
    assert figure(text) == "1130"


def test_the_sheets_own_sums_tell_its_records_from_an_of_which():
    rows = [["Line", "Amount"], ["Web", Cell("=SUM(B3:B4)", 70)], ["Search", 41], ["Social", 29]]
    rows += [["of which video", 12], ["Events", Cell("=SUM(B7:B8)", 55)], ["Fair", 50], ["Talk", 5]]
    rows += [["Agency", 300], ["Total", Cell("=B2+B6+B9", 425)]]
    assert figure(workbook(rows)) == "437 (425 without row 5)"


def test_the_total_of_a_group_of_one_is_no_record():
    rows = [*COSTS, [None, Cell("=SUM(B2:B4)", 1075)], ["Van", 60], [None, Cell("=B6", 60)]]
    assert figure(workbook([*rows, ["All", Cell("=B5+B7", 1135)]])) == "1135"


def test_a_sum_that_skips_a_figure_typed_as_text_is_pointed_out():
    line, notes = summary(
        workbook([*COSTS[:3], ["Post", "45"], ["All", Cell("=SUM(B2:B4)", 1030)]])
    )
    assert (line[-4:], notes[-1]) == ("1075", "The sheet's own total in row 5 misses row 4.")


def test_the_title_of_each_page_of_a_report_is_no_record():
    page = [
        styled(["Item", "Payee", "Amount"], bold=True),
        ["Rent", "Elm", 900],
        ["Post", "Oak", 45],
    ]
    rows = [["Costs"], ["March", None, "Page 1"], [], *page, [], ["Costs", None, "Page 2"], *page]
    assert figure(workbook(rows)) == "1890"


def test_a_starred_row_that_does_not_add_up_is_in_doubt():
    assert figure(f"{HEAD}{PAID}*,,500\n{PAID}") == "1613.70 (1113.70 without row 6)"


def test_a_late_entry_in_a_column_that_was_empty_is_no_note():
    paid = "".join(f"{line},\n" for line in PAID.splitlines())
    text = f"Date,Payee,Out,In\n{paid}Total,,556.85,\n\n,Refund,,70"
    assert figure(text, "In") == "nothing (70 with row 8)"


@pytest.mark.parametrize(
    ("rows", "total"),
    [
        ("Art,12 Art_Total,12 IT,3 IT,2 IT_Total,5 HR,8 HR,1 HR_Total,9 Grand_Total,26", 26),
        ("Art,12 Art_Ergebnis,12 IT,3 IT,2 IT_Ergebnis,5 Gesamtergebnis,17 ", 17),
        ("Total,26 Art,12 IT,5 HR,9", 26),
        ("Art_Total,7 paint,3 clay,4 IT_Total,11 mice,5 cables,6", 18),
        ("Art,12.50 IT,5.25 HR,9.10 Everything,26.85", 26.85),
        ("Art,12 IT,5 HR,10 ,27 Average,9", 27),
        ("Shell,100 Total,100.5 BP,30", 230.5),
        ("Shell,100 Total_Energies,100 BP,30", 230),
        ("Shell,100 BP,30 Total,45", 175),
        ("Pen,5 Pen_refill,5 Ink,2", 12),
        ("Art,10 IT,20 HR,30 Legal,60", 120),
    ],
)
def test_a_row_is_a_total_because_it_adds_up(rows, total):
    text = "\n".join(["Name,Amount", *rows.split()]).replace("_", " ")
    assert float(figure(text).split()[0]) == total


def test_a_total_that_does_not_add_up_is_pointed_out():
    line, (note,) = summary("Name,Amount\nShell,100\nBP,30\nTotal,45")
    assert line.endswith("= 175 (130 without row 4)")
    assert note.startswith("Row 4 is possibly a total of other rows.")


@pytest.mark.parametrize(
    ("rows", "total"),
    [
        (
            "Tea,Elm,953.34\n,,953.34\nVan,Oak,404.59\nInk,Ash,660.09\nBox,Elm,39.81\n,B,1104.49",
            "2057.83 (4115.66 with rows 3, 7)",
        ),
        (
            "Tea,Elm,953.34\nEast,,953.34\nVan,Oak,404.59\nInk,Total Gas,660.09\nWest,,1064.68",
            "2018.02 (4036.04 with rows 3, 6)",
        ),
        ("Design,Elm,624.03\nNow due,,624.03", "1248.06 (624.03 without row 3)"),
        ("Tea,Elm,624.03\nVan,,624.03\nInk,Oak,80", "1328.06"),
        (
            "All,Firms,1625.06\nTea,Elm,598.87\nVan,Oak,256.64\nInk,Ash,769.55",
            "1625.06 (3250.12 with row 2)",
        ),
    ],
)
def test_an_unlabelled_total_may_add_up_one_record_or_stand_above_its_records(rows, total):
    assert figure(f"Item,Payee,Amount\n{rows}") == total


def test_a_total_that_looks_like_a_record_is_in_doubt_above_its_records_too():
    rows = "2026-03-31,North total,556.85\n" + PAID
    assert figure(f"{HEAD}{rows}") == "1113.70 (556.85 without row 2)"


@pytest.mark.parametrize(
    ("top", "total"),
    [
        ("Costs\nItem,2024", "2199 (175 without row 2)"),
        ("Costs\nRent,2000", "2175 (175 without row 2)"),
        ("Item,Amount\nRent,2000", "2175"),
        (",Amount\nRent,2000", "2175"),
    ],
)
def test_a_lone_year_is_in_doubt_unless_there_are_headings_above_it(top, total):
    text = f"{top}\nPower,130\nPost,45"
    assert figure(text, "Amount" if "Amount" in top else "Column B") == total
