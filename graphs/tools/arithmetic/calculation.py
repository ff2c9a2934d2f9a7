"""From typed text to a result that shows its working."""

import re
from dataclasses import dataclass
from typing import cast

from graphs.errors import Failure
from graphs.reading.dates import read_date
from graphs.tools.arithmetic import dates
from graphs.tools.arithmetic.display import decimal_text, expression_text
from graphs.tools.arithmetic.evaluation import evaluate
from graphs.tools.arithmetic.syntax import parse

_DATE = r"(?<![\d.])(?:19|20)\d\d-(?:0[1-9]|1[0-2])-[0-3]\d(?![\d.])"
_DATE_SUM = re.compile(
    rf"({_DATE}) ?([-−+]) ?(?:({_DATE})|(\d{{1,7}}) ?(day|working day|week|month|year)?s?)"
)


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
    value, sign = decimal_text(evaluate(tree))
    line = f"{expression_text(tree)} {sign} {value}"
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
