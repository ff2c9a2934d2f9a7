"""Works out the judge's arithmetic. Which figures belong in a sum is for the judge to read."""

import re
from collections.abc import Sequence

from graphs.check.citations.figures import digit_values, plain
from graphs.errors import Failure
from graphs.tools.arithmetic import calculate

MOST_SUMS = 12
MAX_SUM_CHARS = 300
_ROUGHLY = 0.15  # how far off "about 9,000" may be

_RESULT = re.compile(r"\s*(?P<minus>-?)[$€£]?(?P<digits>\d+(?:[.,]\d+)*)\s*(?P<unit>%|[^\W\d]*)\s*")


def miscalculations(sums: Sequence[str]) -> dict[str, str]:
    """Return the true value of each sum, such as "16 + 6 = 23", whose result is wrong.

    A result may be rounded, and one with no sign is a size. What cannot be worked out passes.
    """
    values = {written: _true_value(plain(written[:MAX_SUM_CHARS])) for written in sums[:MOST_SUMS]}
    return {written: value for written, value in values.items() if value}


def _true_value(written: str) -> str:
    expression, *results = re.split("[=≈]", written)
    if not (results and (result := _RESULT.fullmatch(results[-1]))):
        return ""
    try:
        value = float(calculate(expression).value.replace(",", "").replace("−", "-"))
    except (Failure, ValueError):  # a date is no number
        return ""
    claimed, step = digit_values(result["digits"])
    slack = claimed[0] * _ROUGHLY if "≈" in written else 0
    slack = max(slack, step * 0.500001)
    # The sum may be in a table's unit and its result in the draft's, as with 6854 = 6.9 billion.
    scales = [1, 100, *(1000.0**power for power in (-3, -2, -1, 1, 2))] if result["unit"] else [1]
    size = -value if result["minus"] else abs(value)
    if any(abs(size * scale - one) <= slack for scale in scales for one in claimed):
        return ""
    return f"{value:,.10g}"
