"""The ending of a turn that was stopped."""

from bot.domain.ending import Ending
from bot.domain.kinds import Ask, Begin, Decide
from bot.services import Bot
from bot.store.turn_records import TurnRecord
from bot.turns.corrections import corrections_to
from bot.turns.lineage import lineage

MAY_HAVE_RUN = "What was approved may already have been done."
TRY_AGAIN = "Ask again, or say “retry”."


async def stopped_ending(bot: Bot, record: TurnRecord, by: str) -> Ending:
    """A note that names the request, since one stop word can end several."""
    if record.is_withdrawn:
        return Ending()
    first = (await lineage(bot.ledger, record))[-1]
    turn, request = record.turn, first.turn
    if not isinstance(request, Ask | Begin):
        return Ending(stopped_by=by, remark=f"That cancelled {request.description}.")
    if isinstance(request, Ask) and (corrections := await corrections_to(bot, first)):
        request = request.model_copy(update={"text": corrections[-1].question})
    is_approval = isinstance(turn, Decide) and turn.decision.choice in ("approve", "edit")
    advice = MAY_HAVE_RUN if is_approval and record.is_committed else TRY_AGAIN
    return Ending(stopped_by=by, remark=f"That ended {request.description}. {advice}")
