"""Fetching what is new at Strava, a page at a time."""

import time
from dataclasses import dataclass
from itertools import count

from graphs.coach.strava.client import Page, Unauthorised
from graphs.coach.strava.link import Link

_LOOK_BACK = 7 * 86_400  # a watch may upload days after the session


@dataclass
class Synced:
    added: int = 0
    unreadable: int = 0
    limited_until: int = 0  # set if Strava's rate limit cut it short


async def sync(link: Link) -> Synced:
    """Each page is stored as it comes, so the next sync goes on from where this one stopped."""
    synced = Synced()
    newest = await link.synced_to() or 0
    after = max(newest - _LOOK_BACK, 1)  # with `after`, Strava lists the oldest first
    for number in count(1):
        if (until := await link.limited_until()) > time.time():
            synced.limited_until = until
            break
        page = await _page(link, after, number)
        synced.added += await link.records.add(page.activities)
        synced.unreadable += page.unreadable
        newest = min(max([newest, *(a.started for a in page.activities)]), int(time.time()))
        if not await link.update(synced_to=newest, limited_until=page.limited_until):
            await link.records.remove_from("strava")  # disconnected meanwhile
            return Synced()
        if page.last:
            break
    return synced


async def _page(link: Link, after: int, number: int) -> Page:
    tokens = await link.tokens()
    try:
        return await link.client.activities(tokens, after, number)
    except Unauthorised:
        return await link.client.activities(await link.tokens(refused=tokens), after, number)
