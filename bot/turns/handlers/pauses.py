"""Handlers for the turns that answer, stop, overtake or wait for a pause."""

from bot.domain.ending import Ending, ending_of
from bot.domain.kinds import Ask, Caution, Decide, SetBreakpoints, Stop, Supersede
from bot.domain.lifecycle import Move
from bot.domain.turn import Turn
from bot.services import Bot
from bot.slack.outbox import Outbox
from bot.store.ledger import Ledger
from bot.store.pauses import PauseRecord
from bot.store.turn_records import TurnRecord
from bot.turns.corrections import corrections_at_cards
from bot.turns.delivery import reply_key
from bot.turns.intake import may_act_for, submit
from bot.turns.lineage import lineage
from bot.turns.repeated_calls import cautions, copies_of
from bot.turns.run import Postponed, Run
from bot.turns.stops import stopped_ending
from bot.views import notices, pause, watches
from bot.views.blocks import note
from graphs.timeline.breakpoints import Breakpoints


def may_decide(bot: Bot, user: str, pending: PauseRecord) -> bool:
    return may_act_for(bot.settings, user, pending.asker)


async def decide(run: Run, turn: Decide) -> Ending:
    """Close the pause's card, and resume the graph with the decision."""
    bot = run.bot
    pending = await bot.pauses.open_in(turn.thread, turn.id)
    if pending is None or pending.id != turn.pause:
        bot.outbox.whisper(turn.thread, turn.user, note(notices.OVERTAKEN))
        return Ending()
    asked, name = pending.waiting.pause, (await bot.people.get(turn.user)).name
    if turn.user != pending.asker and name == (await bot.people.get(pending.asker)).name:
        name = f"{name} ({turn.user})"  # only the asker's name may stand for their consent
    decision = turn.decision.model_copy(update={"by": name, "ticket": turn.id})
    await _close(bot, pending, turn, pause.verdict(asked, decision, turn.user), decision.arguments)
    if decision.choice == "reject" and asked.kind != "approval":
        return Ending()
    await run.require_allowance()

    # If an earlier attempt got this far, an approved tool may have run, so its ticket is void.
    ticket = turn.id if await run.commit() else ""
    await _redraw_copies(bot, pending, turn)
    paused = await bot.ledger.get(pending.id)
    unstepped = bool(paused and paused.ending and paused.ending.unstepped)
    unstepped |= asked.kind == "step" and decision.choice == "finish"
    breakpoints = Breakpoints() if unstepped else None
    conversation = await run.conversation(breakpoints=breakpoints, ticket=ticket)
    ending = ending_of(await conversation.decide(turn.id, pending.waiting, decision))
    return ending.model_copy(update={"unstepped": unstepped})


async def dismiss(run: Run, turn: Stop) -> Ending:
    """Finish the word “stop”: close the open pause, offer to end a watch, or say nothing ran."""
    bot = run.bot
    pending = await bot.pauses.open_in(turn.thread, turn.id)
    has_stopped = await bot.ledger.stopped_by_word(turn)
    if pending and may_decide(bot, turn.user, pending):
        await _close(bot, pending, turn, f"Stopped by <@{turn.user}>")
        if has_stopped:
            return Ending()
        return await stopped_ending(bot, await bot.ledger.get(pending.id) or run.record, turn.user)
    watch = await bot.watches.get(turn.thread)
    if pending and not has_stopped:
        bot.outbox.whisper(turn.thread, turn.user, notices.not_yours(pending.asker))
    elif watch and (watch.owner == turn.user or not has_stopped):
        offer = watches.offer_to_stop(watch, turn.user, bot.me.link)
        bot.outbox.whisper(turn.thread, turn.user, offer)
    elif not has_stopped:
        return Ending(remark="Nothing of yours is running here.")
    return Ending()


async def set_breakpoints(run: Run, turn: SetBreakpoints) -> Ending:
    await run.bot.threads.join(turn.thread, turn.user, turn.at)
    await run.bot.threads.set(turn.thread, breakpoints=turn.breakpoints.stored())
    await run.bot.outbox.post(
        reply_key(turn.id), turn.thread, pause.stepping(turn.breakpoints, turn.thread)
    )
    return Ending()


