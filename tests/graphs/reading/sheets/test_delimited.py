"""Delimited text, whatever its separator, decimal mark and encoding."""

import csv
import io
from fractions import Fraction

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from graphs.attachments import read_file
from tests.graphs.tools.tables.asking import figure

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
