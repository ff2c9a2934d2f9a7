"""Edits and deletions. New words correct a question, and lost ones are withdrawn everywhere."""

from collections.abc import Iterable
from difflib import get_close_matches

from bot.domain.kinds import Ask, Withdraw
from bot.domain.thread import Thread
from bot.listeners.admission import too_long
from bot.listeners.interaction import Json
from bot.listeners.messages.help_channels import overhear_edit
from bot.listeners.messages.incoming import IncomingMessage, command_in
from bot.services import Bot
from bot.slack.api import THREAD_GONE
from bot.slack.message_text import wire_text
from bot.slack.permalinks import Permalink
from bot.store.erasure import holders
from bot.store.erasure.hooks import Erased, run_hooks
from bot.turns.corrections import turn_for_edit
from bot.turns.delivery import end_watch
from bot.turns.helpdesk.answers import settle_changed
from bot.turns.helpdesk.questions import withdraw_summary
from bot.turns.intake import stop_silently, submit, withdraw_from
from bot.turns.lineage import turns_of
from graphs.assistant.corrections import Correction
from graphs.text.terms import keywords

SPELLING_LIKENESS = 0.8


async def hear_edit(before: IncomingMessage | None, after: IncomingMessage) -> None:
    """Act on a changed message. Slack also reports a link's preview or a new reply as a change."""
    bot, edit = after.bot, None
    if "edited" in after.event:
        await bot.inbox.edit(after.thread, after.ts, after.event.get("text") or "")
        edit = await _edited_question(before, after)
    if before:  # first, so that the edited question does not meet the old one
        await _withdraw_removed(before, after)
        if before.event.get("text") != after.event.get("text"):
            await overhear_edit(after)
    if edit:
        await submit(bot, edit)


async def hear_deletion(message: IncomingMessage) -> None:
    """Stop what a deleted message asked for, and withdraw it with its files."""
    bot, thread = message.bot, message.thread
    if message.is_reply and bot.me.wrote(message.event):
        return  # as most turns end, their progress message is deleted
    await bot.inbox.withdraw(thread, message.ts)
    for request in await _requests_from(message):
        await stop_silently(bot, request)
    await _withdraw(message, [file["id"] for file in message.files])
    if not message.is_reply:
        # If this is cut short, the watch's next run finds that it cannot post.
        bot.background.start(end_watch(bot, thread, THREAD_GONE))


async def withdraw_file(bot: Bot, file: str) -> None:
    await run_hooks(bot.engine.context, Erased(file=file))
    await withdraw_from(bot, await holders.threads_with_file(bot.database, file), [file])


async def withdraw_from_readers(bot: Bot, channel: str, ts: str, noticed_at: str) -> None:
    """Withdraw a message that changed with no event from the threads that found it."""
    link = Permalink(channel, ts).at("")
    readers = await holders.threads_quoting(bot.database, channel, link)
    await withdraw_from(bot, readers, [link], edited_at=noticed_at)


def loses_words(before: str, after: str) -> bool:
    """Return True if an edit took anything out, and did not only add words or mend spelling."""
    old, new = set(keywords(before)), set(keywords(after))
    return any(
        not (word.isalpha() and get_close_matches(word, new - old, 1, SPELLING_LIKENESS))
        for word in old - new
    )


async def _edited_question(before: IncomingMessage | None, after: IncomingMessage) -> Ask | None:
    """Return the turn that an edit makes, if its message was a question and has new words."""
    bot = after.bot
    asked = await bot.ledger.get(after.id)
    if not (asked and isinstance(asked.turn, Ask) and asked.turn.user == after.user):
        return None
    text, tables, at = after.question, _pasted_tables(after), after.event["edited"]["ts"]
    if asked.turn.is_overheard and after.mentions_bot and not (before and before.mentions_bot):
        # The added mention's own event is taken for a copy of the message, so it is asked here.
        return asked.turn.model_copy(update={"text": text, "at": at, "is_overheard": False})
    has_new_words = text.split() != (before.question if before else asked.turn.text).split()
    has_new_table = before and tables and tables != _pasted_tables(before)
    if not text or not (has_new_words or has_new_table) or command_in(text):
        return None
    if reason := too_long(bot, text):
        after.whisper(reason)
    elif bot.settings.admits(after.user, after.thread.channel):
        return await turn_for_edit(bot, asked, text, at, tables)
    return None


def _pasted_tables(message: IncomingMessage) -> list[Json]:
    return [file for file in message.files if "content" in file]


async def _withdraw_removed(before: IncomingMessage, after: IncomingMessage) -> None:
    """Withdraw the words and files that a change took out of a message."""
    # A pasted table is a file with `content`, and counts as gone if that has changed.
    standing = {f["id"]: f.get("content") for f in after.files if f.get("mode") != "tombstone"}
    gone = [f["id"] for f in before.files if standing.get(f["id"], "") != f.get("content")]
    if "edited" in after.event and loses_words(wire_text(before.event), wire_text(after.event)):
        await _withdraw(after, gone, kept=after.question, edited_at=after.event["edited"]["ts"])
    else:
        for file in set(gone).difference(standing):
            await withdraw_file(after.bot, file)


async def _withdraw(
    message: IncomingMessage, files: Iterable[str], kept: str | None = None, edited_at: str = ""
) -> None:
    """Erase a message from the stores, and put a `Withdraw` turn in each thread that holds it.

    After an edit, `kept` is what the message now asks.
    """
    bot, thread, ts = message.bot, message.thread, message.ts
    await run_hooks(
        bot.engine.context, Erased(channel=thread.channel, ts=ts, is_edit=bool(edited_at))
    )
    await settle_changed(bot)
    await withdraw_summary(bot, thread, ts, kept or "")

    link = Permalink(thread.channel, ts).at("")
    marks = {link, Correction(key=ts, question="").id_for(""), *files}
    for request in await _requests_from(message):
        marks |= {request, *await _turns_asking(bot, request)}
    marks.discard(f"{thread.id}:{edited_at}")  # the turn that asks the edited question
    withdrawal = Withdraw.of(
        thread, request=message.id, marks=sorted(marks), kept=kept, edited_at=edited_at
    )

    corrected = await holders.threads_corrected_by(bot.database, message.id)
    hearers = await holders.with_forks(bot.database, {thread.id, *corrected})
    if corrected:  # its own thread is then in the ledger alone
        hearers.add(thread.id)
    for hearer in hearers:
        await submit(bot, withdrawal.to(Thread.parse(hearer)))
    readers = await holders.threads_quoting(bot.database, thread.channel, link) - hearers
    await withdraw_from(bot, readers, withdrawal.marks, edited_at=edited_at)


async def _requests_from(message: IncomingMessage) -> list[str]:
    """Return the ids of the message's own turn, and of any "Check this" on it."""
    return [message.id, *await holders.checks_of(message.bot.database, message.thread, message.ts)]


async def _turns_asking(bot: Bot, request: str) -> list[str]:
    """Return the edits and retries under whose ids the same message may have entered its thread."""
    if (asked := await bot.ledger.get(request)) is None:
        return []
    requests = [asked, *await bot.ledger.edits_of(asked.turn)]
    records = [record for each in requests for record in await turns_of(bot.ledger, each)]
    return [record.turn.id for record in records if record.turn.kind != "decide"]
