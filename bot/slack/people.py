"""Who people are, according to `users.info`: names, time zones and organisations."""

import asyncio
import time
from collections.abc import Iterable
from dataclasses import dataclass
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

from bot.slack.address import is_bot_id
from bot.slack.api import SlackApi, SlackRefused
from graphs.context import Person

FRESH_SECONDS = 3600  # people travel
WAIT_SECONDS = 5


@dataclass(frozen=True)
class Account:
    person: Person
    team: str = ""  # empty for a stranger from another organisation
    enterprise: str = ""
    is_bot: bool = False


class People:
    def __init__(self, slack: SlackApi) -> None:
        self._slack = slack
        self._known: dict[str, tuple[float, asyncio.Task[Account | None]]] = {}

    async def get(self, user: str) -> Person:
        """Someone whom Slack will not describe in time goes by their ID, in UTC."""
        if is_bot_id(user):
            return Person(user, "A workflow")
        account = await self.account(user)
        return account.person if account else Person(user, user)

    async def account(self, user: str) -> Account | None:
        """None if Slack will not describe them in time."""
        asked_at, lookup = self._known.get(user, (0.0, None))
        if lookup is None or time.monotonic() - asked_at > FRESH_SECONDS:
            lookup = asyncio.create_task(self._look_up(user))
            self._known[user] = (time.monotonic(), lookup)
        account = await asyncio.shield(lookup)
        if account is None:
            self._known.pop(user, None)
        return account

    async def names(self, users: Iterable[str]) -> dict[str, str]:
        return {p.id: p.name for p in await asyncio.gather(*map(self.get, set(users)))}

    async def _look_up(self, user: str) -> Account | None:
        try:
            async with asyncio.timeout(WAIT_SECONDS):
                found = (await self._slack.call("users.info", user=user))["user"]
        except (SlackRefused, TimeoutError):
            return None
        name = found.get("profile", {}).get("display_name") or found.get("real_name")
        return Account(
            Person(user, name or found.get("name") or user, _zone(found.get("tz"))),
            team="" if found.get("is_stranger") else found.get("team_id", ""),
            enterprise=(found.get("enterprise_user") or {}).get("enterprise_id", ""),
            is_bot=bool(found.get("is_bot")),
        )


def _zone(name: str | None) -> str:
    try:
        return ZoneInfo(name or "UTC").key
    except (ZoneInfoNotFoundError, ValueError):
        return "UTC"
