"""The buttons on progress, answers and failures."""

import asyncio
import re
from dataclasses import replace
from datetime import UTC, datetime
from typing import cast

from slack_bolt.async_app import AsyncApp

from bot.domain.kinds import Ask, CloseQuestion, Retry
from bot.listeners.interaction import Ack, Interaction, Json
from bot.listeners.team_answers import ask_what_is_right
from bot.services import Bot
from bot.slack.channels.access import Access
from bot.store.turn_records import TurnRecord
from bot.turns.intake import stop, submit
from bot.turns.lineage import ended_unanswered, has_answer
from bot.views import evidence, notices
from bot.views.blocks import View
from bot.views.helpdesk.outdated import note_lines
from bot.views.markdown import escape
from graphs.errors import Failure
from graphs.events import Answer
from graphs.export.names import Format

DUG = "I have already dug into this one. Use the button on the later answer."
GONE = "I no longer have this thread. Ask again."


def register(app: AsyncApp, bot: Bot) -> None:
    exporting: set[str] = set()

    @app.action("stop")
    async def on_stop(ack: Ack, body: Json) -> None:
        click = Interaction(bot, body)
        if not await stop(bot, click.about, click.user):
            record = await _record(click)
            click.tell(
                "That has already ended." if record.ending else notices.not_yours(record.turn.asker)
            )
        await ack()

    @app.action("retry")
    async def on_retry(ack: Ack, body: Json) -> None:
        click = Interaction(bot, body)
        asker = (await _record(click)).turn.asker
        turn = Retry(thread=click.thread, user=click.user, failed=click.about, for_asker=asker)
        if (earlier := await bot.ledger.with_key(turn.once)) and earlier.stopped_by:
            await bot.ledger.free_key(earlier.turn)
        if not await submit(bot, turn):
            click.tell("That has already been retried. Say “retry” to run your last request again.")
        await ack()

    @app.action(re.compile(r"^evidence(\.\w+)?$"))
    async def on_evidence(ack: Ack, body: Json) -> None:
        click = Interaction(bot, body)
        click.show(_evidence(click, await _answer(click)))
        await ack()

    @app.action(re.compile(r"^export\.\d+$"))
    async def on_export(ack: Ack, body: Json) -> None:
        click = Interaction(bot, body)
        bot.background.start(_export(click, await _answer(click), exporting))
        await ack()

    @app.action("deeper")
    async def on_dig_deeper(ack: Ack, body: Json) -> None:
        click = Interaction(bot, body)
        answer = await _answer(click)
        turn = Ask(
            thread=click.thread,
            user=click.user,
            text=escape(answer.question),
            handoff={"name": "research", "brief": {"deeper": True}},
            is_spoken=False,
            deepens=click.about,
        )
        if not await _submit_again(bot, turn):
            earlier = await bot.ledger.with_key(turn.once)
            is_answered = earlier and await has_answer(bot.ledger, earlier)
            click.tell(DUG if is_answered else "I am already digging into this one.")
        await ack()

    @app.action(re.compile(r"^reading\.\d+$"))
    async def on_reading(ack: Ack, body: Json) -> None:
        click = Interaction(bot, body)
        label = (await _answer(click)).buttons[click.page].label
        turn = Ask(
            thread=click.thread,
            user=click.user,
            text=escape(label),
            is_spoken=False,
            reading=f"{click.about}@{click.page}",
        )
        if not await _submit_again(bot, turn):
            click.tell("I have already taken up that reading.")
        await ack()

    @app.action(re.compile(r"^vote\.(up|down)$"))
    async def on_vote(ack: Ack, body: Json) -> None:
        click = Interaction(bot, body)
        await bot.usage.vote(click.about, click.user, helpful=click.action == "vote.up")
        if click.action == "vote.down" and bot.settings.reviewers:
            click.show(ask_what_is_right(click))
        else:
            click.tell("Thanks, noted.")
        await ack()

    @app.action(re.compile(r"^help\.(solved|person)\."))
    async def on_close_question(ack: Ack, body: Json) -> None:
        click, settings = Interaction(bot, body), bot.settings
        if (question := await bot.help_questions.get(click.thread)) is None:
            raise Failure("I no longer have this question.")
        deciders = (question.asker, *settings.owners_of(click.channel), *settings.approvers)
        if click.user not in deciders:
            raise Failure("That is for the asker or an owner to say. If it is wrong, press 👎.")
        is_solved = click.action.startswith("help.solved")
        turn = CloseQuestion(
            thread=click.thread, user=click.user, answer=click.about, is_solved=is_solved
        )
        if not await submit(bot, turn):
            click.tell("That has already been noted.")
        await ack()


async def _submit_again(bot: Bot, turn: Ask) -> bool:
    """Submit a button's question, unless an earlier click is under way or was answered."""
    earlier = await bot.ledger.with_key(turn.once)
    if earlier and await ended_unanswered(bot, earlier):
        await bot.ledger.free_key(earlier.turn)
    return await submit(bot, turn)


async def _evidence(click: Interaction, answer: Answer) -> View:
    await Access(click.bot.workspace, click.thread, click.user).require_evidence(answer)
    ending = (await _record(click)).ending
    return evidence.view(answer, click.about, click.page, ending.summary if ending else "")


async def _export(click: Interaction, answer: Answer, exporting: set[str]) -> None:
    """Post the answer in its thread as a file, once. `exporting` has the files under way."""
    bot, format = click.bot, cast(Format, click.detail)
    if (key := f"{click.about}/export/{format}") in exporting:
        return
    exporting.add(key)
    try:
        await Access(bot.workspace, click.thread, click.user).require_evidence(answer)
        is_posted = await bot.outbox.find(key) is not None
        if not is_posted:
            await _post_file(click, answer, format, key)
        if is_posted or "view" in click.body:  # in a modal they cannot see it arrive
            click.tell("The file is in the thread.")
    except Failure as failure:
        click.tell(str(failure))
    finally:
        exporting.discard(key)


async def _post_file(click: Interaction, answer: Answer, format: Format, key: str) -> None:
    from graphs.export.answers import export  # Word and Excel's libraries would slow the start

    bot, answered = click.bot, datetime.fromtimestamp((await _record(click)).created_at, UTC)
    context = replace(bot.engine.context, now=answered, asker=await bot.people.get(click.user))
    file = await asyncio.to_thread(export, answer, format, context)
    await bot.outbox.upload(key, click.thread, file)


async def _answer(click: Interaction) -> Answer:
    """Return the answer that the button stands under, with a note if it is out of date."""
    ending = (await _record(click)).ending
    if ending is None or ending.answer is None:
        raise Failure(GONE)
    notes = [*note_lines(ending.answer, ending.outdated), *ending.answer.notes]
    return ending.answer.model_copy(update={"notes": notes})


async def _record(click: Interaction) -> TurnRecord:
    """Return the turn whose id the button carries."""
    if (record := await click.bot.ledger.get(click.about)) is None:
        raise Failure(GONE)
    return record