async def close_superseded_pause(run: Run, turn: Supersede) -> Ending:
    pending = await run.bot.pauses.open_in(turn.thread, turn.id)
    if pending and pending.id == turn.pause:
        await _close(run.bot, pending, turn, "Closed: a newer one in another thread replaced it")
    return Ending()


async def caution(run: Run, turn: Caution) -> Ending:
    """Redraw an open card, in a turn of its own thread so that it cannot race with a click."""
    pending = await run.bot.pauses.open_in(turn.thread)
    if pending and pending.id == turn.pause:
        lines = await cautions(run.bot, pending)
        card = pause.card(pending.waiting.pause, pending.id, pending.asker, lines)
        await run.bot.outbox.settle(reply_key(pending.id), card)
    return Ending()


async def close_overtaken_pause(run: Run, turn: Turn, *, is_correction: bool = False) -> None:
    """Close the open pause for a new question, or raise `Postponed` if the question must wait.

    Only its own asker overtakes a pause: by changing its question, or by asking another after the
    card appeared.
    """
    bot = run.bot
    pending = await bot.pauses.open_in(turn.thread, turn.id)
    if pending is None or await run.is_committed():
        return
    is_theirs = turn.user == turn.asker == pending.asker
    is_changed = is_theirs and (is_correction or await _edits_question_of(bot, turn, pending))
    if not is_changed and (not is_theirs or await _precedes_card(bot.outbox, turn, pending)):
        bot.outbox.whisper(turn.thread, turn.user, notices.waits_for(pending.asker), turn.id)
        raise Postponed(Move.HOLD)
    outcome = "Not approved" if pending.waiting.pause.kind == "approval" else "Left unfinished"
    cause = "changed the question" if is_changed else "asked something new"
    await _close(bot, pending, turn, f"{outcome}: <@{turn.user}> {cause}")
    if pending.is_open and await _has_earlier_question(bot.ledger, turn):
        raise Postponed(Move.REQUEUE)


async def _edits_question_of(bot: Bot, turn: Turn, pending: PauseRecord) -> bool:
    """Return True if the turn is an edit of the question for which the pause waits."""
    if not (isinstance(turn, Ask) and turn.edits and (paused := await bot.ledger.get(pending.id))):
        return False
    request = (await lineage(bot.ledger, paused))[-1].turn
    if isinstance(request, Ask) and turn.edits in (request.id, request.edits):
        return True
    edited = await bot.ledger.get(turn.edits)
    later = await corrections_at_cards(bot, edited) if edited else []
    return any(each.turn.id == request.id for each in later)


async def _precedes_card(outbox: Outbox, turn: Turn, pending: PauseRecord) -> bool:
    """Return True if the turn came before the card: a message by Slack's clock, a click by ours."""
    if not turn.is_message:
        return float(turn.at) < pending.created_at
    card = await outbox.find(reply_key(pending.id))
    return card is not None and float(turn.at) < float(card)


async def _has_earlier_question(ledger: Ledger, turn: Turn) -> bool:
    """Return True if closing the pause has released an earlier question of the same person."""
    others = (record.turn for record in await ledger.active_in(turn.thread))
    return any(each.user == turn.user and float(each.at) < float(turn.at) for each in others)


async def _close(
    bot: Bot,
    pending: PauseRecord,
    turn: Turn,
    verdict: str,
    edits: dict[str, object] | None = None,
) -> None:
    """Close a pause, and put the verdict on its card in place of the buttons."""
    await bot.pauses.close(pending, turn.id)
    card = pause.closed(pending.waiting.pause, pending.id, verdict, edits or {})
    await bot.outbox.settle(reply_key(pending.id), card)
    if not isinstance(turn, Decide):  # a decision waits until it is committed
        await _redraw_copies(bot, pending, turn)


async def _redraw_copies(bot: Bot, card: PauseRecord, turn: Turn) -> None:
    """Have the same call's cards in other branches say what has become of this one."""
    for copy in await copies_of(bot, card):
        if copy.is_open:
            await submit(
                bot, Caution(thread=copy.thread, user=turn.user, at=turn.at, pause=copy.id)
            )


async def supersede_older_pauses(bot: Bot, record: TurnRecord, ending: Ending) -> None:
    """Close the asker's older pauses on the topic that this ending settles or asks anew.

    Each is closed by a turn of its own thread, so that it cannot race with a click there.
    """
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
