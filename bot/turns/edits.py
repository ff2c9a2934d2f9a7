"""Taking in an edit of a question."""

from collections.abc import Sequence
from typing import Any

from bot.domain.kinds import Ask
from bot.domain.lifecycle import Stage
from bot.services import Bot
from bot.store.ledger import Ledger
from bot.store.turn_records import TurnRecord
from bot.turns.corrections import corrections_at_cards, words_of
from bot.turns.delivery import reply_key
from bot.turns.lineage import lineage, turns_of
from graphs.assistant.correcting import Correction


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
    if asked.ending and (steered := await _steered_by(bot.ledger, asked)):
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


async def _steered_by(ledger: Ledger, asked: TurnRecord) -> TurnRecord | None:
    """The turn that took this message as a correction."""
    taker = asked.ending.corrected if asked.ending else ""
    return await ledger.get(taker) if taker else None


async def _was_open(bot: Bot, request: TurnRecord, at: str) -> bool:
    """Whether, at Slack's time `at`, the request was running, paused or not yet answered."""
    records = await turns_of(bot.ledger, request)
    if any(record.stage is not Stage.DONE and not record.stopped_by for record in records):
        return True
    last, pending = records[-1], await bot.pauses.open_in(request.turn.thread)
    if pending and pending.id == last.turn.id:
        return True
    posted = None if last.stopped_by else await bot.outbox.find(reply_key(last.turn.id))
    return posted is not None and float(at) < float(posted)
