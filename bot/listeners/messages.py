"""Mentions, DMs and follow-ups, and the words that are commands in a thread."""

import re

from slack_bolt.async_app import AsyncApp

from bot.domain.kinds import Ask, Fork, Retry, SetBreakpoints, Stop
from bot.listeners import history
from bot.listeners.access import NOT_SAVED, refusal
from bot.listeners.interaction import Json
from bot.services import Bot
from bot.slack.address import Thread
from bot.slack.reading import wire_text
from bot.store.faults import is_storage_fault
from bot.turns.intake import submit
from bot.views import panels
from bot.views.blocks import Message, note
from graphs.timeline.breakpoints import Breakpoints

SAID_BY_PEOPLE = (None, "file_share", "thread_broadcast", "me_message")
WORDS = ("stop", "retry", "history", "fork", "step on", "step off", "help")
FILE_FACTS = (
    "id",
    "name",
    "size",
    "url_private",
    "url_private_download",
    "permalink",
    "file_access",
)
_ADDRESSES = re.compile(r"<(?:@\w+|!here|!channel|!everyone|!subteam\^\w+)[|>]")


def register(app: AsyncApp, bot: Bot) -> None:
    @app.event("app_mention")
    @app.event("message")
    async def on_message(event: Json) -> None:
        if event.get("subtype") not in (*SAID_BY_PEOPLE, "bot_message"):
            return
        thread = Thread(
            team=bot.me.team, channel=event["channel"], ts=event.get("thread_ts") or event["ts"]
        )
        try:
            await hear(bot, thread, event)
        except Exception as error:
            if is_storage_fault(error) and (
                thread.place.direct or _mention(bot).search(event.get("text", ""))
            ):
                _whisper(bot, thread, event, NOT_SAVED)
            raise

    @app.event("agent_session_stopped")
    async def on_native_stop(event: Json) -> None:
        thread = Thread(team=bot.me.team, channel=event["channel"], ts=event["thread_ts"])
        await submit(bot, Stop(thread=thread, user=event["user"], at=event["event_ts"]))


async def hear(bot: Bot, thread: Thread, event: Json) -> None:
    user, ts, is_reply = event.get("user", ""), event["ts"], event["ts"] != thread.ts
    if event.get("bot_id") or user in ("", "USLACKBOT"):
        if is_reply:
            await bot.threads.overhear(thread, "", ts)
        return
    text, mentioned = _without_mention(bot, event.get("text", ""))
    word = " ".join(text.lower().strip("`.! ").split())
    word = word if word in WORDS and not event.get("files") else ""

    under_bot = is_reply and event.get("parent_user_id") == bot.me.user
    is_early = (
        under_bot and not await bot.threads.get(thread) and await bot.ledger.is_opening(thread)
    )
    if not (mentioned or thread.place.direct or event.get("channel_type") == "im"):
        if not is_reply:
            return
        is_follow_up = not _ADDRESSES.search(text) and (
            is_early or await bot.threads.has_the_floor(thread, user, anyway=word == "stop")
        )
        if not is_follow_up:
            await bot.threads.overhear(thread, user, ts)
            return

    team = event.get("user_team") or event.get("team") or ""
    text = wire_text(
        {
            "text": text,
            "attachments": [a for a in event.get("attachments", []) if a.get("is_share")],
        }
    )
    if reason := await refusal(bot, user, team, thread.channel) or too_long(bot, text):
        _whisper(bot, thread, event, reason)
    elif word or not (text or is_reply or event.get("files")):
        await obey(bot, word or "help", thread, user, ts)
    else:
        files = [{k: file[k] for k in FILE_FACTS if k in file} for file in event.get("files", [])]
        await submit(
            bot, Ask(thread=thread, user=user, at=ts, text=text, files=files, is_early=is_early)
        )


async def obey(bot: Bot, word: str, thread: Thread, user: str, ts: str) -> None:
    here, key = thread, f"{thread.id}:{ts}/{word}"
    if ts == thread.ts and thread.place.direct and not word.startswith("step"):
        # People do not thread their DMs.
        busy = await bot.ledger.busy_in(thread) if word == "stop" else None
        thread = busy or await bot.threads.latest_in(thread) or thread

    async def post_history() -> None:
        await bot.outbox.post(key, here, Message("History", await history.page(bot, thread, user)))

    match word:
        case "help":
            message = Message("What I can do", panels.help_blocks(bot.engine.context))
            bot.background.start(bot.outbox.post(key, here, message))
        case "history":
            bot.background.start(post_history())
        case "stop":
            await submit(bot, Stop(thread=thread, user=user, at=ts))
        case "retry":
            await submit(bot, Retry(thread=thread, user=user, at=ts))
        case "fork":
            await submit(bot, Fork(thread=thread, user=user, at=ts))
        case _:
            breakpoints = Breakpoints(everywhere=word == "step on")
            await submit(
                bot, SetBreakpoints(thread=thread, user=user, at=ts, breakpoints=breakpoints)
            )


def too_long(bot: Bot, text: str) -> str:
    if len(text) <= (most := bot.settings.max_message_chars):
        return ""
    return f"That is {len(text):,} characters, and I read up to {most:,}. Attach it as a file."


def _mention(bot: Bot) -> re.Pattern[str]:
    return re.compile(rf"<@{bot.me.user}(?:\|[^>]*)?>[:,]?")


def _without_mention(bot: Bot, text: str) -> tuple[str, bool]:
    """In mid-sentence the mention is a word of the question: "what can @Footnote do?"."""
    first, *rest = _mention(bot).split(text)
    parts = [part for part in (first, *rest) if part.strip()]
    return "Footnote".join(parts).strip(), bool(rest)


def _whisper(bot: Bot, thread: Thread, event: Json, text: str) -> None:
    # Slack shows a private note in a thread only once that has replies.
    place = thread if event["ts"] != thread.ts else thread.model_copy(update={"ts": ""})
    bot.outbox.whisper(place, event["user"], note(text), key=f"{thread.id}:{event['ts']}")
