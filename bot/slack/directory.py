"""Many people's accounts at once, without using up the `users.info` calls that every turn needs."""

import asyncio
from collections.abc import Collection
from contextlib import suppress

from cachetools import TTLCache

from bot.slack.api import SlackApi, SlackRefused
from bot.slack.people import Account, People, account_from
from graphs.resources.priority import foreground

FRESH_SECONDS = 300
MOST_LOOKUPS = 15  # for more people than this, the workspace's list is cheaper
MOST_LISTED = 10_000  # twenty pages, which is a minute's allowance
WAIT_SECONDS = 20


class Directory:
    def __init__(self, slack: SlackApi, people: People) -> None:
        self._slack, self._people = slack, people
        self._lists: TTLCache[str, dict[str, Account]] = TTLCache(1, FRESH_SECONDS)
        self._listing = asyncio.Lock()

    async def accounts(self, users: Collection[str]) -> dict[str, Account]:
        """As they were at most five minutes ago. Those that Slack did not give are left out."""
        people, listed = self._people, {}
        if sum(not people.knows(user, FRESH_SECONDS) for user in users) > MOST_LOOKUPS:
            listed = await self._everyone()
        rest = [user for user in users if user not in listed]
        unknown = [user for user in rest if not people.knows(user, FRESH_SECONDS)]
        wanted = list(set(rest).difference(unknown[MOST_LOOKUPS:]))
        found = await asyncio.gather(*(people.account(user, FRESH_SECONDS) for user in wanted))
        looked_up = {user: each for user, each in zip(wanted, found, strict=True) if each}
        return {user: listed[user] for user in users if user in listed} | looked_up

    async def _everyone(self) -> dict[str, Account]:
        async with self._listing:
            if "users" not in self._lists:
                with suppress(SlackRefused, TimeoutError), foreground():  # people wait at the lock
                    async with asyncio.timeout(WAIT_SECONDS):
                        users = await self._slack.pages("users.list", "members", MOST_LISTED)
                    self._lists["users"] = {user["id"]: account_from(user) for user in users}
            return self._lists.get("users", {})
