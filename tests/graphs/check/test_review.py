"""Which passages a statement ends up citing, with no judge."""

import pytest

from graphs.events import Location
from graphs.sources.citations import link_of
from tests.graphs.check.script import check
from tests.graphs.research.desk import passage

BRIDGE = passage(
    "Bridge", "The bridge spans 1,480 metres. The toll is £4.20, or £11.50 for lorries."
)
LEAVE = passage("Leave", "Either parent may extend their leave by up to 12 weeks without pay.")
ALTER = passage("ALTER", "You can add a column on top of a table. Leave the default out.")


def checked(draft, passages=(BRIDGE, LEAVE, ALTER), question=""):
    return check(draft, passages, question=question)


@pytest.mark.parametrize(
    "draft",
    ["You can add unpaid leave on top [2].", "Parents can add more leave on top of it [2]."],
)
def test_stray_words_on_another_page_attract_no_citation(draft):
    assert [source.title for source in checked(draft).sources] == ["Leave"]


def test_an_error_beside_what_is_missing_is_still_marked():
    assert checked("I couldn't find the height, but the toll is £9.99 [1].").unsupported


@pytest.mark.parametrize(
    ("draft", "is_marked"),
    [
        ("The bridge is 2,900 metres long [1].", True),
        ("Yes, its total length is 2,900 metres [1].", True),
        ("It is not more than 2,900 metres long [1].", True),
        ("The bridge spans 1,480 metres, not 2,900 [1].", False),
        ("At 1,480 metres, the bridge is shorter than 2,900 metres [1].", False),
    ],
)
def test_the_question_is_no_source(draft, is_marked):
    answer = checked(draft, question="Is this true? The bridge is 2,900 metres long")
    assert bool(answer.unsupported) == is_marked


def test_a_long_list_of_numbers_is_looked_up():
    listed = ", ".join(str(3000 + 7 * n) for n in range(300))
    page = passage("Ports", f"The open ports are {listed}.")
    assert checked(f"The open ports are {listed} [1].", [page]).unsupported == []
    answer = checked(f"The open ports are {listed}, 9999 [1].", [page])
    assert answer.claims[0].problem == "Not found in the passages: 9999."


def test_a_source_names_and_links_the_places_that_are_cited():
    first = BRIDGE | {
        "section": "Bridge › Size › Span",
        "place": "page 4",
        "link": "https://e.org#4",
    }
    second = BRIDGE | {"text": "It opened in 1966.", "place": "page 9", "link": "https://e.org#9"}
    (one,) = checked("It spans 1,480 m [1].", [first, second]).sources
    assert one.locations == [Location(name="Span, page 4", link="https://e.org#4")]
    assert link_of(one) == "https://e.org#4"
    both = checked("It spans 1,480 m [1]. It opened in 1966 [2].", [first, second])
    assert both.text == "It spans 1,480 m [1]. It opened in 1966 [2]."
    assert list(map(link_of, both.sources)) == ["https://e.org#4", "https://e.org#9"]


@pytest.mark.parametrize("heading", ["Sales (€ million)", "Sales, in millions", "Sales (€m)"])
def test_a_tables_heading_may_give_the_scale(heading):
    table = [passage("Results", f"| Unit | {heading} |\n|---|---|\n| Offshore | 305 |")]
    assert not checked("Offshore sales were €305m [1].", table).unsupported
    assert checked("Offshore sales were €305bn [1].", table).unsupported


@pytest.mark.parametrize(
    ("draft", "is_marked"),
    [
        ("The bridge spans 1,480 metres (bridge.md, 2025-10-07) [1].", False),
        ("The bridge spans 1,480 metres (bridge.md, 2024-10-07) [1].", True),
        ("The bridge spans 1,480 metres and has 10 lanes [1].", True),
        ("The bridge of 1,480 metres opened in 2025 [1].", True),
    ],
)
def test_a_documents_date_may_be_copied_but_gives_no_other_figure(draft, is_marked):
    answer = checked(draft, [{**BRIDGE, "modified": "2025-10-07"}])
    assert bool(answer.unsupported) == is_marked
