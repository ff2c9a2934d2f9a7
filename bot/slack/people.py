"""Who people are, according to `users.info`: names, time zones and organisations."""

import asyncio
import time
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

from bot.domain.thread import is_bot_id
from bot.slack.api import SlackApi, SlackRefused
from graphs.context import Person
from graphs.resources.priority import foreground

FRESH_SECONDS = 3600  # people travel
WAIT_SECONDS = 5


@dataclass(frozen=True)
class Account:
    person: Person
    team: str = ""  # empty for a stranger from another organisation
    enterprise: str = ""
    is_bot: bool = False
    is_guest: bool = False
    is_deactivated: bool = False
    workspaces: tuple[str, ...] = ()  # on Enterprise Grid, all those that they belong to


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

    async def account(self, user: str, max_age: float = FRESH_SECONDS) -> Account | None:
        """None if Slack will not describe them in time. `max_age` is in seconds."""
        if not self.knows(user, max_age):
            await self._slack.pace("users.info").give_way()
            with foreground():  # people may join this look-up
                self._known[user] = (time.monotonic(), asyncio.create_task(self._look_up(user)))
        account = await asyncio.shield(self._known[user][1])
        if account is None:
            self._known.pop(user, None)
        return account

    def knows(self, user: str, max_age: float = FRESH_SECONDS) -> bool:
        """Whether `account` would need no new call."""
        return user in self._known and time.monotonic() - self._known[user][0] < max_age

    async def names(self, users: Iterable[str]) -> dict[str, str]:
        return {p.id: p.name for p in await asyncio.gather(*map(self.get, set(users)))}

    async def _look_up(self, user: str) -> Account | None:
        try:
            async with asyncio.timeout(WAIT_SECONDS):
                found = (await self._slack.call("users.info", user=user))["user"]
        except (SlackRefused, TimeoutError):
            return None
        return account_from({**found, "id": user})


def account_from(user: dict[str, Any]) -> Account:
    """From a user as `users.info` and `users.list` give one."""
    name = user.get("profile", {}).get("display_name") or user.get("real_name")
    organisation = user.get("enterprise_user") or {}
    return Account(
        Person(user["id"], name or user.get("name") or user["id"], _zone(user.get("tz"))),
        team="" if user.get("is_stranger") else user.get("team_id", ""),
        enterprise=organisation.get("enterprise_id", ""),
        is_bot=bool(user.get("is_bot")),
        is_guest=bool(user.get("is_restricted") or user.get("is_ultra_restricted")),
        is_deactivated=bool(user.get("deleted")),
        workspaces=tuple(organisation.get("teams") or ()),
    )


def _zone(name: str | None) -> str:
    try:
        return ZoneInfo(name or "UTC").key
    except (ZoneInfoNotFoundError, ValueError):
        return "UTC"
