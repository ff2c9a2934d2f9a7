"""Names and time zones."""

import asyncio
import time
from collections.abc import Iterable
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

from bot.slack.api import SlackApi, SlackRefused
from graphs.context import Person

FRESH_SECONDS = 3600  # people travel
WAIT_SECONDS = 5


class People:
    def __init__(self, slack: SlackApi) -> None:
        self._slack = slack
        self._known: dict[str, tuple[float, asyncio.Task[Person | None]]] = {}

    async def get(self, user: str) -> Person:
        """Someone whom Slack will not describe in time goes by their ID, in UTC."""
        asked_at, lookup = self._known.get(user, (0.0, None))
        if lookup is None or time.monotonic() - asked_at > FRESH_SECONDS:
            lookup = asyncio.create_task(self._look_up(user))
            self._known[user] = (time.monotonic(), lookup)
        person = await asyncio.shield(lookup)
        if person is None:
            self._known.pop(user, None)
        return person or Person(user, user)

    async def names(self, users: Iterable[str]) -> dict[str, str]:
        return {p.id: p.name for p in await asyncio.gather(*map(self.get, set(users)))}

    async def _look_up(self, user: str) -> Person | None:
        try:
            async with asyncio.timeout(WAIT_SECONDS):
                found = (await self._slack.call("users.info", user=user))["user"]
        except (SlackRefused, TimeoutError):
            return None
        name = found.get("profile", {}).get("display_name") or found.get("real_name")
        return Person(user, name or found.get("name") or user, _zone(found.get("tz")))


def _zone(name: str | None) -> str:
    try:
        return ZoneInfo(name or "UTC").key
    except (ZoneInfoNotFoundError, ValueError):
        return "UTC"
