"""Mentions, DMs and follow-ups: whether a message is for the bot, and what it asks."""

import re
from collections.abc import Iterator
from contextlib import contextmanager

from slack_bolt.async_app import AsyncApp

from bot.domain.kinds import Ask, Stop
from bot.domain.thread import Thread
from bot.listeners.admission import (
    NOT_SAVED,
    UNKNOWN_SENDER,
    admits_bot,
    is_listed,
    needs_lookup,
    refusal,
)
from bot.listeners.interaction import Json
from bot.listeners.messages.deletions import is_deletion, on_changed, on_deleted, on_file_deleted
from bot.listeners.messages.help_channels import is_help_channel, overhear, overhear_edit
from bot.listeners.messages.inbox import serve_after_lookup
from bot.listeners.messages.indexed_channels import follow
from bot.listeners.messages.mention_dedup import Twins
from bot.listeners.messages.thread_commands import WORDS, run_command
from bot.services import Bot
from bot.slack.identity import Identity
from bot.slack.manifest import scope_advice
from bot.slack.message_text import as_markdown, files_of, prose_of, tables_in
from bot.slack.outbox import Outbox
from bot.store.backend.faults import is_storage_fault
from bot.turns.corrections import turn_for_edit
from bot.turns.intake import may_steer, submit
from bot.views.blocks import note
from graphs.tools.tables.pasted import split_tables

SAID_BY_PEOPLE = (None, "file_share", "thread_broadcast", "me_message")
LATE_FILES = "What you attached reached me after I had started without it. Send it again."
ONLY_MENTIONS = "Here I hear only messages that mention me, and I may not get their files."
_ADDRESSES = re.compile(r"<(?:@\w+|!here|!channel|!everyone|!subteam\^\w+)[|>]")


def register(app: AsyncApp, bot: Bot) -> None:
    twins = Twins(bot.slack)

    @app.event("message")
    async def on_message(event: Json) -> None:
        if is_deletion(event):
            await on_deleted(bot, event)
            await follow(bot, event)
            return
        await follow(bot, event)
        if event.get("subtype") == "message_changed":
            await _hear_edit(bot, event)
        elif _is_speech(event):
            if _mentions_bot(bot.me, event):
                twins.note(event)
            await handle_message(bot, _thread_of(bot.me, event), event)

    @app.event("app_mention")
    async def on_mention(event: Json) -> None:
        if _is_speech(event) and (whole := await twins.complete(event)):
            thread = _thread_of(bot.me, event)
            await handle_message(bot, thread, whole)
            if thread.channel in twins.unreadable and (user := event.get("user")):
                advice = f"{ONLY_MENTIONS} {scope_advice(bot.me.scopes)}"
                _whisper(bot.outbox, thread, event, advice, key=f"{thread.channel}/{user}/scopes")

    @app.event("file_deleted")
    async def on_file(event: Json) -> None:
        await on_file_deleted(bot, event["file_id"])

    @app.event("agent_session_stopped")
    async def on_native_stop(event: Json) -> None:
        thread = Thread(team=bot.me.team, channel=event["channel"], ts=event["thread_ts"])
        await submit(bot, Stop(thread=thread, user=event["user"], at=event["event_ts"]))


async def handle_message(bot: Bot, thread: Thread, event: Json) -> None:
    """Serve a message that is for the bot, and note any other."""
    with _reporting_storage_faults(bot, thread, event):
        may_be_for_bot = _is_addressed(bot.me, thread, event) or (
            event["ts"] != thread.ts
            and (event.get("parent_user_id") == bot.me.user or await bot.threads.get(thread))
        )
        if not (may_be_for_bot or is_help_channel(bot, thread.channel)) or bot.me.wrote(event):
            return
        if event.get("user") and (event.get("bot_id") or needs_lookup(bot, _team_of(event))):
            await serve_after_lookup(bot, thread, event, serve_message)
        else:
            await serve_message(bot, thread, event)


async def serve_message(bot: Bot, thread: Thread, event: Json) -> None:
    """A person who posts through an app has a `bot_id` too, so only their account can tell."""
    if (user := event.get("user", "")) in ("", "USLACKBOT"):
        await _hear_bot(bot, thread, event)
    elif not event.get("bot_id"):
        await _hear_person(bot, thread, event)
    elif account := await bot.people.account(user):
        await (_hear_bot if account.is_bot else _hear_person)(bot, thread, event)
    elif is_listed(bot, event):
        await _hear_bot(bot, thread, event)
    else:
        await _hear_person(bot, thread, event, doubt=UNKNOWN_SENDER)


