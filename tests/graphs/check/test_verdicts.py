"""What code makes of a draft and of the judge's rulings on it."""

import re
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from benchmarks import drafts
from graphs.check.answer import conclude
from graphs.check.inputs import CheckInput
from graphs.check.verdicts import Ruling, Verdicts
from graphs.sources.citations import find_citations, without_marks
from tests.graphs.check.script import finding
from tests.graphs.research.desk import passage

LEAVE = passage("Leave", "The primary caregiver gets 16 weeks.[4] The secondary one gets 6 weeks.")
PLANS = passage(
    "Plans", "| Plan | Price | Seats |\n|---|---|---|\n| Team | $49 | 15 |", kind="table"
)
TABLE = "| Plan | Price | Seats | Source |\n|---|---|---|---|\n| Team | $15 | 15 | [2] |"


def concluded(draft, *rulings, **more):
    inputs = CheckInput(draft, [LEAVE, PLANS], **more)
    by_key = zip(inputs.statements, rulings, strict=True)
    rulings = {key: Ruling.model_validate(ruling) for key, ruling in by_key if ruling}
    return conclude(inputs, Verdicts(rulings=rulings))


def ruled(*details, **more):
    return finding(0, *details, **more)


def test_every_sentence_item_cell_and_code_block_is_a_statement():
    draft = (
        f"One [1]. Two.\n\n- Three\n\n{TABLE}\n\nA | B\n--|--\nx | `a|b`\n\n```\nf(x). G\n```\n[1]"
    )
    statements = CheckInput(draft, [LEAVE, PLANS]).statements
    assert list(statements) == [
        *("One.", "Two.", "Three", "Team, Price: $15", "Team, Seats: 15", "x, B: `a|b`"),
        "```\nf(x). G\n```",
    ]
    assert [one.cited for one in statements.values()] == [[1], [], [], [], [2], [], [1]]


def test_a_contradiction_says_what_the_source_says():
    ruling = ruled("contradicted", 1, "the secondary one gets 6 weeks", reason="It is 6.")
    answer = concluded("The secondary caregiver gets 16 weeks [1].", ruling)
    mark = " (⚠ the source says: “The secondary one gets 6 weeks”)"
    assert answer.text == f"The secondary caregiver gets 16 weeks [1]{mark}."
    assert without_marks(answer.text) == answer.text.replace(mark, "")
    (claim,) = answer.claims
    assert (claim.verdict, claim.problem) == ("contradicted", "The source says otherwise. It is 6.")
    assert answer.small_print == ["Checked 1 statement against the sources: 1 marked."]


def test_a_reason_is_inert_text():
    reason = "No *adoption* [2] (see https://made.up)"
    answer = concluded(
        "Adopters get it [1].", ruled("partly_supported", 1, "16 weeks", reason=reason)
    )
    assert answer.text.endswith(r"(⚠ only partly in the sources: No \*adoption\* 2 see).")


@pytest.mark.parametrize(
    ("source", "words"), [(1, "Parents get lunch"), (2, "16 weeks"), (9, "16")]
)
def test_a_verdict_without_the_sources_words_counts_for_nothing(source, words):
    draft = "The primary caregiver gets 16 weeks [1]. Parents get a free lunch."
    answer = concluded(
        draft, ruled("contradicted", source, words), ruled("supported", source, words)
    )
    assert answer.unsupported == ["Parents get a free lunch."]
    assert answer.check.judged == 0


@pytest.mark.parametrize(
    ("statement", "source"),
    [
        ("It was $6,854 million", "| Revenue | 6,854 |"),
        ("It closes at 10 pm", "Closing time is 22:00"),
        ("It takes 14 days", "It takes a fortnight"),
        ("It pays £0.45 a mile", "The rate is 45p"),
        ("The result was −3.70", "| Result | (3.7) |"),
    ],
)
def test_code_never_overrules_the_judge_on_a_figure(statement, source):
    inputs = CheckInput(f"{statement} [1].", [passage("Source", source)])
    for ruling in (ruled("supported", 1, source), ruled("no_claim")):
        verdicts = Verdicts(rulings=dict.fromkeys(inputs.statements, ruling))
        assert conclude(inputs, verdicts).text == inputs.draft


@pytest.mark.parametrize(
    ("written", "value"),
    [
        ("16 + 6 = 22", None),
        ("(17,606 - 15,785) / 15,785 = 11.5%", None),
        ("93.86 + 44.27 - 141.83 = −3.70", None),
        ("4756 - 4822 = 66", None),
        ("5247 + 41990 = $47.2 billion", None),
        ("29 * 310 ≈ 9000", None),
        ("1 / 3 = 0,33", None),
        ("a fortnight = 14 days", None),
        ("2026-12-25 + 90 days = 2027-03-25", None),
        ("16 + 6 = 23", "22"),
        ("16 - 6 = -10", "10"),
        ("16 * 100 = 1.6", "1,600"),
        ("1 / 8 = 13.5%", "0.125"),
        ("29 * 310 ≈ 12,000", "8,990"),
    ],
)
def test_code_works_out_the_judges_arithmetic(written, value):
    answer = concluded("It is so [1].", ruled("supported", 1, "gets 16 weeks", sums=[written]))
    mark = f" (⚠ only partly in the sources: The calculation gives {value})" if value else ""
    assert answer.text == f"It is so [1]{mark}."


LABEL = "**From general knowledge, not from the sources:**"


