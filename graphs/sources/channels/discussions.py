"""Turns an indexed channel's messages into documents, and a search's results back into messages.

A thread is a document. So are an hour's other messages together, since a short one means little
without its neighbours.
"""

import hashlib
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime

from graphs.context import ChannelMessage
from graphs.sources.channels.archive import Archive, started_at
from graphs.sources.connectors.contract import Entry
from graphs.text.terms import keywords, terms

_HOUR = 3600
_THREAD_ID, _HOUR_ID = "thread-", "hour-"  # how the ids of the two kinds start
_WHOLE_THREAD = 12  # messages; a longer thread is shown in part
_BEFORE, _AFTER, _LAST = 2, 4, 2  # messages around a match, and at the end of its thread
_NEAR_SECONDS = 1800  # within which a message outside a thread may answer another
_SHARED_WORDS = 0.9


@dataclass(frozen=True)
class Discussion:
    """A thread, or an hour's messages outside threads."""

    id: str
    messages: list[ChannelMessage]  # in reading order

    @property
    def is_thread(self) -> bool:
        return self.id.startswith(_THREAD_ID)

    @property
    def began(self) -> float:
        return started_at(self.messages[0])

    @property
    def text(self) -> str:
        return "\n\n".join(f"{each.name}: {each.text}" for each in self.messages if each.text)

    def entry(self, channel_name: str) -> Entry:
        """Return the discussion as the index lists it."""
        said = [message for message in self.messages if message.text] or self.messages
        day = datetime.fromtimestamp(self.began, UTC).date()
        return Entry(
            id=self.id,
            path=f"{channel_name}/{day:%Y-%m}/{self.id}",
            version=hashlib.sha256(self.text.encode()).hexdigest(),
            url=said[0].url,
            # Without anyone's words, which a listing would show with no record of who saw them.
            title=f"{channel_name}, {day.day} {day:%b %Y}",
            modified=datetime.fromtimestamp(max(message.at for message in said), UTC),
            suffix=".txt",
        )


def channel_of(source: str) -> str:
    """Return the ID in the name of an indexed channel's source, such as `chat/C0HELP`, or ""."""
    return source.partition("/")[2]


def discussions_of(messages: Iterable[ChannelMessage]) -> list[Discussion]:
    """Group messages that are in reading order."""
    threads: dict[float, list[ChannelMessage]] = {}
    for message in messages:
        threads.setdefault(started_at(message), []).append(message)
    grouped: dict[str, list[ChannelMessage]] = {}
    for began, thread in threads.items():
        in_thread, in_hour = ids_at(began)
        if any(each.last_reply_at or (each.parent and each.text) for each in thread):
            grouped[in_thread] = thread
        elif thread[0].text:
            grouped.setdefault(in_hour, []).append(thread[0])
    return [Discussion(*pair) for pair in grouped.items()]


def ids_at(began: float) -> tuple[str, str]:
    """Return the ids of the two discussions that a message of this time may be in."""
    return f"{_THREAD_ID}{began:.6f}", f"{_HOUR_ID}{began // _HOUR * _HOUR:.0f}"


def time_of(id: str) -> float:
    """Return when the discussion with this id or path began."""
    return float(id.rpartition("-")[2])


async def load(archive: Archive, channel: str, id: str) -> Discussion | None:
    """Return the discussion with this id, or None if the archive no longer has it."""
    since = time_of(id)
    until = since + (1e-6 if id.startswith(_THREAD_ID) else _HOUR)
    found = discussions_of(await archive.messages(channel, since, until))
    return next((discussion for discussion in found if discussion.id == id), None)


async def messages_found(
    archive: Archive, channel: str, id: str, passage: str, query: str
) -> list[ChannelMessage]:
    """Return the message of a passage that best matches, and then its context in reading order.

    In a thread, that includes the question and the outcome.
    """
    if not (discussion := await load(archive, channel, id)):
        return []
    words = set(keywords(passage))
    said = [message for message in discussion.messages if message.text]
    matches = _best([message for message in said if _is_in(message, words)], query)
    if not matches:  # the index has yet to hear that they are gone
        return []
    if not discussion.is_thread:
        since, until = matches[0].at - _NEAR_SECONDS, matches[-1].at + _NEAR_SECONDS
        near = await archive.messages(channel, since, until)
        context = _around(matches, [each for each in near if each.text and not each.parent])
    elif len(said) > _WHOLE_THREAD:
        context = [said[0], *_around(matches, said), *said[-_LAST:]]
    else:
        context = said
    return list(dict.fromkeys([matches[0], *context]))


def _best(messages: list[ChannelMessage], query: str) -> list[ChannelMessage]:
    """Return the messages with the query's rarest words, or all if it matched only in meaning."""
    wanted = set(terms(query))
    shared = [wanted.intersection(terms(message.text)) for message in messages]
    holders = Counter(term for each in shared for term in each)
    scores = [sum(1 / holders[term] for term in sorted(each)) for each in shared]
    return [m for m, score in zip(messages, scores, strict=True) if score == max(scores)]


def _around(
    matches: Sequence[ChannelMessage], messages: Sequence[ChannelMessage]
) -> list[ChannelMessage]:
    """Return the matches with the few messages before and after each."""
    found = set(matches)
    places = [at for at, message in enumerate(messages) if message in found]
    wanted = {near for at in places for near in range(at - _BEFORE, at + _AFTER + 1)}
    return [message for at, message in enumerate(messages) if at in wanted]


def _is_in(message: ChannelMessage, words: set[str]) -> bool:
    """Return True if a passage with these words holds the message, or is a part of it."""
    for part in (message.text, *message.text.split("\n\n")):
        own = set(keywords(part))
        if own and len(own & words) >= _SHARED_WORDS * min(len(own), len(words)):
            return True
    return False
