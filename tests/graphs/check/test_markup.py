"""Text that a source has struck out."""

import pytest

from graphs.check.markup import literal
from graphs.check.overlap import verify
from tests.graphs.check.script import check
from tests.graphs.research.desk import passage

PRO = "Pro costs ~~$40~~ $28 a month. Team costs $60 a month."
FEE = "The monthly fee is EUR ~~4,800~~ 4,350. Invoices are due within 21 days."
TABLE = "| Plan | Price | Seats |\n|---|---|---|\n| Pro | ~~$40~~ | 15 |"


@pytest.mark.parametrize(
    ("source", "claim", "holds"),
    [
        (PRO, "Pro costs $40 a month", False),
        (PRO, "Pro costs $28 a month", True),
        (PRO, "Pro costs $40 a month and Team costs $60", False),
        (FEE, "The monthly fee is EUR 4,800", False),
        (FEE, "The monthly fee is EUR 4,350", True),
        (FEE, "The monthly fee is EUR 4,800, due within 21 days", False),
        (TABLE, "Pro has a price of $40 and 15 seats", False),
        ("Pro costs ~~$50~~ ~~$40~~ $28.", "Pro costs $40, down from $50", False),
        ("~~Staff may park in the yard.~~ Take the bus.", "Staff may park in the yard", False),
        ("Flooring with `~~(7.5)+~~x` gives 7 first.", "Flooring 7.5 gives 7 first", True),
    ],
)
def test_it_supports_a_statement_only_with_what_still_stands(source, claim, holds):
    assert verify(claim, [source]).supported == holds
    answer = check(f"{claim} [1].", [passage("Terms", source)], question="")
    assert bool(answer.unsupported) != holds


@pytest.mark.parametrize(
    ("text", "shown"),
    [
        ("EUR ~~4,800~~ 4,350", "EUR ~~4,800~~ 4,350"),
        ("~~*a* <b>~~ ~5 ~~open", r"~~\*a\* \<b\>~~ \~5 \~\~open"),
        ("~~~py~~~", r"\~\~\~py\~\~\~"),
        ("`~~a~~`", r"\`\~\~a\~\~\`"),
    ],
)
def test_a_quotation_shows_it_struck_out_and_all_else_as_written(text, shown):
    assert literal(text) == shown
