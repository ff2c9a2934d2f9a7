"""Settling a team answer: bringing its draft, its cards and the index into line with its row.

A click or a deletion only changes the row, in one statement, so the first of two clicks wins. The
turn that follows can be repeated, and `look_after_answers` starts any that a crash left out.
"""

import logging
import time

from bot.domain.ending import Ending
from bot.domain.kinds import SettleAnswer
from bot.domain.thread import Thread
from bot.services import Bot
from bot.store.citations import change_number
from bot.store.erasure.holders import threads_with_source
from bot.turns.helpdesk.owners import reviewers_of, send_dm
from bot.turns.helpdesk.proposals import compare_with_pages, draft_proposal
from bot.turns.intake import submit, withdraw_from
from bot.turns.run import Run
from bot.views.blocks import note
from bot.views.helpdesk import team_answers as views
from graphs.errors import Failure
from graphs.helpdesk.drafts import digest_of
from graphs.sources.team_answers import SOURCE_PREFIX, TeamAnswer, team_answers

log = logging.getLogger(__name__)

HOLDS_SECONDS = 183 * 86_400
RETRY_SECONDS = 600
DRAFTED = "I drafted a team answer from your reply. Its card is in our DM."
AGED = "It was approved six months ago."


async def settle_later(bot: Bot, answer: TeamAnswer) -> None:
    """Submit the turn that settles a team answer."""
    turn = SettleAnswer(
        thread=Thread.parse(answer.origin),
        user=answer.decided_by or answer.proposer,
        answer=answer.id,
        attempt=f"{answer.version}/{time.time() // RETRY_SECONDS:.0f}",
    )
    await submit(bot, turn)


async def settle(run: Run, turn: SettleAnswer) -> Ending:
    """Draft, publish or close a team answer, as its state requires.

    A step that finds the row changed gives up, since that change has a turn of its own.
    """
    bot, store = run.bot, run.bot.team_answers
    answer = await store.get(turn.answer)
    if answer and answer.state == "proposed":
        answer = await store.change(answer, **await draft_proposal(run, answer))
    if answer and answer.state == "approved" and not answer.is_compared:
        pages = await compare_with_pages(run, answer, [])
        answer = await store.annotate(answer, pages=pages, is_compared=True)
    if answer is None or answer.settled == answer.version:
        return Ending()

    is_asking = answer.needs_decision
    await _replace_older(bot, answer)
    if answer.approved_at and not is_asking:
        await bot.engine.context.library.answers.publish(answer)
    if answer.state == "approved" and answer.contradicted and not is_asking:
        # The pages have not changed, so the change feed would not have their answers rechecked.
        number = change_number(time.time())
        await bot.citations.mark({page.url: number for page in answer.contradicted})
    if answer.state == "erased":
        await _withdraw(bot, answer)
    for key in answer.cards:
        if not (is_asking and key.startswith(_card_key(answer))):
            await bot.outbox.settle(key, views.closed(answer))
    if is_asking:
        await _ask_reviewers(bot, answer)
    else:
        await _tell_outcome(bot, answer)
    await store.annotate(answer, settled=answer.version)
    return Ending()


async def look_after_answers(bot: Bot, now: float) -> None:
    """Have owners asked about answers that are old or whose pages changed, and settle the rest."""
    store, columns = bot.team_answers, team_answers.c
    trusted = await store.where(
        columns.state == "approved", columns.remark == "", columns.is_compared
    )
    changed = await _changed_pages(bot, trusted)
    for answer in trusted:
        titles = [page.title for page in answer.pages if (page.url, page.digest) in changed]
        if titles or now > answer.approved_at + HOLDS_SECONDS:
            await store.change(answer, remark=f"“{titles[0]}” has changed." if titles else AGED)
    await settle_changed(bot)


async def settle_changed(bot: Bot) -> None:
    """Start a turn for each answer that has changed without one, as by an erasure."""
    for answer in await bot.team_answers.where(team_answers.c.settled != team_answers.c.version):
        await settle_later(bot, answer)


async def _withdraw(bot: Bot, answer: TeamAnswer) -> None:
    """Take an erased answer out of the threads that were shown it, and off the disk."""
    if answer.approved_at:
        await withdraw_from(bot, await threads_with_source(bot.database, answer.url), [answer.url])
    await bot.engine.persistence.purger.try_purge()


async def _changed_pages(bot: Bot, answers: list[TeamAnswer]) -> set[tuple[str, str]]:
    """Return the address and old digest of each page that has changed. A failed sync has none."""
    context = bot.engine.context
    documents, pages = context.library.documents, [p for each in answers for p in each.pages]
    names = {p.source for p in pages if not p.source.startswith(SOURCE_PREFIX)}
    try:
        statuses = await documents.statuses(sorted(names.intersection(documents.sources)))
    except Failure:
        return set()
    revisions = {each.name: each.revision for each in statuses if each.tried and not each.failure}
    changed = set()
    for page in (page for page in pages if page.source in revisions):
        revision, digest = bot.page_digests.get(page.url, (None, ""))
        if revision != revisions[page.source]:
            digest = await digest_of(page.url, context)
            bot.page_digests[page.url] = revisions[page.source], digest
        if digest != page.digest:
            changed.add((page.url, page.digest))
    return changed


async def _replace_older(bot: Bot, answer: TeamAnswer) -> None:
    """Have a later reply replace a waiting draft, and an approval the answers it contradicts."""
    columns, older = team_answers.c, []
    if answer.state == "pending" and answer.route == "reply":
        waiting = (columns.state == "pending", columns.route == "reply")
        older = await bot.team_answers.where(*waiting, columns.origin == answer.origin)
        older = [each for each in older if each.messages.keys() < answer.messages.keys()]
    elif answer.state == "approved":
        older = await bot.team_answers.where(
            columns.state == "approved",
            columns.audience == answer.audience,
            columns.approved_at < answer.approved_at,
            columns.url.in_([page.url for page in answer.contradicted]),
        )
    for each in older:
        if replaced := await bot.team_answers.change(each, state="replaced", remark=""):
            await settle_later(bot, replaced)


def _card_key(answer: TeamAnswer, user: str = "") -> str:
    return f"answer/{answer.id}/{answer.version}/{user}"


async def _ask_reviewers(bot: Bot, answer: TeamAnswer) -> None:
    keys = {_card_key(answer, user): user for user in await reviewers_of(bot, answer)}
    if not keys:
        log.warning("no owner or approver may see the team answer %s", answer.id)
    if not await bot.team_answers.annotate(answer, cards=sorted({*answer.cards, *keys})):
        return
    for key, user in keys.items():
        await send_dm(bot, key, user, views.card(answer))
    if answer.state == "pending" and answer.route == "reply":
        bot.outbox.whisper(Thread.parse(answer.origin), answer.proposer, note(DRAFTED), answer.id)


async def _tell_outcome(bot: Bot, answer: TeamAnswer) -> None:
    key = f"answer/{answer.id}/{answer.state}"
    if answer.state == "erased" and answer.owner and answer.approved_at:
        link = bot.me.link(Thread.parse(answer.origin))
        await send_dm(bot, key, answer.owner, views.erased(answer, link))
    is_decided = answer.state in ("approved", "rejected") and answer.decided_by != answer.proposer
    if answer.proposer and (is_decided or (answer.state == "dropped" and answer.remark)):
        await send_dm(bot, key, answer.proposer, views.outcome(answer))
