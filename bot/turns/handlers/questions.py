"""Turns that put a question to the graph."""

import asyncio

from bot.domain.ending import Ending, ending_of
from bot.domain.kinds import Ask
from bot.domain.lifecycle import Move
from bot.domain.thread import is_bot_id
from bot.turns.corrections import correction_at_card, words_of
from bot.turns.handlers.attachments import ReadAttachments, read_attachments
from bot.turns.handlers.images import read_images
from bot.turns.handlers.pauses import close_overtaken_pause
from bot.turns.helpdesk.questions import look_into
from bot.turns.intake import may_steer
from bot.turns.run import Postponed, Run
from bot.views.blocks import note
from graphs.assistant.extras import extras_of
from graphs.assistant.state import question, this_turn
from graphs.context import Context
from graphs.sources import files
from graphs.sources.supplied import for_question, with_unseen
from graphs.tools.arithmetic import is_expression

WITHOUT_WORDS = "Read this thread and help with what it asks."
ASK_IN_A_DM = (
    "I left out the team's private sources and tools, since not everyone who can read this "
    "conversation may see them. Ask me in a DM to use them."
)
IN_DOUBT = (
    "I left out the team's private sources and tools, since Slack did not confirm who may see "
    "them here. Try again in a minute, or ask me in a DM."
)


async def ask(run: Run, turn: Ask) -> Ending:
    """Deal with any open card, and then put the question to the graph."""
    if turn.is_overheard:
        return await look_into(run, turn)
    if turn.is_early:
        await _wait_for_opening(run, turn)
    card = await run.bot.pauses.open_in(turn.thread, turn.id)
    if turn.is_watch and card and card.is_open:
        return Ending()  # the next run will report the news
    corrected = await _corrects_a_card(run, turn) if card else None
    if corrected:
        turn = corrected
    elif turn.is_aside:
        await run.bot.threads.overhear(turn.thread, turn.user, turn.at)
        return Ending()
    if card:
        await close_overtaken_pause(run, turn, is_correction=bool(corrected))
    return await put_question(run, turn, turn.id)


async def _corrects_a_card(run: Run, turn: Ask) -> Ask | None:
    """If the message corrects the question of its sender's card, return it with that handoff."""
    bot = run.bot
    if turn.edits or not may_steer(bot, turn):
        return None
    await run.require_allowance()
    conversation = await run.conversation(shows_progress=False)
    if (correction := await correction_at_card(bot, turn, conversation)) is None:
        return None
    run.steering.inherit(correction)
    # From the thread, since the card may be a fork's, or that of an earlier correction.
    asked = this_turn(await conversation.messages())[0]
    return turn.model_copy(update={"handoff": extras_of(asked).get("handoff", {})})


async def put_question(run: Run, turn: Ask, key: str) -> Ending:
    """Give the graph a question, with the messages and files around it, under the id `key`."""
    bot = run.bot
    text = await words_of(bot, turn)
    is_sum = is_expression(text)
    if not is_sum:
        await run.require_allowance()
    conversation = await run.conversation()
    context = conversation.context

    earlier = await run.backlog.before(turn)
    attached = await read_attachments(bot.slack, turn.files, earlier.files, context)
    await read_images(run, attached, turn.files, earlier.files, context, is_sum=is_sum)
    sent = [file for file in attached.files if any(file.id == each["id"] for each in turn.files)]
    overheard = [file for file in attached.files if file not in sent]
    if turn.files and not sent and not (text and await _can_do_without(attached, context)):
        return Ending(remark="\n".join([*attached.receipts, *attached.problems]))
    if attached.receipts:
        await bot.outbox.post(f"{key}/imported", turn.thread, note("\n".join(attached.receipts)))
    if not text:
        names = ", ".join(file.name for file in sent or overheard)
        text = f"Summarise {names}." if names else WITHOUT_WORDS

    extras = (
        {} if is_sum and not attached.files else await for_question(text, sent, context, overheard)
    )
    if attached.unseen:
        extras = with_unseen(extras, attached.unseen, context, has_others=bool(sent))
    asked = question(
        key,
        text,
        speaker=(await bot.people.get(turn.user)).name,
        author=turn.user,
        handoff=turn.handoff,
        is_chosen=bool(turn.reading),
        notes=[*earlier.notes, *attached.problems, *extras.pop("notes", [])],
        **extras,
    )
    run.backlog.mark_given(earlier)
    ending = ending_of(await conversation.ask(key, [*earlier.messages, asked]))
    await _explain_withheld(run, turn, text, ending)
    if turn.is_watch and ending.answer and ending.answer.is_unchanged:
        return Ending(remark=" ".join([ending.answer.text, *ending.answer.small_print]))
    return ending


async def _explain_withheld(run: Run, turn: Ask, text: str, ending: Ending) -> None:
    """Tell the asker, once in a thread, if a DM would have given them sources that they need."""
    bot, access, answer = run.bot, run.access, ending.answer
    if not access.withheld or not turn.is_spoken or is_bot_id(turn.user):
        return
    in_dm = {each for each in access.withheld if await access.allows(each, in_dm=True)}
    is_answered = answer and (answer.sources or answer.calculations)
    # Small talk looks for nothing, but nor does a request for a tool that was not offered.
    may_have_missed = not is_answered and (run.progress.trail.searches or bot.settings.mcp_config)
    if not (may_have_missed or await bot.engine.context.library.has_match(text, in_dm)):
        in_dm.clear()
    if access.is_in_doubt or in_dm:
        words = IN_DOUBT if access.is_in_doubt else ASK_IN_A_DM
        bot.outbox.whisper(turn.thread, turn.user, note(words), f"{turn.thread.id}/{turn.user}/dm")


async def _can_do_without(attached: ReadAttachments, context: Context) -> bool:
    """Return True if a question can go on although none of its files became a source."""
    if attached.receipts or attached.unseen:
        return True
    # It must not be answered from another of the thread's files.
    return context.profile.has_model and not await files.attached(context.database, context.thread)


async def _wait_for_opening(run: Run, turn: Ask) -> None:
    """Wait until the thread is open, and let the question that opens it go first."""
    ledger = run.bot.ledger
    while await ledger.is_opening(turn.thread):  # noqa: ASYNC110
        await asyncio.sleep(0.1)
    if any(float(each.turn.at) < float(turn.at) for each in await ledger.active_in(turn.thread)):
        raise Postponed(Move.REQUEUE)
