"""Recognises a session that arrives twice: typed, from a watch, in an export or by sync."""

from collections import defaultdict
from collections.abc import Iterable
from math import isclose

from graphs.coach.training.activity import Activity

DAY = 86_400
_TRUST = {"typed": 0, "strava": 1, "file": 2}  # a file outlives a disconnect from Strava


def merge(
    stored: Iterable[Activity], arriving: Iterable[Activity]
) -> tuple[list[Activity], dict[Activity, Activity]]:
    """Return the arriving activities to insert, and the stored one that each replaces, if any."""
    by_key = {activity.key: activity for activity in stored}
    by_day: dict[int, list[Activity]] = defaultdict(list)
    for activity in by_key.values():
        by_day[activity.started // DAY].append(activity)

    insert, replaced = [], {}
    for activity in arriving:
        day = activity.started // DAY
        nearby = (other for near in (day, day - 1, day + 1) for other in by_day[near])
        alike = (other for other in nearby if _same(activity, other))
        # A recording is matched first: a typed session beside one was added on purpose.
        twin = by_key.get(activity.key) or max(alike, key=_worth, default=None)
        if twin is None:
            insert.append(activity)
        elif _worth(activity) > _worth(twin):
            insert.append(activity)
            replaced[activity] = by_key.pop(twin.key)
            by_day[twin.started // DAY].remove(twin)
    return insert, replaced


def twin_of(typed: Activity, stored: Iterable[Activity]) -> Activity | None:
    """Return the stored session that a typed one most likely repeats."""
    alike = (other for other in stored if _same(typed, other) or _facts(other) == _facts(typed))
    return min(alike, key=lambda other: abs(other.metres - typed.metres), default=None)


def _worth(activity: Activity) -> tuple[bool, int]:
    """Rank two copies of a session: a known sport wins, and then the more trusted source."""
    return activity.sport != "other", _TRUST[activity.source]


def _facts(activity: Activity) -> tuple[int, str, float, float]:
    return activity.started, activity.sport, activity.metres, activity.seconds


def _same(one: Activity, other: Activity) -> bool:
    kind = one.key.partition(":")[0]
    if kind != "track" and kind == other.key.partition(":")[0]:
        return False  # Strava, or the person, has told them apart
    apart = abs(one.started - other.started)
    if "typed" not in (one.source, other.source):
        return apart <= 60 and (one.sport == other.sport or "other" in (one.sport, other.sport))
    # A typed session is dated noon, so half a day either way is the same day.
    if one.metres and other.metres:
        close = isclose(one.metres, other.metres, rel_tol=0.05)
    else:
        close = bool(one.seconds) and isclose(one.seconds, other.seconds, rel_tol=0.15)
    return one.sport == other.sport and apart <= DAY / 2 and close
