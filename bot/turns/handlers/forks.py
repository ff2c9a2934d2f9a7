"""A fork is two turns: one opens a new Slack thread, and the next fills it and runs on."""

from bot.domain.ending import Ending, ending_of
from bot.domain.kinds import TITLE_CHARS, Begin, Fork
from bot.turns.delivery import reply_key
from bot.turns.intake import submit
from bot.turns.run import Run
from bot.views import history
from graphs.context import Person
from graphs.sources.channels import reads
from graphs.timeline.checkpoints import latest
from graphs.timeline.history import Departure

READY = "This branch knows the conversation up to my last reply. The original stays as it is."


async def fork(run: Run, turn: Fork) -> Ending:
    """Open the branch's Slack thread, and submit the `Begin` that fills it."""
    bot, source, departure = run.bot, turn.thread, turn.departure
    await run.access.require_thread()
    pending = None if departure else await bot.pauses.open_in(source)
    standing = pending.waiting if pending and not pending.waiting.interrupt else None
    runs = bool(departure or pending) and not standing
    if departure is None:
        if (point := await latest(bot.engine.persistence.saver(), source.id)) is None:
            return Ending(remark="There is nothing to fork yet. Ask me something first.")
        departure = Departure(point=point)

    title = await _title(run, turn, departure)
    opening = history.fork_opening(turn.user, title, departure, bot.me.link(source))
    ts = await bot.outbox.post(f"{turn.id}/branch", source.at(""), opening)
    branch = source.at(ts)
    first = Begin(
        thread=branch,
        user=turn.user,
        at=ts,
        source=source,
        departure=departure,
        title=title,
        runs=runs,
        standing=standing,
    )
    await submit(bot, first)
    await bot.outbox.post(
        reply_key(turn.id), source, history.forked(turn.user, bot.me.link(branch))
    )
    return Ending()


async def begin(run: Run, turn: Begin) -> Ending:
    """Copy the source thread up to the fork's step, and run on from there if there is work."""
    bot = run.bot
    origin = await bot.threads.get(turn.source)
    await bot.threads.note_fork(turn.thread, turn.source)
    await bot.threads.set(turn.thread, read_ts=turn.at)
    inherited = origin.breakpoints if origin and not turn.departure.step else None
    if inherited is not None:
        await bot.threads.set(turn.thread, breakpoints=inherited.stored())
    await reads.share(bot.database, turn.source.id, turn.thread.id)
    conversation = await run.conversation(breakpoints=inherited)
    if not await run.is_committed():
        await conversation.branch_from(turn.source.id, turn.departure)
        await run.commit()
    if turn.standing:
        # The original can go on from here too.
        return Ending(waiting=turn.standing.model_copy(update={"repeats_work": True}))
    if not turn.runs:
        return Ending(remark=READY)
    await run.require_allowance()
    return ending_of(await conversation.resume(turn.id))


async def _title(run: Run, turn: Fork, departure: Departure) -> str:
    """Return the question that the branch runs, which need not be the thread's first."""
    bot, source = run.bot, turn.thread
    history = bot.engine.conversation(source.id, Person(turn.user), source.place).history
    asked = await history.question_at(departure.point, departure.kept | departure.changes)
    return " ".join(asked.split())[:TITLE_CHARS] or run.thread.title
