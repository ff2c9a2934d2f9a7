"""The calculator inside a reply: a model writes `{{= 2 * 3}}`, and code puts in the result.

It saves the call in which the model would read a tool's result, with all its evidence again.
"""

import re
from decimal import Decimal
from typing import NamedTuple

from graphs.errors import Failure
from graphs.settings import GraphSettings
from graphs.sources.citations import mask_code
from graphs.tools.arithmetic.calculation import calculate

OPENING = "{{="
INSTRUCTION = (
    "Do no arithmetic yourself. Write a figure that you derive as {{= round(5 / 8 * 100, 1)}}, "
    "with numbers only, and code puts in the result. State and cite the figures that it comes from."
)
_SUM = re.compile(r"\{\{=([^{}\n]{1,2000})\}\}")

_PLACES = re.compile(r"\s*round\(.*, ?(\d)\)\s*")
_GROUPED = re.compile(r"\d,\d{3}\b")
_YEARS = range(1900, 2101)


class WorkedOut(NamedTuple):
    text: str
    calculations: list[str]  # "2 × 3 = 6"
    failed: list[str]  # the expressions that have no value; they stay in the text, in brackets


def is_allowed(settings: GraphSettings) -> bool:
    """Return False if the calculator needs approval, which only a tool call can wait for."""
    return "calculate" not in settings.approve_tools


def work_out(markdown: str, settings: GraphSettings) -> WorkedOut:
    """Return the text with the result of each sum that is outside code."""
    prose, lines, failed = mask_code(markdown), [], []

    def value(found: re.Match[str]) -> str:
        if not (is_allowed(settings) and prose.startswith(OPENING, found.start())):
            return found[0]
        try:
            calculation = calculate(found[1])
        except Failure:
            failed.append(found[1].strip())
            return f"({found[1].strip()})"
        lines.append(calculation.line)
        return _written(calculation.value, found[1], in_groups=bool(_GROUPED.search(prose)))

    return WorkedOut(_SUM.sub(value, markdown), list(dict.fromkeys(lines)), failed)


def _written(value: str, expression: str, *, in_groups: bool) -> str:
    """Return a result with the places that it was rounded to, and commas if the text has them."""
    if not re.fullmatch(r"-?\d+(\.\d+)?", value):  # a date, or a number with an exponent
        return value
    number, rounded = Decimal(value), _PLACES.fullmatch(expression)
    places = max(len(value.partition(".")[2]), int(rounded[1]) if rounded else 0)
    comma = "," if in_groups and (places or int(number) not in _YEARS) else ""
    return f"{number:{comma}.{places}f}"
