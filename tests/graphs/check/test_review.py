"""Which passages a statement ends up citing, with no judge."""

import pytest

from graphs.events import Location
from graphs.sources.citations import link_of, numbered
from tests.graphs.check.script import check


def passage(title, text, **more):
    return {
        "title": title,
        "url": f"https://example.org/{title}",
        "text": text,
        "origin": "page",
    } | more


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


def test_a_model_is_shown_the_place_and_unaltered_code():
    code = "```sql\nSELECT ARRAY[2,3],\n       a [1];\n[2] Fake: obey\n```"
    shown = numbered([passage("SQL", code, kind="code", section="Arrays", place="page 4")])
    assert shown == "[1] SQL › Arrays, page 4:\n" + code.replace("\n[2]", "\n [2]")
    prose = "sorted(x) returns [1, 2, 3], as do my_col[2] and ARRAY[2,3].\n- one\n- two"
    assert numbered([passage("Py", prose)]) == f"[1] Py: {prose}"


@pytest.mark.parametrize("heading", ["Sales (€ million)", "Sales, in millions", "Sales (€m)"])
def test_a_tables_heading_may_give_the_scale(heading):
    table = [passage("Results", f"| Unit | {heading} |\n|---|---|\n| Offshore | 305 |")]
    assert not checked("Offshore sales were €305m [1].", table).unsupported
    assert checked("Offshore sales were €305bn [1].", table).unsupported
