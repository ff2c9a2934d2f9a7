"""A question in a help channel: looking into it, posting what came of that, and its two buttons."""

import logging
from dataclasses import replace

from bot.domain.ending import Ending
from bot.domain.kinds import Ask, CloseQuestion
from bot.domain.thread import Thread
from bot.domain.turn import Turn
from bot.services import Bot
from bot.slack.api import SlackRefused
from bot.slack.files import name_of
from bot.store.helpdesk import HelpQuestion
from bot.turns.delivery import post_message, redraw_answer, reply_key
from bot.turns.helpdesk.owners import owner_for, send_dm
from bot.turns.helpdesk.transcript import read_thread, words_of, written
from bot.turns.run import Run
from bot.views import answer as answer_view
from bot.views import notices
from bot.views.blocks import note
from bot.views.helpdesk import referrals
from graphs.helpdesk import graph
from graphs.helpdesk.triage import is_taken, triage
from graphs.models.usage import Meter, metered
from graphs.text.phrases import clipped, shorten

log = logging.getLogger(__name__)

SUMMARY_CHARS, THEME_CHARS = 300, 40


async def look_into(run: Run, turn: Ask) -> Ending:
    """Triage a help channel's message, and return an answer or a referral to an owner."""
    bot, thread = run.bot, turn.thread
    question = await bot.help_questions.get(thread)
    if question is None or not _is_ours(question, turn):
        return Ending()
    await run.require_allowance()
    message, earlier = await _unanswered_words(bot, turn)
    context = bot.engine.context_for(await bot.people.get(turn.user), thread.place)
    context = replace(context, access=run.access.grants)

    themes = await bot.help_questions.themes(thread.channel)
    found = await metered(triage(message, earlier, themes, context), run.meter)
    if not found.is_question:
        if question.outcome == "open":
            await bot.help_questions.set(thread, outcome="ignored", summary="", theme="")
        return Ending()
    summary = _summary_of(found.question or message)
    await bot.help_questions.set(thread, summary=summary, theme=shorten(found.theme, THEME_CHARS))

    asked = graph.State(message, [summary, *found.queries], earlier)
    answer, is_complete = await metered(graph.look_into(asked, context), run.meter)
    if is_complete:
        return Ending(answer=answer.model_copy(update={"buttons": referrals.BUTTONS}))
    return Ending(referral=answer)


async def close_question(run: Run, turn: CloseQuestion) -> Ending:
    """Act on "That solved it" or "Ask a person"."""
    bot, thread = run.bot, turn.thread
    question, record = await bot.help_questions.get(thread), await bot.ledger.get(turn.answer)
    if not (question and record):
        return Ending()
    if turn.is_solved:
        await bot.help_questions.set(thread, outcome="solved")
    else:
        owner = owner_for(bot.settings, thread, turn.user)
        await bot.help_questions.set(thread, outcome="handed_over", owner=owner, is_taken_over=True)
        await bot.outbox.post(reply_key(turn.id), thread, referrals.handover(owner, turn.user))
    if record.ending and record.ending.answer:
        await redraw_answer(bot, record.turn, record.ending)
    elif turn.is_solved:  # the answer was erased, so it cannot be drawn again
        bot.outbox.whisper(thread, turn.user, note("Thanks, I marked this as solved."), turn.id)
    return Ending()


async def withdraw_summary(bot: Bot, thread: Thread, ts: str, kept: str) -> None:
    """Replace a question's summary, which may hold erased words, with what is `kept` of it."""
    question = await bot.help_questions.get(thread)
    asked = await bot.ledger.get(f"{thread.id}:{ts}")
    if question and question.outcome != "ignored" and asked and asked.turn.is_quiet:
        await bot.help_questions.set(thread, summary=_summary_of(await words_of(bot, kept)))


