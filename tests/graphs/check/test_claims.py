"""The verdicts on someone's message, and on figures that come from the asker."""

import pytest

from graphs.check.answer import conclude
from graphs.check.claims import verdict_list
from graphs.check.inputs import CheckInput
from graphs.check.verdicts import Ruling, Verdicts
from tests.graphs.check.script import finding
from tests.graphs.research.desk import passage

BUDGET = "Sums (EUR)\n| Team | Plan | Actual |\n|---|---|---|\n| Web | | 9 |\n| Ops | 43 | 46 |"
TERMS = "Invoices are due within 21 days. The fee is EUR ~~4,800~~ 4,350."


def ruled(verdict, words="", **more):
    return Ruling.model_validate(finding(0, verdict, 1 if words else None, words, **more))


def judged(draft, source, *parts, question=""):
    inputs = CheckInput(draft, [passage("Source", source)], question, is_message=not question)
    ruling = Ruling.gravest(parts).model_copy(update={"parts": list(parts)})
    verdicts = Verdicts(rulings=dict.fromkeys(inputs.statements, ruling))
    return (conclude if question else verdict_list)(inputs, verdicts)


def test_the_askers_figure_stands_where_the_judge_supports_it():
    source = (
        "| Purchase | Approver |\n|---|---|\n| Up to £1,000 | Manager |\n"
        "| £1,001 to £10,000 | Head of department |"
    )
    draft, question = "The head of department approves a £6,000 purchase [1].", "Who signs £6,000?"
    answer = judged(draft, source, ruled("supported", "£10,000 | Head"), question=question)
    assert answer.unsupported == []


def test_a_judge_may_support_an_old_figure_and_the_quotation_shows_it_struck_out():
    answer = judged("The fee used to be EUR 4,800.", TERMS, ruled("supported", "is EUR 4,800"))
    assert (answer.unsupported, answer.text.splitlines()[-1]) == ([], "> is EUR ~~4,800~~ [1]")


@pytest.mark.parametrize(
    ("words", "lines"),
    [
        ("Ops | 43", ["Team: Ops · Plan: 43 · Actual: 46"]),
        ("Sums … Web", ["Sums (EUR)", "Team: Web · Actual: 9"]),
        ("Sums (EUR)", ["Sums (EUR)"]),
        ("Plan | Actual", [r"Plan \| Actual"]),
    ],
)
def test_a_quoted_row_has_its_headings(words, lines):
    answer = judged("Ops spent nothing.", BUDGET, ruled("contradicted", words))
    assert answer.text.split("\n\n")[1:] == [f"> {line} [1]" for line in lines]


MESSAGE = "Invoices are due in 21 days, and the fee is EUR 9,000."
DUE = ruled("supported", "due within 21 days", claim="Invoices are due in 21 days")


def test_a_claim_in_words_that_the_message_lacks_leaves_the_sentence_whole():
    answer = judged(MESSAGE, TERMS, DUE, ruled("contradicted", "4,350", claim="It costs a lot"))
    assert [(one.sentence, one.verdict) for one in answer.claims] == [(MESSAGE, "contradicted")]


def test_a_claim_that_the_judge_passes_over_is_left_to_the_rules():
    answer = judged(MESSAGE, TERMS, DUE)
    assert [one.verdict for one in answer.claims] == ["supported", None]
    assert answer.unsupported == ["and the fee is EUR 9,000."]
