"""A session told in a sentence: "ran 8 km in 42:10 today"."""

import re
from datetime import date, datetime, time, timedelta, tzinfo

from graphs.coach.activity import Activity, Sport, folded
from graphs.coach.importing.dates import MONTHS
from graphs.coach.units import METRES_IN, UNIT, unit_named
from graphs.errors import Failure

EXAMPLE = '"ran 8 km in 42:10 today"'
RACES = {"half marathon": 21_097.5, "marathon": 42_195.0}
_MAX_LENGTH = 600
_FASTEST = {"run": 11, "ride": 30, "swim": 2.6}  # metres a second

_VERBS: dict[Sport, str] = {
    "run": "ran|jogged|gelaufen|couru|corri",
    "ride": "rode|cycled|biked|geradelt|pedale",
    "swim": "swam|geschwommen|nage|nade",
}
_NOUNS: dict[Sport, str] = {"run": "run|jog", "ride": "ride|bike", "swim": "swim"}
_OPENING = (
    r"(?:(?:i|i've|we|just|have|also|and|then|today|yesterday|this|last|on|morning|evening|"
    r"afternoon|night|please|\w+day|j'ai|hoy|ayer|hier|aujourd'hui)\W+){0,6}"
)
_REPORT = re.compile(
    rf"\W*(?:{_OPENING}(?:{'|'.join(_VERBS.values())}|log|record|did|finished|completed|went for)\b"
    r"|(?:ich|bin|heute|gestern|\d).*\b(?:gelaufen|geradelt|geschwommen)\b)"
)
_DISTANCE = re.compile(rf"(?<![\w:.,/-])(\d{{1,6}}(?:[.,]\d{{1,3}})?)[ -]?({UNIT})\b")
_NOT_DONE = re.compile(
    r"\b(not|never|skipped|missed|nicht|pas|ran (out|into|the|an? \w+ (on|with|for)))\b|n't\b"
)
# "5m rows" and "400 km of cable" are no distances that anyone covered.
_AFTER_DISTANCE = re.compile(
    r"\s*(?:$|[^\sa-z]|(?:in|at|on|en|with|and|today|yesterday|this|last|easy|tempo|long|run|jog|ride|bike"
    r"|swim|race|trail|warm|around|along|to|before|after|but|so|then|tonight|heute|gestern|hier|hoy"
    r"|ayer|aujourd|ge\w+en|\w+day|of (?:hills|intervals|trails?)|hr|avg)\b|warmup)"
)
_PACE = re.compile(r"(\d{1,2}):(\d\d) ?(?:min)? ?(?:/|per |pace\b) ?(km|k\b|mi|100)?")
_CLOCK = re.compile(r"(?<!at )(?<!um )(?<![\d:])(\d{1,3}):(\d\d)(?::(\d\d))?(?! ?[ap]m)(?![\d:])")
_SPOKEN_TIME = re.compile(
    r"(?<![\w.,])(?=\d)(?:(\d{1,2}(?:[.,]\d+)?) ?(?:h|hrs?|hours?|stunden?|heures?|horas?)(?![a-z])"
    r"(?: and)? ?(\d\d?(?![\d.,]| ?[a-z]*m))?)?"
    r"(?:(\d{1,3}(?:[.,]\d+)?) ?(?:min[a-z]*|m)(?![a-z]))?(?: ?(\d\d?) ?s(?:ec[a-z]*)?\b)?"
)
_PULSE = re.compile(r"(?:\bhr|heart rate|puls)\D{0,10}(\d{2,3})\b|\b(\d{2,3}) ?bpm")
_WEEKDAYS = ("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday")
_DAYS_AGO = {
    "day before yesterday|vorgestern|avant-hier|anteayer": 2,
    "yesterday|last night|gestern|hier|ayer": 1,
}
_VAGUE = re.compile(
    r"\b(?:(?:last|this|a|per|every|each) (?:week|month|year|weekend|day)|ago|tomorrow"
    rf"|in (?:(?:19|20)\d\d\b(?!:)|{'|'.join(MONTHS)})|(?<!felt )(?<!rpe )\d\d?/\d\d?)\b"
)


def reports(text: str) -> list[tuple[Sport, str]]:
    """The clauses that tell of a finished session. A wish or a question is not one."""
    if len(text) > _MAX_LENGTH:
        return []
    clauses = re.split(
        rf"(?<=[.!?;])\s+|\n|(?:,| and| then)+ (?=(?:i )?(?:{'|'.join(_VERBS.values())})\b)",
        folded(text).replace("’", "'"),
    )
    found = []
    for clause in clauses:
        if not _REPORT.match(clause) or re.match(r"\W*(did|have) (i|we)\b", clause):
            continue
        named = (s for words in (_VERBS, _NOUNS) for s in words if _has(words[s], clause))
        length = _DISTANCE.search(clause)
        if _NOT_DONE.search(clause, 0, length.end() if length else len(clause)):
            continue
        is_covered = _AFTER_DISTANCE.match(clause, length.end()) if length else "marathon" in clause
        if (sport := next(named, None)) and is_covered:
            found.append((sport, clause))
    return found


