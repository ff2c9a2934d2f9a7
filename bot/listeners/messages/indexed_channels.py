"""Keeps the indexed channels up to date as things happen in them."""

from contextlib import suppress

from slack_bolt.async_app import AsyncApp

from bot.listeners.interaction import Json
from bot.listeners.messages.deletions import is_deletion, withdraw_from_readers
from bot.services import Bot
from bot.slack.channels.messages import messages_from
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


async def follow(bot: Bot, event: Json) -> None:
    """Hear a `message` event. Only an edit holds up its ack, since its old words must go."""
    channel, message = event.get("channel", ""), event.get("message") or event
    if not sources_of(channel, bot.engine.context):
        return
    if is_deletion(event):
        was = event.get("previous_message") or {}
        if not bot.me.wrote(was):
            began = was.get("thread_ts") or event.get("deleted_ts") or message["ts"]
            bot.background.start(_reindex(bot, channel, began, purges=True))
    elif event.get("subtype") == "message_changed":
        if not bot.me.wrote(message):
            await _store(bot, channel, message)
    elif not bot.me.wrote(event):
        bot.background.start(_store(bot, channel, message))


async def rescan(bot: Bot) -> None:
    """Copy each indexed channel's whole history again, as its events may have been missed."""
    for channel in _indexed(bot):
        await Archive(bot.database).note_scan(channel, 0, is_whole=True)
        _sync(bot, channel)


async def drop_unnamed(bot: Bot) -> None:
    """Delete the copy of each channel that is no longer to be indexed."""
    index = bot.engine.context.library.documents
    if await Archive(bot.database).keep_only(_indexed(bot) if bot.settings.read_channels else ()):
        await bot.engine.persistence.purger.try_purge()
        with suppress(Failure):  # the index drops them by itself in a week
            for status in await index.orphans():
                if channel_of(status.name):
                    await index.drop(status.name)


async def withdraw_losses(bot: Bot) -> None:
    """Take what a rescan found deleted or reworded out of the threads that quote it."""
    archive = Archive(bot.database)
    while _indexed(bot) and (losses := await archive.losses()):
        for loss in losses:
            await withdraw_from_readers(bot, loss.channel, loss.id, f"{loss.seen_at:.6f}")
        await bot.engine.persistence.purger.try_purge()
        await archive.settle(losses)


def _indexed(bot: Bot) -> set[str]:
    return set(filter(None, map(channel_of, bot.engine.context.library.documents.sources)))


async def _store(bot: Bot, channel: str, raw: Json) -> None:
    archive = Archive(bot.database)
    messages = await messages_from(bot.me, bot.people, channel, [raw])
    if messages:
        await archive.put(channel, messages[0])
    elif "edited" in raw:  # it no longer says anything that is indexed
        await archive.blank(channel, raw["ts"], float(raw["edited"]["ts"]))
    else:
        return
    began = raw.get("thread_ts") or raw["ts"]
    bot.background.start(_reindex(bot, channel, began, purges="edited" in raw))


async def _reindex(bot: Bot, channel: str, began: str, *, purges: bool) -> None:
    if purges:  # the archive's old words, even if no thread has read them
        await bot.engine.persistence.purger.try_purge()
    with background():
        await reindex(channel, float(began), bot.engine.context)


def _sync(bot: Bot, channel: str) -> None:
    async def sync(source: str) -> None:
        with background():
            await bot.engine.context.library.documents.sync(source)

    for source in sources_of(channel, bot.engine.context):
        bot.background.start(sync(source))
