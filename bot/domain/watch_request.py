"""What `/footnote watch …` asks for, read from the documented wording or from a model's form."""

import re
from dataclasses import dataclass, replace
from datetime import time

from bot.domain.schedule import DAYS, EVERY_DAY, WEEKDAYS, Schedule, zone_named
from graphs.watches.form import WatchForm

USAGE = "/footnote watch daily|weekdays|weekly [DAYS] [TIME [ZONE]] QUESTION"
USUAL_DAYS, USUAL_TIME = (0,), time(9)  # Monday at nine
INCOMPLETE = "Say how often, and what to watch."
BAD_TIME = "That is not a time of day. Write it like 09:30 or 4pm."
UNCLEAR = "I could not tell for sure when this should run, or where the question begins."

_END = r"(?:[:,]?\s+|$)"
_OFTEN = re.compile(
    r"(?:(?P<daily>daily|every\s+day)|(?P<weekdays>(?:on\s+)?weekdays|every\s+weekday)"
    r"|weekly|every\s+week)(?:[\s:,]+|$)",
    re.I,
)
# Three capitals are a name, as in SAT.
_DAY = r"(?!(?-i:[A-Z]{3})\b)(mon|tue|wed|thu|fri|sat|sun)(?:s|r|rs|(?:s|nes|rs|ur)?days?)?\b"
_DAYS = re.compile(rf"(?:(?:on|every)\s+)?{_DAY}(?:(?:,? and |, ?| &amp; |/){_DAY})*{_END}", re.I)
_TIME = re.compile(
    r"(?P<at>at\s+)?(?:noon|(?P<hour>\d\d?)(?:(?P<mark>[:.])(?P<minute>\d\d))?"
    rf"(?:\s?(?P<half>[ap])\.?m\.?)?){_END}",
    re.I,
)
_ZONE = re.compile(rf"\(?(UTC|GMT|[a-z]+(?:/[\w-]+)+)\)?{_END}", re.I)

# These short days are also words and names, as in "Sun Microsystems" and "sat nav".
_DAY_OR_WORD = re.compile(
    r"(mon|wed|sat|sun) +(?!(?:wh(?:at|o|ich|en|ere|y)|how|is|are|any|at|noon|and)\b|[<#&\d ])",
    re.I,
)

# A question with any of this may hold some of the schedule, so the person confirms it in the form.
_MAY_SAY_WHEN = re.compile(
    r"^(?:[-–+(]|(?:0\d*|1?\d|2[0-4])\b|(?:morning|afternoon|evening|night)s?\b"
    r"|(?:at|on|in|from|to|and|or|except|until)\b|\w+/\w"
    rf"|(?-i:[A-Z]{{1,3}}T)\b|{_DAY})"
    rf"|\b(?:{'|'.join(DAYS)}|weekday|weekend|every|time|UTC|GMT|\d+(?::\d\d| ?[ap]m))s?\b",
    re.I,
)
_MANAGING = re.compile(r"(list|help|stop|pause|resume|delete|remove|cancel|end|off)\b(?!-)", re.I)
_SAYS_HOW_OFTEN = re.compile(rf"\b(daily|weekly|weekday|every|each|{'|'.join(DAYS)})s?\b", re.I)


@dataclass(frozen=True)
class WatchRequest:
    """What could be read of a request. With a `problem`, it only serves to fill in the form."""

    question: str  # in Slack's wire format
    days: tuple[int, ...] = ()
    at: time = USUAL_TIME
    timezone: str = ""  # empty for the person's own
    problem: str = ""
    is_ambiguous: bool = False  # only the person can settle the problem, so a model may not

    def schedule(self, own_timezone: str) -> Schedule:
        return Schedule.on(self.days, self.at, self.timezone or own_timezone)


