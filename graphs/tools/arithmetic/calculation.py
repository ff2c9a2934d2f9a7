"""From typed text to a result that shows its working."""

import re
from decimal import ROUND_HALF_UP, Context, Decimal
from typing import cast

from graphs.errors import Failure
from graphs.text.dates import read_date
from graphs.tools.arithmetic import dates
from graphs.tools.arithmetic.evaluation import evaluate
from graphs.tools.arithmetic.numbers import Calculation, Number
from graphs.tools.arithmetic.syntax import (
    Chain,
    Constant,
    FunctionCall,
    Node,
    Numeral,
    Unary,
    parse,
)

_DATE = r"(?<![\d.])(?:19|20)\d\d-(?:0[1-9]|1[0-2])-[0-3]\d(?![\d.])"
_DATE_SUM = re.compile(
    rf"(?P<first>{_DATE}) ?(?P<sign>[-−+]) ?"
    rf"(?:(?P<other>{_DATE})|(?P<amount>\d{{1,7}}) ?(?P<unit>day|working day|week|month|year)?s?)"
)
_SIGNIFICANT_DIGITS = 15
_EXACT_DIGITS = 100  # a decimal that ends later than this is rounded
_SIGNS = {"^": "^", "-": " − ", "-%": " − ", "+%": " + "}


def calculate(text: str) -> Calculation:
    """Work out a sum. Raise `Failure` if it is not arithmetic, has no value or is past a limit."""
    bare = text.strip().rstrip("=? ")
    if re.search(_DATE, bare) and not re.fullmatch(_DATE, bare):
        return _with_dates(bare)
    tree, notes = parse(text)
    value, sign = _decimal_text(evaluate(tree))
    line = f"{_expression_text(tree)} {sign} {value}"
    return Calculation(value, line, " ".join(dict.fromkeys(notes)))


def is_date_sum(text: str) -> bool:
    """Return True if the whole text is a date, a sign, and another date or a length of time."""
    return bool(_DATE_SUM.fullmatch(text.strip().rstrip("=? ")))


def _with_dates(text: str) -> Calculation:
    """Work out a sum with dates. Read as numbers, 2027-10-05 - 2026-12-25 would be -51."""
    found = _DATE_SUM.fullmatch(text)
    if not found or (found["other"] and found["sign"] == "+"):
        raise Failure("With dates I work out 2027-10-05 - 2026-12-25, or 2026-12-25 + 90 days.")
    first = read_date(found["first"])
    if found["other"]:
        return dates.days_between(read_date(found["other"]), first)
    amount = int(found["amount"]) * (1 if found["sign"] == "+" else -1)
    return dates.add_to_date(first, amount, cast(dates.Unit, f"{found['unit'] or 'day'}s"))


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
        case FunctionCall(name, arguments):
            return f"{name}({', '.join(map(_expression_text, arguments))})"
        case Chain(first, rest):
            steps = (_SIGNS.get(sign, f" {sign} ") + _expression_text(term) for sign, term in rest)
            return _expression_text(first) + "".join(steps)


def _decimal_text(number: Number) -> tuple[str, str]:
    """Return a number's digits, and the sign to put before them: ≈ if they are rounded, or =."""
    value = number.value
    digits = _SIGNIFICANT_DIGITS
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
