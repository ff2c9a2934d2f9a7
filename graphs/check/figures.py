"""Reads the figures in a text, and looks a statement's figures up in other texts.

Only values are compared. What a figure counts, its unit and its sign are for a judge to read.
"""

import re
import unicodedata
from bisect import bisect_left
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import lru_cache

from graphs.check.markup import without_struck
from graphs.check.tidy import URL

_ROUNDING = 0.05  # how far a figure may lie from the one that it rounds
_HEDGED_ROUNDING = 0.25  # the same after a word such as "about"

_UNITS = "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen \
fifteen sixteen seventeen eighteen nineteen"
_TENS = "twenty thirty forty fifty sixty seventy eighty ninety"
_MONTHS = "January February March April May June July August September October November December"
_SPELLED = {
    **{word: value for value, word in enumerate(_UNITS.split())},
    **{word: 10 * value for value, word in enumerate(_TENS.split(), 2)},
    **{word.lower(): value for value, word in enumerate(_MONTHS.split(), 1)},
}
_CHINESE_DIGITS = dict(zip("〇零一二两三四五六七八九", (0, 0, 1, 2, 2, *range(3, 10)), strict=True))
_CHINESE_SCALES = {"十": 10, "百": 100, "千": 1e3, "万": 1e4, "萬": 1e4, "亿": 1e8, "億": 1e8}
_SCALES = _CHINESE_SCALES | {"hundred": 100, "thousand": 1e3, "million": 1e6, "billion": 1e9}
_SCALES |= {"trillion": 1e12, "k": 1e3, "m": 1e6, "mn": 1e6, "b": 1e9, "bn": 1e9}

_FIGURE = re.compile(
    r"(?P<version>\d{1,4}(?:\.\d{1,2}){2,3})(?!\d)"
    r"|(?P<chinese>(?:\d{1,4}[万萬亿億千]){1,3}\d{1,4}(?:[万萬千百]|(?![\d.,]))"
    r"|[〇零一二两三四五六七八九十][〇零一二两三四五六七八九十百千万萬亿億]{0,20})"
    r"|(?:(?P<digits>\d{1,3}(?:(?:,\d\d){0,3}(?:,\d{3}){1,8}(?:\.\d{1,30})?"
    r"|(?:[. ']\d{3}){1,8}(?:,\d{1,30})?)(?!\d)|\d{1,30}(?:[.,]\d{1,30})?|(?<![\w.])\.\d{1,30})"
    rf"|\b(?P<spelled>(?ai:(?:(?:{_TENS.replace(' ', '|')})[ -])?(?:{_UNITS.replace(' ', '|')})"
    rf"|{_TENS.replace(' ', '|')})|{_MONTHS.replace(' ', '|')})\b)"
    r"(?P<scale>(?ai:[ -]?(?:hundred|thousand|[mb]illion|trillion|[mb]n\b)|[kmb]\b)"
    r"| ?[多余]?[十百千万萬亿億]{1,2})?"
)
_HEDGE = re.compile(
    r"(?:\b(?:about|around|roughly|approximately|nearly|almost|over|under|than)|[约約近过~≈])"
    r" ?[$€£]?\Z",
    re.IGNORECASE,
)
_IN_A_NAME = re.compile(r"(?:(?<!USD|EUR|GBP)(?<=[A-Za-z])|(?<=[A-Z]-))\d|\d[A-Z]\b|(?<=:)00")
# A table gives the scale of its figures once, as in "Revenue (€ million)".
_TABLE_SCALE = re.compile(
    r"(?:\(|\b[Ii]n )(?:[$€£]|[A-Z]{3})? ?(thousand|[mb]illion)|\((?:[$€£]|[A-Z]{3} )(k|m|bn)\)"
)
_FOOTNOTE = re.compile(r"\[\d{1,3}\]")
_PLAIN = str.maketrans(
    {"’": "'", "−": "-", "½": ".5", "¼": ".25", "¾": ".75"}
    | dict.fromkeys("⁰¹²³⁴⁵⁶⁷⁸⁹\xad\u200b", "")
)


@dataclass(frozen=True)
class Figure:
    text: str
    values: tuple[float, ...]  # several where the spelling is ambiguous, as in "1.200" or "5m"
    tolerance: float = 0  # how far the value that it rounds may lie
    is_definite: bool = True  # False for "three" or "CO2", which need no source

    def is_among(self, values: Sequence[float]) -> bool:
        """Return True if it is, or rounds, one of the sorted `values`."""
        for value in self.values:
            slack = self.tolerance + abs(value) * 1e-13
            at = bisect_left(values, value - slack)
            if at < len(values) and values[at] <= value + slack:
                return True
        return False


