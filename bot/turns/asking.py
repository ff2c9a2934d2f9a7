"""Turns that put a question to the graph."""

import asyncio

from bot.domain.ending import Ending, ending_of
from bot.domain.kinds import Ask, Begin, Retry, Turn
from bot.slack.incoming import mentions, plain_text
from bot.turns import attaching, listening
from bot.turns.deciding import clear_the_way
from bot.turns.delivery import reply_key
from bot.turns.forking import begin
from bot.turns.run import Postponed, Run
from bot.views import notices
from bot.views.blocks import note
from graphs import files
from graphs.arithmetic import is_expression
from graphs.assistant.state import question, this_turn
from graphs.research.novelty import NOTHING_NEW

MOVED_ON = "The conversation has moved on since then. Ask again."
WITHOUT_WORDS = "Read this thread and help with what it asks."


async def ask(run: Run, turn: Ask) -> Ending:
    if turn.is_early:
        await _let_the_thread_open(run, turn)
    if turn.is_watch and await run.bot.pauses.open_in(turn.thread):
        return Ending()  # the next run will report the news
    await clear_the_way(run, turn)
    return await _put(run, turn, turn.id)


async def retry(run: Run, turn: Retry) -> Ending:
    bot = run.bot
    conversation = await run.conversation()
    last_asked = [str(message.id) for message in this_turn(await conversation.messages())[:1]]
    attempts = await _attempts(run, turn)
    first = attempts[-1]
    is_unasked = isinstance(first, Ask) and not any(each.id in last_asked for each in attempts)
    if not turn.failed and not last_asked:
        return Ending(remark="There is no question to retry in this thread yet.")
    if turn.failed and not isinstance(first, Ask) and await _asked_since(run, first):
        return Ending(remark=MOVED_ON)
    await clear_the_way(run, turn)
    await run.require_allowance()
    if not turn.failed:
        return ending_of(await conversation.again(turn.id))

    if (failed := await bot.ledger.get(turn.failed)) and failed.ending:
        card = notices.retried(failed.ending.failure, turn.user)
        await bot.outbox.settle(reply_key(turn.failed), card)
    if isinstance(first, Ask) and is_unasked:
        return await _put(run, first, turn.id)
    if isinstance(first, Begin) and not last_asked:
        return await begin(run, first)
    if await conversation.history.pending() or run.record.marked:
        await bot.ledger.mark(turn)
        return ending_of(await conversation.resume(turn.id))
    return ending_of(await conversation.again(turn.id))


async def _asked_since(run: Run, turn: Turn) -> bool:
    later = await run.bot.ledger.latest_in(turn.thread, 50)
    return any(
        isinstance(r.turn, Ask) and r.state == "done" and float(r.turn.at) > float(turn.at)
        for r in later
    )


async def _put(run: Run, turn: Ask, key: str) -> Ending:
    bot = run.bot
    text = plain_text(turn.text, await bot.people.names(mentions(turn.text))).strip()
    is_sum = is_expression(text)
    if not is_sum:
        await run.require_allowance()
    conversation = await run.conversation()
    context = conversation.context

    heard = await listening.catch_up(bot, turn, await run.known())
    taken = await attaching.take(bot, turn.files, heard.files, context)
    remark = "\n".join([*taken.receipts, *taken.problems])
    if (
        turn.files
        and not taken.files
        and not (text and (taken.receipts or context.models.available))
    ):
        return Ending(remark=remark)
    if taken.receipts:
        await bot.outbox.post(f"{key}/imported", turn.thread, note("\n".join(taken.receipts)))
    if not text:
        names = ", ".join(file.name for file in taken.files)
        text = f"Summarise {names}." if names else WITHOUT_WORDS

    extras = (
        {} if is_sum and not taken.files else await files.for_question(text, taken.files, context)
    )
    asked = question(
        key,
        text,
        speaker=(await bot.people.get(turn.user)).name,
        handoff=turn.handoff,
        notes=[*heard.notes, *taken.problems, *extras.pop("notes", [])],
        **extras,
    )
    run.read_ts = heard.read_ts
    ending = ending_of(await conversation.ask(key, [*heard.messages, asked]))
    if turn.is_watch and ending.answer and ending.answer.text == NOTHING_NEW:
        return Ending(remark=" ".join([NOTHING_NEW, *ending.answer.notes]))
    return ending


async def _attempts(run: Run, turn: Retry) -> list[Turn]:
    """This retry, the ones before it, and last the turn that first failed."""
    attempts: list[Turn] = [turn]
    while isinstance(last := attempts[-1], Retry) and last.failed:
        if (record := await run.bot.ledger.get(last.failed)) is None:
            break
        attempts.append(record.turn)
    return attempts


async def _let_the_thread_open(run: Run, turn: Ask) -> None:
    ledger = run.bot.ledger
    while await ledger.is_opening(turn.thread):  # noqa: ASYNC110
        await asyncio.sleep(0.1)
    if any(float(each.turn.at) < float(turn.at) for each in await ledger.active_in(turn.thread)):
        raise Postponed("queued")
