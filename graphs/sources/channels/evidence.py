"""Channel messages as evidence: a span of one channel, or the thread at a link."""

import asyncio
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from datetime import UTC, date, datetime, time, timedelta
from math import inf
from zoneinfo import ZoneInfo

from graphs.context import Channel, ChannelMessage, Channels, Context, MessagePage
from graphs.errors import Failure
from graphs.events import Working, emit
from graphs.evidence import Passage
from graphs.sources.budget import TokenBudget, fits, fitting, shortened
from graphs.sources.channels import reads
from graphs.sources.channels.archive import Archive
from graphs.sources.channels.discussions import time_of
from graphs.sources.channels.passages import moment, passages_of, resolve_for
from graphs.sources.channels.updates import sources_of
from graphs.sources.findings import Findings
from graphs.sources.index.scope import Within
from graphs.text.dates import read_date
from graphs.text.phrases import counted

CATCH_UP_DAYS, SEARCH_DAYS = 7, 90  # the span when none is given
_INDEXED_DAYS = 14  # a shorter span is read whole, even if the channel is indexed
_SEARCHED_THREADS = 20  # a search may go through several channels, which share the rate limit
_THREADS_AT_ONCE = 5
_FOLLOWING = 3  # messages after a match, where its answer usually is
OFF = "I cannot read channels here: that needs Slack, with READ_CHANNELS on."


@dataclass(frozen=True)
class TimeSpan:
    """A period of time, in seconds since the epoch. With no `until` it runs to now."""

    since: float
    until: float | None = None

    def holds(self, at: float) -> bool:
        return self.since < at and (self.until is None or at < self.until)


@dataclass(frozen=True)
class ChannelRead:
    channel: Channel
    passages: list[Passage]
    account: str  # for the reader: the span that was covered, and what was left out
    read_to: float  # where a later reading can take up


@dataclass
class _Threads:
    """The messages of the threads that were opened, and how many were not, and why."""

    messages: list[ChannelMessage] = field(default_factory=list)
    is_cut: bool = False
    unopened: int = 0
    why: str = "whose first messages match least"


def span_between(since: str, until: str, days: int, context: Context) -> TimeSpan:
    """Return the span from the start of one day to the end of another, in the asker's time zone.

    Without `since` it is `days` long, and without `until` it runs to now.
    """
    last = min(_day(until), context.today) if until.strip() else context.today
    first = _day(since) if since.strip() else last - timedelta(days)
    if first > last:
        raise Failure(f"The span starts on {first}, after its end on {last}.")
    zone = ZoneInfo(context.asker.timezone)
    start, end = (datetime.combine(day, time(), zone) for day in (first, last + timedelta(1)))
    return TimeSpan(start.timestamp(), None if last == context.today else end.timestamp())


async def read_span(
    name: str, span: TimeSpan, look_for: str, room: TokenBudget, context: Context
) -> ChannelRead:
    """Read the span's messages that fit `room`: those that match `look_for`, or else the newest."""
    context.require_approval("read_channel")
    channel = await channels_in(context).find(name)
    emit(Working(label="Reading", detail=channel.name))
    reader = _ChannelReader(channel, look_for.strip(), room, context)
    return await reader.from_index(span) or await reader.from_history(span)


async def open_message(url: str, context: Context) -> Findings:
    """Return the message at a link with the rest of its thread, or why it cannot be read."""
    try:
        context.require_approval("read_channel")
        channel, page = await channels_in(context).linked(url)
    except Failure as failure:
        return Findings(problems=[str(failure)], failed=True)
    messages = [message for message in page.messages if message.text]
    await reads.note(context.database, context.thread, channel.id, (m.author for m in messages))
    passages = passages_of(channel, messages, context.asker.timezone)
    problems = ["I read only the start of that very long thread."] if page.cut_at else []
    return Findings(list(passages.values()), problems=problems)


def channels_in(context: Context) -> Channels:
    """Return the run's channels. Raises `Failure` if it has none, as in a terminal."""
    if context.channels is None:
        raise Failure(OFF)
    return context.channels