def too_long(bot: Bot, text: str) -> str:
    if len(text) <= (most := bot.settings.max_message_chars):
        return ""
    return f"That is {len(text):,} characters, and I read up to {most:,}. Attach it as a file."


async def _hear_person(bot: Bot, thread: Thread, event: Json, doubt: str = "") -> None:
    """With a `doubt`, they are told that in place of being served."""
    user, ts, is_reply = event["user"], event["ts"], event["ts"] != thread.ts
    said, files = _without_mention(bot.me, event.get("text") or ""), files_of(event)
    word = "" if files else _word_in(said)

    under_bot = is_reply and event.get("parent_user_id") == bot.me.user
    is_early = (
        under_bot and not await bot.threads.get(thread) and await bot.ledger.is_opening(thread)
    )
    if not _is_addressed(bot.me, thread, event):
        if word != "stop" and await _hear_in_help_channel(bot, thread, event, doubt):
            return
        is_follow_up = not _ADDRESSES.search(said) and (
            is_early or await bot.threads.has_the_floor(thread, user, anyway=word == "stop")
        )
        if not is_follow_up:
            aside = Ask(thread=thread, user=user, at=ts, text=said, is_aside=True)
            if not (word or files or _ADDRESSES.search(said)) and await _may_correct(bot, aside):
                await submit(bot, aside)
            await bot.threads.overhear(thread, user, ts)
            return

    text = _question_in(bot, event)
    refused = doubt or await refusal(bot, user, _team_of(event), thread.channel)
    if reason := refused or too_long(bot, text):
        _whisper(bot.outbox, thread, event, reason)
    elif word or not (text or is_reply or files):
        await run_command(bot, word or "help", thread, user, ts)
    else:
        turn = Ask(thread=thread, user=user, at=ts, text=text, files=files, is_early=is_early)
        if not await submit(bot, turn) and files:
            first = await bot.ledger.get(turn.id)
            if first and isinstance(first.turn, Ask) and not first.turn.files:
                _whisper(bot.outbox, thread, event, LATE_FILES)


async def _hear_in_help_channel(bot: Bot, thread: Thread, event: Json, doubt: str) -> bool:
    """Nobody asked the bot, so someone who is not served is not told so."""
    if not is_help_channel(bot, thread.channel):
        return False
    user, text = event["user"], _question_in(bot, event)
    heard = Ask(
        thread=thread,
        user=user,
        at=event["ts"],
        text=text,
        files=files_of(event),
        is_spoken=False,
        is_overheard=True,
    )
    refused = doubt or await refusal(bot, user, _team_of(event), thread.channel)
    return await overhear(bot, heard, event, is_served=not (refused or too_long(bot, text)))


async def _may_correct(bot: Bot, aside: Ask) -> bool:
    """Whether its sender has a question under way here, or a card, which it may be about."""
    if not aside.text or too_long(bot, aside.text) or not may_steer(bot, aside):
        return False
    card = await bot.pauses.open_in(aside.thread)
    waiting = [each.turn for each in await bot.ledger.active_in(aside.thread)]
    return aside.user in [card and card.asker, *(t.asker for t in waiting if aside.may_correct(t))]


async def _hear_edit(bot: Bot, change: Json) -> None:
    event, previous = change["message"] | {"channel": change["channel"]}, None
    if bot.me.wrote(event):
        return
    if "previous_message" in change:
        previous = change["previous_message"] | {"ts": event["ts"]}
    thread, text = _thread_of(bot.me, event), _question_in(bot, event)
    edit = await _turn_for(bot, thread, event, previous) if "edited" in event else None
    if previous:  # first, so that the edited question does not meet the old one
        await on_changed(bot, thread, previous, event, text)
        if previous.get("text") != event.get("text"):
            await overhear_edit(bot, thread, event)
    if edit:
        await submit(bot, edit)


async def _turn_for(bot: Bot, thread: Thread, event: Json, previous: Json | None) -> Ask | None:
    """Slack also reports a link's preview or a new reply as a change. Only new words count."""
    await bot.inbox.edit(thread, event["ts"], event.get("text") or "")
    asked = await bot.ledger.get(f"{thread.id}:{event['ts']}")
    if not (asked and isinstance(asked.turn, Ask) and asked.turn.user == event.get("user")):
        return None
    text, tables = _question_in(bot, event), _pasted(event)
    was_mention = previous and _mentions_bot(bot.me, previous)
    if asked.turn.is_overheard and _mentions_bot(bot.me, event) and not was_mention:
        at = event["edited"]["ts"]  # the mention's own event is taken for a copy of the message
        return asked.turn.model_copy(update={"text": text, "at": at, "is_overheard": False})
    before = _question_in(bot, previous) if previous else asked.turn.text
    has_new_table = bool(previous and tables and tables != _pasted(previous))
    if not text or (text.split() == before.split() and not has_new_table) or _word_in(text):
        return None
    if reason := too_long(bot, text):
        _whisper(bot.outbox, thread, event, reason)
    elif bot.settings.admits(asked.turn.user, thread.channel):
        return await turn_for_edit(bot, asked, text, event["edited"]["ts"], tables)
    return None