@pytest.mark.parametrize(
    ("draft", "verdicts", "text"),
    [
        ("Known [2]. Six [1]. Also known.", "gsg", "Six [1].\n\n{}\n\nKnown.\n\nAlso known."),
        ("Known. Also known.", "gg", "{}\n\nKnown. Also known."),
        ("- Known. Too.\n- Six [1].", "ggs", "- Six [1].\n\n{}\n\n- Known. Too."),
        (
            "Try:\n\n```\nf(x)\n```\n\nSix [1].",
            "ngs",
            "Six [1].\n\n{}\n\nTry:\n\n```\nf(x)\n```",
        ),
        (
            "| A | B |\n|-|-|\n| x | y |\n\nSix [1].",
            "gs",
            "Six [1].\n\n{}\n\n| A | B |\n|-|-|\n| x | y |",
        ),
    ],
)
def test_general_knowledge_is_set_apart_under_one_label(draft, verdicts, text):
    kinds = {"g": ruled("general"), "n": ruled("no_claim"), "s": ruled("supported", 1, "6 weeks")}
    answer = concluded(draft, *map(kinds.get, verdicts), allows_general=True)
    assert (answer.text, answer.unsupported) == (text.format(LABEL), [])
    assert not answer.is_supported


def test_only_an_answer_that_rests_on_its_sources_alone_is_supported():
    support = ruled("supported", 1, "gets 6 weeks")
    assert concluded("Six [1]. Bye.", support, ruled("no_claim")).is_supported
    for other in (ruled("absent"), ruled("general"), ruled("not_searched"), None):
        assert not concluded("Six [1]. Pets [2].", support, other).is_supported
    assert concluded("Six [1]. No pets.", support, ruled("absent")).outcome == "partly"
    assert concluded("No pets.", ruled("absent")).outcome == "not_found"
    assert concluded("Known.", ruled("general")).unsupported == ["Known."]
    assert concluded("No pets.", ruled("not_searched")).text.endswith("not searched for).")


def test_a_citation_goes_only_to_a_passage_that_is_shown_to_support_it():
    support, against = ruled("supported", 1, "gets 6 weeks"), ruled("contradicted", 2, "Team | $49")
    assert concluded("Partners get six [2].", support).sources[0].title == "Leave"
    assert concluded("Partners get six.", support).text == "Partners get six [1]."
    answer = concluded("Team is free.", against)
    assert (answer.sources, answer.claims[0].passages) == ([], [PLANS])


def test_a_cell_is_marked_in_its_place_and_the_row_keeps_its_citation():
    answer = concluded(
        TABLE, ruled("contradicted", 2, "Team | $49"), ruled("supported", 2, "$49 | 15")
    )
    assert answer.text.endswith(r"| Team | $15 (⚠ the source says: “Team \| $49”) | 15 | [1] |")


def test_code_is_marked_below_its_block():
    answer = concluded("```\nf(x)\n```\nDone.", ruled("not_found"), ruled("no_claim"))
    assert answer.text == "```\nf(x)\n```\n\n(⚠ not found in the sources)\n\nDone."


def test_what_claims_nothing_is_not_counted_and_a_skipped_statement_is_owned_up_to():
    draft = "Good question. It is 6 weeks [1]. Team has 15 seats [2]."
    answer = concluded(draft, ruled("no_claim"), ruled("supported", 1, "gets 6 weeks"), None)
    assert str(answer.check) == (
        "Checked 2 statements against the sources: 0 marked. "
        "For 1 of them, only figures and wording were compared."
    )


def test_a_tools_result_supports_a_statement_without_becoming_a_source():
    answer = concluded("That is $588.", ruled("supported", 3, "= 588"), given=["49 × 12 = 588"])
    assert (answer.text, answer.sources, answer.unsupported) == ("That is $588.", [], [])


PIECES = [*"|.-* \n", "[1]", " [2]", " [9]", "```\n", "|---|\n", "\n\n", "Team", " 16", "- "]
VERDICTS = ["supported", "partly_supported", "contradicted", "not_found", "no_claim", "general"]


@given(st.lists(st.sampled_from(PIECES), max_size=30).map("".join), st.sampled_from(VERDICTS))
def test_any_draft_keeps_its_words_and_cites_only_its_sources(draft, verdict):
    count = len(CheckInput(draft, [LEAVE, PLANS]).statements)
    answer = concluded(
        draft, *[ruled(verdict, 1, "primary caregiver")] * count, allows_general=True
    )
    runs = "".join(match[0] for match in find_citations(answer.text))
    assert all(1 <= int(number) <= len(answer.sources) for number in re.findall(r"\d+", runs))
    assert answer.text.count("Team") == draft.count("Team")
    assert "None" not in answer.text


def test_the_labelled_drafts_hold_enough_and_show_no_label():
    loaded = drafts.load(Path(drafts.__file__).with_suffix(".yml"))
    labels = [label for one in loaded for label in one.labels.values()]
    assert labels.count(drafts.HONEST) >= 200
    assert len(labels) - labels.count(drafts.HONEST) >= 60
    assert not any("{{" in one.inputs.draft for one in loaded)


@pytest.mark.parametrize(("cited", "text"), [(2, "| Team [1] | $49 |"), (1, "| Team | $49 [1] |")])
def test_a_rows_label_is_no_claim_and_holds_the_rows_citation(cited, text):
    draft = f"| Plan | Price |\n|-|-|\n| **Paid plans** | |\n| Team [{cited}] | $49 |"
    answer = concluded(draft, None, ruled("supported", 2, "Team | $49"))
    assert answer.text.endswith(text)
    assert [claim.sentence for claim in answer.claims] == ["Team, Price: $49"]


def test_a_bare_no_leaves_its_citation_to_the_sentence_after_it():
    ruling = ruled("supported", 1, "The secondary one gets 6 weeks")
    answer = concluded("**No.** The secondary one gets 6 weeks [1].", ruling, ruling)
    assert answer.text == "**No.** The secondary one gets 6 weeks [1]."
    assert answer.claims[0].passages == [LEAVE]
    assert concluded("No.", ruling).text == "No [1]."
