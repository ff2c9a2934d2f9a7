"""Corrections: how a later message or an edit changes the question of a request."""

import asyncio
import logging
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager
from dataclasses import dataclass
from typing import Any

from bot.domain.kinds import Ask
from bot.domain.lifecycle import Stage
from bot.domain.mrkdwn import mentions, plain_text
from bot.services import Bot
from bot.store.turn_records import TurnRecord
from bot.turns.delivery import reply_key
from bot.turns.lineage import lineage, turns_of
from graphs.assistant.classify_correction import corrected_question
from graphs.assistant.conversation import Conversation
from graphs.assistant.corrections import Correction
from graphs.assistant.state import this_turn
from graphs.errors import Failure
from graphs.models.usage import metered
from graphs.tools.arithmetic import is_expression

log = logging.getLogger(__name__)

READING_SECONDS = 30  # a turn stands still no longer for the verdict on a message


async def corrections_to(bot: Bot, request: TurnRecord) -> list[Correction]:
    """Return the corrections that any turn of the request has taken, oldest first."""
    if not (made := await bot.offers.corrections_in(request.turn)):
        return []
    own = {record.turn.id for record in await turns_of(bot.ledger, request)}
    return [correction for taker, correction in made if taker in own]


async def correction_at_card(
    bot: Bot, message: Ask, conversation: Conversation
) -> Correction | None:
    """Return the correction, if the message makes one to the question of its sender's card."""
    card = await bot.pauses.open_in(message.thread, message.id)
    if not (card and card.asker == message.user and (paused := await bot.ledger.get(card.id))):
        return None
    for taker, correction in await bot.offers.corrections_in(message):
        if taker == message.id:  # an earlier attempt at this turn has read it
            return correction
    found = await CorrectionReader(bot, paused, conversation).read(message, [])
    if found:
        await bot.offers.note(message, message, found)
    return found


async def corrections_at_cards(bot: Bot, request: TurnRecord) -> list[TurnRecord]:
    """Return the messages that have taken the request's place by correcting it at a card."""
    made = await bot.offers.corrections_in(request.turn)
    own = {taker for taker, correction in made if taker.endswith(f":{correction.key}")}
    line = [request]
    while own:
        closer = await bot.pauses.closer_of((await turns_of(bot.ledger, line[-1]))[-1].turn.id)
        if not (closer in own and (taker := await bot.ledger.get(closer))):
            break
        line.append(taker)
    return line[1:]


async def stopped_before_reading(bot: Bot, last: TurnRecord) -> list[str]:
    """Return the turns that a stop ended before they read `last`, or an aside that followed it."""
    if not last.stopped_by:
        return []
    has_unread = any(not offer.is_read for offer in await bot.offers.to(last.turn))
    return [*await bot.offers.unread_by(last.turn), *([last.turn.id] if has_unread else [])]


async def read_stopped_messages(bot: Bot, ids: list[str], conversation: Conversation) -> None:
    """Before a retry, read the corrections that one stop ended along with their questions."""
    for id in ids:
        question = await bot.ledger.get(id)
        if question is None or not _is_only_stopped(question):
            continue
        reader, waiting = CorrectionReader(bot, question, conversation), list[Ask]()
        for offer in await bot.offers.to(question.turn):
            if offer.is_read or not _is_only_stopped(await bot.ledger.get(offer.message.id)):
                continue
            if found := await reader.read(offer.message, waiting):
                await bot.offers.accept(question.turn, offer.message, found, was_stopped=True)
            else:
                waiting.append(offer.message)
                await bot.offers.decline(offer.message, question.turn)


def _is_only_stopped(record: TurnRecord | None) -> bool:
    """Return True if a turn was stopped, and not answered, deleted or taken as a correction."""
    if not (record and record.ending) or record.ending.corrected or record.is_withdrawn:
        return False
    is_aside = isinstance(record.turn, Ask) and record.turn.is_aside  # it is stopped silently
    return bool(record.stopped_by if is_aside else record.ending.stopped_by)


async def words_of(bot: Bot, message: Ask) -> str:
    """Return a message as it was typed, with names for its mentions."""
    return plain_text(message.text, await bot.people.names(mentions(message.text))).strip()