def read_sessions(text: str, today: date, zone: tzinfo) -> list[Activity]:
    """Raises Failure rather than guess at a day or store an impossible pace."""
    clauses = reports(text)
    days = [_day(clause, today) for _, clause in clauses]
    shared = next((day for day in days if day), today)
    return [
        _session(sport, clause, day or shared, zone)
        for (sport, clause), day in zip(clauses, days, strict=True)
    ]


def _has(words: str, text: str) -> bool:
    return bool(re.search(rf"\b(?:{words})\b", text))


def _session(sport: Sport, text: str, day: date, zone: tzinfo) -> Activity:
    if re.search(r"\d ?[x×] ?\d", text):
        raise Failure(f"Give me the session's whole distance, like {EXAMPLE}.")
    if (
        len([m for m in _DISTANCE.finditer(_PACE.sub(" ", text)) if m[2] != "m" or sport == "swim"])
        > 1
    ):
        raise Failure(f"Give me one session a sentence, with its whole distance, like {EXAMPLE}.")
    unit = "km"
    if length := _DISTANCE.search(text):
        unit = unit_named(length[2])
        thousands = r"[.,](?=\d{3})" if unit in ("m", "yd") else "^$"
        metres = float(re.sub(thousands, "", length[1]).replace(",", ".")) * METRES_IN[unit]
        text = f"{text[: length.start()]} {text[length.end() :]}"
    else:
        metres = RACES["half marathon" if re.search("half|halb|semi", text) else "marathon"]
    seconds = _seconds(text, metres, sport, unit)
    if not 0 < metres <= 1_000_000 or (seconds and metres / seconds > _FASTEST[sport]):
        raise Failure(f"That distance and time do not fit together. Say it like {EXAMPLE}.")
    pulse = _PULSE.search(text)
    return Activity(
        key=f"typed:{day}:{sport}:{metres:.0f}:{seconds:.0f}",
        source="typed",
        started=int(datetime.combine(day, time(12), zone).timestamp()),
        sport=sport,
        name="",
        metres=metres,
        seconds=seconds,
        heart_rate=float(pulse[1] or pulse[2]) if pulse else None,
    ).checked()


def _seconds(text: str, metres: float, sport: Sport, unit: str) -> float:
    pace = _PACE.search(text)
    text = _PACE.sub(" ", text)
    if clock := _CLOCK.search(text):
        short = int(clock[1]) * 60 + int(clock[2])
        if clock[3]:
            return short * 60 + int(clock[3])
        # "A half marathon in 1:45" is hours and minutes.
        return short * 60 if metres > short * _FASTEST[sport] and int(clock[1]) < 15 else short
    for spoken in _SPOKEN_TIME.finditer(text):
        hours, bare, minutes, seconds = (float(p.replace(",", ".")) for p in spoken.groups("0"))
        if total := hours * 3600 + (bare + minutes) * 60 + seconds:
            return total
    if not pace:
        return 0
    per = 100 * METRES_IN[unit] if pace[3] == "100" else METRES_IN[unit_named(pace[3] or unit)]
    return (int(pace[1]) * 60 + int(pace[2])) * metres / per


def _day(text: str, today: date) -> date | None:
    try:
        day = _named_day(text, today) or written_date(text, today, ahead=False)
    except ValueError:
        raise Failure(f"That date does not exist. Write it like {today}.") from None
    if day is None and _VAGUE.search(text):
        raise Failure(f"I log one finished session on one day. Name the day, like {today}.")
    if day and not date(1971, 1, 1) <= day <= today:
        raise Failure(f"I cannot log a session on {day}. Name a day up to {today}.")
    return day


def _named_day(text: str, today: date) -> date | None:
    if ago := re.search(r"\b(\d{1,3}) days? ago", text):
        return today - timedelta(int(ago[1]))
    for words, days in _DAYS_AGO.items():
        if _has(words, text):
            return today - timedelta(days)
    if _has("today|this morning|tonight|heute|aujourd'hui|hoy", text):
        return today
    for number, name in enumerate(_WEEKDAYS):
        if _has(f"{name}|(?:on|last) {name[:3]}(?:s|rs?)?", text) and not written_date(
            text, today, ahead=False
        ):
            back = (today.weekday() - number) % 7
            return today - timedelta(back or 7 * _has(f"last {name}", text))
    return None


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