async def deliver_quietly(bot: Bot, turn: Turn, ending: Ending) -> None:
    """Post the ending of a turn that nobody is watching, unless the thread has moved on."""
    if ending.failure:
        await report_failure(bot, turn, ending.failure)
    elif isinstance(turn, Ask) and (ending.answer or ending.referral):
        try:
            await _reply(bot, turn, ending)
        except SlackRefused as error:
            cause = notices.CAUSES.get(error.code, f"Slack said {error.code}")
            await report_failure(bot, turn, f"I could not reply: {cause}.")


async def report_failure(bot: Bot, turn: Turn, cause: str) -> None:
    """Log a failure, and hand a question that it concerns to an owner by DM."""
    log.warning("the help desk failed: %s", bot.settings.without_secrets(cause))
    if not isinstance(turn, Ask | CloseQuestion):
        return  # a team answer is taken up again until it is settled
    thread, owner = turn.thread, owner_for(bot.settings, turn.thread)
    await bot.help_questions.set(thread, outcome="failed", owner=owner, is_taken_over=True)
    if owner:
        message = referrals.failure(thread, bot.me.link(thread), cause)
        await send_dm(bot, f"{turn.id}/failure", owner, message)


def _summary_of(words: str) -> str:
    return clipped(words, SUMMARY_CHARS)


def _is_ours(question: HelpQuestion, turn: Ask) -> bool:
    """Return True if the bot should still look into this message."""
    if question.outcome == "ignored":
        return bool(turn.edits)
    return question.outcome == "open" or not question.is_taken_over


async def _unanswered_words(bot: Bot, turn: Ask) -> tuple[str, str]:
    """Return all that the asker has said since Footnote last spoke, and the thread before that."""
    if turn.at == turn.thread.ts:
        return await words_of(bot, turn.text, map(name_of, turn.files)), ""
    lines = await read_thread(bot, turn.thread, turn.at)
    start = max((at + 1 for at, line in enumerate(lines) if line.is_ours), default=0)
    said = [line.text for line in lines[start:] if line.user == turn.user]
    return "\n".join(said) or await words_of(bot, turn.text), written(lines[:start])


async def _reply(bot: Bot, turn: Ask, ending: Ending) -> None:
    thread = turn.thread
    if (question := await bot.help_questions.get(thread)) is None:
        return
    if not await bot.outbox.find(reply_key(turn.id)):  # or a restart is finishing its post
        if await _has_sequel(bot, turn):
            return
        if await _has_colleague_answered(bot, turn, question):
            outcome = "overtaken" if ending.answer else "unanswered"
            await bot.help_questions.set(thread, outcome=outcome, is_taken_over=True)
            return
    if ending.answer:
        parts = answer_view.messages(ending.answer, turn.id, has_history=False)
        for number, message in enumerate(parts):
            await post_message(bot.outbox, reply_key(turn.id, number), thread, message)
        await bot.help_questions.set(thread, outcome="answered")
    elif ending.referral:
        owner = owner_for(bot.settings, thread, turn.user)
        await bot.outbox.post(
            reply_key(turn.id), thread, referrals.referral(owner, ending.referral)
        )
        await bot.help_questions.set(thread, outcome="unanswered", owner=owner, is_taken_over=True)


async def _has_sequel(bot: Bot, turn: Ask) -> bool:
    """Return True if the asker has edited or added to the question, so a later turn reads it."""
    others = [r.turn for r in await bot.ledger.active_in(turn.thread) if not r.stopped_by]
    return any(isinstance(one, Ask) and one.is_overheard and one.id != turn.id for one in others)


async def _has_colleague_answered(bot: Bot, turn: Ask, question: HelpQuestion) -> bool:
    """Return True if Slack shows a reply by an owner, or another that is more than "same here"."""
    lines = await read_thread(bot, turn.thread)
    replies = [line for line in lines if line.user not in ("", turn.user)]
    owners = bot.settings.owners_of(turn.thread.channel)
    if not replies or any(line.user in owners for line in replies):
        return bool(replies)
    meter = Meter()
    found = await metered(is_taken(question.summary, written(replies), bot.engine.context), meter)
    await bot.usage.add(turn.user, meter)
    return found
