"""The listeners for messages. They pass on what may be for the bot, once its sender is known."""

import asyncio
import logging
import time

from slack_bolt.async_app import AsyncApp

from bot.domain.kinds import Stop
from bot.domain.thread import Thread
from bot.listeners.admission import NOT_SAVED, needs_lookup
from bot.listeners.interaction import Json
from bot.listeners.messages import indexed_channels
from bot.listeners.messages.edits import hear_deletion, hear_edit
from bot.listeners.messages.help_channels import is_help_channel
from bot.listeners.messages.incoming import IncomingMessage
from bot.listeners.messages.mention_dedup import MentionDedup
from bot.listeners.messages.questions import serve
from bot.services import Bot
from bot.slack.manifest import scope_advice
from bot.slack.message_text import is_spoken
from bot.store.backend.faults import is_storage_fault
from bot.turns.intake import submit
from bot.turns.message_changes import withdraw_file

log = logging.getLogger(__name__)

LOOKUP_SECONDS = 0.8
ONLY_MENTIONS = "Here I hear only messages that mention me, and I may not get their files."


def register(app: AsyncApp, bot: Bot) -> None:
    mentions = MentionDedup(bot.slack)

    @app.event("message")
    async def on_message(event: Json) -> None:
        if deleted := _deleted_message(bot, event):
            await hear_deletion(deleted)
            indexed_channels.follow_deletion(deleted)
        elif event.get("subtype") == "message_changed":
            after = IncomingMessage(bot, event["message"] | {"channel": event["channel"]})
            before = _as_it_was(bot, event, after.ts) if "previous_message" in event else None
            if not bot.me.wrote(after.event):
                await indexed_channels.follow_edit(after)
                await hear_edit(before, after)
        else:
            message = IncomingMessage(bot, event)
            indexed_channels.follow_message(message)
            if is_spoken(event):
                if message.mentions_bot:
                    mentions.note(event)
                await _hear(message)

    @app.event("app_mention")
    async def on_mention(event: Json) -> None:
        if is_spoken(event) and (whole := await mentions.complete(event)):
            message, channel = IncomingMessage(bot, whole), event["channel"]
            await _hear(message)
            if channel in mentions.unreadable and message.user:
                advice = f"{ONLY_MENTIONS} {scope_advice(bot.me.scopes)}"
                message.whisper(advice, key=f"{channel}/{message.user}/scopes")

    @app.event("file_deleted")
    async def on_file_deleted(event: Json) -> None:
        await withdraw_file(bot, event["file_id"])

    @app.event("agent_session_stopped")
    async def on_native_stop(event: Json) -> None:
        thread = Thread(team=bot.me.team, channel=event["channel"], ts=event["thread_ts"])
        await submit(bot, Stop(thread=thread, user=event["user"], at=event["event_ts"]))


async def resume_inbox(bot: Bot, age: float) -> None:
    """Serve the messages that a crash or a storage fault left, once they are `age` seconds old."""
    for _, event in await bot.inbox.older_than(time.time() - age):
        bot.background.start(_serve_from_inbox(IncomingMessage(bot, event)))


def _deleted_message(bot: Bot, event: Json) -> IncomingMessage | None:
    """Return the message that this event deletes, if it deletes one."""
    if event.get("subtype") == "message_deleted":
        return _as_it_was(bot, event, event["deleted_ts"])
    # A message that has replies is not removed, but changed into a tombstone.
    if (event.get("message") or {}).get("subtype") == "tombstone":
        return _as_it_was(bot, event, event["message"]["ts"])
    return None


def _as_it_was(bot: Bot, change: Json, ts: str) -> IncomingMessage:
    previous = change.get("previous_message") or {}
    return IncomingMessage(bot, previous | {"channel": change["channel"], "ts": ts})


async def _hear(message: IncomingMessage) -> None:
    """Serve a new message if it may be for the bot."""
    bot = message.bot
    try:
        if bot.me.wrote(message.event) or not await _may_be_for_bot(message):
            return
        if message.user and (message.event.get("bot_id") or needs_lookup(bot, message.team)):
            await _serve_after_lookup(message)
        else:
            await serve(message)
    except Exception as error:
        if is_storage_fault(error) and message.user and message.is_addressed:
            message.whisper(NOT_SAVED)
        raise


async def _may_be_for_bot(message: IncomingMessage) -> bool:
    bot, thread = message.bot, message.thread
    if message.is_addressed or message.is_under_bot or is_help_channel(bot, thread.channel):
        return True
    return message.is_reply and await bot.threads.get(thread) is not None


async def _serve_after_lookup(message: IncomingMessage) -> None:
    """Serve a message whose sender only `users.info` can vouch for.

    If Slack is slow to say, the message goes into the inbox before its ack. It cannot be a turn
    yet, since a turn gives its asker a voice in the thread and a place in its queue.
    """
    bot = message.bot
    lookup = bot.background.start(bot.people.account(message.user))
    await asyncio.wait([lookup], timeout=LOOKUP_SECONDS)
    if lookup.done() and lookup.result():
        await serve(message)
    else:
        await bot.inbox.add(message.thread, message.event)
        bot.background.start(_serve_from_inbox(message))


async def _serve_from_inbox(message: IncomingMessage) -> None:
    bot = message.bot
    try:
        await bot.people.account(message.user)
        # It may have been edited or deleted while Slack was being asked.
        if current := await bot.inbox.current(message.thread, message.event):
            await serve(IncomingMessage(bot, current))
    except Exception as error:
        if is_storage_fault(error):
            raise
        log.exception("a message from the inbox could not be served")
    await bot.inbox.remove(message.thread, message.event)
