"""Taking a turn in. When `submit` returns, the turn will run even if this process dies."""

import asyncio
from collections.abc import Iterable, Mapping
from functools import partial
from weakref import WeakValueDictionary

from bot.domain.kinds import Ask, Stop, Withdraw
from bot.domain.thread import Thread, is_bot_id, is_slack_thread
from bot.domain.turn import Turn
from bot.services import Bot
from bot.settings import Settings
from bot.store.erasure.rewind import Rewind
from bot.store.ledger import Receipt
from bot.turns.lineage import turns_of
from bot.views.blocks import note

_thread_locks: WeakValueDictionary[str, asyncio.Lock] = WeakValueDictionary()


async def submit(bot: Bot, turn: Turn) -> bool:
    """Store and enqueue a turn. Returns False for a second copy of an event, or a second click."""
    return (await submit_for_receipt(bot, turn)).is_new


async def submit_for_receipt(bot: Bot, turn: Turn) -> Receipt:
    """Do as `submit` does, and say whether the turn was refused or has to wait."""
    most, may_stop = bot.settings.max_queued_turns, partial(may_act_for, bot.settings, turn.user)
    with bot.backpressure.arrival():
        # The lock stores a thread's turns in the order in which they came.
        async with _thread_locks.setdefault(turn.thread.id, asyncio.Lock()):
            receipt = await bot.ledger.add(
                turn, most, may_stop=may_stop, may_steer=may_steer(bot, turn)
            )
        _signal_stop(bot, receipt.stopped, turn.user)
        _announce_offers(bot, receipt.offered)
        if receipt.is_new and not receipt.is_refused:
            await bot.queue.enqueue(turn.thread.id, turn.id)
    if not receipt.is_new:
        return receipt
    if receipt.is_refused and not turn.is_quiet:
        full = (
            f"The limit of waiting requests in a thread is {most}, and this one has reached it. "
            "Send this one again when I have caught up, or start a new thread."
        )
        bot.background.start(bot.outbox.post(f"{turn.id}/refused", turn.thread, note(full)))
    elif (receipt.ahead or receipt.offered) and _awaits_reply(turn):
        bot.outbox.acknowledge(turn.thread, turn.at)
    return receipt


def _awaits_reply(turn: Turn) -> bool:
    """Return True for a message whose sender should see that it was heard while it waits."""
    is_aside = isinstance(turn, Ask) and turn.is_aside
    return turn.is_message and not is_aside and not isinstance(turn, Stop)


async def stop(bot: Bot, id: str, by: str) -> bool:
    """Stop the turn with this id. Return False if `by` may not, or it has ended."""
    stopped = await bot.ledger.stop(id, by, partial(may_act_for, bot.settings, by))
    _signal_stop(bot, stopped, by)
    return bool(stopped)


async def stop_silently(bot: Bot, id: str) -> None:
    """End the request that a deleted message made, without posting."""
    if request := await bot.ledger.get(id):
        edits = await bot.ledger.edits_of(request.turn)
        for record in [*edits, *await turns_of(bot.ledger, request)]:
            if await bot.ledger.withdraw(record.turn):
                _signal_stop(bot, [record.turn.id], record.turn.asker)


async def withdraw_from(
    bot: Bot, threads: Iterable[str], marks: list[str], *, edited_at: str = ""
) -> None:
    """Erase what these ids and links name from threads that have read or been sent it."""
    for thread in sorted(threads, key=is_slack_thread, reverse=True):
        if is_slack_thread(thread):
            await submit(bot, Withdraw.of(Thread.parse(thread), marks=marks, edited_at=edited_at))
        else:  # a terminal's thread takes no turns, so it is done here and now
            withdrawal = Withdraw(thread=Thread(team="", channel=""), user="", marks=marks)
            await (await Rewind.prepare(bot.engine, withdrawal, thread)).apply()
            await bot.engine.persistence.purger.try_purge()


async def relay_stops(bot: Bot) -> None:
    """Pass on the stops and offers that another worker took, or that came as their turn started."""
    if bot.running:
        for record in await bot.ledger.stopped_or_offered(list(bot.running)):
            if record.stopped_by:
                _signal_stop(bot, [record.turn.id], record.stopped_by)
            else:
                _announce_offers(bot, {record.turn.id: record.offers})


def may_steer(bot: Bot, turn: Turn) -> bool:
    """Return True if a turn may correct another: an edit, or a message that a model can read."""
    if not isinstance(turn, Ask) or turn.is_overheard:
        return False
    is_plain = turn.is_spoken and not (turn.files or turn.handoff or is_bot_id(turn.user))
    return bool(turn.edits) or (is_plain and bot.engine.context.profile.is_capable)


def _announce_offers(bot: Bot, offers: Mapping[str, int]) -> None:
    for id, count in offers.items():
        if running := bot.running.get(id):
            running.notify(count)


def _signal_stop(bot: Bot, turns: Iterable[str], by: str) -> None:
    for id in turns:
        running = bot.running.get(id)
        if running and not running.stopped_by.done():
            running.stopped_by.set_result(by)


def may_act_for(settings: Settings, user: str, asker: str) -> bool:
    """Return True if `user` may decide or stop a request of `asker`.

    The asker and the approvers may. A workflow cannot click, so if there are no approvers, any
    person may act for it.
    """
    if user == asker or user in settings.approvers:
        return True
    return is_bot_id(asker) and not settings.approvers and not is_bot_id(user)