def _pasted(event: Json) -> list[Json]:
    return [file for file in files_of(event) if "content" in file]


def _question_in(bot: Bot, event: Json) -> str:
    said = _without_mention(bot.me, event.get("text") or "")
    shared = [each for each in event.get("attachments") or () if each.get("is_share")]
    return _with_tables(bot, prose_of({"text": said, "attachments": shared}), event)


def _word_in(said: str) -> str:
    """The command that the whole message is, if it is one."""
    word = " ".join(said.lower().strip("`.! ").split())
    return word if word in WORDS else ""


async def _hear_bot(bot: Bot, thread: Thread, event: Json) -> None:
    """A bot asks as its `bot_id`, so no reply can mention it and set it off again."""
    sender, ts = event.get("bot_id"), event["ts"]
    if sender and _mentions_bot(bot.me, event) and await admits_bot(bot, thread, event):
        text = _with_tables(bot, _without_mention(bot.me, prose_of(event)), event)
        if reason := too_long(bot, text):
            bot.background.start(bot.outbox.post(f"{thread.id}:{ts}/refused", thread, note(reason)))
        else:
            await submit(
                bot, Ask(thread=thread, user=sender, at=ts, text=text, files=files_of(event))
            )
    elif ts != thread.ts:
        await bot.threads.overhear(thread, "", ts)


def _with_tables(bot: Bot, text: str, event: Json) -> str:
    """The question, with its tables if they fit. They also go along as files.

    Without a capable model, code matches the question's wording, so it must stand alone.
    """
    tables = list(tables_in(event))
    whole = "\n\n".join(filter(None, [text, *map(as_markdown, tables)]))
    if bot.engine.context.profile.is_capable and not too_long(bot, whole):
        return whole
    text = text if tables else split_tables(text).prose
    return "\n\n".join(filter(None, [text, *(as_markdown(t) for t in tables if len(t) == 1)]))


@contextmanager
def _reporting_storage_faults(bot: Bot, thread: Thread, event: Json) -> Iterator[None]:
    try:
        yield
    except Exception as error:
        if is_storage_fault(error) and event.get("user") and _is_addressed(bot.me, thread, event):
            _whisper(bot.outbox, thread, event, NOT_SAVED)
        raise


def _is_speech(event: Json) -> bool:
    return event.get("subtype") in (*SAID_BY_PEOPLE, "bot_message")


def _is_addressed(me: Identity, thread: Thread, event: Json) -> bool:
    """A group DM is like a channel here: it takes a mention."""
    return thread.place.direct or event.get("channel_type") == "im" or _mentions_bot(me, event)


def _thread_of(me: Identity, event: Json) -> Thread:
    ts = event.get("thread_ts") or event["ts"]
    return Thread(team=me.team, channel=event["channel"], ts=ts)


def _team_of(event: Json) -> str:
    return str(event.get("user_team") or event.get("team") or "")


def _mention(me: Identity) -> re.Pattern[str]:
    return re.compile(rf"<@{me.user}(?:\|[^>]*)?>[:,]?")


def _mentions_bot(me: Identity, event: Json) -> bool:
    """An app may put the mention in its blocks. One in a forwarded message does not count."""
    parts = ("text", "blocks", "bot_id") if event.get("bot_id") else ("text",)
    own_words = {part: event.get(part) for part in parts}
    return bool(_mention(me).search(prose_of(own_words)))


def _without_mention(me: Identity, text: str) -> str:
    """In mid-sentence the mention is a word of the question: "what can @Footnote do?"."""
    return "Footnote".join(part for part in _mention(me).split(text) if part.strip()).strip()


def _whisper(outbox: Outbox, thread: Thread, event: Json, text: str, key: str = "") -> None:
    """Said once for each message, or else once for each `key`."""
    # Slack shows a private note in a thread only once that has replies.
    place = thread if event["ts"] != thread.ts else thread.model_copy(update={"ts": ""})
    outbox.whisper(place, event["user"], note(text), key or f"{thread.id}:{event['ts']}")
