"""Numbers with either decimal mark. An export mixes them, column by column."""

import re
from collections import Counter
from collections.abc import Iterable

_SPACING = str.maketrans("−", "-", " \u00a0\u202f\u2009'’")
_EITHER = re.compile(r"[+-]?[1-9]\d{0,2}[.,]\d{3}")  # 1,500
_GROUPED = re.compile(r"[+-]?\d{1,3}([.,])(?:\d{2,3}\1)*\d{3}(?:(?!\1)[.,]\d+)?")
_PLAIN = re.compile(r"[+-]?(\d+([.,]\d*)?|[.,]\d+)([eE][+-]?\d{1,2})?")
_BLANKS = {"", "-", "--", "–", "—", "n/a", "#n/a", "na", "nan", "null", "none"}


def is_blank(text: str) -> bool:
    return text.lower() in _BLANKS


def decimal_mark(cells: Iterable[str]) -> str:
    """The mark that a column's unmistakable numbers use, or "" if none shows it."""
    marks = Counter(match[1] for cell in cells if (match := re.search(r"([.,])\d\d?$", cell)))
    return marks.most_common(1)[0][0] if marks else ""


def read_number(text: str, mark: str, *, large: bool) -> float:
    """In a column with no known `mark`, 1,500 is 1500 if its values are `large`, else 1.5."""
    digits = text[:40].translate(_SPACING)
    if _EITHER.fullmatch(digits):
        grouped = mark not in digits if mark else large
        return float(re.sub("[.,]", "" if grouped else ".", digits))
    if not _PLAIN.fullmatch(digits):
        if not (groups := _GROUPED.fullmatch(digits)):
            raise ValueError(f'"{text[:40]}" is not a number')
        digits = digits.replace(groups[1], "")
    return float(digits.replace(",", "."))


def read_seconds(text: str, mark: str) -> float:
    if clock := re.fullmatch(r"(?:(\d{1,3}):)?(\d{1,3}):([0-5]\d)", text):
        return int(clock[1] or 0) * 3600 + int(clock[2]) * 60 + int(clock[3])
    return read_number(text, mark, large=True)
