"""An export's numbers, read as any table's are. It mixes decimal marks, column by column."""

import re
from collections.abc import Iterable

from graphs.reading.sheets.cells import proven_mark, read_amount


def decimal_mark(cells: Iterable[str]) -> str:
    """The mark that a column's unmistakable numbers use, or "" if none shows it."""
    return proven_mark(cells) or ""


def read_number(text: str, mark: str, *, large: bool) -> float:
    """In a column with no known `mark`, 1,500 is 1500 if its values are `large`, else 1.5."""
    if not (amount := read_amount(text)) or amount.unit or not -(10**99) < amount.factor < 10**99:
        raise ValueError(f'"{text[:40]}" is not a number')
    is_comma = mark == "," if mark else ("," in amount.numeral) != large
    return float(amount.value("," if is_comma else "."))


def read_seconds(text: str, mark: str) -> float:
    if clock := re.fullmatch(r"(?:(\d{1,3}):)?(\d{1,3}):([0-5]\d)", text):
        return int(clock[1] or 0) * 3600 + int(clock[2]) * 60 + int(clock[3])
    return read_number(text, mark, large=True)