@dataclass(frozen=True)
class _ChannelReader:
    """Searches a channel for `look_for`, or without that, catches up on it."""

    channel: Channel
    look_for: str
    room: TokenBudget
    context: Context

    async def from_index(self, span: TimeSpan) -> ChannelRead | None:
        """Search a long span of a wholly indexed channel. Return None otherwise, or if in vain."""
        context, library = self.context, self.context.library
        sources = sources_of(self.channel.id, context)
        days = ((span.until or context.now.timestamp()) - span.since) / 86_400
        if not self.look_for or not sources or days < _INDEXED_DAYS:
            return None
        if not (await library.documents.statuses(sources))[0].synced:
            return None
        if span == span_between("", "", SEARCH_DAYS, context):  # only there to save calls to Slack
            span = TimeSpan(0)
        first_day = datetime.fromtimestamp(span.since, UTC).date() if span.since else None
        found = await library.search(
            self.look_for,
            audiences=[self.channel.id],
            within=Within(sources[0], first_day),
            strong_only=not span.until,
        )
        # A search brings along team answers, which are no part of the channel.
        hits = [hit for hit in found.passages if hit["source"] in sources]
        # The index dates a thread by its last reply, so it cannot be given the span's end.
        hits = [hit for hit in hits if time_of(hit["path"]) < (span.until or inf)]
        resolved = await resolve_for(hits, self.look_for, context)
        inside = {message.url for message in _in_span(list(resolved.messages.values()), span)}
        passages = fitting((each for each in resolved.passages if each["url"] in inside), self.room)
        if not passages:
            return None
        await resolved.note(passages, context)
        account = f"I searched {self.channel.name} {self._in_words(span)}."
        return ChannelRead(self.channel, passages, account, read_to=span.since)

    async def from_history(self, span: TimeSpan) -> ChannelRead:
        """Fetch the span's messages and threads, and keep those that fit."""
        context = self.context
        page = await channels_in(context).history(self.channel, span.since, span.until)
        if page.cut_at:
            span = TimeSpan(max(span.since, page.cut_at - 1e-6), span.until)
        threads = await self._open_threads(page, span)
        messages = _in_span([*threads.messages, *page.messages], span)
        chosen = await self._choose(messages)
        authors = (message.author for message in chosen)
        await reads.note(context.database, context.thread, self.channel.id, authors)

        found = sum(span.holds(message.at) for message in messages)
        count = counted(found, "message") if found else "no messages"
        account = [f"I read {self.channel.name} {self._in_words(span)}: {count}."]
        account += self._gaps(page, threads, span)
        if len(chosen) < len(messages):
            kept = "best match" if self.look_for else "are newest"
            account.append(f"I had room for only the {len(chosen):,} that {kept}.")
        newest = max((message.at for message in messages), default=0)
        read_to = max(span.since, min(newest, context.now.timestamp()))
        return ChannelRead(self.channel, list(chosen.values()), " ".join(account), read_to)

    def _gaps(self, page: MessagePage, threads: _Threads, span: TimeSpan) -> Iterator[str]:
        """Yield a sentence for each part of the span that was not fetched."""
        if span.since < page.cut_at:
            yield "Earlier messages were too many to fetch."
        if page.is_limited:
            yield "This workspace's plan hides older messages."
        if threads.unopened:
            yield f"I left {counted(threads.unopened, 'thread')} unopened, {threads.why}."
        if threads.is_cut:
            yield "I read only the start of a very long thread."
        if page.threads_from > page.cut_at:
            before = moment(page.threads_from, self.context.asker.timezone)
            yield f"I did not look for new replies under messages from before {before}."

    def _in_words(self, span: TimeSpan) -> str:
        zone = self.context.asker.timezone
        since = moment(span.since + 1e-3, zone) if span.since else "its start"
        until = moment(span.until - 1, zone) if span.until else "now"
        return f"from {since} to {until} ({zone})"

    async def _open_threads(self, page: MessagePage, span: TimeSpan) -> _Threads:
        """Open the threads with replies in the span, latest or best first, while there is room."""
        channels, threads = channels_in(self.context), _Threads()
        last_replies = await self._active_threads(page, span)
        for id, stored in (await self._stored_threads(span)).items():
            if stored[-1].at >= last_replies.get(id, 0):
                threads.messages += stored
                last_replies.pop(id, None)
        threads.unopened = len(last_replies)
        wanted = list(last_replies)[: _SEARCHED_THREADS if self.look_for else None]
        for start in range(0, len(wanted), _THREADS_AT_ONCE):
            batch = wanted[start : start + _THREADS_AT_ONCE]
            if self.look_for:
                ahead = _in_span(threads.messages, span)
            else:  # in a catch-up, only what is newer than this batch comes before it
                newer = TimeSpan(last_replies[batch[0]], span.until)
                ahead = _in_span([*page.messages, *threads.messages], newer)
            if start and not fits(list(self._passages(ahead).values()), self.room):
                threads.why = "for lack of room"
                break
            fetching = (channels.replies(self.channel, id, span.since) for id in batch)
            pages = await asyncio.gather(*fetching)
            for opened in filter(None, pages):
                threads.messages += opened.messages
                threads.is_cut |= bool(opened.cut_at)
                threads.unopened -= 1
            if None in pages:
                threads.why = "as Slack limits how fast I may read"
                break
        return threads

    async def _stored_threads(self, span: TimeSpan) -> dict[str, list[ChannelMessage]]:
        """Return an indexed channel's threads with replies in the span, however old they are."""
        threads: dict[str, list[ChannelMessage]] = {}
        if sources_of(self.channel.id, self.context):
            archive = Archive(self.context.database)
            for message in await archive.threads_since(self.channel.id, span.since):
                threads.setdefault(message.parent or message.id, []).append(message)
        return threads

    async def _active_threads(self, page: MessagePage, span: TimeSpan) -> dict[str, float]:
        """Return the time of each thread's last reply by its id, in the order to open them."""
        parents = [message for message in page.messages if message.last_reply_at > span.since]
        # A reply that was also sent to the channel gives away a thread of any age.
        active = {message.parent: message.at for message in page.messages if message.parent}
        active |= {message.id: message.last_reply_at for message in parents}
        order = sorted(active, key=lambda id: -active[id])
        if self.look_for and len(order) > _THREADS_AT_ONCE:
            parents.sort(key=lambda message: -message.last_reply_at)
            ranked = await self._ranked(self._passages(parents))
            order = [*(message.id for message in ranked), *order]
        return {id: active[id] for id in order}

    async def _choose(self, messages: list[ChannelMessage]) -> dict[ChannelMessage, Passage]:
        """Return the messages that fit, in reading order. A reply brings its parent along."""
        passages = self._passages(messages)
        if fits(list(passages.values()), self.room):
            return passages
        by_id = {message.id: message for message in messages}
        position = {message.id: at for at, message in enumerate(messages)}
        best = sorted(messages, key=lambda message: -message.at)
        if self.look_for:
            best = await self._ranked({message: passages[message] for message in best})
        wanted: dict[str, Passage] = {}
        for message in best:
            after = position[message.id] + 1
            following = messages[after : after + _FOLLOWING] if self.look_for else []
            for each in filter(None, [message, by_id.get(message.parent), *following]):
                if each.id not in wanted:
                    wanted[each.id] = shortened(passages[each], self.room.tokens // 2)
        kept = {passage["url"]: passage for passage in fitting(wanted.values(), self.room)}
        return {message: kept[message.url] for message in messages if message.url in kept}

    async def _ranked(self, passages: dict[ChannelMessage, Passage]) -> list[ChannelMessage]:
        by_url = {message.url: message for message in passages}
        ranked = await self.context.library.rank(list(passages.values()), self.look_for)
        return [by_url[passage["url"]] for passage in ranked]

    def _passages(self, messages: Sequence[ChannelMessage]) -> dict[ChannelMessage, Passage]:
        return passages_of(self.channel, messages, self.context.asker.timezone)


def _in_span(messages: Sequence[ChannelMessage], span: TimeSpan) -> list[ChannelMessage]:
    """Return the span's messages in reading order. A reply follows its parent, however old."""
    inside = {m.id: m for m in messages if m.text and span.holds(m.at)}
    parents = {message.parent for message in inside.values()}
    inside |= {m.id: m for m in messages if m.text and m.id in parents}
    started = {message.id: message.at for message in messages}
    return sorted(inside.values(), key=lambda m: (started.get(m.parent, m.at), m.at))


def _day(text: str) -> date:
    """Read a day, to which a model may have added a time. No message is older than the epoch."""
    text = text.strip()
    has_time = text[:4].isdecimal() and text[10:11] in ("T", " ")
    return max(read_date(text[:10] if has_time else text), date(1970, 1, 2))
