import pytest

from graphs.errors import Failure
from tests.graphs.tools.tables.asking import figure, summary, workbook

SALES = "Region,Amount\nNorth,1200.10\nSouth,0.20\nNorth,5\n"


def test_averages_counts_and_conditions():
    assert figure(SALES, "Amount", "average", "Region = north") == "602.55"
    assert figure(SALES, "Amount", "count", "Amount > 1") == "2"
    with pytest.raises(Failure, match="Amount"):
        summary(SALES, "Price")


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


def test_the_example_for_counting_one_of_many_tables_works(monkeypatch):
    monkeypatch.setattr("graphs.tools.tables.summary._MOST_TABLES", 1)
    book = workbook(**{f"Week{n}": [["Item", "Amount"], ["Tea", 1], ["Milk", 2]] for n in range(2)})
    with pytest.raises(Failure, match="as in “count of rows in ") as refusal:
        summary(book, "", "count")
    assert figure(book, str(refusal.value).split("count of ")[1].rstrip("”."), "count") == "2"
