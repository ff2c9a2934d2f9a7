"""Asks Slack for the facts that `rules.may_read` needs. A fact that is missing counts against."""

import asyncio
import logging
from collections.abc import Awaitable, Callable, Hashable, Iterable
from dataclasses import dataclass, field
from typing import Any, TypeVar

from sqlalchemy.ext.asyncio import AsyncEngine

from bot.domain.thread import Thread, is_bot_id
from bot.settings import Settings
from bot.slack.api import Json, SlackApi, SlackRefused
from bot.slack.channels import rules
from bot.slack.channels.rules import Readers, Role, SourceKind
from bot.slack.identity import Identity
from bot.slack.people import People
from bot.store.threads import Threads
from graphs.errors import Failure
from graphs.events import Answer
from graphs.evidence import EVERYONE, MEMBERS, PUBLIC
from graphs.resources.priority import is_background, patience
from graphs.sources import audiences
from graphs.sources.channels.reads import channels_read

log = logging.getLogger(__name__)
T = TypeVar("T")

WAIT_SECONDS = 30
PATIENT_SECONDS = 300  # for a watch's first run
MOST_MEMBERS = 50_000
MOST_CHANNELS = 2000
CLOSED = (
    "This thread has used a channel or a source that I may no longer show you here, or Slack did "
    "not confirm that I may. Try again in a minute, or ask in a new thread."
)
TURNED_OFF = (
    "This thread holds messages from a channel, and reading channels is now turned off "
    "(READ_CHANNELS). Ask in a new thread."
)


@dataclass(frozen=True)
class WorkspaceFacts:
    """The services that know about people, channels and threads. All turns share one."""

    settings: Settings
    slack: SlackApi
    me: Identity
    people: People
    threads: Threads
    database: AsyncEngine
    _fetching: dict[Hashable, asyncio.Future[Any]] = field(default_factory=dict)

    async def fetch(self, key: Hashable, call: Callable[[], Awaitable[T]]) -> T:
        """Make the call, or join the same one if it is under way, as in a burst of questions."""
        key = (key, is_background())  # a person must not join a call that is giving way
        if key not in self._fetching:
            fetching = asyncio.wait_for(call(), patience(PATIENT_SECONDS))
            self._fetching[key] = asyncio.ensure_future(fetching)
            self._fetching[key].add_done_callback(lambda _: self._fetching.pop(key))
        fact: T = await asyncio.shield(self._fetching[key])
        return fact


