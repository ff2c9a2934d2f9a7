"""Channel messages as evidence: a span of one channel, or the thread at a link."""

import asyncio
from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import UTC, date, datetime, time, timedelta
from math import inf
from zoneinfo import ZoneInfo

from graphs.channels import Channel, ChannelMessage, Channels, MessagePage
from graphs.context import Context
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
INDEXED_DAYS = 14  # a shorter span is read whole, even if the channel is indexed
SEARCHED_THREADS = 20  # a search may go through several channels, which share the rate limit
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
    why: str = ""


def span_between(since: str, until: str, days: int, context: Context) -> TimeSpan:
    """From the start of one day to the end of another, in the asker's time zone."""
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
    """The span's messages that fit `room`: those that match `look_for`, or else the newest."""
    context.require_approval("read_channel")
    channels = channels_in(context)
    channel = await channels.find(name)
    emit(Working(label="Reading", detail=channel.name))
    if look_for.strip() and (
        searched := await _search_index(channel, span, look_for, room, context)
    ):
        return searched
    page = await channels.history(channel, span.since, span.until)
    span = TimeSpan(max(span.since, page.cut_at - 1e-6), span.until) if page.cut_at else span
    threads = await _open_threads(channel, page, span, look_for, room, context)
    messages = _in_span([*threads.messages, *page.messages], span)
    passages = _passages(channel, messages, context)
    chosen = await _choose(passages, look_for, room, context)
    await reads.note(context.database, context.thread, channel.id, (m.author for m in chosen))

    found = sum(span.holds(message.at) for message in messages)
    until = _moment(span.until - 1, context) if span.until else "now"
    kept = "best match" if look_for.strip() else "are newest"
    account = [
        f"I read {channel.name} from {_moment(span.since + 1e-3, context)} to {until} "
        f"({context.asker.timezone}): {counted(found, 'message') if found else 'no messages'}.",
        span.since < page.cut_at and "Earlier messages were too many to fetch.",
        page.is_limited and "This workspace's plan hides older messages.",
        threads.unopened
        and f"I left {counted(threads.unopened, 'thread')} unopened, {threads.why}.",
        threads.is_cut and "I read only the start of a very long thread.",
        page.threads_from > page.cut_at
        and f"I did not look for new replies under messages from before "
        f"{_moment(page.threads_from, context)}.",
        len(chosen) < len(messages) and f"I had room for only the {len(chosen):,} that {kept}.",
    ]
    newest = max([span.since, *(message.at for message in messages)])
    return ChannelRead(
        channel,
        list(chosen.values()),
        " ".join(line for line in account if isinstance(line, str)),
        read_to=max(span.since, min(newest, context.now.timestamp())),
    )


async def open_message(url: str, context: Context) -> Findings:
    """The message at a link with the rest of its thread, or why it cannot be read."""
    try:
        context.require_approval("read_channel")
        channel, page = await channels_in(context).linked(url)
    except Failure as failure:
        return Findings(problems=[str(failure)], failed=True)
    messages = [message for message in page.messages if message.text]
    await reads.note(context.database, context.thread, channel.id, (m.author for m in messages))
    problems = ["I read only the start of that very long thread."] if page.cut_at else []
    return Findings(list(_passages(channel, messages, context).values()), problems=problems)


def channels_in(context: Context) -> Channels:
    if context.channels is None:
        raise Failure(OFF)
    return context.channels


async def _search_index(
    channel: Channel, span: TimeSpan, look_for: str, room: TokenBudget, context: Context
) -> ChannelRead | None:
    """Return None unless the channel is wholly indexed, the span is long and something matches."""
    index, sources = context.library.documents, sources_of(channel.id, context)
    days = ((span.until or context.now.timestamp()) - span.since) / 86_400
    if not sources or days < INDEXED_DAYS or not (await index.statuses(sources))[0].synced:
        return None
    if span == span_between("", "", SEARCH_DAYS, context):  # only there to save calls to Slack
        span = TimeSpan(0)
    first = datetime.fromtimestamp(span.since, UTC).date() if span.since else None
    found = await context.library.search(
        look_for,
        audiences=[channel.id],
        within=Within(sources[0], first),
        strong_only=not span.until,
    )
    # The index dates a thread by its last reply, so it cannot be given the span's end.
    hits = [hit for hit in found.passages if time_of(hit["path"]) < (span.until or inf)]
    resolved = await resolve_for(hits, look_for, context)
    inside = {message.url for message in _in_span(list(resolved.messages.values()), span)}
    if not (passages := fitting((p for p in resolved.passages if p["url"] in inside), room)):
        return None
    await resolved.note(passages, context)
    since = _moment(span.since + 1e-3, context) if span.since else "its start"
    until = _moment(span.until - 1, context) if span.until else "now"
    account = f"I searched {channel.name} from {since} to {until} ({context.asker.timezone})."
    return ChannelRead(channel, passages, account, read_to=span.since)


