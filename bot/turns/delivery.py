"""Posting a turn's ending."""

import logging
from contextlib import suppress

from bot.domain.ending import Ending
from bot.domain.kinds import Ask, Turn
from bot.services import Bot
from bot.slack.address import Thread
from bot.slack.api import SlackRefused, Unreachable
from bot.views import answer, notices, pause
from bot.views.blocks import Message, note

log = logging.getLogger(__name__)

BAD_BLOCKS = {"invalid_blocks", "invalid_blocks_format", "msg_too_long", "msg_blocks_too_long"}


def reply_key(turn: str, number: int = 0) -> str:
    return f"{turn}/reply/{number}"


async def deliver(bot: Bot, turn: Turn, ending: Ending) -> None:
    thread = turn.thread
    # A watch's thread is old, so its news also goes to the channel.
    is_news = isinstance(turn, Ask) and turn.is_watch and turn.at != thread.ts
    try:
        for number, message in enumerate(_messages(turn, ending)):
            key = reply_key(turn.id, number)
            broadcast = is_news and not number and bool(ending.answer and ending.answer.sources)
            try:
                await bot.outbox.post(key, thread, message, broadcast=broadcast)
            except SlackRefused as error:
                if error.code not in BAD_BLOCKS:
                    raise
                log.warning("posting as plain text: %s", error)
                await bot.outbox.post(key, thread, notices.unformatted(message))
    except SlackRefused as error:
        log.warning("could not reply: %s", error)
        await _tell_privately(bot, turn, error.code)
        return
    for number, file in enumerate(ending.answer.attachments if ending.answer else ()):
        key = f"{turn.id}/file/{number}"
        try:
            await bot.outbox.upload(key, thread, file)
        except SlackRefused as error:
            fix = f"Slack refused the file {file.name} ({error.code}). Run footnote doctor."
            await bot.outbox.post(key, thread, note(fix))


async def deliver_failure(bot: Bot, turn: Turn, text: str) -> None:
    """In place of an ending that could not be shown."""
    await _drop_pause(bot, turn)
    with suppress(SlackRefused, Unreachable):
        await bot.outbox.post(f"{turn.id}/failure", turn.thread, notices.failure(text, turn.id))


async def _drop_pause(bot: Bot, turn: Turn) -> None:
    """Nobody can answer a card that they never saw."""
    if pending := await bot.pauses.get(turn.id):
        await bot.pauses.close(pending, turn.id)


def _messages(turn: Turn, ending: Ending) -> list[Message]:
    if ending.answer:
        return answer.messages(ending.answer, turn.id)
    if ending.waiting:
        return [pause.card(ending.waiting.pause, turn.id, turn.asker)]
    if ending.failure:
        return [notices.failure(ending.failure, turn.id)]
    if ending.stopped_by:
        return [notices.stopped(ending.stopped_by, ending.remark)]
    return [note(ending.remark)] if ending.remark else []


async def _tell_privately(bot: Bot, turn: Turn, code: str) -> None:
    await _drop_pause(bot, turn)
    await bot.watches.remove(turn.thread)  # it could never post again
    direct = Thread(team=turn.thread.team, channel=turn.user)
    try:
        await bot.outbox.post(f"{turn.id}/lost", direct, notices.undeliverable(turn.thread, code))
    except SlackRefused as error:
        log.warning("could not say so in a DM either: %s", error)
