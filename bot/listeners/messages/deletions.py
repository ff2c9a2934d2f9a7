"""Deleted messages and files, and words that were edited out, are withdrawn wherever they went."""

from collections.abc import Iterable
from difflib import get_close_matches

from bot.domain.kinds import Withdraw
from bot.domain.thread import Thread
from bot.listeners.interaction import Json
from bot.services import Bot
from bot.slack.api import THREAD_GONE
from bot.slack.message_text import files_of, wire_text
from bot.slack.permalinks import Permalink
from bot.store.erasure import holders
from bot.store.erasure.hooks import Erased, run_hooks
from bot.turns.delivery import end_watch
from bot.turns.helpdesk.answers import settle_changed
from bot.turns.helpdesk.questions import withdraw_summary
from bot.turns.intake import stop_silently, submit, withdraw_from
from bot.turns.lineage import turns_of
from graphs.assistant.corrections import Correction
from graphs.text.terms import keywords

SPELLING_LIKENESS = 0.8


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
    for request in (f"{thread.id}:{ts}", *await holders.checks_of(bot.database, thread, ts)):
        await stop_silently(bot, request)
    await _withdraw(bot, thread, ts, [file["id"] for file in files_of(message)])
    if ts == thread.ts:
        # If this is cut short, the watch's next run finds that it cannot post.
        bot.background.start(end_watch(bot, thread, THREAD_GONE))


async def on_changed(bot: Bot, thread: Thread, before: Json, after: Json, question: str) -> None:
    """Withdraw what an edit took out of a message. `question` is the message as it is now asked."""
    standing = {f["id"]: f.get("content") for f in files_of(after) if f.get("mode") != "tombstone"}
    gone = [f["id"] for f in files_of(before) if standing.get(f["id"], "") != f.get("content")]
    if "edited" in after and loses_words(wire_text(before), wire_text(after)):
        await _withdraw(bot, thread, after["ts"], gone, question, after["edited"]["ts"])
    else:
        for file in set(gone).difference(standing):
            await on_file_deleted(bot, file)


async def on_file_deleted(bot: Bot, file: str) -> None:
    await run_hooks(bot.engine.context, Erased(file=file))
    await withdraw_from(bot, await holders.threads_with_file(bot.database, file), [file])


async def withdraw_from_readers(bot: Bot, channel: str, ts: str, noticed_at: str) -> None:
    """Withdraw a message that changed with no event from the threads that found it."""
    link = Permalink(channel, ts).at("")
    readers = await holders.threads_quoting(bot.database, channel, link)
    await withdraw_from(bot, readers, [link], edited_at=noticed_at)


def loses_words(before: str, after: str) -> bool:
    """Whether an edit took anything out, as against adding words or mending their spelling."""
    old, new = set(keywords(before)), set(keywords(after))
    return any(
        not (word.isalpha() and get_close_matches(word, new - old, 1, SPELLING_LIKENESS))
        for word in old - new
    )


async def _withdraw(
    bot: Bot,
    thread: Thread,
    ts: str,
    files: Iterable[str],
    kept: str | None = None,
    edited_at: str = "",
) -> None:
    erased = Erased(channel=thread.channel, ts=ts, is_edit=bool(edited_at))
    await run_hooks(bot.engine.context, erased)
    await settle_changed(bot)
    await withdraw_summary(bot, thread, ts, kept or "")
    message, link = f"{thread.id}:{ts}", Permalink(thread.channel, ts).at("")
    marks = {link, Correction(key=ts, question="").id_for(""), *files}
    for request in (message, *await holders.checks_of(bot.database, thread, ts)):
        marks |= {request, *await _turns_asking(bot, request)}
    marks.discard(f"{thread.id}:{edited_at}")
    withdrawal = Withdraw.of(
        thread, request=message, marks=sorted(marks), kept=kept, edited_at=edited_at
    )
    corrected = await holders.threads_corrected_by(bot.database, message)
    hearers = await holders.with_forks(bot.database, {thread.id, *corrected})
    if corrected:  # its own thread is then in the ledger alone
        hearers.add(thread.id)
    for hearer in hearers:
        await submit(bot, withdrawal.to(Thread.parse(hearer)))
    readers = await holders.threads_quoting(bot.database, thread.channel, link) - hearers
    await withdraw_from(bot, readers, withdrawal.marks, edited_at=edited_at)


async def _turns_asking(bot: Bot, request: str) -> list[str]:
    """The edits and retries under whose ids the same message may have entered its thread."""
    if (asked := await bot.ledger.get(request)) is None:
        return []
    requests = [asked, *await bot.ledger.edits_of(asked.turn)]
    records = [record for each in requests for record in await turns_of(bot.ledger, each)]
    return [record.turn.id for record in records if record.turn.kind != "decide"]