async def _open_threads(
    channel: Channel,
    page: MessagePage,
    span: TimeSpan,
    look_for: str,
    room: TokenBudget,
    context: Context,
) -> _Threads:
    """Open the threads with replies in the span, latest or best first, until `room` is full."""
    channels, threads = channels_in(context), _Threads()
    active = await _active_threads(channel, page, span, look_for, context)
    for id, stored in (await _stored_threads(channel, span, context)).items():
        if stored[-1].at >= active.get(id, 0):
            threads.messages += stored
            active.pop(id, None)
    threads.unopened = len(active)
    wanted = list(active)[: SEARCHED_THREADS if look_for.strip() else None]
    threads.why = "whose first messages match least"
    for start in range(0, len(wanted), _THREADS_AT_ONCE):
        batch = wanted[start : start + _THREADS_AT_ONCE]
        # In a catch-up, only what is newer than this batch comes before it.
        ahead = span if look_for.strip() else TimeSpan(active[batch[0]], span.until)
        read = threads.messages if look_for.strip() else [*page.messages, *threads.messages]
        if start and not fits([*_passages(channel, _in_span(read, ahead), context).values()], room):
            threads.why = "for lack of room"
            break
        pages = await asyncio.gather(*(channels.replies(channel, id, span.since) for id in batch))
        for opened in filter(None, pages):
            threads.messages += opened.messages
            threads.is_cut |= bool(opened.cut_at)
            threads.unopened -= 1
        if None in pages:
            threads.why = "as Slack limits how fast I may read"
            break
    return threads


async def _stored_threads(
    channel: Channel, span: TimeSpan, context: Context
) -> dict[str, list[ChannelMessage]]:
    """Return an indexed channel's threads with replies in the span, however long ago they began."""
    threads: dict[str, list[ChannelMessage]] = {}
    if sources_of(channel.id, context):
        for message in await Archive(context.database).threads_since(channel.id, span.since):
            threads.setdefault(message.parent or message.id, []).append(message)
    return threads


async def _active_threads(
    channel: Channel, page: MessagePage, span: TimeSpan, look_for: str, context: Context
) -> dict[str, float]:
    """Return the time of each thread's last reply by its id, in the order in which to open them."""
    parents = [message for message in page.messages if message.last_reply_at > span.since]
    # A reply that was also sent to the channel gives away a thread of any age.
    active = {message.parent: message.at for message in page.messages if message.parent}
    active |= {message.id: message.last_reply_at for message in parents}
    order = sorted(active, key=lambda id: -active[id])
    if look_for.strip() and len(order) > _THREADS_AT_ONCE:
        parents.sort(key=lambda message: -message.last_reply_at)
        ranked = await _ranked(_passages(channel, parents, context), look_for, context)
        order = [*(message.id for message in ranked), *order]
    return {id: active[id] for id in order}


def _in_span(messages: Sequence[ChannelMessage], span: TimeSpan) -> list[ChannelMessage]:
    """In reading order, each reply after its parent, which comes along even if it is older."""
    inside = {m.id: m for m in messages if m.text and span.holds(m.at)}
    parents = {message.parent for message in inside.values()}
    inside |= {m.id: m for m in messages if m.text and m.id in parents}
    started = {message.id: message.at for message in messages}
    return sorted(inside.values(), key=lambda m: (started.get(m.parent, m.at), m.at))


async def _choose(
    passages: dict[ChannelMessage, Passage], look_for: str, room: TokenBudget, context: Context
) -> dict[ChannelMessage, Passage]:
    """Those that fit, still in reading order. Each brings the message that it replies to."""
    if fits(list(passages.values()), room):
        return passages
    messages = list(passages)
    by_id, position = {m.id: m for m in messages}, {m.id: n for n, m in enumerate(messages)}
    best = sorted(messages, key=lambda message: -message.at)
    if look_for.strip():
        best = await _ranked({message: passages[message] for message in best}, look_for, context)
    wanted: dict[str, Passage] = {}
    for message in best:
        after = position[message.id] + 1
        following = messages[after : after + _FOLLOWING] if look_for.strip() else []
        for each in filter(None, [message, by_id.get(message.parent), *following]):
            if each.id not in wanted:
                wanted[each.id] = shortened(passages[each], room.tokens // 2)
    kept = {passage["url"]: passage for passage in fitting(wanted.values(), room)}
    return {message: kept[message.url] for message in messages if message.url in kept}


async def _ranked(
    passages: dict[ChannelMessage, Passage], query: str, context: Context
) -> list[ChannelMessage]:
    by_url = {message.url: message for message in passages}
    ranked = await context.library.rank(list(passages.values()), query)
    return [by_url[passage["url"]] for passage in ranked]


def _passages(
    channel: Channel, messages: Sequence[ChannelMessage], context: Context
) -> dict[ChannelMessage, Passage]:
    return passages_of(channel, messages, context.asker.timezone)


def _day(text: str) -> date:
    """A model may add a time of day. No message is older than the epoch."""
    is_iso = text.strip()[10:11] in ("T", " ") and text.strip()[:4].isdecimal()
    return max(read_date(text.strip()[:10] if is_iso else text), date(1970, 1, 2))


def _moment(at: float, context: Context) -> str:
    return moment(at, context.asker.timezone)
