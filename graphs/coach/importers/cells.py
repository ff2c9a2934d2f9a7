"""Reads an export's dates and numbers, in the account's language or as a spreadsheet left them."""

import re
from collections.abc import Iterable
from datetime import UTC, datetime, timedelta
from typing import Literal

from graphs.coach.training.activity import folded
from graphs.errors import Failure
from graphs.reading.sheets.cells import read_amount

DateOrder = Literal["day-first", "month-first"]

_MONTH_NAMES = (
    "january januar janvier enero janv janner",
    "february februar fevrier febrero fevr",
    "march marz mars marzo mrz",
    "april avril abril",
    "may mai mayo",
    "june juni juin junio",
    "july juli juillet julio juil",
    "august aout agosto",
    "september septembre septiembre setiembre sept",
    "october oktober octobre octubre",
    "november novembre noviembre",
    "december dezember decembre diciembre",
)
_MONTHS = {
    spelling: number
    for number, names in enumerate(_MONTH_NAMES, 1)
    for name in names.split()
    for spelling in (name, name[:3])
    if spelling != "jui"  # June or July
}
_NUMERIC = re.compile(r"(\d{1,2})([./-]) ?(\d{1,2})\2 ?(\d{4}|\d\d)(?!\d)")
_TIME = re.compile(
    r"(?<!\d)(\d{1,2})[:h](\d\d)(?::(\d\d)(?:[.,]\d+)?)? ?(?:([ap])\.? ?m\b\.?)?"
    r" ?(?:utc|gmt|z)? ?(?:([+-]\d\d):?(\d\d)?)?"
)
_SPREADSHEET_EPOCH = datetime(1899, 12, 30, tzinfo=UTC)


def date_order(cells: Iterable[tuple[int, str]], *, english: bool) -> DateOrder:
    """Return which way round a file writes 03/04/2026, or raise `Failure` if that is unclear.

    `cells` are line numbers and dates.
    """
    proof: dict[DateOrder, str] = {}
    doubt = ""
    for line, text in cells:
        if not (match := _NUMERIC.match(text)):
            continue
        first, second, where = int(match[1]), int(match[3]), f'line {line} has "{text[:30]}"'
        if first > 12 >= second:
            proof.setdefault("day-first", where)
        elif second > 12 >= first:
            proof.setdefault("month-first", where)
        elif first != second and first <= 12 and english and match[2] != ".":
            doubt = doubt or where
    if len(proof) == 2:
        cause = f"The dates are written both ways round: {' but '.join(proof.values())}."
    elif doubt and not proof:
        cause = f"The dates are ambiguous: {doubt}, which could be day or month first."
    else:
        return next(iter(proof), "day-first")
    raise Failure(
        f"{cause} Use the file as Strava sent it, write the dates as YYYY-MM-DD, "
        "or give `footnote coach import` the option --dates."
    )


def read_moment(text: str, order: DateOrder) -> int:
    """Return a date as seconds since 1970. Exports are in UTC, unless the text has an offset."""
    try:
        if len(text) > 80:
            raise ValueError
        return int(_moment(text.lower() if text.isascii() else folded(text), order).timestamp())
    except (ValueError, OverflowError):
        raise ValueError(f'"{text[:40]}" is not a date' if text else "it has no date") from None


def _moment(text: str, order: DateOrder) -> datetime:
    if re.fullmatch(r"\d{5}([.,]\d+)?", text):
        days = float(text.replace(",", "."))
        return _SPREADSHEET_EPOCH + timedelta(seconds=round(days * 86_400))
    if re.fullmatch(r"\d{10}(\d{3})?", text):
        return datetime.fromtimestamp(int(text[:10]), UTC)
    if not (time := _TIME.search(text)):
        # Noon is the same day in nearly every time zone.
        return datetime(*_day(text, order), 12, tzinfo=UTC)
    hour, minute, second = int(time[1]), int(time[2]), int(time[3] or 0)
    if time[4] and hour <= 12:
        hour = hour % 12 + (12 if time[4] == "p" else 0)
    day = _day(f"{text[: time.start()]} {text[time.end() :]}", order)
    moment = datetime(*day, hour, minute, second, tzinfo=UTC)
    if time[5]:
        moment -= timedelta(hours=int(time[5]), minutes=int(time[5][0] + (time[6] or "0")))
    return moment


def _day(text: str, order: DateOrder) -> tuple[int, int, int]:
    """Return the year, month and day in a date without its time."""
    numbers = re.findall(r"\d+", text)
    # The last, since "mar" is also a Tuesday in French and Spanish.
    if months := [_MONTHS[word] for word in re.findall(r"[a-z]+", text) if word in _MONTHS]:
        day, year = numbers[::-1] if numbers and len(numbers[0]) == 4 else numbers
        month = str(months[-1])
    elif len(numbers) == 1 and len(numbers[0]) == 8:
        year, month, day = numbers[0][:4], numbers[0][4:6], numbers[0][6:]
    elif numbers and len(numbers[0]) == 4:
        year, month, day = numbers
    elif order == "day-first":
        day, month, year = numbers
    else:
        month, day, year = numbers
    century = 0
    if len(year) <= 2:
        century = 2000 if int(year) < 70 else 1900
    return century + int(year), int(month), int(day)


def read_number(text: str, mark: str | None, *, large: bool) -> float:
    """Read a number whose decimal mark is `mark`.

    If that is not known, 1,500 is 1500 in a column of `large` values, and otherwise 1.5.
    """
    if not (amount := read_amount(text)) or amount.unit or not -(10**99) < amount.factor < 10**99:
        raise ValueError(f'"{text[:40]}" is not a number')
    is_comma = mark == "," if mark else ("," in amount.numeral) != large
    return float(amount.decimal("," if is_comma else "."))


def read_seconds(text: str, mark: str | None) -> float:
    if clock := re.fullmatch(r"(?:(\d{1,3}):)?(\d{1,3}):([0-5]\d)", text):
        return int(clock[1] or 0) * 3600 + int(clock[2]) * 60 + int(clock[3])
    return read_number(text, mark, large=True)
