"""Reads the days and periods of the documented wording, from text in lower case."""

import calendar
import re
from datetime import date, timedelta

from graphs.coach.training.activity import monday_of
from graphs.coach.training.plan import WEEKDAYS

_NAMES = "january february march april may june july august september october november december"
# In full, or cut short: "dec", "sept".
_MONTHS = {name[:size]: n for n, name in enumerate(_NAMES.split(), 1) for size in (9, 4, 3)}
_WEEKDAY, _MONTH = "|".join(WEEKDAYS), "|".join(_MONTHS)
_NEAR = {"yesterday": -1, "today": 0, "tomorrow": 1}
_NUMBER, _YEAR = r"\d\d?(?:st|nd|rd|th)?", r"(?:,? \d{4})?"
DATE = rf"\d{{4}}-\d\d-\d\d|{_NUMBER} (?:{_MONTH}){_YEAR}|(?:{_MONTH}) {_NUMBER}{_YEAR}"
DAY = rf"{'|'.join(_NEAR)}|(?:last )?(?:{_WEEKDAY})|{DATE}"
PERIOD = rf"{DAY}|(?:this|last|next) (?:week|month|year)|(?:{_MONTH})(?: \d{{4}})?|\d{{4}}"


def read_day(words: str, today: date, *, ahead: bool) -> date:
    """Return the day that a match of `DAY` names: the next such one if `ahead`, else the last.

    Raises ValueError if it does not exist.
    """
    if words in _NEAR:
        return today + timedelta(_NEAR[words])
    if (name := words.removeprefix("last ")) in WEEKDAYS:
        back = (today.weekday() - WEEKDAYS.index(name)) % 7
        if name != words:
            return today - timedelta(back or 7)
        return today + timedelta(-back % 7 if ahead else -back)
    if "-" in words:
        return date.fromisoformat(words)
    number, *year = map(int, re.findall(r"\d+", words))
    month = next(_MONTHS[word] for word in words.replace(",", "").split() if word in _MONTHS)
    if year:
        return date(year[0], month, number)
    return date(nearest_year((month, number), today, ahead=ahead), month, number)


def read_period(words: str, today: date, *, ahead: bool) -> tuple[date, date]:
    """Return the first and last day of a match of `PERIOD`.

    Raises ValueError if it does not exist.
    """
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
        month = _MONTHS[first]
        year = int(second) if second else nearest_year((month, today.day), today, ahead=ahead)
    return date(year, month, 1), date(year, month, calendar.monthrange(year, month)[1])


def nearest_year(month_and_day: tuple[int, int], today: date, *, ahead: bool) -> int:
    """Return the year in which that day next comes if `ahead`, or else last came. Today counts."""
    now = (today.month, today.day)
    if ahead:
        return today.year if month_and_day >= now else today.year + 1
    return today.year if month_and_day <= now else today.year - 1
