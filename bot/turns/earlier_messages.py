"""The Slack messages before a question that the graph has not yet read."""

import asyncio
import logging
from dataclasses import dataclass, field, replace
from typing import Any

from langchain_core.messages import AnyMessage

from bot.domain.kinds import Ask, Withdraw
from bot.domain.mrkdwn import mentions, plain_text
from bot.services import Bot
from bot.slack.api import SlackRefused
from bot.slack.files import name_of
from bot.slack.manifest import scope_advice
from bot.slack.message_text import files_of, wire_text
from bot.store.threads import ThreadRecord
from bot.turns.corrections import corrections_to
from graphs.assistant.state import question
from graphs.sources.channels.reads import channels_read
from graphs.sources.citations import without_citations
from graphs.text.phrases import shorten

log = logging.getLogger(__name__)

MOST_FETCHED = 2000
MOST_MESSAGES = 200
MOST_CHARS = 4000  # of one message
SPARE_SECONDS = 1.5  # for a look that is only a precaution
SAME_SITTING_SECONDS = 3600
FROM_CHANNELS = "(An answer from channel messages, left out here. Read them again if need be.)"
Json = dict[str, Any]


@dataclass
class EarlierMessages:
    messages: list[AnyMessage] = field(default_factory=list)
    files: list[Json] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    read_ts: str = ""


async def read_earlier_messages(bot: Bot, turn: Ask, known: ThreadRecord) -> EarlierMessages:
    thread = turn.thread
    if turn.at == thread.ts:
        starts_a_dm = thread.place.direct and not turn.handoff
        earlier = await _exchange_before(bot, turn) if starts_a_dm else EarlierMessages()
        return replace(earlier, read_ts=turn.at)
    # Events can be lost, so look even when none was seen, unless Slack's limit is near.
    is_behind = not known.read_ts or float(known.unheard_ts or 0) > float(known.read_ts)
    may_be = turn.is_spoken and not thread.place.direct
    if not is_behind and not (may_be and bot.slack.pace("conversations.replies").reserve()):
        return EarlierMessages()
    try:
        async with asyncio.timeout(None if is_behind else SPARE_SECONDS):
            return await _unread(bot, turn, known.read_ts)
    except TimeoutError:
        return EarlierMessages()
    except SlackRefused as error:
        log.warning("could not read the thread: %s", error)
        is_scope = error.code == "missing_scope"
        why = f". {scope_advice(bot.me.scopes)}" if is_scope else f" ({error.code})."
        return EarlierMessages(notes=[f"I could not read this thread's earlier messages{why}"])


async def _unread(bot: Bot, turn: Ask, since: str) -> EarlierMessages:
    thread = turn.thread
    fetched = await bot.slack.pages(
        "conversations.replies",
        "messages",
        MOST_FETCHED,
        channel=thread.channel,
        ts=thread.ts,
        oldest=since or None,
        latest=turn.at,
    )
    others = {
        float(message["ts"]): message
        for message in fetched
        if float(since or 0) < float(message["ts"]) < float(turn.at)
        and not (bot.me.wrote(message) and (since or _cites_messages(message)))
    }
    asked = await bot.ledger.message_times(thread) if others else set()
    unread = [others[ts] for ts in sorted(others) if ts not in asked]
    kept = _within(unread, bot.engine.context.models.context_tokens // 2)
    texts = [wire_text(message) for message in kept]
    users = [m["user"] for m in kept if "user" in m and not m.get("bot_id")]
    names = await bot.people.names([*users, *mentions(" ".join(texts))[:50]])
    # A click or a watch is timed by this host's clock, which may be ahead of Slack's.
    seen = [since, *(m["ts"] for m in fetched if float(m["ts"]) < float(turn.at))]
    read_ts = turn.at if turn.is_spoken else max(seen, key=lambda ts: float(ts or 0))
    earlier = EarlierMessages(read_ts=read_ts)
    for message, text in zip(kept, texts, strict=True):
        app = message.get("username") or message.get("bot_profile", {}).get("name") or "A bot"
        speaker = names.get(message.get("user", ""), app)
        files = [] if bot.me.wrote(message) else files_of(message)
        earlier.files += files
        if text.strip() or files:  # files alone have an author too
            words = plain_text(text, names).strip() or f"(posted {', '.join(map(name_of, files))})"
            said = shorten(words, MOST_CHARS)
            key = f"{thread.id}:{message['ts']}"
            author = message.get("user") or "app"  # so that forgetting them finds it
            earlier.messages.append(
                question(key, said, speaker=speaker, author=author, overheard=True)
            )
    await bot.threads.note_speakers(thread, users)
    if len(kept) < len(unread):
        earlier.notes.append(f"This thread is long: I read {len(kept)} of its earlier messages.")
    return earlier


def _cites_messages(answer: Json) -> bool:
    """Reading such an answer would bring back channel messages that have been forgotten."""
    return "/archives/" in wire_text(answer)


def _within(messages: list[Json], chars: int) -> list[Json]:
    """The first, which says what the thread is about, and as many of the latest as fit."""
    latest: list[Json] = []
    for message in reversed(messages[1:][-MOST_MESSAGES:]):
        if (chars := chars - min(len(wire_text(message)), MOST_CHARS)) < 0 and latest:
            break
        latest.append(message)
    return [*messages[:1], *reversed(latest)]


async def _exchange_before(bot: Bot, turn: Ask) -> EarlierMessages:
    """People do not thread their DMs, so "double it" is about the message above."""
    record = await bot.ledger.question_before(turn, SAME_SITTING_SECONDS)
    for _ in range(30):  # an answer that is moments away is worth waiting for
        if record is None or record.ending or record.state == "held":
            break
        await asyncio.sleep(0.1)
        record = await bot.ledger.get(record.turn.id)
    if record and record.ending and record.ending.corrected:
        record = await bot.ledger.get(record.ending.corrected)
    if record is None or not isinstance(record.turn, Ask) or record.is_withdrawn:
        return EarlierMessages()
    if any(
        isinstance(each.turn, Withdraw) for each in await bot.ledger.active_in(record.turn.thread)
    ):
        return EarlierMessages()  # some of it is being erased
    corrections = await corrections_to(bot, record) if record.offers else []
    name = (await bot.people.get(turn.user)).name
    lines = [(name, corrections[-1].question if corrections else plain_text(record.turn.text))]
    answer = await bot.ledger.latest_answer(record.turn.thread, among=5)
    if answer and record.ending and not (record.ending.failure or record.ending.stopped_by):
        # What was read in a channel stays in the thread whose access to it is checked.
        has_read = await channels_read(bot.engine.context.database, record.turn.thread.id)
        lines.append(("Footnote", FROM_CHANNELS if has_read else without_citations(answer.text)))
    messages: list[AnyMessage] = [
        question(f"{turn.id}/before/{n}", shorten(text, MOST_CHARS), speaker=who, overheard=True)
        for n, (who, text) in enumerate(lines)
        if text.strip()
    ]
    # Files that became sources did so with an answer; an import needs no repeating.
    return EarlierMessages(messages, record.turn.files if answer else [])