def missing_figures(statement: str, texts: Iterable[str]) -> list[str]:
    """Return the statement's figures, as written, that none of the texts gives.

    `1,200`, `1200` and `1.2 thousand` are one figure, and a rounded one counts as found. Struck-out
    text gives none. Nothing is calculated or converted, so a missing figure may still be right.
    """
    known = [_values_in(text) for text in texts]
    figures = definite_figures(statement)
    return list(dict.fromkeys(one.text for one in figures if not any(map(one.is_among, known))))


def definite_figures(text: str) -> list[Figure]:
    """Return the figures in a statement that need a source."""
    return [figure for figure in figures_in(text) if figure.is_definite]


def figures_in(text: str) -> list[Figure]:
    """Return the figures in order, in digits, English words or Chinese numerals."""
    return [_figure(match) for match in _FIGURE.finditer(_prose(text))]


def without_figures(text: str) -> str:
    return _FIGURE.sub(" ", _prose(text))


def plain(text: str) -> str:
    """Return the text with one spelling for full-width digits and signs, and no superscripts."""
    return text if text.isascii() else unicodedata.normalize("NFKC", text.translate(_PLAIN))


def _prose(text: str) -> str:
    return plain(_FOOTNOTE.sub("", URL.sub(" ", text)))


@lru_cache(maxsize=256)
def _values_in(text: str) -> list[float]:
    values = {value for figure in figures_in(without_struck(text)) for value in figure.values}
    if "|" in text and (scale := _TABLE_SCALE.search(text)):
        values |= {value * _SCALES[scale[1] or scale[2]] for value in values}
    return sorted(values)


def _figure(match: re.Match[str]) -> Figure:
    text, start = match[0], match.start()
    if match["version"]:  # negative, so that it equals no quantity
        return Figure(text, (-sum(int(n) / 100**at for at, n in enumerate(text.split("."))),))
    if match["chinese"]:
        value, step = _chinese_value(text)
        values, is_definite = [value], len(text) > 2
    elif match["spelled"]:
        words = re.split("[ -]", match["spelled"].lower())
        values, step, is_definite = [sum(_SPELLED[word] for word in words)], 1, False
    else:
        values, step = digit_values(match["digits"])
        is_definite = not _IN_A_NAME.match(match.string, start)

    scale, factor = (match["scale"] or "").strip(" -多余").lower(), 1.0
    for part in [scale] if scale in _SCALES else scale:
        factor *= _SCALES[part]
    scaled = [value * factor for value in values]
    before = match.string[max(0, start - 20) : start]
    if scale in ("k", "m", "b") and not before.endswith(("$", "€", "£")):
        return Figure(text, (*values, *scaled), 0, is_definite)  # metres or millions
    step, share = step * factor, _ROUNDING
    if _HEDGE.search(before):  # the zeros in "about 87,000" are not measured
        share = _HEDGED_ROUNDING
        while step < scaled[0] and scaled[0] % (step * 10) == 0:
            step *= 10
    return Figure(text, tuple(scaled), min(step / 2, scaled[0] * share), is_definite)


def digit_values(digits: str) -> tuple[list[float], float]:
    """Return each value that the digits may have, and the size of their last place."""
    joined = re.sub("[ ']", "", digits)
    point, comma = joined.replace(",", ""), joined.replace(".", "").replace(",", ".")
    if re.fullmatch(r"[1-9]\d{0,2}\.\d{3}", joined):
        spellings = [point, comma]
    elif re.search(r",(?:\d{1,2}|\d{4,})$|\.\d{3}[.,]|^0,", joined):
        spellings = [comma]
    else:
        spellings = [point]
    values = [float(one) for one in spellings if one.count(".") < 2]
    if not values or re.fullmatch(r"\d+ \d+|\d+,\d{1,2}", digits):  # numbers side by side
        values += map(float, re.findall(r"\d+", digits))
    return values, min(10.0 ** -len(one.partition(".")[2]) for one in spellings)


def _chinese_value(text: str) -> tuple[float, float]:
    """Return the value, and the size of its last place."""
    if all(character in _CHINESE_DIGITS for character in text):  # digit by digit, as years are
        return float("".join(str(_CHINESE_DIGITS[character]) for character in text)), 1
    total = group = digit = step = 0.0
    for part in re.findall(r"\d+|.", text):
        step = _CHINESE_SCALES.get(part, 1)
        if step == 1:
            digit = int(_CHINESE_DIGITS.get(part, part))
        elif step < 1e4:
            group, digit = group + (digit or 1) * step, 0
        elif total > step:
            total, group, digit = total + (group + digit) * step, 0, 0
        else:
            total, group, digit = (total + group + digit) * step, 0, 0
    if 0 < digit < 10 and len(text) > 2 and text[-2] in "百千万":  # 一万二 is 12,000
        digit *= _CHINESE_SCALES[text[-2]] / 10
    return total + group + digit, step
