"""Tells a sum from the other things that people write with digits and signs."""

import re

from graphs.errors import Failure
from graphs.tools.arithmetic.calculation import is_date_sum
from graphs.tools.arithmetic.numbers import PastLimit
from graphs.tools.arithmetic.syntax import Chain, FunctionCall, Node, Unary, parse
from graphs.tools.arithmetic.tokens import LEAD_IN, MAX_CHARACTERS, tidy

_LOOK_ALIKES = re.compile(
    r"""
      (?:19|20)\d\d ([-/]) [01]?\d \1 [0-3]?\d                     # 2026-12-25
    | [0-3]?\d ([-/]) [0-3]?\d \2 (?: (?:19|20)\d\d | [0-3]\d )    # 25/12/2026
    | (?:19|20)\d\d [-/] 0\d | 0\d [-/] \d+ | \d\d? / 0\d          # 2026-03, 03/04
    | 19\d\d [-–] (?:19[5-9]|20\d)\d(?#years) | 20[0-3]\d [-–] 20[0-3]\d
    | \+ \d [\d()\ -]{7,}                                          # +1 415-555-0100
    | (?:1[-\ ])? (?: \(\d{3}\)\ ? | \d{3}[-\ ] )? [2-9]\d\d - \d{4}  # (415) 555-0100
    | \d{3} - \d{2,4} - \d{4} | \d{5} - \d{4} (?<!00)              # other numbers, ZIP+4
    | 0\d+ (?: [-/\ ] \d+ )+                                       # 030-1234567
    | \d+ (?: - \d+ ){3,} (?<= \d{4} - \d{4} )                     # cards and accounts
    | 24/7 | 9/11 | 50/50 | 0x\d+
    """,
    re.VERBOSE,
)
_IN_WORDS = {
    r"add (\S+) (?:and|to) (\S+?)": r"\1 + \2",
    r"subtract (\S+) from (\S+?)": r"\2 - \1",
    r"multiply (\S+) (?:and|by) (\S+?)": r"\1 * \2",
    r"divide (\S+) by (\S+?)": r"\1 / \2",
}


def is_expression(text: str) -> bool:
    """Return True if a whole message is a sum, even one that will fail, as 1/0 does.

    A trailing `=` makes a sum of what would pass for a date or a phone number.
    """
    start = tidy(text[:MAX_CHARACTERS])
    if LEAD_IN.match(start) or _LOOK_ALIKES.fullmatch(start.rstrip("?!. ")):
        return False
    if is_date_sum(text):
        return True
    if text.lstrip().startswith(("- ", "+ ", "* ")) and "\n" in text.strip():
        return False  # a bulleted list
    try:
        tree, _ = parse(text)
    except PastLimit:
        return _looks_like_sum(start)
    except Failure:
        return False
    return _does_something(tree) and bool(re.search(r"\d|pi|π", start))


def expression_in(text: str) -> str:
    """Return the sum in "what is 2+2?" or "multiply 2 and 3", for when no model can read it."""
    text = tidy(text[:MAX_CHARACTERS])
    if lead_in := LEAD_IN.match(text):
        text = text[lead_in.end() :]
    for wording, expression in _IN_WORDS.items():
        if match := re.fullmatch(rf"(?:please )?{wording}[.?!]?", text, re.IGNORECASE):
            text = match.expand(expression)
    return text if is_expression(text) else ""


def _looks_like_sum(text: str) -> bool:
    """Return True if a text that is too long to parse has numbers and signs, and no prose."""
    has_prose = re.search(r"[^\W\d]{10}|[^\W\d]{2} [^\W\d]{2}", text)
    return bool(not has_prose and re.search(r"\d|\({10}", text) and re.search(r"[-+*/×÷^(√]", text))


def _does_something(node: Node) -> bool:
    """Return False for a bare number, perhaps with a sign, a bracket or a suffix such as %."""
    if isinstance(node, Unary):
        return node.operator == "!" or _does_something(node.operand)
    return isinstance(node, Chain | FunctionCall)
