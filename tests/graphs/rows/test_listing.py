"""Merging the items that several parts of one document gave."""

from graphs.events import Claim
from graphs.rows.job import JobCell
from graphs.rows.listing import merged


def merge(*items):
    claim = Claim(sentence="")
    lines = [
        [JobCell(status="answered", value=text, claim=claim) for text in each] for each in items
    ]
    return [(name.value, cell.value, cell.status) for name, cell in merged(lines)]


def test_an_item_is_listed_once_however_it_is_spelled():
    items = [("Sick leave", ""), ("sick-leave", "HR"), ("Sick Leave.", "hr")]
    assert merge(*items) == [("Sick leave", "HR", "answered")]


def test_names_and_values_that_differ_by_a_sign_are_not_the_same():
    assert merge(("C", "5%"), ("C++", "2%"), ("C", "-5%")) == [
        ("C", "5%", "sources disagree"),
        ("C++", "2%", "answered"),
    ]
