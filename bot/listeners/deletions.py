"""A deleted question stops its turn, and a watch ends with its thread."""

from bot.domain.thread import Thread
from bot.listeners.interaction import Json
from bot.services import Bot
from bot.slack.outbox import THREAD_GONE
from bot.turns.delivery import end_watch
from bot.turns.intake import withdraw


def is_deletion(event: Json) -> bool:
    """A message that has replies is not removed, but changed into a tombstone."""
    changed_to = (event.get("message") or {}).get("subtype")
    return event.get("subtype") == "message_deleted" or changed_to == "tombstone"


async def on_deleted(bot: Bot, event: Json) -> None:
    ts = event.get("deleted_ts") or event["message"]["ts"]
    message = event.get("previous_message") or {}
    thread = Thread(team=bot.me.team, channel=event["channel"], ts=message.get("thread_ts") or ts)
    if ts != thread.ts and bot.me.wrote(message):
        return  # as most turns end, their progress message is deleted
    await bot.inbox.withdraw(thread, ts)
    await withdraw(bot, thread, ts)
    if ts == thread.ts:
        # If this is cut short, the watch's next run finds that it cannot post.
        bot.background.start(end_watch(bot, thread, THREAD_GONE))
