"""The ending of a turn that was stopped."""

from bot.domain.ending import Ending
from bot.domain.kinds import Ask, Begin, Decide
from bot.domain.turn import Turn
from bot.services import Bot
from bot.slack.channels.access import Access
from bot.store.turn_records import TurnRecord
from bot.turns.corrections import corrections_to
from bot.turns.lineage import lineage
from graphs.errors import Failure
from graphs.events import Answer

MAY_HAVE_RUN = "What was approved may already have been done."
TRY_AGAIN = "Ask again, or say “retry”."


async def stopped_ending(bot: Bot, record: TurnRecord, by: str) -> Ending:
    """Return what a long job has done, or a note that names the request that was stopped."""
    if record.is_withdrawn:
        return Ending()
    if done := await _work_done(bot, record.turn):
        return Ending(answer=done, stopped_by=by)
    first = (await lineage(bot.ledger, record))[-1]
    turn, request = record.turn, first.turn
    if not isinstance(request, Ask | Begin):
        return Ending(stopped_by=by, remark=f"That cancelled {request.description}.")
    if isinstance(request, Ask) and (corrections := await corrections_to(bot, first)):
        request = request.model_copy(update={"text": corrections[-1].question})
    elif isinstance(request, Ask) and request.is_aside:
        return Ending()  # it was not for the bot
    is_approval = isinstance(turn, Decide) and turn.decision.choice in ("approve", "edit")
    advice = MAY_HAVE_RUN if is_approval and record.is_committed else TRY_AGAIN
    return Ending(stopped_by=by, remark=f"That ended {request.description}. {advice}")


async def _work_done(bot: Bot, turn: Turn) -> Answer | None:
    """Return the answer of a long job that can hand back what it has done so far."""
    thread, asker = turn.thread, await bot.people.get(turn.asker)
    access = Access(bot.workspace, thread, turn.asker)
    conversation = bot.engine.conversation(thread.id, asker, thread.place, access=access.grants)
    try:
        return await conversation.wrap_up(turn.id)
    except Failure:  # as when its sources may no longer be shown here
        return None
