"""The answer that a reader sees, when the rules are the whole check."""

import re
from datetime import date

import pytest
from hypothesis import given
from hypothesis import strategies as st

from graphs.check.answer import conclude
from graphs.check.inputs import CheckInput
from graphs.check.verdicts import Verdicts
from graphs.events import Source
from graphs.sources.citations import find_citations, numbered
from tests.graphs.check.script import check
from tests.graphs.research.desk import passage

MARK = " (⚠ figure not found in the sources: {})"


HEIGHT = passage("Tower", "The tower is 330 metres tall. See https://example.org/plans_(1887).")
LOUVRE = passage("Louvre", "The Louvre had 8.7 million visitors in 2024. It has 403 rooms.")
OPENING = passage("Tower", "The tower opened in 1889 for a world fair.")
PASSAGES = [HEIGHT, LOUVRE, OPENING]


def checked(draft, passages=PASSAGES, question="", **more):
    return check(draft, passages, question=question, **more)


def test_sources_are_numbered_by_first_citation_and_shared_by_url():
    answer = checked("The Louvre has 403 rooms [2]. The tower, 330 m tall, opened in 1889 [1][3].")
    assert answer.text == "The Louvre has 403 rooms [1]. The tower, 330 m tall, opened in 1889 [2]."
    assert answer.sources == [
        Source(title=one["title"], url=one["url"]) for one in (LOUVRE, HEIGHT)
    ]
    assert [(claim.sentence, claim.passages) for claim in answer.claims] == [
        ("The Louvre has 403 rooms.", [LOUVRE]),
        ("The tower, 330 m tall, opened in 1889.", [HEIGHT, OPENING]),
    ]
    assert answer.unsupported == []


@pytest.mark.parametrize(
    "citation",
    [
        "[2]",
        "[2, 9]",
        "[2-3]",
        "[1–999]",
        "【2】",
        "【2†source】",
        "[^2]",
        "[[2]]",
        "［２］",
        "\\[2\\]",
        "[Source 2]",
        "[2], [2]",
        "[2](https://made.up/page)",
        "[[2]](https://example.org/Louvre)",
        "[1]",
        "[7]",
        "[0]",
    ],
)
def test_any_way_of_citing_ends_on_the_right_passage(citation):
    answer = checked(f"It has 403 rooms {citation}. Go early.")
    assert answer.text == "It has 403 rooms [1]. Go early."
    assert answer.claims[0].passages == [LOUVRE]


def test_source_one_never_corrupts_source_ten():
    passages = [passage(f"Shop{n}", f"The shop sold {1000 + n} hats.") for n in range(1, 13)]
    draft = " ".join(f"The shop sold {1000 + n} hats [{n}]." for n in range(12, 0, -1))
    answer = checked(draft, passages)
    assert re.findall(r"\[(\d+)\]", answer.text) == [str(n) for n in range(1, 13)]
    assert [source.url for source in answer.sources] == [one["url"] for one in passages[::-1]]


def test_a_missing_citation_is_added_beside_the_one_given():
    answer = checked("The Louvre has 403 rooms and the tower opened in 1889 [2].")
    assert answer.text.endswith("1889 [1][2].")
    assert answer.unsupported == []


def test_a_figure_about_something_else_does_not_attract_the_citation():
    answer = checked("The tower is 403 metres tall [1].")
    assert answer.text == f"The tower is 403 metres tall [1]{MARK.format(403)}."
    assert answer.claims[0].passages == [HEIGHT]


def test_a_number_that_names_no_passage_is_removed():
    answer = checked("Bananas ripen quickly indoors [8].")
    assert answer.text == "Bananas ripen quickly indoors (⚠ wording not found in the sources)."
    assert answer.sources == []


def test_sources_that_disagree_can_both_be_quoted():
    other = passage("Guide", "The tower is 324 metres tall.")
    draft = "Sources disagree: one gives 330 metres [1], another 324 metres [2]."
    assert checked(draft, [HEIGHT, other]).text == draft


def test_an_uncited_sentence_is_marked_only_for_a_figure_in_no_passage():
    answer = checked("Paris is lovely. The tower is 330 m tall. A ticket costs €29.")
    assert answer.unsupported == ["A ticket costs €29."]
    assert answer.text.count("⚠") == 1


@pytest.mark.parametrize("context", [{"question": "Is €29 enough?"}, {"given": ["Price: 29"]}])
def test_a_figure_from_the_conversation_is_no_error(context):
    assert checked("A ticket costs €29.", **context).unsupported == []


def test_a_mark_by_the_rules_names_only_the_figures_that_they_did_not_find():
    answer = checked("Its 403 rooms have 9 doors and 21 lifts [2].")
    assert answer.text == f"Its 403 rooms have 9 doors and 21 lifts [1]{MARK.format('9; 21')}."


@pytest.mark.parametrize(
    ("draft", "is_marked"),
    [("As of 2027 it has 403 rooms [2].", False), ("It got its 403 rooms in 2027 [2].", True)],
)
def test_this_year_needs_no_source_where_the_draft_speaks_of_the_present(draft, is_marked):
    answer = conclude(CheckInput(draft, PASSAGES, today=date(2027, 1, 5)), Verdicts())
    assert bool(answer.unsupported) == is_marked


