"""The days and periods that the coach's documented wording can name. Text comes in lower case."""

import calendar
import re
from datetime import date, timedelta

from graphs.coach.activity import monday_of
from graphs.coach.importing.dates import MONTHS

WEEKDAYS = ("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday")
_WEEKDAY, _MONTH = "|".join(WEEKDAYS), "|".join(MONTHS)
_NEAR = {"yesterday": -1, "last night": -1, "tomorrow": 1, "today": 0, "tonight": 0}
_NEAR |= {f"this {part}": 0 for part in ("morning", "afternoon", "evening")}
_NUMBER, _YEAR = r"\d\d?(?:st|nd|rd|th)?", r"(?:,? \d{4})?"
DATE = rf"\d{{4}}-\d\d-\d\d|{_NUMBER} (?:{_MONTH}){_YEAR}|(?:{_MONTH}) {_NUMBER}{_YEAR}"
DAY = rf"{'|'.join(_NEAR)}|(?:last )?(?:{_WEEKDAY})|{DATE}"
PERIOD = rf"{DAY}|(?:this|last|next) (?:week|month|year)|(?:{_MONTH})(?: \d{{4}})?|\d{{4}}"


def read_day(words: str, today: date, *, ahead: bool) -> date:
    """The day that a match of `DAY` names. Raises ValueError if it does not exist."""
    if words in _NEAR:
        return today + timedelta(_NEAR[words])
    if (name := words.removeprefix("last ")) in WEEKDAYS:
        back = (today.weekday() - WEEKDAYS.index(name)) % 7
        if name != words:
            return today - timedelta(back or 7)
        return today + timedelta(-back % 7 if ahead else -back)
    if day := written_date(words, today, ahead=ahead):
        return day
    raise ValueError(f"“{words}” is not a day")


def read_period(words: str, today: date, *, ahead: bool) -> tuple[date, date]:
    """The first and last day of a match of `PERIOD`. Raises ValueError if it does not exist."""
    if re.fullmatch(DAY, words):
        day = read_day(words, today, ahead=ahead)
        return day, day
    first, _, second = words.partition(" ")
    shift = {"last": -1, "next": 1}.get(first, 0)
    if second == "week":
        monday = monday_of(today) + timedelta(weeks=shift)
        return monday, monday + timedelta(6)
    if second == "year" or first.isdigit():
        year = today.year + shift if second else int(first)
        return date(year, 1, 1), date(year, 12, 31)
    if second == "month":
        year, index = divmod(today.year * 12 + today.month - 1 + shift, 12)
        month = index + 1
    else:
        month = MONTHS[first]
        nearest = today.year + (month < today.month if ahead else -(month > today.month))
        year = int(second or nearest)
    return date(year, month, 1), date(year, month, calendar.monthrange(year, month)[1])


def written_date(text: str, today: date, *, ahead: bool) -> date | None:
    """2027-03-14, 14 March or March 14th. With no year, the next one if `ahead`, else the last."""
    if iso := re.search(r"\b\d{4}-\d\d-\d\d\b", text):
        return date.fromisoformat(iso[0])
    if dotted := re.search(r"\b(\d\d?)\.(\d\d?)\.(\d{4})\b", text):
        return date(*map(int, reversed(dotted.groups())))
    month, day = "|".join(MONTHS), r"(?<![\d:.])(\d\d?)(?:st|nd|rd|th|\.)?"
    year = r"(?:,? (\d{4}))?"
    if match := re.search(rf"{day} (?:of |de )?({month})\b{year}", text):
        number, name = match[1], match[2]
    elif match := re.search(rf"\b({month})\.? {day}(?![\w:]){year}", text):
        name, number = match[1], match[2]
    else:
        return None
    found = date(int(match[3] or today.year), MONTHS[name], int(number))
    if match[3] or found == today or (found > today) == ahead:
        return found
    return found.replace(year=found.year + (1 if ahead else -1))
