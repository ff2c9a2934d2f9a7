"""Decides whether a claim's figure is one that the evidence gives, or follows from it."""

import math
import re
from bisect import bisect_left
from collections.abc import Iterable, Iterator, Sequence
from itertools import combinations

from graphs.check.citations.figures import Figure
from graphs.check.citations.vocabulary import MEASURES

_ROUNDING = 0.05  # how far a plain figure may lie from the one that it rounds
_HEDGED = 0.25  # the same after "about" or "over"
_MOST_OPERANDS = 12
_NEIGHBOURS = 4

# What a sentence must say, next to a figure, for that figure to be read as worked out.
_ADDS = re.compile(
    r"\b(?:total\w*|together|combined|altogether|sum|overall|in all|comes? to|adds? up|plus"
    r"|insgesamt|zusammen)\b|共|合计|总",
    re.IGNORECASE,
)
_DIFFERENCE_BEFORE = re.compile(
    r"(?:\b(?:difference|gap|margin|saving|increase|decrease|rise|drop|growth|decline|remainder"
    r"|Unterschied|Differenz)s?\b[^,;]{0,50}"
    r"|\b(?:by|up|down|extra|additional|further|another|sav(?:es?|ed|ing)|gain\w*|add(?:s|ed)|lost"
    r"|leav(?:es|ing)|rose|fell|grew|dropped|(?:in|de)creased|um)(?: (?:you|about|around|roughly"
    r"|nearly|almost|over|only|just|some))* [$€£]?|[多少增减差高低降贵][^,。]{0,4})\Z",
    re.IGNORECASE,
)
_DIFFERENCE_AFTER = re.compile(
    r" ?(?:\S+ ){0,2}?(?:more|less|fewer|extra|apart|left|remain\w*|above|below|over|under|short of"
    r"|difference|gap|increase|decrease|rise|drop|growth|mehr|weniger|\w+er than"
    r"|(?:short|long|tall|high|low|big+|larg|small|fast|slow|cheap|dear|heavi|light|wid|deep|old"
    r"|young|lat|earli)er)\b",
    re.IGNORECASE,
)
_SHARE = re.compile(r" ?(?:of|der|des|de)\b")
_RATIO = re.compile(r"\b(?:times|twice|ratio)\b|fold|\d[x×]|倍")
_RATE = re.compile(r"\b(?:per|each)\b|每")
_MEAN = re.compile(r"\b(?:average\w*|mean)\b|平均")


class FigureIndex:
    """Figures in order of value, so that a long list is looked up in near-linear time."""

    def __init__(self, figures: Iterable[Figure]) -> None:
        distinct = {
            (value, one.kind, one.unit, one.bound, one.sign, one.within): one
            for one in figures
            for value in one.values
        }
        self._entries = sorted(distinct.items(), key=lambda entry: entry[0])

    def gives(self, claimed: Figure) -> bool:
        """Whether a figure of about that value agrees. Units are not converted."""
        for value in claimed.values:
            first = bisect_left(self._entries, value, key=lambda entry: entry[0][0])
            last = first
            while last < len(self._entries) and self._entries[last][0][0] == value:
                last += 1
            near = self._entries[max(0, first - _NEIGHBOURS) : last + _NEIGHBOURS]
            if any(agrees(claimed, figure) for _, figure in near):
                return True
        return False


