"""The ways in which models cite and link, as the check reads them."""

import pytest

from tests.graphs.check.script import check
from tests.graphs.check.test_answer import HEIGHT
from tests.graphs.check.test_review import BRIDGE, LEAVE
from tests.graphs.research.desk import passage


def checked(draft, passages=(BRIDGE, LEAVE, HEIGHT)):
    return check(draft, passages)


@pytest.mark.parametrize(
    "draft",
    [
        "It spans 1,480 metres [cite: 2].",
        "[cite_start]It spans 1,480 metres [cite: 2, 2].",
        "It spans 1,480 metres (Source 2).",
        "It spans 1,480 metres (source: [2]).",
        "It spans 1,480 metres (see passage 2, page 4).",
        "It spans 1,480 metres<sup>2</sup>.",
        "It spans 1,480 metres<sup>[2]</sup>.",
        "It spans 1,480 metres 【2:0†source】.",
        "It spans 1,480 metres [2, p. 4].",
        "It spans 1,480 metres [2, pp. 1-3].",
        "It spans 1,480 metres [doc2].",
        "<" + 'cite index="2-1">It spans 1,480 metres.</' + "cite>",
        '(cite index="2-1">It spans 1,480 metres.</cite>',
        '(cite index="2-1,2-3">It spans 1,480 metres</cite>.',
    ],
)
def test_other_styles_are_read_as_citations(draft):
    answer = checked(draft, [LEAVE, BRIDGE])
    assert (answer.text, answer.sources[0].title) == ("It spans 1,480 metres [1].", "Bridge")


@pytest.mark.parametrize("listed", ["2", "[2] Bridge, 1999", '<citation id="2">Bridge</citation>'])
def test_a_closing_list_of_citations_is_read(listed):
    ending = f"\n\n<citations>\n{listed}\n</citations>"
    assert checked(f"It spans 1,480 m.{ending}", [LEAVE, BRIDGE]).text == "It spans 1,480 m. [1]"
    assert (
        checked(f"It spans 1,480 m [2].{ending}", [LEAVE, BRIDGE]).text == "It spans 1,480 m [1]."
    )


@pytest.mark.parametrize(
    "draft",
    [
        "The year is in fields[2].",
        "The year is in stamp[7].",
        "The toll is in fields[2] [1].",
        "The toll is £4.20 [1]. The year is in stamp[2].",
        "Write `(Source 1)` or `<sup>1</sup>`.",
    ],
)
def test_an_index_is_kept(draft):
    assert checked(draft).text == draft


def test_an_index_that_the_sources_code_uses_is_kept():
    code = passage("Code", "```\nyear = stamp[1]\n```", kind="code")
    assert checked("The year is in stamp[1].", [code]).text == "The year is in `stamp[1]`."


def test_a_power_is_no_citation():
    assert checked("Give it in m<sup>2</sup>.").text == "Give it in m²."


@pytest.mark.parametrize(
    ("draft", "text"),
    [
        ("See [the plans](https://made.up/a_(b)).", "See the plans."),
        ("See [the plans](//made.up) or [this](javascript:go()).", "See the plans or this."),
        ("See the plans (https://made.up/a).", "See the plans."),
        ("See https://made.up/a, www.made.up or <https://made.up>.", "See, or."),
        ("See <https://made.up|the plans>.", "See the plans."),
        ("See [https://made.up](https://made.up) now.", "See now."),
        ("See https://example.org/Tower?secret=abc now.", "See now."),
        ("![A plan](https://example.org/Tower)", "A plan"),
        ("See [plans][p].\n\n[p]: https://made.up", "See [plans][p]."),
        ("详见https://made.up/a。", "详见。"),
    ],
)
def test_a_link_that_no_source_gave_is_removed(draft, text):
    assert checked(draft).text == text
