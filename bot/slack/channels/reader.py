"""Slack's channels as the graphs' `Channels`. Every method that fetches asks `Access` first."""

import re
from typing import Any, NamedTuple

from bot.domain.kinds import Ask
from bot.domain.mrkdwn import CHANNEL_MENTION, plain_text
from bot.domain.thread import Thread
from bot.slack.api import SlackRefused
from bot.slack.channels.access import Access, Workspace
from bot.slack.channels.messages import messages_from
from bot.slack.permalinks import Permalink, read_permalink
from bot.slack.scopes import scope_advice
from bot.slack.spare_calls import SpareCalls
from bot.store.ledger import Ledger
from bot.store.offers import Offers
from graphs.errors import Failure
from graphs.sources.channels import reads
from graphs.sources.channels.source import HERE, Channel, Page

Json = dict[str, Any]

PAGE_MESSAGES = 500
MOST_PAGES = 4
MOST_QUESTIONS = 50  # of a thread, for the channels that they mention
# One wording for a channel that is private, missing or in doubt, so that it confirms nothing.
REFUSED = (
    "I cannot read that channel here. I read only channels that I have been added to: a public "
    "one for full members, where no guest or outsider would see the answer, and a private one in "
    "the channel itself or in a member's DM with me."
)
BUSY = "Slack is limiting how fast I may read channels, or is not answering. Try again in a minute."
GONE = "There is no message at that link. It may have been deleted, or be too old for this plan."
_ID = re.compile(r"[CGD][A-Z0-9]+")


class Patience(NamedTuple):
    """How many seconds a call may wait for room in the rate limit, and how many threads to open."""

    needed: float
    optional: float
    threads: int


_FOR_A_PERSON, _FOR_A_WATCH = Patience(20, 3, threads=8), Patience(300, 90, threads=30)


