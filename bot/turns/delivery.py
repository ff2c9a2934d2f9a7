"""Posting a turn's ending, and editing a posted answer."""

import logging
from contextlib import suppress

from bot.domain.ending import Ending
from bot.domain.kinds import CloseQuestion
from bot.domain.thread import Thread, is_bot_id
from bot.domain.turn import Turn
from bot.services import Bot
from bot.slack.api import SlackRefused, Unreachable
from bot.slack.outbox import Outbox
from bot.store.pauses import PauseRecord, Pauses
from bot.turns.repeated_calls import cautions
from bot.views import answer as answer_view
from bot.views import notices, pause, watches
from bot.views.blocks import Message, note
from bot.views.helpdesk.outdated import with_notes
from graphs.errors import Failure
from graphs.events import Answer

log = logging.getLogger(__name__)

BAD_BLOCKS = {"invalid_blocks", "invalid_blocks_format", "msg_too_long", "msg_blocks_too_long"}


def reply_key(turn: str, number: int = 0) -> str:
    """Return the outbox's key for one of the messages of a turn's ending."""
    return f"{turn}/reply/{number}"


async def deliver(bot: Bot, turn: Turn, ending: Ending) -> None:
    """Post an ending with its files. If Slack refuses the thread, tell the person in a DM."""
    thread = turn.thread
    last_ts = ""
    try:
        for number, message in enumerate(await _messages(bot, turn, ending)):
            broadcast = not number and _is_news(turn, ending)
            last_ts = await post_message(
                bot.outbox, reply_key(turn.id, number), thread, message, broadcast
            )
        if ending.answer:
            await _upload_files(bot.outbox, turn, ending.answer, last_ts)
    except SlackRefused as error:
        log.warning("could not reply: %s", error)
        await _tell_privately(bot, turn, error.code)


async def deliver_failure(bot: Bot, turn: Turn, text: str) -> None:
    """Post a failure in place of an ending that could not be shown."""
    await _drop_pause(bot.pauses, turn)
    with suppress(SlackRefused, Unreachable):
        await bot.outbox.post(f"{turn.id}/failure", turn.thread, notices.failure(text, turn.id))


async def end_watch(bot: Bot, thread: Thread, code: str) -> str | None:
    """End the watch of a thread that it can no longer post in. Returns its owner, who is told."""
    if (watch := await bot.watches.get(thread)) is None:
        return None
    message = watches.ended(thread, watch.question, notices.CAUSES[code])
    await _send_dm(bot, f"{thread.id}/watch-ended", watch.owner, message)
    await bot.watches.remove(thread)
    return watch.owner


def _is_news(turn: Turn, ending: Ending) -> bool:
    """Return True if a watch found news. That also goes to the channel, as its thread is old."""
    is_later_run = turn.is_watch and turn.at != turn.thread.ts
    found = ending.answer
    return is_later_run and bool(found and found.claims and found.sources and not found.is_partial)


async def _drop_pause(pauses: Pauses, turn: Turn) -> None:
    """Close the pause of a card that could not be posted, since nobody can answer it."""
    if pending := await pauses.get(turn.id):
        await pauses.close(pending, turn.id)


async def _messages(bot: Bot, turn: Turn, ending: Ending) -> list[Message]:
    if ending.answer:
        return answer_view.messages(ending.answer, turn.id)
    if ending.waiting:
        card = PauseRecord(turn.id, turn.asker, ending.waiting, is_open=True)
        return [pause.card(ending.waiting.pause, turn.id, turn.asker, await cautions(bot, card))]
    if ending.failure:
        return [notices.failure(ending.failure, turn.id)]
    if ending.stopped_by:
        return [notices.stopped(ending.stopped_by, ending.remark)]
    return [note(ending.remark)] if ending.remark else []


async def post_message(
    outbox: Outbox, key: str, thread: Thread, message: Message, broadcast: bool = False
) -> str:
    """Post a message, as plain text if Slack refuses its blocks. Return its `ts`."""
    try:
        return await outbox.post(key, thread, message, broadcast=broadcast)
    except SlackRefused as error:
        if error.code not in BAD_BLOCKS:
            raise
        log.warning("posting as plain text: %s", error)
        return await outbox.post(key, thread, notices.unformatted(message))


async def _upload_files(outbox: Outbox, turn: Turn, sent: Answer, after: str) -> None:
    for number, file in enumerate(sent.attachments):
        key = f"{turn.id}/file/{number}"
        try:
            await outbox.upload(key, turn.thread, file, after=after)
        except Failure as failure:
            log.warning("posting a file as messages: %s", failure)
            for part, message in enumerate(notices.file_as_messages(file, str(failure), sent)):
                await post_message(outbox, f"{key}/part/{part}", turn.thread, message)


async def _tell_privately(bot: Bot, turn: Turn, code: str) -> None:
    await _drop_pause(bot.pauses, turn)
    # After any other refusal, a watch may well be able to post next time.
    owner = await end_watch(bot, turn.thread, code) if code in notices.CAUSES else None
    if turn.user != owner and not is_bot_id(turn.user):
        message = notices.undeliverable(turn.thread, code)
        await _send_dm(bot, f"{turn.id}/lost", turn.user, message)


async def _send_dm(bot: Bot, key: str, user: str, message: Message) -> None:
    try:
        await bot.outbox.post(key, Thread(team=bot.me.team, channel=user), message)
    except SlackRefused as error:
        log.warning("could not say so in a DM either: %s", error)


async def redraw_answer(bot: Bot, turn: Turn, ending: Ending) -> None:
    """Edit a posted answer to show its dated notes, and who closed its question, if anyone."""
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
