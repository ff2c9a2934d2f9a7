"""Keeps the indexed channels up to date as things happen in them."""

from contextlib import suppress

from slack_bolt.async_app import AsyncApp

from bot.listeners.interaction import Json
from bot.listeners.messages.incoming import IncomingMessage
from bot.services import Bot
from bot.slack.channels.messages import messages_from
from bot.turns.message_changes import withdraw_from_readers
from graphs.errors import Failure
from graphs.resources.priority import background
from graphs.sources.channels.archive import Archive
from graphs.sources.channels.discussions import channel_of
from graphs.sources.channels.updates import reindex, sources_of


def register(app: AsyncApp, bot: Bot) -> None:
    @app.event("channel_deleted")
    @app.event("channel_left")
    @app.event("channel_shared")
    @app.event("group_deleted")
    @app.event("group_left")
    async def on_closed(event: Json) -> None:
        if sources_of(event["channel"], bot.engine.context):
            await Archive(bot.database).drop_channel(event["channel"])
            _sync(bot, event["channel"])
            bot.background.start(bot.engine.persistence.purger.try_purge())

    @app.event("member_joined_channel")
    async def on_joined(event: Json) -> None:
        if event["user"] == bot.me.user:
            _sync(bot, event["channel"])


def follow_message(message: IncomingMessage) -> None:
    """Copy a new message of an indexed channel. Its ack does not wait for that."""
    if _is_followed(message):
        message.bot.background.start(_store(message))


async def follow_edit(message: IncomingMessage) -> None:
    """Copy a changed message before its ack, since its old words must go."""
    if _is_followed(message):
        await _store(message)


def follow_deletion(message: IncomingMessage) -> None:
    """Index a deleted message's thread again. The erasure has taken it out of the archive."""
    if _is_followed(message):
        message.bot.background.start(_reindex(message, purges=True))


async def rescan(bot: Bot) -> None:
    """Copy each indexed channel's whole history again, as its events may have been missed."""
    for channel in _indexed_channels(bot):
        await Archive(bot.database).note_scan(channel, 0, is_whole=True)
        _sync(bot, channel)


async def drop_unnamed(bot: Bot) -> None:
    """Delete the copy of each channel that is no longer to be indexed."""
    index = bot.engine.context.library.documents
    kept = _indexed_channels(bot) if bot.settings.read_channels else ()
    if await Archive(bot.database).keep_only(kept):
        await bot.engine.persistence.purger.try_purge()
        with suppress(Failure):  # the index drops them by itself in a week
            for status in await index.orphans():
                if channel_of(status.name):
                    await index.drop(status.name)


async def withdraw_losses(bot: Bot) -> None:
    """Take what a rescan found deleted or reworded out of the threads that quote it."""
    archive = Archive(bot.database)
    while _indexed_channels(bot) and (losses := await archive.losses()):
        for loss in losses:
            await withdraw_from_readers(bot, loss.channel, loss.id, f"{loss.seen_at:.6f}")
        await bot.engine.persistence.purger.try_purge()
        await archive.settle(losses)


def _indexed_channels(bot: Bot) -> set[str]:
    return set(filter(None, map(channel_of, bot.engine.context.library.documents.sources)))


def _is_followed(message: IncomingMessage) -> bool:
    bot, event = message.bot, message.event
    return bool(sources_of(event["channel"], bot.engine.context)) and not bot.me.wrote(event)


async def _store(message: IncomingMessage) -> None:
    bot, channel, event = message.bot, message.thread.channel, message.event
    archive = Archive(bot.database)
    if copies := await messages_from(bot.me, bot.people, channel, [event]):
        await archive.put(channel, copies[0])
    elif "edited" in event:  # it no longer says anything that is indexed
        await archive.blank(channel, message.ts, float(event["edited"]["ts"]))
    else:
        return
    bot.background.start(_reindex(message, purges="edited" in event))


async def _reindex(message: IncomingMessage, *, purges: bool) -> None:
    engine, thread = message.bot.engine, message.thread
    if purges:  # the archive's old words, even if no thread has read them
        await engine.persistence.purger.try_purge()
    with background():
        await reindex(thread.channel, float(thread.ts), engine.context)


def _sync(bot: Bot, channel: str) -> None:
    async def sync(source: str) -> None:
        with background():
            await bot.engine.context.library.documents.sync(source)

    for source in sources_of(channel, bot.engine.context):
        bot.background.start(sync(source))