class ChannelReader:
    """Reads channels for one turn, and remembers its decisions and the pages that it fetched."""

    def __init__(
        self,
        workspace: Workspace,
        calls: SpareCalls,
        ledger: Ledger,
        offers: Offers,
        thread: Thread,
        asker: str,
        *,
        is_patient: bool = False,
    ) -> None:
        self._workspace, self._me, self._thread = workspace, workspace.me, thread
        self._calls, self._ledger, self._offers = calls, ledger, offers
        self.access = Access(workspace, thread, asker, is_patient=is_patient)
        self._patience = _FOR_A_WATCH if is_patient else _FOR_A_PERSON
        self.most_threads = self._patience.threads
        self._threads: dict[tuple[str, str], Json] = {}

    async def readable(self) -> list[Channel]:
        return list(map(_channel, await self.access.readable()))

    async def find(self, name: str) -> Channel:
        id = await self._id_of(name.strip())
        await self._require(id)
        return _channel({"id": id, **await self.access.info(id)})

    async def history(self, channel: Channel, since: float, until: float | None) -> Page:
        await self._require(channel.id)
        span = {"oldest": f"{max(since, 0):.6f}", "latest": f"{until:.6f}" if until else None}
        raw: list[Json] = []
        cursor, is_limited = None, False
        for number in range(MOST_PAGES):
            patience = self._patience.optional if number else self._patience.needed
            page = await self._call("history", patience, channel=channel.id, cursor=cursor, **span)
            if page is None and not raw:
                raise Failure(BUSY)
            if page is None:
                break
            raw += page["messages"]
            is_limited |= bool(page.get("is_limited"))
            if not (cursor := (page.get("response_metadata") or {}).get("next_cursor")):
                break
        cut_at = min(float(message["ts"]) for message in raw) if cursor and raw else 0
        return Page(
            await messages_from(self._me, self._workspace.directory, channel.id, raw),
            cut_at,
            is_limited,
        )

    async def replies(self, channel: Channel, parent: str) -> Page | None:
        try:
            return await self._thread_at(Permalink(channel.id, "", parent), self._patience.optional)
        except Failure:
            return None

    async def linked(self, url: str) -> tuple[Channel, Page]:
        channel, link = await self.find(url), read_permalink(url, self._me.url)
        if link is None:
            raise Failure(GONE)
        page = await self._thread_at(link, self._patience.needed)
        message = next((each for each in page.messages if each.id == link.ts), None)
        if message is None and not page.cut_at:
            raise Failure(GONE)
        if message and message.author in (self._me.user, self._me.bot_id):
            await self._inherit(channel, message.parent or message.id)
        return channel, page

    def is_link(self, url: str) -> bool:
        link = read_permalink(url, self._me.url)
        return bool(link and link.ts)

    async def is_channel(self, name: str) -> bool:
        if name.casefold() in await self._mentioned():
            return True
        # Only among the readable, or the answer would show that a private one exists.
        return any(each.name[1:].casefold() == name.casefold() for each in await self.readable())

    async def _require(self, channel: str) -> None:
        if not (channel and await self.access.allows(channel)):
            raise Failure(REFUSED)

    async def _id_of(self, given: str) -> str:
        """Empty if it names none of the bot's channels."""
        if link := read_permalink(given, self._me.url):
            return link.channel
        name = (
            mention[1] if (mention := CHANNEL_MENTION.fullmatch(given)) else given.removeprefix("#")
        )
        if name.casefold() in (HERE, "this channel"):
            return self._thread.channel
        if name == self._thread.channel:
            return name
        for info in await self.access.joined():
            if name == info["id"] or name.casefold() == info.get("name", "").casefold():
                return str(info["id"])
        return name if _ID.fullmatch(name) else ""

    async def _thread_at(self, link: Permalink, patience: float) -> Page:
        await self._require(link.channel)
        key = (link.channel, link.thread_ts or link.ts)
        if key not in self._threads:
            if (page := await self._call("replies", patience, channel=key[0], ts=key[1])) is None:
                raise Failure(BUSY)
            self._threads[key] = page
        raw = self._threads[key]["messages"]
        cut_at = float(raw[-1]["ts"]) if self._threads[key].get("has_more") else 0
        return Page(
            await messages_from(
                self._me, self._workspace.directory, link.channel, raw, keep=link.ts
            ),
            cut_at,
        )

    async def _call(self, method: str, patience: float, **arguments: Any) -> Json | None:
        try:
            return await self._calls.call(
                f"conversations.{method}", patience, limit=PAGE_MESSAGES, **arguments
            )
        except SlackRefused as error:
            if error.code == "missing_scope":
                advice = scope_advice(self._me.scopes)
                raise Failure(f"I cannot read that conversation. {advice}") from None
            raise Failure(GONE if error.code == "thread_not_found" else REFUSED) from None

    async def _inherit(self, channel: Channel, ts: str) -> None:
        """The bot's own answer may repeat what its thread read, so that must be readable too."""
        database = self._workspace.database
        source = Thread(team=self._thread.team, channel=channel.id, ts=ts).id
        for read in await reads.channels_read(database, source):
            await self._require(read)
        await reads.share(database, source, self._thread.id)

    async def _mentioned(self) -> set[str]:
        """The ids and names of the channels that people picked from Slack's own list."""
        wire = " ".join(turn.text for turn in await self._questions())
        return {part.casefold() for pair in CHANNEL_MENTION.findall(wire) for part in pair if part}

    async def _questions(self) -> list[Ask]:
        """What was asked here or in a branch. Dig deeper and "Check this" ask in others' words."""
        branches = await self._workspace.threads.branches(self._thread)
        threads = {self._thread, *(one.thread for one in branches)}
        turns = [
            r.turn for one in threads for r in await self._ledger.latest_in(one, MOST_QUESTIONS)
        ]
        turns += [each for one in threads for each in await self._offers.messages_taken_in(one)]
        return [
            turn
            for turn in turns
            if isinstance(turn, Ask)
            and not (turn.deepens or turn.handoff.get("brief", {}).get("fact_check"))
        ]


def _channel(info: Json) -> Channel:
    has_name = info.get("name") and not info.get("is_mpim")
    about = ((info.get(key) or {}).get("value") for key in ("purpose", "topic"))
    topic = " ".join(plain_text(next(filter(None, about), "")).split())
    return Channel(info["id"], f"#{info['name']}" if has_name else "this conversation", topic[:150])