class Access:
    """Decides what one person may see in one thread. It keeps its facts, so make one a turn."""

    def __init__(
        self, workspace: WorkspaceFacts, thread: Thread, user: str, *, is_patient: bool = False
    ) -> None:
        self._workspace, self._thread, self._user = workspace, thread, user
        self._seconds = PATIENT_SECONDS if is_patient else WAIT_SECONDS
        self._facts: dict[Hashable, Any] = {}
        self._locks: dict[Hashable, asyncio.Lock] = {}
        self._recorded: set[str] = set()
        self.withheld: set[str] = set()  # the audiences that a run asked for in vain
        self.is_in_doubt = False  # Slack did not give some fact

    async def allows(self, audience: str, *, in_dm: bool = False) -> bool:
        """Return True if they may see an audience's sources, or have the channel with that id read.

        With `in_dm`, it is whether they could in their own DM. Of audiences that are joined by "+",
        each must allow it.
        """
        if "+" in audience:
            return all([await self.allows(each, in_dm=in_dm) for each in audience.split("+")])
        if audience in (PUBLIC, EVERYONE):
            return True
        if audience == self._thread.channel and not in_dm:
            return rules.may_read(Role.OTHER, SourceKind.HERE, Readers.MIXED)  # whoever, wherever
        # The same facts are fetched whatever the channel is, so a delay gives nothing away.
        asker, source, readers = await asyncio.gather(
            self._role(),
            self._source(audience, in_dm or self._thread.place.direct),
            self._readers(),
        )
        return rules.may_read(asker, source, Readers.ASKER if in_dm else readers)

    async def grants(self, audience: str) -> bool:
        """Decide as `allows` does, and record it, as a run may put such words in the thread."""
        if not await self.allows(audience):
            self.withheld.add(audience)
            return False
        if audience not in self._recorded:
            await audiences.record(self._workspace.database, self._thread.id, [audience])
            self._recorded.add(audience)
        return True

    async def require_thread(self) -> None:
        """Raise unless every channel that the thread has read could be read again now."""
        await self._require(await self._channels_read())

    async def require_history(self) -> None:
        """Raise unless they may see all that the thread's prompts and states can hold."""
        await self.require_thread()
        recorded = await audiences.recorded(self._workspace.database, self._thread.id)
        await self._require(audiences.resolved(recorded, self._workspace.settings))

    async def require_evidence(self, answer: Answer) -> None:
        """Raise unless they may see an answer's passages.

        A modal stays open after someone leaves a channel, so they must still be in it.
        """
        passages = audiences.passages_in(answer.stored())
        needed = {audiences.audience_of(each, self._workspace.settings) for each in passages}
        needed = needed.union(await self._channels_read()) - {PUBLIC, EVERYONE}
        await self._require(needed)
        if needed and not await self._sees_thread():
            raise Failure(CLOSED)

    async def readable(self) -> list[Json]:
        """Return those of the bot's channels that `allows` lets through."""
        joined = await self.joined()
        allowed = await asyncio.gather(*(self.allows(info["id"]) for info in joined))
        return [info for info, is_allowed in zip(joined, allowed, strict=True) if is_allowed]

    async def joined(self) -> list[Json]:
        """Return the bot's channels, readable or not."""
        joined = await self._channels_of(self._workspace.me.user, "public_channel,private_channel")
        for info in joined:
            self._facts.setdefault(("info", info["id"]), {**info, "is_member": True})
        return joined

    async def info(self, channel: str) -> Json:
        """Return a channel as `conversations.info` gives it. It is empty for a DM, or in doubt."""

        async def fetch() -> Json:
            reply = await self._workspace.slack.call("conversations.info", channel=channel)
            return dict(reply["channel"])

        if channel.startswith("D"):
            return {}
        return await self._fact(("info", channel), fetch) or {}

    async def _require(self, needed: Iterable[str]) -> None:
        if not all(await asyncio.gather(*map(self.allows, needed))):
            raise Failure(CLOSED)

    async def _channels_read(self) -> list[str]:
        """Return the channels that the thread has read. Raises if reading has been turned off."""
        read = await channels_read(self._workspace.database, self._thread.id)
        if read and not self._workspace.settings.read_channels:
            raise Failure(TURNED_OFF)
        return read

    async def _sees_thread(self) -> bool:
        """Return True if they could open the thread in Slack now."""
        here = self._thread.channel
        if self._thread.place.direct:
            return await self._readers() is Readers.ASKER
        if self._user in await self._members(here):
            return True
        return rules.is_public(await self.info(here)) and await self._role() is Role.MEMBER

    async def _source(self, audience: str, is_direct: bool) -> SourceKind:
        if audience == MEMBERS:
            return SourceKind.PUBLIC
        info = await self.info(audience)
        if not info.get("is_member") or not self._workspace.settings.serves_channel(info["id"]):
            return SourceKind.CLOSED
        if rules.is_public(info):
            return SourceKind.PUBLIC
        if not is_direct:
            return SourceKind.CLOSED  # it makes no difference whether they are in it
        theirs = await self._channels_of(self._user, "private_channel")
        is_in = any(each["id"] == info["id"] for each in theirs)
        return SourceKind.PRIVATE_WITH_ASKER if is_in else SourceKind.CLOSED

    async def _role(self) -> Role:
        if is_bot_id(self._user):
            return Role.OTHER
        people, user = self._workspace.people, self._user
        account = await self._fact(("account", user), lambda: people.account(user, max_age=0))
        self.is_in_doubt |= account is None
        return rules.role_of(account, self._workspace.me)

    async def _readers(self) -> Readers:
        key = ("readers", self._thread.id, self._user)
        return await self._fact(key, self._find_readers) or Readers.MIXED

    async def _find_readers(self) -> Readers:
        workspace, here = self._workspace, self._thread.channel
        if self._thread.place.direct:
            if not self._thread.ts:  # their own command, whose thread is yet to be made
                return Readers.ASKER
            record = await workspace.threads.get(self._thread)
            return Readers.ASKER if record and record.owner == self._user else Readers.MIXED
        info, members = await asyncio.gather(self.info(here), self._members(here))
        if not info or rules.is_shared(info) or not 0 < len(members) < MOST_MEMBERS:
            return Readers.MIXED
        others = set(members) - {workspace.me.user}
        accounts = await workspace.people.accounts(others)
        is_internal = all(rules.is_harmless(accounts.get(user), workspace.me) for user in others)
        return Readers.MEMBERS if is_internal else Readers.MIXED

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
        """Fetch a fact once, however many ask for it. Return None if Slack does not say in time."""
        async with self._locks.setdefault(key, asyncio.Lock()):
            if key not in self._facts:
                try:
                    async with asyncio.timeout(patience(self._seconds)):
                        self._facts[key] = await self._workspace.fetch(key, fetch)
                except (SlackRefused, TimeoutError) as error:
                    log.info("access is in doubt: %r", error)
                    self._facts[key], self.is_in_doubt = None, True
        fact: T | None = self._facts[key]
        return fact
