"""The Retry button and the word `retry`: both run a request again for the person who made it."""

from bot.domain.ending import Ending, ending_of
from bot.domain.kinds import Ask, Begin, Decide, Fork, OpenThread, Retry, SetBreakpoints, Withdraw
from bot.domain.turn import Turn
from bot.store.turn_records import TurnRecord
from bot.turns.corrections import corrections_to, read_stopped_messages, stopped_before_reading
from bot.turns.delivery import reply_key
from bot.turns.handlers import forks
from bot.turns.handlers.new_threads import open_thread
from bot.turns.handlers.pauses import close_overtaken_pause, set_breakpoints
from bot.turns.handlers.questions import put_question
from bot.turns.handlers.withdrawals import withdraw
from bot.turns.lineage import lineage
from bot.turns.run import Run
from bot.views import notices
from graphs.assistant.corrections import original_id
from graphs.assistant.state import this_turn

MOVED_ON = "The conversation has moved on since then. Ask again."
NOTHING_ASKED = "There is no question to retry in this thread yet."
NOTHING_OF_YOURS = "You have no question to retry in this thread. Ask one."


async def retry(run: Run, turn: Retry) -> Ending:
    line = await lineage(run.bot.ledger, run.record)
    if stopped := await stopped_before_reading(run.bot, line[-1]):
        await run.require_allowance()
        await read_stopped_messages(run.bot, stopped, await run.conversation(shows_progress=False))
        line = await lineage(run.bot.ledger, run.record)
    request = line[-1].turn
    if isinstance(request, Ask | Begin):
        return await _run_graph_again(run, turn, request, line)
    if isinstance(request, Retry | Decide):  # the line leads back to no request
        return Ending(remark=NOTHING_OF_YOURS if await _last_question(run) else NOTHING_ASKED)
    await _close_failure(run, turn, line)
    # Under this turn's id, since the failure has taken the place of the first one's reply.
    return await _repeat(run, request.model_copy(update={"at": turn.at}))


async def _run_graph_again(
    run: Run, turn: Retry, request: Ask | Begin, line: list[TurnRecord]
) -> Ending:
    """Resume a failed run, run the last question afresh, or put an older one again."""
    is_latest = await _is_latest_in_graph(run, request, line)
    is_midway = isinstance(request, Begin) or any(isinstance(r.turn, Decide) for r in line)
    if is_midway and not is_latest and (turn.failed or isinstance(request, Begin)):
        return Ending(remark=MOVED_ON)
    await close_overtaken_pause(run, turn)
    await _close_failure(run, turn, line)
    corrections = await corrections_to(run.bot, line[-1])
    if corrections and not (is_latest and corrections[-1].is_in(await _last_question(run))):
        run.steering.inherit(corrections[-1])
    if isinstance(request, Ask) and not is_latest:
        return await put_question(run, request, turn.id)
    if isinstance(request, Begin) and not _has_begun(line):
        if any(record.is_committed for record in line):
            await run.commit()  # the thread has been copied
        return await forks.begin(run, request)

    await run.require_allowance()
    conversation = await run.conversation()
    if turn.failed and (await run.is_committed() or await conversation.history.pending()):
        await run.commit()
        return ending_of(await conversation.resume(turn.id))
    return ending_of(await conversation.again(turn.id))


async def _is_latest_in_graph(run: Run, request: Ask | Begin, line: list[TurnRecord]) -> bool:
    """Return True if the last question in the thread's state belongs to this request."""
    ledger = run.bot.ledger
    asked = await ledger.get(original_id(await _last_question(run)))
    if asked is None or asked.turn.thread != request.thread:  # a fork starts with copied questions
        return isinstance(request, Begin)
    return (await lineage(ledger, asked))[-1].turn.id == line[-1].turn.id


async def _last_question(run: Run) -> str:
    """Return the id of the graph's last question, which is that of the turn that put it."""
    conversation = await run.conversation(shows_progress=False)
    return next((str(message.id) for message in this_turn(await conversation.messages())), "")


def _has_begun(line: list[TurnRecord]) -> bool:
    """Return True if a fork has reached an answer, a pause or its word that it is ready."""
    endings = (record.ending for record in line if record.is_committed and record.ending)
    return any(not (ending.failure or ending.stopped_by) for ending in endings)


async def _close_failure(run: Run, turn: Retry, line: list[TurnRecord]) -> None:
    """Take the button off the failure. An answer that offered Retry stays as it is."""
    failed = line[1]
    if failed.ending and failed.ending.failure:
        card = notices.retried(failed.ending.failure, turn.user)
        await run.bot.outbox.settle(reply_key(failed.turn.id), card)


async def _repeat(run: Run, request: Turn) -> Ending:
    """Run again a request that puts no question to the graph."""
    match request:
        case Fork():
            return await forks.fork(run, request)
        case OpenThread():
            return await open_thread(run, request)
        case Withdraw():
            return await withdraw(run, request)
        case SetBreakpoints():
            return await set_breakpoints(run, request)
    return Ending(remark=MOVED_ON)
