"""Closing a person's cards in other threads once a newer card or an answer replaces them."""

from bot.domain.ending import Ending
from bot.domain.kinds import Supersede
from bot.needs import ForRevisions
from bot.store.turn_records import TurnRecord
from bot.turns.intake import submit


async def supersede_older_pauses(bot: ForRevisions, record: TurnRecord, ending: Ending) -> None:
    """Each is closed by a turn of its own thread, so that it cannot race with a click there."""
    turn = record.turn
    if ending.waiting and ending.waiting.pause.topic:
        if not (card := await bot.pauses.get(turn.id)) or not card.is_open:
            return  # it could not be posted
        topics, since = [ending.waiting.pause.topic], card.created_at
    elif ending.answer and ending.answer.settles:
        topics, since = ending.answer.settles, record.created_at
    else:
        return
    for older in await bot.pauses.open_for(turn.asker):
        pause = older.waiting.pause
        if (pause.topic or pause.title) in topics and older.created_at < since:
            await submit(bot, Supersede(thread=older.thread, user=turn.asker, pause=older.id))
