"""Finds the numbers and dates in a sentence, however they are written."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from itertools import pairwise
from typing import Literal

from graphs.check.citations.numerals import FRACTION, chinese_number, english_number, percentage
from graphs.check.citations.vocabulary import MONTHS, NUMBER_WORDS, SCALES, UNITS
from graphs.check.citations.words import terms

Kind = Literal["number", "year", "month", "day"]


@dataclass(slots=True)
class Figure:
    text: str
    start: int
    end: int
    values: list[float]  # more than one where the spelling is ambiguous, as in "1.200"
    kind: Kind = "number"
    step: float = 0  # the precision to which it may have been rounded
    unit: str = ""
    bound: str = ""  # "over", "under", "nearly" or "about"
    sign: int = 0  # -1 after a minus; 0 where words may stand for one, as in "fell 3%"
    loose: bool = False  # "three reasons" or "CO2": wrong only if a passage says otherwise
    is_cell: bool = False  # in a table, where a heading may give its unit
    within: float = 0  # the month of a day, or the year of a month
    before: list[str] = field(default_factory=list)  # the nearest terms, nearest first
    after: list[str] = field(default_factory=list)
    topic: frozenset[str] = frozenset()  # all the terms of its sentence

    @property
    def is_ordinal(self) -> bool:
        return self.text.lower().endswith(("st", "nd", "rd", "th"))

    @property
    def is_idle(self) -> bool:
        """Whether it is a word that is seldom meant as a count."""
        return self.text.lower() in ("one", "both", "一")


def _any_of(words: Iterable[str]) -> str:
    return "|".join(map(re.escape, sorted(words, key=len, reverse=True)))


_NOT_LETTER = r"(?![a-zà-ÿа-я])"
_TOKEN = re.compile(
    r"(?P<date>\d{4}(?P<a>[-/])\d\d?(?P=a)\d\d?|\d\d?(?P<b>[-/.])\d\d?(?P=b)\d{4})(?!\d)"
    r"|(?P<version>\d{1,4}(?:\.\d{1,2}){2,3})(?!\d)"
    rf"|(?P<fraction>{FRACTION})"
    r"|(?P<chinese>(?:\d{1,4}[万萬亿億千]){1,3}\d{1,4}(?:[万萬千百]|(?![\d.,]))"
    r"|[〇零一二两三四五六七八九十][〇零一二两三四五六七八九十百千万萬亿億]{0,20})"
    r"|(?P<digits>\d{1,3}(?:(?:,\d\d){0,3}(?:,\d{3}){1,8}(?:\.\d{1,30})?"
    r"|(?:[. ']\d{3}){1,8}(?:,\d{1,30})?)(?!\d)|\d{1,30}(?:[.,]\d{1,30})?|(?<![\w.])\.\d{1,30})"
    r"|(?P<word>[A-Za-zÀ-ÿа-я]+)"
)
_SCALE = re.compile(rf"[ -]?[多余]?({_any_of(SCALES)}){_NOT_LETTER}", re.IGNORECASE)
_SHORT_SCALE = re.compile(r"([kKMB]|[mb])(?![A-Za-z])")
_SHORT_SCALES = {"k": 1e3, "m": 1e6, "b": 1e9}
_UNIT = re.compile(rf"[ -]?(?:degrees? )?({_any_of(UNITS)}|per cent){_NOT_LETTER}", re.IGNORECASE)
_CURRENCY = re.compile(r"([$€£]|USD|EUR|GBP|百分之) ?\Z")
_BOUND = re.compile(
    r"(?:(?P<over>\b(?:over|above|(?:more|greater|higher) than|at least|exceed\w*|über|mehr als"
    r"|plus de|más de|no (?:less|fewer) than)|超过|至少|逾|>)"
    r"|(?P<under>\b(?:under|below|(?:less|fewer|lower|no more) than|at most|weniger als)|不到|<)"
    r"|(?P<nearly>\b(?:nearly|almost|fast|knapp|près de|casi)|近)"
    r"|(?P<about>\b(?:about|around|roughly|approx\w*\.?|some|circa|estimated|close to|up to|etwa"
    r"|rund|environ|unos|cerca de)|约为?|約|[~≈])) ?(?:US)?[$€£]?\Z",
    re.IGNORECASE,
)
RANGE = re.compile(r" ?(?:[-–—~/至到]|to|and|or|bis) ?[$€£]?")
_DATE_GAP = re.compile(r"(?:er)?[.,]{0,2} ?(?:of |de |the |[,-] ?)?")
_ENGLISH_MONTH = re.compile(r"(?:Jan|Febr)uary|(?:Septem|Octo|Novem|Decem)ber|April|Ju(?:ne|ly)")
_BEFORE_MONTH = re.compile(r"(?:\b(?:[Ii]n|[Ii]m|of|since|until|from|to|by|early|late) |mid-)\Z")
_PART_OF_NAME = re.compile(r"(?:[A-Za-z]|[A-Z][A-Za-z]*-)\Z")
_NAME_GOES_ON = re.compile(r"[A-Z]")
_ORDINAL_SUFFIX = re.compile(r"(?:st|nd|rd|th)\b")
_COUNTER = re.compile("[日天个つ]")  # "1日に" is "a day"
_LABEL = re.compile(r"(?:\b[A-Z]\w*|version) \Z")
_MINUS = re.compile(r"(?:(?:[A-Za-z:|] |\()-|\b(?:minus|negative) )[$€£]?\Z")
_DOWNWARD = re.compile(
    r"\b(?:f[ae]ll|drop|down|declin|decreas|reduc|shr[aiu]nk|contract|los[est]|deficit|cut|dip"
    r"|sl[iu][dpm]|s[aiu]nk|plung|tumbl|shed|less|fewer|low|below|under|behind|short|negativ)"
    r"|[降跌减減亏负下少缩]",
    re.IGNORECASE,
)
_CONTEXT = 3


def figures_in(sentence: str, *, english: bool = True) -> list[Figure]:
    """`sentence` has been through `plain`. Outside English, "1.200" may be 1200."""
    found = list(_scan(sentence, english))
    for gap, join in ((_DATE_GAP, _join_date), (RANGE, _share_range)):
        for first, second in pairwise(found):
            if gap.fullmatch(sentence, first.end, second.start):
                join(first, second)
    for day, month, year in zip(found, found[1:], found[2:], strict=False):
        if (day.kind, month.kind, year.kind) == ("month", "day", "year") and not day.within:
            day.within = year.values[0] if year.start - month.end < 5 else 0
    found = [figure for figure in found if figure.kind != "month" or _may_be_month(figure)]
    topic = frozenset(terms(sentence) if found else ())
    is_upward = bool(found) and english and not _DOWNWARD.search(sentence)
    for figure in found:
        figure.topic = topic
        figure.sign = -1 if _MINUS.search(_before(sentence, figure.start, 12)) else int(is_upward)
        figure.before = terms(_before(sentence, figure.start, 60))[::-1][:_CONTEXT]
        figure.after = terms(sentence[figure.end : figure.end + 60])[:_CONTEXT]
    return found


def _may_be_month(figure: Figure) -> bool:
    """A lone "March" may be a month, but hardly a lone "mar"."""
    return not figure.loose or figure.text.istitle()


def _before(sentence: str, at: int, length: int) -> str:
    return sentence[max(0, at - length) : at]


def _scan(sentence: str, english: bool) -> Iterator[Figure]:
    done = 0
    for match in _TOKEN.finditer(sentence):
        text, kind = match[0], match.lastgroup
        lower = text.lower()
        if kind == "word" and not (lower in NUMBER_WORDS or lower in MONTHS or lower in SCALES):
            continue
        start, end = match.span()
        if start < done:
            continue
        figure = Figure(text, start, end, [])
        if kind == "date":
            yield from _numeric_date(text, start, end)
        elif kind == "fraction":
            yield Figure(text, start, end, [percentage(text)], step=10, unit="%", loose=True)
        elif kind == "version":
            parts = text.split(".")
            figure.values = [-sum(int(part) * 100.0**-n for n, part in enumerate(parts))]
            yield figure
        elif lower in MONTHS:
            figure.kind, figure.values = "month", [MONTHS[lower]]
            led_in = text.istitle() and _BEFORE_MONTH.search(_before(sentence, start, 8))
            is_clear = _ENGLISH_MONTH.fullmatch(text) or (led_in and lower in ("march", "may"))
            figure.loose = not (is_clear or (led_in and lower == "august"))
            if text[0].isupper() or lower not in ("may", "march", "mar"):
                yield figure
        elif not (text == "00" and _before(sentence, start, 1) == ":"):
            if kind == "digits":
                _read_digits(figure, sentence, english)
            elif kind == "chinese":
                value, figure.step = chinese_number(text)
                figure.values, figure.loose = [value], len(text) < 3
            else:
                _read_words(figure, sentence)
            _read_surroundings(figure, sentence)
            done = figure.end
            yield figure


def _numeric_date(text: str, start: int, end: int) -> Iterator[Figure]:
    first, second, third = map(float, re.split(r"[-/.]", text))
    if first > 31:
        year, months, days = first, [second], [third]
    else:
        year, months, days = third, [first, second], [second, first]
    yield Figure(text, start, end, [year], "year")
    yield Figure(text, start, end, months, "month", within=year)
    yield Figure(text, start, end, days, "day", within=months[0] if len(months) == 1 else 0)


def _read_digits(figure: Figure, sentence: str, english: bool) -> None:
    text = figure.text.replace("'", "")
    point, comma = text.replace(",", ""), text.replace(".", "").replace(",", ".")
    if re.fullmatch(r"\d{1,3}[.,]\d{3}", text) and text[0] != "0":
        spellings = [point] if english else [point, comma]
    elif re.search(r",(?:\d{1,2}|\d{4,})$|\.\d{3}[.,]|^0,", text):
        spellings = [comma]
    else:
        spellings = [point]
    spellings = [one.replace(" ", "") for one in spellings if one.count(".") < 2] or [point]
    figure.values = [float(one) for one in spellings]
    figure.step = min(10.0 ** -len(one.partition(".")[2]) for one in spellings)
    if english and re.fullmatch(r"\d+ \d+|\d+,\d{1,2}|\d+,\d{4,}", text):
        figure.values += map(float, re.split("[ ,]", text))  # two numbers side by side

    if suffix := _ORDINAL_SUFFIX.match(sentence, figure.end):
        figure.end, figure.step = suffix.end(), 0
        return
    figure.loose = text == "1" and bool(_COUNTER.match(sentence, figure.end))
    factor = 1.0
    while scale := _SCALE.match(sentence, figure.end):
        factor *= SCALES.get(scale[1].lower(), 1)
        figure.end = scale.end()
        if factor > 1e12:
            break
    if factor == 1 and (short := _SHORT_SCALE.match(sentence, figure.end)):
        factor = _SHORT_SCALES[short[1].lower()]
        if not _CURRENCY.search(_before(sentence, figure.start, 4)):
            # "5m" is metres or millions.
            figure.values += [value * factor for value in figure.values]
            return
        figure.end = short.end()
    figure.values = [value * factor for value in figure.values]
    figure.step *= factor


def _read_words(figure: Figure, sentence: str) -> None:
    value, figure.step, figure.end = english_number(figure.text.lower(), sentence, figure.end)
    figure.values = [value]
    figure.loose = value <= 12 or sentence[figure.start : figure.end].lower() in SCALES


def _read_surroundings(figure: Figure, sentence: str) -> None:
    """Sets the unit, the bound and the kind."""
    before, after = _before(sentence, figure.start, 20), sentence[figure.end : figure.end + 2]
    figure.text = sentence[figure.start : figure.end]
    value = figure.values[0]
    if currency := _CURRENCY.search(before):
        figure.unit = UNITS.get(currency[1].lower(), "%")
    elif unit := _UNIT.match(sentence, figure.end):
        figure.unit = UNITS.get(unit[1].lower(), "%")
        if figure.unit == "%":
            figure.end = unit.end()
            figure.text = sentence[figure.start : figure.end]
    if figure.unit in ("°C", "°F") and re.search(r"(?:(?<![\dCF])-|minus |零下)\Z", before):
        figure.values = [-value]
    if figure.unit and value > 2 and figure.text.isascii() and not figure.is_ordinal:
        figure.loose = False  # "five years" is a measurement
    if bound := _BOUND.search(before):
        figure.bound = bound.lastgroup or ""
    elif after[:1] in ("+", "多", "余"):
        figure.bound = "over"

    marker = after.strip()[:1]
    if marker in ("月", "월") and 1 <= value <= 12:
        figure.kind, figure.end = "month", sentence.index(marker, figure.end) + 1
        figure.text, figure.loose = sentence[figure.start : figure.end], False
    elif len(figure.text) == 4 and figure.step == 1 and 1000 <= value < 2200 and not figure.unit:
        if figure.text.isdigit() or marker == "年":
            figure.kind = "year"
            figure.step = 10 if after in ("s", "'s", "年代", "er") or after[:1] == "s" else 0
            figure.end += marker == "年" and after[0] == "年"
    elif not figure.unit and (_PART_OF_NAME.search(before) or _NAME_GOES_ON.match(after)):
        figure.loose, figure.step = True, 0
    elif not figure.unit and figure.step < 1 and _LABEL.search(before):
        figure.step = 0  # Python 3.1 is not 3.12 rounded


def _share_range(first: Figure, second: Figure) -> None:
    """In "3 to 5 million" both are millions, and "1923-32" ends in 1932."""
    if first.kind == "year" and len(second.text) == 2 and second.text.isdigit():
        second.values.append(first.values[0] // 100 * 100 + second.values[0])
        second.kind, second.step = "year", 0
    elif first.kind == "day" and second.kind == "number" and second.values[0] <= 31:
        second.kind, second.within = "day", first.within
    elif first.kind == "number" and second.kind == "day" and first.values[0] <= 31:
        first.kind, first.within = "day", second.within
    elif first.kind == second.kind == "number":
        first.unit = first.unit or second.unit
        digits = re.match(r"\d+(?:\.\d+)?(?=[^\d.,])", second.text)
        if digits and (written := float(digits[0])) and first.step <= 1:
            first.values.append(first.values[0] * second.values[0] / written)


def _join_date(first: Figure, second: Figure) -> None:
    if first.kind == "month" and second.kind == "year":
        first.within, first.loose = first.within or second.values[0], False
    elif first.kind == "year" and second.kind == "month" and second.text[-1] == "月":
        second.within = first.values[0]
    for month, day in ((first, second), (second, first)):
        is_day = day.kind == "number" and not day.unit and day.values[0] in range(1, 32)
        if month.kind == "month" and is_day and not day.is_idle:
            day.kind, day.within, day.step = "day", month.values[0], 0
            month.loose = day.loose = False
