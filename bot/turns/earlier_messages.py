"""The Slack messages before a question that the graph has not yet read."""

import asyncio
import logging
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from langchain_core.messages import AnyMessage

from bot.domain.kinds import Ask, Withdraw
from bot.domain.mrkdwn import mentions, plain_text
from bot.domain.thread import Thread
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
MOST_MENTIONS = 50  # whose names are looked up
MOST_CHARS = 4000  # of one message
SPARE_SECONDS = 1.5  # for a look that is only a precaution
SAME_SITTING_SECONDS = 3600
FROM_CHANNELS = "(An answer from channel messages, left out here. Read them again if need be.)"
Json = dict[str, Any]


@dataclass(frozen=True)
class EarlierMessages:
    messages: Sequence[AnyMessage] = ()
    files: Sequence[Json] = ()
    notes: Sequence[str] = ()  # for the answer's small print
    read_ts: str = ""  # how far a graph that is given them knows the Slack thread


class Backlog:
    """Reads what the graph has missed of a Slack thread, and notes how far it has been given."""

    def __init__(self, bot: Bot, known: ThreadRecord) -> None:
        self._bot, self._known = bot, known
        self.read_ts = ""  # stored with the turn's ending, so that a rerun reads the same again

    async def before(self, turn: Ask) -> EarlierMessages:
        bot, known, thread = self._bot, self._known, turn.thread
        if turn.at == thread.ts:
            starts_a_dm = thread.place.direct and not turn.handoff
            earlier = await _exchange_before(bot, turn) if starts_a_dm else EarlierMessages()
            return replace(earlier, read_ts=turn.at)
        is_behind = not known.read_ts or float(known.unheard_ts or 0) > float(known.read_ts)
        if not is_behind:
            # Events can be lost, so look even when none was seen, unless Slack's limit is near.
            may_be_behind = turn.is_spoken and not thread.place.direct
            if not (may_be_behind and bot.slack.pace("conversations.replies").reserve()):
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

    def mark_given(self, earlier: EarlierMessages) -> None:
        """Note that the graph is given these. A retried question may be older than what it has."""
        if float(earlier.read_ts or 0) > float(self._known.read_ts or 0):
            self.read_ts = earlier.read_ts


async def _unread(bot: Bot, turn: Ask, since: str) -> EarlierMessages:
    """Return the thread's messages from `since` to the question that were not turns."""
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
    users = [m["user"] for m in kept if "user" in m and not m.get("bot_id")]
    mentioned = mentions(" ".join(map(wire_text, kept)))[:MOST_MENTIONS]
    names = await bot.people.names([*users, *mentioned])
    await bot.threads.note_speakers(thread, users)

    messages, files, notes = [], [], []
    for message in kept:
        posted = [] if bot.me.wrote(message) else files_of(message)
        files += posted
        if wire_text(message).strip() or posted:  # files alone have an author too
            messages.append(_as_overheard(message, posted, thread, names))
    if len(kept) < len(unread):
        notes.append(f"This thread is long: I read {len(kept)} of its earlier messages.")
    # A click or a watch is timed by this host's clock, which may be ahead of Slack's.
    seen = [since, *(m["ts"] for m in fetched if float(m["ts"]) < float(turn.at))]
    read_ts = turn.at if turn.is_spoken else max(seen, key=lambda ts: float(ts or 0))
    return EarlierMessages(messages, files, notes, read_ts)


def _as_overheard(
    message: Json, files: Sequence[Json], thread: Thread, names: Mapping[str, str]
) -> AnyMessage:
    app = message.get("username") or message.get("bot_profile", {}).get("name") or "A bot"
    words = plain_text(wire_text(message), names).strip()
    return question(
        f"{thread.id}:{message['ts']}",
        shorten(words or f"(posted {', '.join(map(name_of, files))})", MOST_CHARS),
        speaker=names.get(message.get("user", ""), app),
        author=message.get("user") or "app",  # so that forgetting them finds it
        overheard=True,
    )


def _cites_messages(answer: Json) -> bool:
    """Return True if our answer quotes channel messages, which may have been erased since."""
    return "/archives/" in wire_text(answer)


def _within(messages: list[Json], chars: int) -> list[Json]:
    """Return the first message, which says what the thread is about, and the latest that fit."""
    latest: list[Json] = []
    for message in reversed(messages[1:][-MOST_MESSAGES:]):
        chars -= min(len(wire_text(message)), MOST_CHARS)
        if chars < 0 and latest:
            break
        latest.append(message)
    return [*messages[:1], *reversed(latest)]


async def _exchange_before(bot: Bot, turn: Ask) -> EarlierMessages:
    """Return the previous question and answer of a DM, where people do not use threads."""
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
    active = await bot.ledger.active_in(record.turn.thread)
    if any(isinstance(each.turn, Withdraw) for each in active):
        return EarlierMessages()  # some of it is being erased
    corrections = await corrections_to(bot, record) if record.offers else []
    name = (await bot.people.get(turn.user)).name
    lines = [(name, corrections[-1].question if corrections else plain_text(record.turn.text))]
    answer = await bot.ledger.latest_answer(record.turn.thread, among=5)
    if answer and record.ending and not (record.ending.failure or record.ending.stopped_by):
        # What was read in a channel stays in the thread whose access to it is checked.
        has_read = await channels_read(bot.database, record.turn.thread.id)
        lines.append(("Footnote", FROM_CHANNELS if has_read else without_citations(answer.text)))
    messages: list[AnyMessage] = [
        question(f"{turn.id}/before/{n}", shorten(text, MOST_CHARS), speaker=who, overheard=True)
        for n, (who, text) in enumerate(lines)
        if text.strip()
    ]
    # Files that became sources did so with an answer; an import needs no repeating.
    return EarlierMessages(messages, record.turn.files if answer else [])
