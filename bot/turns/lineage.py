"""Which request a turn belongs to.

A request is a question, a fork or the like. The decisions and retries that follow it are further
turns of the same request.
"""

from bot.domain.kinds import Ask, Decide, Fork, Retry
from bot.domain.lifecycle import UNENDED
from bot.services import Bot
from bot.store.ledger import Ledger
from bot.store.turn_records import TurnRecord

MOST_PASSED_OVER = 20


async def lineage(ledger: Ledger, record: TurnRecord) -> list[TurnRecord]:
    """Return this turn, the one that it carries on, and so on back to the request."""
    line = [record]
    while earlier := await _carried_on(ledger, line[-1]):
        line.append(earlier)
    return line


async def turns_of(ledger: Ledger, request: TurnRecord) -> list[TurnRecord]:
    """Return the request, and every turn that has carried it on."""
    found = {request.turn.id: request}
    for record in sorted(await ledger.since(request), key=lambda each: each.created_at):
        if (earlier := await _carried_on(ledger, record)) and earlier.turn.id in found:
            found[record.turn.id] = record
    return list(found.values())


async def has_answer(ledger: Ledger, request: TurnRecord) -> bool:
    return any(record.ending and record.ending.answer for record in await turns_of(ledger, request))


async def ended_unanswered(bot: Bot, request: TurnRecord) -> bool:
    """Return True if a request was stopped, failed or dropped, with no answer on its way."""
    records = await turns_of(bot.ledger, request)
    pending = await bot.pauses.open_in(request.turn.thread)
    return not any(
        (record.ending and record.ending.answer)
        or (record.stage in UNENDED and not record.stopped_by)
        or (pending and pending.id == record.turn.id)
        for record in records
    )


async def _carried_on(ledger: Ledger, record: TurnRecord) -> TurnRecord | None:
    """Return the turn that a decision or a retry carries on, and None for a request."""
    match record.turn:
        case Decide(pause=id):
            return await ledger.get(id)
        case Retry(failed=id) if id:
            return await ledger.get(id)
        case Retry():
            earlier = await ledger.requests_before(record, MOST_PASSED_OVER)
            return next((each for each in earlier if _can_be_retried(each)), None)
    return None


def _can_be_retried(record: TurnRecord) -> bool:
    """Return True if the word “retry” can mean this turn.

    It cannot mean a deleted question, or a fork that was made, which goes on in its own thread.
    """
    ending = record.ending
    if ending and ending.corrected:
        return False  # the question that it corrected stands for it
    if isinstance(record.turn, Ask) and record.turn.is_aside:
        return bool(
            ending and (ending.answer or ending.waiting or ending.failure or ending.stopped_by)
        )
    has_succeeded = ending is not None and not (ending.failure or ending.stopped_by)
    return not record.is_withdrawn and not (has_succeeded and isinstance(record.turn, Fork))
