"""Erases a deleted or edited message or file from the stores, and finds the threads that hold it.

Each of those threads gets a `Withdraw` turn, which `handlers/withdrawals.py` runs.
"""

from collections.abc import Iterable
from difflib import get_close_matches

from bot.domain.kinds import Withdraw
from bot.domain.thread import Thread
from bot.services import Bot
from bot.slack.api import THREAD_GONE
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


def loses_words(before: str, after: str) -> bool:
    """Return True if an edit took anything out, and did not only add words or mend spelling."""
    old, new = set(keywords(before)), set(keywords(after))
    return any(
        not (word.isalpha() and get_close_matches(word, new - old, 1, SPELLING_LIKENESS))
        for word in old - new
    )


async def withdraw_deleted(bot: Bot, thread: Thread, ts: str, files: Iterable[str]) -> None:
    """Stop what a deleted message asked for, and withdraw it with its files."""
    await bot.inbox.withdraw(thread, ts)
    for request in await _requests_from(bot, thread, ts):
        await stop_silently(bot, request)
    await withdraw_message(bot, thread, ts, files)
    if ts == thread.ts:
        # If this is cut short, the watch's next run finds that it cannot post.
        bot.background.start(end_watch(bot, thread, THREAD_GONE))


async def withdraw_message(
    bot: Bot,
    thread: Thread,
    ts: str,
    files: Iterable[str],
    *,
    kept: str | None = None,
    edited_at: str = "",
) -> None:
    """Erase a message from the stores, and put a `Withdraw` turn in each thread that holds it.

    After an edit, `kept` is what the message now asks.
    """
    await run_hooks(
        bot.engine.context, Erased(channel=thread.channel, ts=ts, is_edit=bool(edited_at))
    )
    await settle_changed(bot)
    await withdraw_summary(bot, thread, ts, kept or "")

    own_turn, link = f"{thread.id}:{ts}", Permalink(thread.channel, ts).at("")
    marks = {link, Correction(key=ts, question="").id_for(""), *files}
    for request in await _requests_from(bot, thread, ts):
        marks |= {request, *await _turns_asking(bot, request)}
    marks.discard(f"{thread.id}:{edited_at}")  # the turn that asks the edited question
    withdrawal = Withdraw.of(
        thread, request=own_turn, marks=sorted(marks), kept=kept, edited_at=edited_at
    )

    corrected = await holders.threads_corrected_by(bot.database, own_turn)
    hearers = await holders.with_forks(bot.database, {thread.id, *corrected})
    if corrected:  # its own thread is then in the ledger alone
        hearers.add(thread.id)
    for hearer in hearers:
        await submit(bot, withdrawal.to(Thread.parse(hearer)))
    readers = await holders.threads_quoting(bot.database, thread.channel, link) - hearers
    await withdraw_from(bot, readers, withdrawal.marks, edited_at=edited_at)


async def withdraw_file(bot: Bot, file: str) -> None:
    await run_hooks(bot.engine.context, Erased(file=file))
    await withdraw_from(bot, await holders.threads_with_file(bot.database, file), [file])


async def withdraw_from_readers(bot: Bot, channel: str, ts: str, noticed_at: str) -> None:
    """Withdraw a message that changed with no event from the threads that found it."""
    link = Permalink(channel, ts).at("")
    readers = await holders.threads_quoting(bot.database, channel, link)
    await withdraw_from(bot, readers, [link], edited_at=noticed_at)


async def _requests_from(bot: Bot, thread: Thread, ts: str) -> list[str]:
    """Return the ids of a message's own turn, and of any "Check this" on it."""
    return [f"{thread.id}:{ts}", *await holders.checks_of(bot.database, thread, ts)]


async def _turns_asking(bot: Bot, request: str) -> list[str]:
    """Return the edits and retries under whose ids the same message may have entered its thread."""
    if (asked := await bot.ledger.get(request)) is None:
        return []
    requests = [asked, *await bot.ledger.edits_of(asked.turn)]
    records = [record for each in requests for record in await turns_of(bot.ledger, each)]
    return [record.turn.id for record in records if record.turn.kind != "decide"]
