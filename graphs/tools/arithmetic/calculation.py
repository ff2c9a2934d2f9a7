"""From typed text to a result that shows its working."""

import re
from dataclasses import dataclass
from decimal import ROUND_HALF_UP, Context, Decimal
from typing import cast

from graphs.errors import Failure
from graphs.text.dates import read_date
from graphs.tools.arithmetic import dates
from graphs.tools.arithmetic.evaluation import evaluate
from graphs.tools.arithmetic.numbers import Number
from graphs.tools.arithmetic.syntax import Call, Chain, Constant, Node, Numeral, Unary, parse

_DATE = r"(?<![\d.])(?:19|20)\d\d-(?:0[1-9]|1[0-2])-[0-3]\d(?![\d.])"
_DATE_SUM = re.compile(
    rf"({_DATE}) ?([-−+]) ?(?:({_DATE})|(\d{{1,7}}) ?(day|working day|week|month|year)?s?)"
)
SIGNIFICANT_DIGITS = 15
_EXACT_DIGITS = 100  # a decimal that ends later than this is rounded
_SIGNS = {"^": "^", "-": " − ", "-%": " − ", "+%": " + "}


@dataclass(frozen=True)
class Calculation:
    value: str  # "6"
    line: str  # "2 × 3 = 6", with ≈ if `value` is rounded
    note: str = ""  # how an ambiguous form was read


def calculate(text: str) -> Calculation:
    """Raises `Failure` if `text` is not arithmetic, has no value or is past a limit."""
    bare = text.strip().rstrip("=? ")
    if re.search(_DATE, bare) and not re.fullmatch(_DATE, bare):
        return _with_dates(bare)
    tree, notes = parse(text)
    value, sign = _decimal_text(evaluate(tree))
    line = f"{_expression_text(tree)} {sign} {value}"
    return Calculation(value, line, " ".join(dict.fromkeys(notes)))


def is_date_sum(text: str) -> bool:
    """Is this whole text a date, a sign, and another date or a length of time?"""
    return bool(_DATE_SUM.fullmatch(text.strip().rstrip("=? ")))


def _with_dates(text: str) -> Calculation:
    """Read as numbers, 2027-10-05 - 2026-12-25 would be -51."""
    if not (found := _DATE_SUM.fullmatch(text)) or (found[3] and found[2] == "+"):
        raise Failure("With dates I work out 2027-10-05 - 2026-12-25, or 2026-12-25 + 90 days.")
    first = read_date(found[1])
    if found[3]:
        return Calculation(*dates.days_between(read_date(found[3]), first))
    amount = int(found[4]) * (1 if found[2] == "+" else -1)
    return Calculation(*dates.add_to_date(first, amount, cast(dates.Unit, f"{found[5] or 'day'}s")))


def _expression_text(node: Node) -> str:
    """Return a tree as text, in a form that the calculator reads again."""
    match node:
        case Numeral(text):
            return text
        case Constant(name):
            return "π" if name == "pi" else name
        case Unary("()", operand):
            return f"({_expression_text(operand)})"
        case Unary("-", operand):
            return f"-{_expression_text(operand)}"
        case Unary(suffix, operand):
            return _expression_text(operand) + (f" {suffix}" if len(suffix) > 2 else suffix)
        case Call(name, arguments):
            return f"{name}({', '.join(map(_expression_text, arguments))})"
        case Chain(first, rest):
            steps = (_SIGNS.get(sign, f" {sign} ") + _expression_text(term) for sign, term in rest)
            return _expression_text(first) + "".join(steps)


def _decimal_text(number: Number) -> tuple[str, str]:
    """The digits, and the sign that goes before them: = if they are all there, else ≈."""
    value = number.value
    digits = SIGNIFICANT_DIGITS
    if number.exact:
        if value.denominator == 1:
            return str(value.numerator), "="
        whole_digits = len(str(abs(int(value))))
        if 10**_EXACT_DIGITS % value.denominator == 0:
            return f"{_rounded(number, whole_digits + _EXACT_DIGITS):f}", "="
        digits = max(digits, whole_digits + 4)
    rounded = _rounded(number, digits)
    return f"{rounded:f}" if -10 < rounded.adjusted() < digits else f"{rounded:e}", "≈"


def _rounded(number: Number, digits: int) -> Decimal:
    context = Context(prec=digits, rounding=ROUND_HALF_UP)
    return context.divide(number.value.numerator, number.value.denominator).normalize(context)