def from_wording(text: str) -> WatchRequest:
    """Read the documented wording, such as `weekly friday 4pm UTC What is new in Python?`."""
    rest, clock, timezone = text.strip(), None, ""
    days: tuple[int, ...] = ()
    if often := _OFTEN.match(rest):
        if often["daily"]:
            days = EVERY_DAY
        elif often["weekdays"]:
            days = WEEKDAYS
        rest = rest[often.end() :]
    if often and not days and (word := _DAY_OR_WORD.match(rest)):
        problem = f"Is “{word[1]}” the day, or the start of the question?"
        return WatchRequest(rest, USUAL_DAYS, problem=problem, is_ambiguous=True)
    says_how_often = bool(often) or rest.lower().startswith("every ")
    for _ in range(2):  # the days and the time, in either order
        if not days and (named := _DAYS.match(rest)):
            days, rest = _days_in(named[0]), rest[named.end() :]
        elif not clock and (clock := _clock_at_start(rest)):
            rest = rest[clock.end() :]
            if (zone := _ZONE.match(rest)) and (timezone := zone_named(zone[1]) or ""):
                rest = rest[zone.end() :]

    at = _time_of(clock) if clock else USUAL_TIME
    if often and not days:
        days = USUAL_DAYS
    request = WatchRequest(rest, days, at or USUAL_TIME, timezone)
    if not (says_how_often and request.days and rest):
        return replace(request, problem=INCOMPLETE)
    if at is None:
        return replace(request, problem=BAD_TIME)
    if clock and _may_be_evening(clock):
        return replace(request, problem=f"Is “{clock[0].strip()}” in the morning or the evening?")
    return replace(request, problem=UNCLEAR) if _MAY_SAY_WHEN.search(rest) else request


def from_form(form: WatchForm, text: str) -> WatchRequest:
    """Check what a model read in `text`. The question stays in the person's own words."""
    question = _without(form.schedule_words, text)
    clock = _TIME.fullmatch(form.time.strip())
    at = _time_of(clock) if clock else None
    timezone = zone_named(form.timezone) or ""
    days = tuple(sorted({DAYS.index(day) for day in form.days}))
    problems = [
        form.doubt.strip(),
        UNCLEAR if question is None or (form.time and at is None) else "",
        "I do not know that time zone." if form.timezone and not timezone else "",
        "" if days and question and form.schedule_words else INCOMPLETE,
    ]
    problem = next(filter(None, problems), "")
    question = _naming(form.channels, text if question is None else question)
    return WatchRequest(question, days, at or USUAL_TIME, timezone, problem)


def _naming(channels: list[str], question: str) -> str:
    """Add the channels that the question only describes, so that every run reads the same ones."""
    for name in ("-".join(re.findall(r"\w+", each.lower())) for each in channels):
        words = name.replace("-", ".")
        named = rf"[#|]{words}(?![\w-])|\b{words} channel\b|<#\w+\|?>|this channel"
        if name and not re.search(named, question, re.I):
            question += f" (in #{name})"
    return question


def asks_for_list(text: str) -> bool:
    """Return True if the words after `/footnote watch` ask about existing watches."""
    return not text or bool(_MANAGING.match(text) and not _SAYS_HOW_OFTEN.search(text))


def _without(phrases: list[str], text: str) -> str | None:
    """Return the text without the phrases, or None if one is missing or is in a link or mention."""
    for phrase in phrases:
        words = r"\s+".join(map(re.escape, phrase.split()))
        found = re.search(rf"(?<!\w){words}(?!\w)(?![^<>]*>)[:,]? *", text, re.I)
        if not (words and found) or "<" in phrase:
            return None
        text = text[: found.start()] + text[found.end() :]
    return re.sub(r"^[\s:,]+|[\s,]+$|[ ,]+(?=[?.!]$)", "", text)


def _days_in(words: str) -> tuple[int, ...]:
    short = [name[:3] for name in DAYS]
    return tuple(
        sorted({short.index(day.title()) for day in re.findall(rf"\b{_DAY}", words, re.I)})
    )


def _clock_at_start(text: str) -> re.Match[str] | None:
    """Match a time of day at the start of the text. A bare `10` or `3.14` is none."""
    clock = _TIME.match(text)
    is_time = clock and (clock["at"] or clock["half"] or clock["mark"] == ":" or not clock["hour"])
    return clock if is_time else None


def _time_of(clock: re.Match[str]) -> time | None:
    hour, minute = int(clock["hour"] or 12), int(clock["minute"] or 0)
    half = (clock["half"] or "").lower()
    if hour > (12 if half else 23) or minute > 59:
        return None
    if half:
        hour = hour % 12 + (12 if half == "p" else 0)
    return time(hour, minute)


def _may_be_evening(clock: re.Match[str]) -> bool:
    """Return True for an hour such as the one in “at 7”, which could be morning or evening."""
    hour = clock["hour"] or "0"
    return not (clock["half"] or clock["minute"] or hour.startswith("0")) and int(hour) <= 12
