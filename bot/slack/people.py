"""People's accounts as Slack describes them: names, time zones and organisations."""

import asyncio
import time
from collections.abc import Collection, Iterable
from contextlib import suppress
from dataclasses import dataclass
from typing import NamedTuple
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

from cachetools import LRUCache, TTLCache

from bot.domain.thread import is_bot_id
from bot.slack.api import Json, SlackApi, SlackRefused
from graphs.context import Person
from graphs.resources.priority import foreground

FRESH_SECONDS = 3600  # people travel, and their time zones change
GROUP_FRESH_SECONDS = 300
LOOKUP_SECONDS = 5
LIST_SECONDS = 20
MOST_LOOKUPS = 15  # for more people than this, the workspace's list is cheaper
MOST_ACCOUNTS = 10_000  # twenty pages of that list, which is a minute's allowance


@dataclass(frozen=True)
class Account:
    person: Person
    team: str  # empty for a stranger from another organisation
    enterprise: str
    is_bot: bool
    is_guest: bool
    is_deactivated: bool
    workspaces: tuple[str, ...]  # on Enterprise Grid, all those that they belong to


class _Lookup(NamedTuple):
    """A call of `users.info`, which may still be under way."""

    started_at: float
    task: asyncio.Task[Account | None]


class People:
    """Looks accounts up in Slack, and remembers them."""

    def __init__(self, slack: SlackApi) -> None:
        self._slack = slack
        self._lookups: LRUCache[str, _Lookup] = LRUCache(MOST_ACCOUNTS)
        self._lists: TTLCache[str, dict[str, Account]] = TTLCache(1, GROUP_FRESH_SECONDS)
        self._listing = asyncio.Lock()

    async def get(self, user: str) -> Person:
        """Return the person. One whom Slack does not describe in time goes by their ID, in UTC."""
        if is_bot_id(user):
            return Person(user, "A workflow")
        account = await self.account(user)
        return account.person if account else Person(user, user)

    async def names(self, users: Iterable[str]) -> dict[str, str]:
        return {p.id: p.name for p in await asyncio.gather(*map(self.get, set(users)))}

    async def account(self, user: str, max_age: float = FRESH_SECONDS) -> Account | None:
        """Return the account as of at most `max_age` seconds ago, or None if Slack does not say."""
        if not (lookup := self._recent(user, max_age)):
            await self._slack.pace("users.info").give_way()
            with foreground():  # people may join this look-up
                task = asyncio.create_task(self._look_up(user))
            lookup = self._lookups[user] = _Lookup(time.monotonic(), task)
        account = await asyncio.shield(lookup.task)
        if account is None:
            self._lookups.pop(user, None)
        return account

    async def accounts(self, users: Collection[str]) -> dict[str, Account]:
        """Return many accounts, without using up the `users.info` calls that every turn needs.

        They are at most five minutes old. Those that Slack does not give are left out.
        """
        unknown = [user for user in users if not self._recent(user, GROUP_FRESH_SECONDS)]
        listed = await self._everyone() if len(unknown) > MOST_LOOKUPS else {}
        too_many = set([user for user in unknown if user not in listed][MOST_LOOKUPS:])
        wanted = [user for user in users if user not in listed and user not in too_many]
        found = await asyncio.gather(*(self.account(user, GROUP_FRESH_SECONDS) for user in wanted))
        looked_up = {account.person.id: account for account in found if account}
        return {user: listed[user] for user in users if user in listed} | looked_up

    def _recent(self, user: str, max_age: float) -> _Lookup | None:
        lookup = self._lookups.get(user)
        return lookup if lookup and time.monotonic() - lookup.started_at < max_age else None

    async def _look_up(self, user: str) -> Account | None:
        try:
            async with asyncio.timeout(LOOKUP_SECONDS):
                found = (await self._slack.call("users.info", user=user))["user"]
        except (SlackRefused, TimeoutError):
            return None
        return _account_from({**found, "id": user})

    async def _everyone(self) -> dict[str, Account]:
        async with self._listing:
            if "users" not in self._lists:
                with suppress(SlackRefused, TimeoutError), foreground():  # people wait at the lock
                    async with asyncio.timeout(LIST_SECONDS):
                        users = await self._slack.pages("users.list", "members", MOST_ACCOUNTS)
                    self._lists["users"] = {user["id"]: _account_from(user) for user in users}
            return self._lists.get("users", {})


def _account_from(user: Json) -> Account:
    """Read a user as `users.info` and `users.list` give one."""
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
