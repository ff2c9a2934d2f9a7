"""Editing a posted answer, so that it shows all that has happened to it since."""

from bot.domain.ending import Ending
from bot.domain.kinds import CloseQuestion
from bot.domain.turn import Turn
from bot.services import Bot
from bot.turns.delivery import post_message, reply_key
from bot.views import answer as answer_view
from bot.views.helpdesk.outdated import with_notes


async def redraw_answer(bot: Bot, turn: Turn, ending: Ending) -> None:
    """Show its dated notes, and who closed its question in place of those buttons."""
    if ending.answer is None:
        return
    answer = with_notes(ending.answer, ending.outdated)
    closed = await bot.ledger.with_key(CloseQuestion.key_for(turn.id))
    if closed and isinstance(closing := closed.turn, CloseQuestion):
        name = (await bot.people.get(closing.user)).name
        done = "marked this as solved" if closing.is_solved else "asked for a person"
        notes = [*answer.notes, f"{name} {done}."]
        answer = answer.model_copy(update={"buttons": [], "notes": notes})
    parts = answer_view.messages(answer, turn.id, has_history=not turn.is_quiet)
    for number, message in enumerate(parts):
        if await bot.outbox.find(key := reply_key(turn.id, number)):
            await bot.outbox.settle(key, message)
        else:  # a note has pushed the end of a long answer into one more message
            await post_message(bot.outbox, key, turn.thread, message)