def agrees(claimed: Figure, stated: Figure) -> bool:
    """Whether `claimed` says what `stated` says, perhaps rounded or in another unit."""
    if "month" in (claimed.kind, stated.kind) or claimed.kind == stated.kind == "day":
        same_date = not claimed.within or stated.within in (0, claimed.within)
        return claimed.kind == stated.kind and same_date and _equal(claimed, stated)
    if {claimed.bound, stated.bound} == {"over", "under"}:
        return False
    if claimed.sign * stated.sign < 0 and min(claimed.values + stated.values) > 0:
        return False  # a temperature has its sign in its value
    if claimed.kind == stated.kind == "year":
        return any(
            0 <= year - start < max(claimed.step, 1)
            for start in claimed.values
            for year in stated.values
        )
    if claimed.unit == "century" and stated.kind == "year":
        return stated.values[0] // 100 + 1 == claimed.values[0]
    if claimed.unit and stated.unit and claimed.unit != stated.unit:
        return any(_rounds(claimed, value, "about") for value in _converted(stated, claimed.unit))
    if "day" in (claimed.kind, stated.kind) and (claimed.unit or stated.unit or stated.loose):
        return False
    if _equal(claimed, stated):
        return True
    if claimed.unit in ("$", "€", "£", "USD", "EUR", "GBP", "%") and not (
        stated.unit or stated.is_cell
    ):
        return False  # "$9 million" is not "8.7 million visitors" rounded
    is_quantity = claimed.kind != "day" and stated.kind == "number"
    return is_quantity and any(_rounds(claimed, value, stated.bound) for value in stated.values)


def _equal(one: Figure, other: Figure) -> bool:
    return any(math.isclose(a, b) for a in one.values for b in other.values)


def _converted(figure: Figure, unit: str) -> list[float]:
    if (figure.unit, unit) == ("°C", "°F"):
        return [value * 1.8 + offset for value in figure.values for offset in (32, 0)]
    if (figure.unit, unit) == ("°F", "°C"):
        return [(value - offset) / 1.8 for value in figure.values for offset in (32, 0)]
    if figure.unit in MEASURES and unit in MEASURES:
        (dimension, size), (wanted, wanted_size) = MEASURES[figure.unit], MEASURES[unit]
        if dimension == wanted:
            return [value * size / wanted_size for value in figure.values]
    return []


def _rounds(claimed: Figure, value: float, its_bound: str = "") -> bool:
    return any(_is_near(claimed, one, value, its_bound) for one in claimed.values)


def _is_near(claimed: Figure, written: float, value: float, its_bound: str) -> bool:
    error = value - written
    if not claimed.bound:
        return abs(error) <= min(claimed.step * 0.500001, abs(value) * _ROUNDING) + 1e-9
    if abs(error) > abs(value) * _HEDGED:
        return False
    step = claimed.step
    while step and written and abs(written) % (step * 10) < step / 1000:
        step *= 10
    if claimed.bound == "about":
        return abs(error) <= step / 2 + 1e-9
    if claimed.bound == its_bound:  # "over 200" for "over 250" is a misquotation
        return math.isclose(value, written)
    if claimed.bound == "nearly":
        return -step / 2 <= error <= 0
    return error >= 0 if claimed.bound == "over" else error <= 0


def affinity(one: Figure, other: Figure) -> int:
    """How much the words around two figures suggest that they count the same thing."""
    shared = len({*one.before, *one.after} & {*other.before, *other.after})
    same_noun = bool(one.after) and one.after[:1] == other.after[:1]
    same_lead = bool(one.before) and one.before[:1] == other.before[:1]
    return shared + same_noun + same_lead


def _fit(claimed: Figure, stated: Figure) -> int:
    """The affinity, and more if the two sentences are about the same thing."""
    same_topic = len(claimed.topic & stated.topic) > max(1, len(claimed.topic) / 2)
    return affinity(claimed, stated) + same_topic


def conflicting_figure(
    claimed: Figure, stated: Sequence[Figure], siblings: Sequence[Figure]
) -> Figure | None:
    """A different figure that stands where the claim puts its own.

    `siblings` are all of the claim's figures. One that the claim also gives is no rival, unless
    the two have changed places.
    """
    # A table row such as "Louvre | 403" does not say what it counts.
    if claimed.is_idle or (len(claimed.before) < 2 and not claimed.after and not claimed.unit):
        return None
    best, best_fit = (
        None,
        1 + max((_fit(claimed, one) for one in stated if agrees(claimed, one)), default=0),
    )
    for other in stated:
        if not _could_replace(claimed, other) or agrees(claimed, other):
            continue
        fit = _fit(claimed, other)
        if fit > best_fit and not any(
            agrees(sibling, other) and _fit(sibling, other) >= fit - 1 for sibling in siblings
        ):
            best, best_fit = other, fit
    return best


