import pytest

from graphs.sources.findings import Findings
from graphs.sources.open import contents_of, in_section, only_section
from tests.graphs.research.desk import passage


def sections(names):
    return [{"title": "Ops", "url": "u", "text": "", "origin": "file", "section": n} for n in names]


@pytest.mark.parametrize("words", ["Step", "A much longer heading about what to do in step"])
def test_a_long_outline_has_whole_headings_and_says_how_many_follow(words):
    names = [f"{words} {number} here" for number in range(120)]
    problem = only_section(Findings(sections(names)), "zebra").problems[0]
    for line in (contents_of(sections(names)), problem):
        *shown, rest = line.partition(": ")[2].split("; ")
        assert shown == names[: len(shown)]
        assert rest.startswith(f"and {120 - len(shown)} more") and names[-1] in rest


def test_a_short_outline_is_whole():
    assert contents_of(sections(["A", "B"])) == "Ops (sections: A; B)"


def test_a_page_number_is_no_part_of_a_longer_one():
    pages = [passage("Report", "Text.", place=f"page {number}") for number in (4, 41)]
    assert in_section(pages, "Page 4") == pages[:1]
