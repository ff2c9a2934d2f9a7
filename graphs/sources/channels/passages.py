"""Messages as passages. Each is a source of its own, so that a citation leads to it."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from zoneinfo import ZoneInfo

from graphs.context import Channel, ChannelMessage, Context
from graphs.errors import Failure
from graphs.evidence import Passage
from graphs.sources.channels import reads
from graphs.sources.channels.archive import Archive
from graphs.sources.channels.discussions import channel_of, messages_found
from graphs.text.phrases import shorten

_MOST_CHARS = 4000  # of one message
_MOST_DISCUSSIONS = 12  # for one search
NOT_APPROVED = "I left out matches in channels, since read_channel needs approval here."


@dataclass
class Resolved:
    """Search results, with the messages in place of each passage of an indexed channel."""

    passages: list[Passage] = field(default_factory=list)
    messages: dict[str, ChannelMessage] = field(default_factory=dict)  # by their links
    problems: list[str] = field(default_factory=list)

    async def note(self, shown: Iterable[Passage], context: Context) -> None:
        """Record whose messages the thread is about to hold, so that erasure finds them."""
        authors: dict[str, set[str]] = {}
        for passage in shown:
            if message := self.messages.get(passage["url"]):
                authors.setdefault(passage["audience"], set()).add(message.author)
        for channel, people in authors.items():
            await reads.note(context.database, context.thread, channel, people)


async def resolve(passages: Sequence[Passage], query: str, archive: Archive, zone: str) -> Resolved:
    """Read the messages behind each result from the archive: the match, and then its context.

    With no `query`, as when a document is opened, every message of each passage is a match.
    """
    resolved, discussions = Resolved(), 0
    for hit in passages:
        if not (id := channel_of(hit.get("source", ""))):
            resolved.passages.append(hit)
            continue
        if query and discussions >= _MOST_DISCUSSIONS:
            continue
        if not (name := await archive.name_of(id)):  # the channel has just been dropped
            continue
        discussions += 1
        discussion = hit["path"].rpartition("/")[2]
        found = await messages_found(archive, id, discussion, hit["text"], query)
        for message, passage in passages_of(Channel(id, name), found, zone).items():
            if message.url in resolved.messages:
                continue
            if message is found[0] and len(message.text) > _MOST_CHARS:
                passage["text"] = hit["text"]  # the part that matched
            passage |= {"source": hit["source"], "path": hit["path"], "author": message.name}
            passage["modified"] = _local(message.at, zone).date().isoformat()
            resolved.messages[message.url] = message
            resolved.passages.append(passage)
    return resolved


async def resolve_for(passages: Sequence[Passage], query: str, context: Context) -> Resolved:
    """Resolve results for a run. Channels are left out if `read_channel` lacks its approval."""
    try:
        context.require_approval("read_channel")
    except Failure:
        others = [each for each in passages if not channel_of(each.get("source", ""))]
        return Resolved(others, problems=[NOT_APPROVED] if len(others) < len(passages) else [])
    return await resolve(passages, query, Archive(context.database), context.asker.timezone)


async def as_messages(passages: Sequence[Passage], query: str, context: Context) -> list[Passage]:
    """Resolve results for a run, and record that its thread now holds all of the messages."""
    resolved = await resolve_for(passages, query, context)
    await resolved.note(resolved.passages, context)
    return resolved.passages


def passages_of(
    channel: Channel, messages: Sequence[ChannelMessage], zone: str
) -> dict[ChannelMessage, Passage]:
    parents = {message.id: message for message in messages}
    passages = {}
    for message in messages:
        passage = Passage(
            title=f"{message.name} in {channel.name}, {moment(message.at, zone)}",
            url=message.url,
            text=shorten(message.text, _MOST_CHARS),
            origin="message",
            audience=channel.id,
        )
        if message.parent:
            parent = parents.get(message.parent)
            passage["place"] = f"in {parent.name}'s thread" if parent else "in a thread"
        passages[message] = passage
    return passages


def moment(at: float, zone: str) -> str:
    """Return a time as people read it: "Mon 4 May 2026 09:30"."""
    local = _local(at, zone)
    return f"{local:%a} {local.day} {local:%b %Y %H:%M}"


def _local(at: float, zone: str) -> datetime:
    return datetime.fromtimestamp(at, ZoneInfo(zone))
