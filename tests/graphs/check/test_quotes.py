"""Finding the words that a judge quotes."""

import pytest

from graphs.check.quotes import find_quote
from tests.graphs.check.test_verdicts import LEAVE, PLANS
from tests.graphs.research.desk import passage


@pytest.mark.parametrize(
    ("words", "found"),
    [
        ("the SECONDARY  one gets 6 weeks!", "The secondary one gets 6 weeks"),
        ("gets 16 weeks. The secondary", "gets 16 weeks.[4] The secondary"),
        ("primary … 16 weeks", "primary caregiver gets 16 weeks"),
        ("Leave: The primary", "The primary"),
        ("caregiver gets 6 weeks", None),
        ("gets 1.6 weeks", None),
        ("gets -6 weeks", None),
        ("6 weeks … primary", None),
        ("The", None),
        ("", None),
    ],
)
def test_a_quotation_may_differ_only_in_case_spacing_and_punctuation(words, found):
    span = find_quote(words, LEAVE)
    assert (span and LEAVE["text"][slice(*span)]) == found


@pytest.mark.parametrize(
    ("words", "found"),
    [
        ("Team | 15", "Team | $49 | 15"),
        ("Team 49", "Team | $49"),
        ("Plan | Seats\nTeam | 15", PLANS["text"][2:-2]),
        ("Team | 16", None),
        ("Plan | 15", None),
        ("15 | Team", None),
    ],
)
def test_a_quotation_of_a_row_may_leave_out_cells(words, found):
    span = find_quote(words, PLANS)
    assert (span and PLANS["text"][slice(*span)]) == found


@pytest.mark.parametrize(
    ("words", "found"),
    [
        ("April 11 2019", "April 11 2019"),
        ("OPINION April 11", "OPINIONApril 11"),
        ("the company is unable", "thecompany is unable"),
        ("pay benefits", "pay bene- fits"),
        ("11 2019: the", "11 2019: thecompany"),
        ("company is unable", "thecompany is unable"),
        ("able to pay", None),
        ("The board can", None),
        ("April 112019", None),
        ("April 1", None),
    ],
)
def test_a_quotation_is_found_among_glued_and_broken_words(words, found):
    page = passage(
        "P",
        "Latest NewsOPINIONApril 11 2019: thecompany is unable to pay bene- fits."
        " The board cannot.",
    )
    span = find_quote(words, page)
    assert (span and page["text"][slice(*span)]) == found
