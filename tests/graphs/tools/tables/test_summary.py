import csv
import io
from fractions import Fraction

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from graphs.attachments import read_file
from graphs.errors import Failure
from tests.graphs.tools.tables.asking import figure, summary, workbook

SALES = "Region,Amount\nNorth,1200.10\nSouth,0.20\nNorth,5\n"


@pytest.mark.parametrize(
    "text",
    [
        SALES,
        "Sales report\n\nRegion;Amount\r\nNorth;1.200,10\r\nSouth;0,20\r\n\r\nNorth;5\r\n",
        'Region\tAmount\nNorth\t"$1,200.10"\nSouth\t$0.20\nNorth\t$5\nTotal\t"$1,205.30"\n',
        "sep=|\nRegion|Amount\nNorth|1200.10\nSouth|0.20\nWest|\nNorth|5\n",
    ],
)
@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_total_is_the_same_however_the_file_was_saved(text, encoding):
    saved = read_file("F", "s.csv", "", text.encode(encoding)).text
    assert figure(saved, "amount").split()[0] in ("1205.30", "$1,205.30")


def test_averages_counts_and_conditions():
    assert figure(SALES, "Amount", "average", "Region = north") == "602.55"
    assert figure(SALES, "Amount", "count", "Amount > 1") == "2"
    with pytest.raises(Failure, match="Amount"):
        summary(SALES, "Price")


@settings(max_examples=12, deadline=None)
@given(
    st.lists(st.integers(-(10**7), 10**7), min_size=2, max_size=12),
    st.sampled_from(",;\t"),
    st.sampled_from(".,"),
)
def test_cents_add_up_with_any_separator_and_mark(cents, separator, mark):
    rows = [
        (f"item {chr(97 + n)}", f"{amount / 100:.2f}".replace(".", mark))
        for n, amount in enumerate(cents)
    ]
    csv.writer(text := io.StringIO(), delimiter=separator).writerows([("Name", "Amount"), *rows])
    assert Fraction(figure(text.getvalue())) == Fraction(sum(cents), 100)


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
    ("cells", "operation", "shown"),
    [
        (["$1,250.50", "$320.00", "$89.99"], "average", "≈ $553.50"),
        (["$1,250.50", "($2,000)"], "total", "= -$749.50"),
        (["1200 CHF", "5 CHF"], "total", "= 1,205 CHF"),
        (["€0.0125", "€0.5"], "min", "= €0.0125"),
    ],
)
def test_money_is_written_as_money(cells, operation, shown):
    text = "\n".join(["Item\tCost", *(f"pen\t{cell}" for cell in cells)])
    assert summary(text, "Cost", operation).line.endswith(shown)


def test_each_sheet_that_has_the_column_gives_its_figure_unless_one_is_named():
    head = ["Item", "Amount"]
    months = workbook(March=[head, ["Rent", 120], ["Post", 85]], April=[head, ["Rent", 310]])
    assert figure(months) == "205 in March; 310 in April; 515 together"
    assert figure(months, "Amount in april") == "310"
    assert figure({"a": SALES, "b": SALES}) == "1205.30 in a.csv; 1205.30 in b.csv"


def test_a_condition_that_nothing_meets_says_what_the_column_holds():
    with pytest.raises(Failure, match=r"Region holds values \(North, South\)"):
        summary(SALES, where="Region = O'Neil")


@pytest.mark.parametrize(
    ("names", "encoding"),
    [
        ("佐々木 林 清水", "cp932"),
        ("Иванов Петров Орлова", "cp1251"),
        ("Zoë O’Brien Müller José", "cp1252"),
    ],
)
def test_a_few_names_in_excels_local_encoding_are_read(names, encoding):
    data = "\n".join(["Name,Amount", *(f"{name},5" for name in names.split())]).encode(encoding)
    assert f"({', '.join(names.split())})" in read_file("F", "s.csv", "", data).layout
