"""Keeping recent answers true: from a change in the index to a note and a word to the asker.

Each minute, `start_rechecks` reads the change feed and compares words. Only an answer whose quoted
words changed gets a turn, which decides access, asks the judge and posts.
"""

import logging
from collections.abc import Collection
from dataclasses import replace

from bot.domain.ending import Ending, OutdatedNote
from bot.domain.kinds import Recheck
from bot.domain.thread import is_bot_id
from bot.services import Bot
from bot.slack.api import SlackRefused
from bot.slack.permalinks import Permalink
from bot.store.citations import change_number
from bot.store.turn_records import TurnRecord
from bot.turns.delivery import redraw_answer, reply_key
from bot.turns.intake import submit
from bot.turns.run import Run
from bot.views.helpdesk import outdated
from graphs.errors import Failure
from graphs.events import Answer
from graphs.helpdesk.recheck import DoubtedClaim, doubts_about, recheck
from graphs.models.usage import metered
from graphs.resources.priority import background

log = logging.getLogger(__name__)

FEED = "changes"
REREAD_SECONDS = 900  # of the feed, for the answers that were still being written
RETRY_SECONDS = 600  # after a recheck that failed, and twice as long each further time
MOST_COMPARED, MOST_STARTED = 200, 16  # answers in one minute
IN_DOUBT = "Slack did not say who may see an answer's sources, so its recheck has to wait."


async def start_rechecks(bot: Bot, now: float) -> None:
    """Mark the answers whose pages have changed, and start the turns that today's cap allows."""
    if not bot.settings.recheck_answers:
        return
    try:
        with background():
            await _read_feed(bot, now)
            if due := await bot.citations.due():
                await _start(bot, due, now)
    except Failure as failure:
        log.warning("answers could not be compared with their sources: %s", failure)


async def recheck_answer(run: Run, turn: Recheck) -> Ending:
    """Judge an answer again, and tell its asker what no longer holds.

    A note is stored before it is shown, so a second try only shows it. After a failure the answer
    stays due.
    """
    bot = run.bot
    seen, record = await bot.citations.of(turn.answer), await bot.ledger.get(turn.answer)
    posted = await bot.outbox.find(reply_key(turn.answer))
    ending = record.ending if record else None
    if record and posted and ending and ending.answer and await _may_tell(run, turn, ending.answer):
        await _tell(bot, record, await _judge(run, turn, ending, seen), posted)
    await bot.citations.settle(turn.answer, seen)
    return Ending()


async def _read_feed(bot: Bot, now: float) -> None:
    read_until = await bot.cursors.get(FEED)
    if changes := await bot.engine.context.library.documents.changes(change_number(read_until)):
        moves = {one.url: one.url_now for one in changes if one.url_now not in ("", one.url)}
        await bot.citations.mark({one.url: one.number for one in changes}, moves)
        await bot.cursors.set(FEED, max(read_until, now - REREAD_SECONDS))


async def _start(bot: Bot, due: list[tuple[str, int]], now: float) -> None:
    left = bot.settings.daily_rechecks - await bot.citations.rechecks_today()
    starts, comparisons = min(left, MOST_STARTED), MOST_COMPARED
    for answer, number in due:
        if starts <= 0 or comparisons <= 0:
            return
        # A turn's key is taken once, so a failed recheck is tried again when `attempt` changes.
        waited = max(change_number(now) - number, 0) // change_number(RETRY_SECONDS)
        attempt = f"{number}/{waited.bit_length()}"
        if await bot.ledger.with_key(Recheck.key_for(answer, attempt)):
            continue
        comparisons -= 1
        seen, record = await bot.citations.of(answer), await bot.ledger.get(answer)
        if record and record.ending and await _needs_turn(bot, record.ending, seen):
            thread, asker = record.turn.thread, record.turn.asker
            await submit(bot, Recheck(thread=thread, user=asker, answer=answer, attempt=attempt))
            starts -= 1
        else:
            await bot.citations.settle(answer, seen)


async def _needs_turn(bot: Bot, ending: Ending, urls: Collection[str]) -> bool:
    """Return True if there is something to judge or tell. Only that leaves, so it skips access."""
    is_untold = any(note.untold for note in ending.outdated)
    return is_untold or bool(await _new_doubts(bot, ending, urls))


async def _new_doubts(
    bot: Bot, ending: Ending, urls: Collection[str], audiences: Collection[str] | None = None
) -> list[DoubtedClaim]:
    if ending.answer is None:
        return []
    doubts = await doubts_about(ending.answer, urls, bot.engine.context.library, audiences)
    noted = {index for note in ending.outdated for index in note.claims}
    return [one for one in doubts if one.index not in noted and one.digest not in ending.upheld]


async def _may_tell(run: Run, turn: Recheck, answer: Answer) -> bool:
    """Return True if the asker could be given this answer here today."""
    access = run.access
    if not (is_bot_id(turn.user) or run.bot.settings.admits(turn.user, turn.thread.channel)):
        return False
    try:
        await access.require_thread()
        await access.require_evidence(answer)
    except Failure:
        if access.is_in_doubt:
            raise Failure(IN_DOUBT) from None
        return False
    return True


async def _judge(run: Run, turn: Recheck, ending: Ending, urls: Collection[str]) -> Ending:
    """Return the answer's ending, with what the judge finds stored in it."""
    bot, access = run.bot, run.access
    context = bot.engine.context_for(await bot.people.get(turn.user), turn.thread.place)
    context = replace(context, access=access.allows)
    await context.library.answers.refresh()
    audiences = await context.source_audiences()
    if access.is_in_doubt:
        raise Failure(IN_DOUBT)
    if not (ending.answer and (doubts := await _new_doubts(bot, ending, urls, audiences))):
        return ending
    await run.require_allowance()
    found = await metered(recheck(ending.answer, doubts, context), run.meter)
    note = OutdatedNote(
        day=context.today,
        claims=[lapse.claim for lapse in found.lapses],
        is_judged=context.profile.has_judge,
        untold=found.lapses,
    )
    notes = (*ending.outdated, note) if found.lapses else ending.outdated
    upheld = (*ending.upheld, *found.upheld)
    ending = ending.model_copy(update={"outdated": notes, "upheld": upheld})
    await bot.citations.amend(turn.answer, ending, found.urls)
    return ending


async def _tell(bot: Bot, record: TurnRecord, ending: Ending, posted: str) -> None:
    """Add the untold notes to the posted answer, and post each as news for the asker."""
    turn, thread = record.turn, record.turn.thread
    if not (ending.answer and any(note.untold for note in ending.outdated)):
        return
    link = Permalink(thread.channel, posted, thread.ts).at(bot.me.url)
    try:
        await redraw_answer(bot, turn, ending)
        for number, note in enumerate(ending.outdated):
            if note.untold:
                message = outdated.news(ending.answer, note, turn.asker, link)
                await bot.outbox.post(f"{turn.id}/outdated/{number}", thread, message)
    except SlackRefused as error:  # the thread is gone, or its channel is closed to the bot
        log.info("could not say that an answer is out of date: %s", error)
    told = tuple(note.model_copy(update={"untold": []}) for note in ending.outdated)
    await bot.citations.amend(turn.id, ending.model_copy(update={"outdated": told}))
