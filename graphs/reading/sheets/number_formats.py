"""A spreadsheet's value as its cell shows it: 0.15 as 15%, and 46023 as 2026-01-01.

Dates are written in ISO order, and a negative number always has its minus sign, since brackets and
red type do not survive as text.
"""

import re
from datetime import date, datetime, time, timedelta
from decimal import ROUND_HALF_UP, Context, Decimal
from functools import lru_cache
from typing import NamedTuple

from openpyxl.styles.numbers import is_date_format
from openpyxl.utils.datetime import from_excel

Value = str | int | float | bool | datetime | date | time | timedelta | None

_TOKEN = re.compile(r'"[^"]*"|\[[^\]]*\]|[\\_*].|General|[Ee][+-]0+|.', re.IGNORECASE)
_CONDITION = re.compile(r"\[(<=|>=|<>|<|>|=)(-?\d+(?:\.\d+)?)\]")
_DIGITS = ("0", "#", "?")
_EXACT = Context(prec=400, rounding=ROUND_HALF_UP)


class _Section(NamedTuple):
    """One of a format's parts, which are for positive numbers, negative ones and zero."""

    before: str
    digits: str
    after: str
    percents: int
    condition: tuple[str, float] | None


def shown(value: Value, number_format: str = "General") -> str:
    """Return a value as a cell in this format shows it."""
    if value is None or isinstance(value, str):
        return value or ""
    if isinstance(value, bool):
        return str(value).upper()
    if not isinstance(value, int | float):
        return _moment(value, number_format)
    if is_date_format(number_format) and 0 <= value < 2_900_000:
        return _moment(from_excel(value), number_format)
    sections = _sections(number_format)
    section = _section_for(value, sections)
    if not section.digits:
        return section.before.strip()
    digits = _digits(abs(Decimal(f"{value:.15g}")) * 100**section.percents, section.digits)
    text = f"{section.before}{digits}{section.after}".strip()
    if value < 0:
        text = text.replace("-", "", 1) if "-" in section.before + section.after else text
        text = "-" + re.sub(r"^([^\d(]*)\((.*)\)", r"\1\2", text)
    return " ".join(text.split())


def unit_of(number_format: str) -> str:
    """Return `%` if the format shows hundredths, or else any sign or word beside its number."""
    section = _sections(number_format)[0]
    words = (section.before + section.after).strip(" ()+-%") if section.digits else ""
    return "%" if section.percents else words


def in_hours(value: time | timedelta) -> float:
    if isinstance(value, time):
        return value.hour + value.minute / 60 + value.second / 3600
    return value.total_seconds() / 3600


def _moment(value: date | time | timedelta, number_format: str) -> str:
    if isinstance(value, timedelta):
        minutes, seconds = divmod(round(abs(value.total_seconds())), 60)
        return f"{'-' * (value < timedelta())}{minutes // 60}:{minutes % 60:02}:{seconds:02}"
    letters = re.sub(r'"[^"]*"|\[[^\]]*\]', "", number_format).lower()
    if isinstance(value, time):
        return value.isoformat("seconds" if "s" in letters else "minutes")
    if isinstance(value, datetime) and "h" in letters:
        return value.isoformat(" ", "seconds" if "s" in letters else "minutes")
    is_month = "y" in letters and "m" in letters and "d" not in letters
    return value.isoformat()[: 7 if is_month else 10]


@lru_cache(maxsize=256)
def _sections(number_format: str) -> list[_Section]:
    parts: list[list[str]] = [[]]
    for token in _TOKEN.findall(number_format or "General"):
        if token == ";":
            parts.append([])
        else:
            parts[-1].append("General" if token == "@" or token.lower() == "general" else token)
    return [_section(tokens) for tokens in parts[:3]]


def _section(tokens: list[str]) -> _Section:
    found = next(filter(None, map(_CONDITION.fullmatch, tokens)), None)
    condition = (found[1], float(found[2])) if found else None
    places = [
        i for i, t in enumerate(tokens) if t in (*_DIGITS, "General") or t[1:3] in ("+0", "-0")
    ]
    if not places or set(tokens) & {*_DIGITS, "General"} == {"?"}:
        return _Section(_literal(tokens).replace("?", ""), "", "", 0, condition)
    start, end = places[0], places[-1] + 1
    if tokens[start - 1 : start] == ["."]:
        start -= 1
    while tokens[end : end + 1] == [","]:
        end += 1
    before, digits, after = map(_literal, (tokens[:start], tokens[start:end], tokens[end:]))
    return _Section(before, digits, after, tokens.count("%"), condition)


def _literal(tokens: list[str]) -> str:
    def text(token: str) -> str:
        if token[0] == "[":  # a currency, or else a colour or a condition
            return token[2:-1].partition("-")[0] if token.startswith("[$") else ""
        return "" if token[0] in "_*" else token.removeprefix("\\").strip('"')

    return "".join(map(text, tokens))


def _section_for(value: float, sections: list[_Section]) -> _Section:
    if not any(section.condition for section in sections):
        index = {">": 0, "<": 1, "=": 2}[_compared(value, 0)]
        return sections[index if index < len(sections) else 0]
    for section in sections:
        signs, limit = section.condition or ("<=>", 0)
        if _compared(value, limit) in signs:
            return section
    return _sections("General")[0]


def _compared(value: float, limit: float) -> str:
    return "<" if value < limit else ">" if value > limit else "="


def _digits(number: Decimal, pattern: str) -> str:
    """Write a positive number in a pattern such as `#,##0.00`."""
    if "General" in pattern or "/" in pattern:  # a fraction is clearer as a decimal
        return f"{number.normalize():f}"
    whole, _, decimals = pattern.upper().partition("E")[0].rstrip(",").partition(".")
    places = sum(map(decimals.count, _DIGITS))
    if re.search("E[+-]", pattern.upper()):
        return f"{float(number):.{places}E}"
    number /= 1000 ** (len(pattern) - len(pattern.rstrip(",")))
    rounded = _EXACT.quantize(number, Decimal(10) ** -places)
    left, _, right = format(rounded, ",f" if "," in whole else "f").partition(".")
    right = right.rstrip("0").ljust(decimals.count("0"), "0")
    left = left.zfill(whole.count("0"))
    if "," not in whole and whole.strip("0#?"):  # a telephone number or a code
        left = _masked(left, whole)
    return f"{left}.{right}" if right else left


def _masked(digits: str, mask: str) -> str:
    """Put digits into a mask such as `000-0000`, from the right."""
    left, written = list(digits), []
    for sign in reversed(mask):
        written.append(sign if sign not in _DIGITS else left.pop() if left else "")
    return "".join([*left, *reversed(written)])
