"""Recognising one session that arrives twice: typed, from a watch, in an export, by sync."""

from collections import defaultdict
from collections.abc import Iterable

from graphs.coach.activity import Activity

DAY = 86_400
_TRUST = {"typed": 0, "strava": 1, "file": 2}  # a file outlives a disconnect from Strava


def merge(
    stored: Iterable[Activity], arriving: Iterable[Activity]
) -> tuple[list[Activity], list[Activity]]:
    """The activities to insert, and the stored ones that some of those replace."""
    by_key = {activity.key: activity for activity in stored}
    by_day: dict[int, list[Activity]] = defaultdict(list)
    for activity in by_key.values():
        by_day[activity.started // DAY].append(activity)

    insert, replaced = [], []
    for activity in arriving:
        day = activity.started // DAY
        nearby = (other for near in (day, day - 1, day + 1) for other in by_day[near])
        twin = by_key.get(activity.key) or next((o for o in nearby if _same(activity, o)), None)
        if twin is None:
            insert.append(activity)
        elif _worth(activity) > _worth(twin) and twin.key in by_key:
            insert.append(activity)
            replaced.append(by_key.pop(twin.key))
            by_day[twin.started // DAY].remove(twin)
    return insert, replaced


def _worth(activity: Activity) -> tuple[bool, int]:
    return activity.sport != "other", _TRUST[activity.source]


def _same(one: Activity, other: Activity) -> bool:
    if one.key.partition(":")[0] == other.key.partition(":")[0] != "track":
        return False  # Strava, or the person, has told them apart
    apart = abs(one.started - other.started)
    if "typed" not in (one.source, other.source):
        return apart <= 60 and (one.sport == other.sport or "other" in (one.sport, other.sport))
    # A typed session is dated noon, so half a day either way is the same day.
    close = abs(one.metres - other.metres) <= 0.05 * max(one.metres, other.metres)
    return one.sport == other.sport and apart <= DAY / 2 and close