def _could_replace(one: Figure, other: Figure) -> bool:
    if (one.kind, one.unit) != (other.kind, other.unit) or other.is_idle:
        return False
    if one.loose or other.loose:
        same_noun = one.after[:1] == other.after[:1]
        is_label = one.step == other.step == 0 and not one.is_ordinal  # "GPT-4" for "GPT-3"
        return (same_noun or is_label) and one.is_ordinal == other.is_ordinal
    return True


def is_derived(claimed: Figure, sentence: str, operands: Sequence[Figure]) -> bool:
    """Whether one step of arithmetic, of a kind that the sentence speaks of, gives the figure.

    Some pair among many figures gives almost any small number, hence the conditions.
    """
    if claimed.kind in ("month", "day") or (claimed.kind == "year" and not claimed.after):
        return False
    distinct: dict[tuple[float, str], Figure] = {}
    for figure in sorted(operands, key=lambda one: -affinity(claimed, one)):
        if figure.kind in ("number", "year") and not figure.is_idle:
            distinct.setdefault((figure.values[0], figure.unit), figure)
    chosen = list(distinct.values())[:_MOST_OPERANDS]
    return any(_rounds(claimed, value) for value in _results(claimed, sentence, chosen))


def _results(claimed: Figure, sentence: str, operands: list[Figure]) -> Iterator[float]:
    adds, is_ratio, is_rate, is_mean = (
        bool(cue.search(sentence)) for cue in (_ADDS, _RATIO, _RATE, _MEAN)
    )
    before = sentence[max(0, claimed.start - 70) : claimed.start]
    compares = bool(
        _DIFFERENCE_BEFORE.search(before) or _DIFFERENCE_AFTER.match(sentence, claimed.end)
    )
    is_share = bool(_SHARE.match(sentence, claimed.end)) or "占" in before
    if adds:
        parts = [one for one in operands if one.kind == "number" and _alike(one, claimed)]
        yield from [sum(part.values[0] for part in parts)] * (len(parts) > 1)
    for one, other in combinations(operands, 2):
        low, high = sorted((one.values[0], other.values[0]))
        if "year" in (one.kind, other.kind):
            is_period = (
                claimed.unit == "year" or claimed.after[:1] == ["年"] or "age" in claimed.before
            )
            if one.kind == other.kind and is_period:
                yield high - low
        elif low <= 0:
            continue
        elif _alike(one, other):
            if claimed.unit in ("", one.unit):
                yield from [low + high] * adds + [high - low] * compares
                yield from [(low + high) / 2] * is_mean
            if claimed.unit == "%" and one.unit != "%":
                yield from [100 * low / high] * is_share
                yield from [100 * (high - low) / low, 100 * (high - low) / high] * compares
            yield from [high / low] * is_ratio
        elif (one.unit == "%") != (other.unit == "%"):
            percentage, amount = (one, other) if one.unit == "%" else (other, one)
            is_named = percentage.text in sentence or affinity(claimed, percentage) > 0
            if _alike(claimed, amount) and (is_named or compares):
                yield low * high / 100
        elif claimed.unit == "%":
            yield from [100 * low / high] * is_share
        else:
            is_named = one.text in sentence or other.text in sentence
            yield from [high / low] * (is_rate or is_mean) + [low * high] * (adds or is_named)


def _alike(one: Figure, other: Figure) -> bool:
    if one.unit or other.unit:
        return one.unit == other.unit
    return bool({*one.before, *one.after} & {*other.before, *other.after}) or not (
        one.after and other.after
    )
