"""Following a deletion or an edit into every thread that holds the words.

Each thread gets a `Withdraw` turn, so that erasing is stored before the ack, never meets a running
turn, and goes on after a crash.
"""

from bot.domain.ending import Ending
from bot.domain.kinds import Retry, Withdraw
from bot.domain.thread import Thread
from bot.store.erasure.holders import forks_of, terminal_forks_of
from bot.store.erasure.rewind import Rewind
from bot.store.pauses import PauseRecord
from bot.turns.delivery import reply_key
from bot.turns.intake import submit, withdraw_from
from bot.turns.lineage import lineage
from bot.turns.run import Run
from bot.views.blocks import note

DELETED = "Closed: the question was deleted"
EDITED = "Not approved: the question was edited"
CHANGED = "Not approved: a message or file that it drew on was deleted or edited"


async def withdraw(run: Run, turn: Withdraw) -> Ending:
    """Rewind the thread, close its card, and pass the withdrawal on to its copies and forks."""
    bot = run.bot
    rewind = await Rewind.prepare(bot.engine, turn)
    pending = await bot.pauses.open_in(turn.thread, turn.id) if rewind.cut else None
    asked_by = await _turns_behind(run, pending) if pending else []
    for copy in await rewind.copies():
        await submit(bot, copy)
    if pending and turn.edited_at and await _has_taken_edit(run, turn, asked_by):
        # The card is for the question as edited, but its steps hold the old words. Start it over.
        await submit(bot, Retry(thread=turn.thread, user=pending.asker, failed=pending.id))
        await bot.outbox.settle(reply_key(pending.id), None)
    elif pending:
        is_its_question = not {turn.request, *turn.marks}.isdisjoint(asked_by)
        own = DELETED if turn.kept is None else EDITED
        await bot.outbox.settle(reply_key(pending.id), note(own if is_its_question else CHANGED))
    if rewind.cut:
        await withdraw_from(bot, await terminal_forks_of(bot.database, turn.thread), turn.ids)
    await rewind.apply()
    for fork in await forks_of(bot.database, turn.thread):  # one may be brand new
        await submit(bot, turn.to(Thread.parse(fork)))
    await bot.engine.persistence.purger.try_purge()
    return Ending()


async def _turns_behind(run: Run, pending: PauseRecord) -> list[str]:
    """Return the ids of the turns that led to a pause."""
    paused = await run.bot.ledger.get(pending.id)
    return [each.turn.id for each in await lineage(run.bot.ledger, paused)] if paused else []


async def _has_taken_edit(run: Run, turn: Withdraw, ids: list[str]) -> bool:
    """Return True if one of these turns asked the edited question, or was steered to it."""
    made = await run.bot.offers.corrections_in(turn)
    is_steered = any(taker in ids and each.key == turn.edited_at for taker, each in made)
    return is_steered or any(id.endswith(turn.edited_at) for id in ids)