def test_a_figure_from_the_question_that_the_passage_disputes_is_marked():
    draft, question = "The tower opened in 1890 [3].", "Did it open in 1890?"
    assert checked(draft, question=question).unsupported == ["The tower opened in 1890."]


@pytest.mark.parametrize(
    ("draft", "is_marked"),
    [
        ("Bananas are rich in potassium and ripen quickly [1].", True),
        ("Very high indeed [1].", False),
    ],
)
def test_a_cited_statement_that_shares_no_word_is_marked_unless_translated(draft, is_marked):
    assert bool(checked(draft, question="How tall is the tower?").unsupported) == is_marked
    assert not checked("Der Turm ist wirklich sehr hoch [1].", question="Wie hoch?").unsupported


@pytest.mark.parametrize(
    "draft",
    [
        "See [the page](https://example.org/Tower#top) and https://example.org/plans_(1887).",
        "Use a[1], sys.argv[2], my_list[3], grid[0][1] and `b[2] + 55`.",
        "It lies in the interval [1, 2].",
        "Run:\n\n```python\nx = y [2]  # 77 https://made.up\n```\n\nThen stop.",
        "Run:\n\n~~~\nunclosed [2] 77",
        "## 1. Plan\n\n1. Go early.\n2. Step 2 is to queue.\n\n**3. Climb**\n\n- [x] Done",
        "Here are three tips, for a 3D view.",
    ],
)
def test_what_is_no_claim_or_citation_is_left_alone(draft):
    answer = checked(draft, question="Is it between 1 and 2?")
    assert (answer.text, answer.claims) == (draft, [])


def test_lists_and_tables_keep_their_shape():
    answer = checked(
        "- **Height:** 331 metres [1]\n- Opened in 1889 [3]\n\n"
        "| Place | Rooms |\n|---|---|\n| Louvre | 404 [2] |\n| Louvre | 403 [2] |"
    )
    assert answer.text == (
        f"- **Height:** 331 metres [1]{MARK.format(331)}\n- Opened in 1889 [1]\n\n"
        "| Place | Rooms |\n|---|---|\n"
        f"| Louvre | 404 [2]{MARK.format(404)} |\n| Louvre | 403 [2] |"
    )


@pytest.mark.parametrize(
    "ending",
    [
        "\n\n**Sources:**\n[2] Louvre, 2021\n[3] Tower\n",
        "\n\n## References\n\n1. Louvre (2021)",
        "\n\n[^2]: Louvre, 2021",
    ],
)
def test_the_writers_own_source_list_is_dropped(ending):
    assert checked("It has 403 rooms [2]." + ending).text == "It has 403 rooms [1]."


def test_a_citation_after_the_stop_or_on_the_next_line_belongs_to_the_sentence_before():
    answer = checked("It has 403 rooms. [2] The tower opened in 1889.\n\n[3]")
    assert [claim.passages for claim in answer.claims] == [[LOUVRE], [OPENING]]


def test_a_chinese_answer_is_marked_in_chinese():
    town = passage("镇", "该镇人口为1.2万人，面积35平方公里。")
    answer = checked("该镇人口为12,000人【2】。面积为53平方公里【2】。", [LOUVRE, town])
    assert answer.text == "该镇人口为12,000人[1]。面积为53平方公里[1]（⚠ 来源中未找到数字：53）。"


def test_a_translated_sentence_moves_by_its_figures():
    assert checked("卢浮宫有403个房间[1]。").claims[0].passages == [LOUVRE]


def test_an_edited_passage_never_passes_as_the_source():
    edited = passage("Tower", "The tower opened in 1999.", edited_by="U1")
    answer = checked("The tower is 330 m tall [1]. The tower opened in 1999 [2].", [HEIGHT, edited])
    assert [one.title for one in answer.sources] == ["Tower (edited by U1; not the source's words)"]
    assert "edited by U1" in numbered([edited])


def test_checking_again_adds_no_second_mark():
    once = checked("The tower is 331 metres tall [1].").text
    assert checked(once).text == once


PIECES = [
    *"[]()`|.。-* \n",
    *["[1]", " [2]", "[9]", "【3】", "```", "The tower", " 330", " 12", "https://made.up/"],
]


@given(st.lists(st.sampled_from(PIECES), max_size=30).map("".join))
def test_every_citation_names_a_source(draft):
    answer = checked(draft)
    runs = "".join(match[0] for match in find_citations(answer.text))
    assert all(1 <= int(number) <= len(answer.sources) for number in re.findall(r"\d+", runs))
    assert "None" not in answer.text


def test_a_citation_does_not_move_to_the_same_figure_for_something_else():
    lift = passage("Lift", "The funicular opened in 1925.")
    museum = passage("Museum", "The museum opened in 1918.")
    answer = checked("The funicular opened in 1918 [1].", [lift, museum])
    assert (answer.sources[0].title, len(answer.unsupported)) == ("Lift", 1)
