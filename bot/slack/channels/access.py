"""Asks Slack for the facts that `rules.may_read` needs. A fact that is missing counts against."""

import asyncio
import logging
from collections.abc import Awaitable, Callable, Hashable
from dataclasses import dataclass
from typing import Any, TypeVar

from sqlalchemy.ext.asyncio import AsyncEngine

from bot.domain.thread import Thread, is_bot_id
from bot.settings import Settings
from bot.slack.api import SlackApi, SlackRefused
from bot.slack.channels import rules
from bot.slack.channels.rules import Audience, Role, Source
from bot.slack.directory import Directory
from bot.slack.identity import Identity
from bot.slack.people import People
from bot.store.threads import Threads
from graphs.errors import Failure
from graphs.sources.channels.reads import channels_read

log = logging.getLogger(__name__)
Json = dict[str, Any]
T = TypeVar("T")

WAIT_SECONDS = 30
PATIENT_SECONDS = 300  # nobody waits for a watch, and many may be due at once
MOST_MEMBERS = 50_000
MOST_CHANNELS = 2000
CLOSED = (
    "This thread holds messages from a channel that I may no longer show you here, or Slack did "
    "not confirm that I may. Try again in a minute, or ask in a new thread."
)
TURNED_OFF = (
    "This thread holds messages from a channel, and reading channels is now turned off "
    "(READ_CHANNELS). Ask in a new thread."
)


@dataclass(frozen=True)
class Workspace:
    """Where the facts about people, channels and threads come from."""

    settings: Settings
    slack: SlackApi
    me: Identity
    people: People
    directory: Directory
    threads: Threads
    database: AsyncEngine


async def require_access(
    workspace: Workspace,
    thread: Thread,
    user: str,
    *,
    in_modal: bool = False,
    is_patient: bool = False,
) -> None:
    """Raise unless all that the thread has read could be read again now, for this person.

    A modal stays open after someone leaves a channel, so there they must still be in it.
    """
    if not (read := await channels_read(workspace.database, thread.id)):
        return
    if not workspace.settings.read_channels:
        raise Failure(TURNED_OFF)
    access = Access(workspace, thread, user, is_patient=is_patient)
    if not all(await asyncio.gather(*map(access.allows, read))):
        raise Failure(CLOSED)
    if in_modal and not await access.sees_thread():
        raise Failure(CLOSED)


class Access:
    """What one person may have read in one thread. It remembers, so make one for each turn."""

    def __init__(
        self, workspace: Workspace, thread: Thread, user: str, *, is_patient: bool = False
    ) -> None:
        self._workspace, self._thread, self._user = workspace, thread, user
        self._seconds = PATIENT_SECONDS if is_patient else WAIT_SECONDS
        self._facts: dict[Hashable, Any] = {}
        self._locks: dict[Hashable, asyncio.Lock] = {}

    async def allows(self, channel: str) -> bool:
        if channel == self._thread.channel:
            return rules.may_read(Role.OTHER, Source.HERE, Audience.MIXED)  # whoever, wherever
        # The same facts are fetched whatever the channel is, so a delay gives nothing away.
        asker, info, audience = await asyncio.gather(
            self._role(), self.info(channel), self._audience()
        )
        return rules.may_read(asker, await self._source(info), audience)

    async def readable(self) -> list[Json]:
        """Those of the bot's channels that `allows` lets through."""
        joined = await self.joined()
        allowed = await asyncio.gather(*(self.allows(info["id"]) for info in joined))
        return [info for info, is_allowed in zip(joined, allowed, strict=True) if is_allowed]

    async def joined(self) -> list[Json]:
        """The bot's channels, readable or not."""
        joined = await self._channels_of(self._workspace.me.user, "public_channel,private_channel")
        for info in joined:
            self._facts.setdefault(("info", info["id"]), {**info, "is_member": True})
        return joined

    async def info(self, channel: str) -> Json:
        """As `conversations.info` gives it, or empty."""

        async def fetch() -> Json:
            return dict(
                (await self._workspace.slack.call("conversations.info", channel=channel))["channel"]
            )

        return {} if channel.startswith("D") else await self._fact(("info", channel), fetch) or {}

    async def sees_thread(self) -> bool:
        here = self._thread.channel
        if self._thread.place.direct:
            return await self._audience() is Audience.ASKER
        if self._user in await self._members(here):
            return True
        return rules.is_public(await self.info(here)) and await self._role() is Role.MEMBER

    async def _source(self, info: Json) -> Source:
        if not info.get("is_member") or not self._workspace.settings.serves_channel(info["id"]):
            return Source.CLOSED
        if rules.is_public(info):
            return Source.PUBLIC
        if not self._thread.place.direct:
            return Source.CLOSED  # it makes no difference whether they are in it
        theirs = await self._channels_of(self._user, "private_channel")
        is_in = any(each["id"] == info["id"] for each in theirs)
        return Source.PRIVATE_WITH_ASKER if is_in else Source.CLOSED

    async def _role(self) -> Role:
        async def fetch() -> Role:
            account = await self._workspace.people.account(self._user, max_age=0)
            return rules.role_of(account, self._workspace.me)

        return (
            Role.OTHER if is_bot_id(self._user) else await self._fact("role", fetch) or Role.OTHER
        )

    async def _audience(self) -> Audience:
        return await self._fact("audience", self._find_audience) or Audience.MIXED

    async def _find_audience(self) -> Audience:
        workspace, here = self._workspace, self._thread.channel
        if self._thread.place.direct:
            record = await workspace.threads.get(self._thread)
            return Audience.ASKER if record and record.owner == self._user else Audience.MIXED
        info, members = await asyncio.gather(self.info(here), self._members(here))
        if not info or rules.is_shared(info) or not 0 < len(members) < MOST_MEMBERS:
            return Audience.MIXED
        others = set(members) - {workspace.me.user}
        accounts = await workspace.directory.accounts(others)
        is_internal = all(rules.is_harmless(accounts.get(user), workspace.me) for user in others)
        return Audience.MEMBERS if is_internal else Audience.MIXED

    async def _members(self, channel: str) -> list[str]:
        def fetch() -> Awaitable[list[str]]:
            method = "conversations.members"
            return self._workspace.slack.pages(method, "members", MOST_MEMBERS, channel=channel)

        return await self._fact(("members", channel), fetch) or []

    async def _channels_of(self, user: str, types: str) -> list[Json]:
        def fetch() -> Awaitable[list[Json]]:
            return self._workspace.slack.pages(
                "users.conversations", "channels", MOST_CHANNELS, user=user, types=types
            )

        return await self._fact(("channels", user), fetch) or []

    async def _fact(self, key: Hashable, fetch: Callable[[], Awaitable[T]]) -> T | None:
        """Fetched once, however many ask at the same time. None if Slack does not say in time."""
        async with self._locks.setdefault(key, asyncio.Lock()):
            if key not in self._facts:
                try:
                    async with asyncio.timeout(self._seconds):
                        self._facts[key] = await fetch()
                except (SlackRefused, TimeoutError) as error:
                    log.info("access to a channel is in doubt: %r", error)
                    self._facts[key] = None
        fact: T | None = self._facts[key]
        return fact
