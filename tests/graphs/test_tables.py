import csv
import io
from fractions import Fraction

import pytest
from hypothesis import given
from hypothesis import strategies as st

from graphs.errors import Failure
from graphs.files import read_file
from graphs.tables import read_table, summarise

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
    table = read_table(read_file("F", "s.csv", "", text.encode(encoding)).text)
    assert summarise(table, "amount", "total").value.lstrip("$") == "1205.3"


def test_averages_counts_and_conditions():
    table = read_table(SALES)
    assert summarise(table, "Amount", "average", "Region = north").value == "602.55"
    assert summarise(table, "Amount", "count", "Amount > 1").value == "2"
    with pytest.raises(Failure, match="Amount"):
        summarise(table, "Price", "total")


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
    assert Fraction(summarise(read_table(text.getvalue()), "Amount", "total").value) == Fraction(
        sum(cents), 100
    )
