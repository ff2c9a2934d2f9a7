"""Tells whether a figure falls within a range or threshold that a source states."""

from collections.abc import Iterator
from itertools import pairwise
from math import inf

from graphs.check.citations.figures import RANGE, Figure
from graphs.check.citations.reading import Sentence


def is_within(figure: Figure, source: Sentence) -> bool:
    """As £6,000 is within "£1,001 to £10,000" and "over £5,000"."""
    return any(
        low <= figure.values[0] <= high and (unit in ("", figure.unit) or not figure.unit)
        for low, high, unit in _ranges(source)
    )


def _ranges(source: Sentence) -> Iterator[tuple[float, float, str]]:
    figures = [one for one in source.figures if one.kind in ("number", "year")]
    for first, second in pairwise(figures):
        if RANGE.fullmatch(source.text, first.end, second.start):
            yield min(first.values), max(second.values), first.unit or second.unit
    for one in figures:
        if one.bound == "over":
            yield one.values[0], inf, one.unit
        # Elsewhere "up to" counts as "about", since a writer may round such a figure.
        elif one.bound == "under" or "up to" in source.text[: one.start][-10:].lower():
            yield -inf, one.values[0], one.unit