@dataclass(frozen=True)
class CorrectionReader:
    """Reads messages against the question of one running turn."""

    bot: Bot
    record: TurnRecord
    conversation: Conversation
    is_awaited: asyncio.Event | None = None  # set once the turn stands still; None if it does now

    async def read(self, message: Ask, waiting: Sequence[Ask]) -> Correction | None:
        """Return the correction that a message makes, or None if it makes none or nothing can tell.

        `waiting` are the asker's earlier messages that turned out to be new questions.
        """
        request = (await lineage(self.bot.ledger, self.record))[-1]
        earlier = await corrections_to(self.bot, request)
        said = await words_of(self.bot, message)
        edited = request.turn.edits if isinstance(request.turn, Ask) else ""
        if message.edits == (edited or request.turn.id):
            return Correction(key=message.at, question=await self._edited(said, earlier))
        is_of_correction = any(message.edits.endswith(f":{each.key}") for each in earlier)
        if is_expression(said) or (message.edits and not is_of_correction):
            return None
        question = earlier[-1].question if earlier else await self._original(request)
        others = [await words_of(self.bot, each) for each in waiting]
        corrected = await self._ask_model(question, said, others)
        return Correction(key=message.at, question=corrected, said=said) if corrected else None

    async def _edited(self, text: str, earlier: list[Correction]) -> str:
        """Return the question after an edit. Mending a typo must not undo "I meant 12 years"."""
        if not (said := [each.said for each in earlier if each.said]):
            return text
        message = (
            f"I have edited my question to read: {text}\n"
            f"Where that edit does not overrule it, what I added still holds: {' '.join(said)}"
        )
        return await self._ask_model(earlier[-1].question, message, []) or text

    async def _original(self, request: TurnRecord) -> str:
        if isinstance(request.turn, Ask):
            return await words_of(self.bot, request.turn) or request.turn.title
        return next((str(m.text) for m in this_turn(await self.conversation.messages())), "")

    async def _ask_model(self, question: str, said: str, waiting: list[str]) -> str | None:
        context = self.conversation.context
        if not context.profile.is_capable:
            return None

        try:
            async with _time_limit(self.is_awaited):
                reading = corrected_question(question, said, context, waiting)
                return await metered(reading, self.conversation.meter)
        except (Failure, TimeoutError) as error:
            log.warning("a message waits its turn unread: %s", type(error).__name__)
            return None


@asynccontextmanager
async def _time_limit(start: asyncio.Event | None) -> AsyncIterator[None]:
    """Allow `READING_SECONDS` from when `start` is set, before which a verdict delays nothing."""
    async with asyncio.timeout(None) as limit:

        async def count_down() -> None:
            if start:
                await start.wait()
            limit.reschedule(asyncio.get_running_loop().time() + READING_SECONDS)

        counting = asyncio.create_task(count_down())
        try:
            yield
        finally:
            counting.cancel()


async def turn_for_edit(
    bot: Bot, asked: TurnRecord, text: str, at: str, tables: Sequence[dict[str, Any]] = ()
) -> Ask | None:
    """Return the edit as a turn if the request was still open, or else keep it for `retry`.

    As a turn it steers the run, or is answered after it if it comes too late for that. If it
    changes the message's pasted `tables` it is a new question, since a correction carries no files.
    """
    original = asked.turn
    assert isinstance(original, Ask)
    changes = {"text": text, "at": at, "edits": original.id, "is_spoken": False, "is_early": False}
    edit, request = original.model_copy(update=changes), asked
    if any(table not in original.files for table in tables):
        uploads = [file for file in original.files if "content" not in file]
        return edit.model_copy(update={"edits": "", "files": [*uploads, *tables]})
    taker = asked.ending.corrected if asked.ending else ""  # the turn that this message corrected
    if taker and (steered := await bot.ledger.get(taker)):
        request = (await lineage(bot.ledger, steered))[-1]
    # An earlier edit that came too late to steer has become a request of its own.
    edits = sorted(await bot.ledger.edits_of(original), key=lambda each: float(each.turn.at))
    requests = [request, *(each for each in edits if not (each.ending and each.ending.corrected))]
    for each in [*requests, *await corrections_at_cards(bot, requests[-1])]:
        if await _was_open(bot, each, at):
            return edit
    if request is asked:
        correction = Correction(key=at, question=await words_of(bot, edit))
        await bot.offers.note(requests[-1].turn, edit, correction)
    return None


async def _was_open(bot: Bot, request: TurnRecord, at: str) -> bool:
    """Return True if, at Slack's time `at`, the request was running, paused or unanswered."""
    records = await turns_of(bot.ledger, request)
    if any(record.stage is not Stage.DONE and not record.stopped_by for record in records):
        return True
    last, pending = records[-1], await bot.pauses.open_in(request.turn.thread)
    if pending and pending.id == last.turn.id:
        return True
    posted = None if last.stopped_by else await bot.outbox.find(reply_key(last.turn.id))
    return posted is not None and float(at) < float(posted)
