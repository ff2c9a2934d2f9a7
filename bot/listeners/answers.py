"""The buttons on progress, answers and failures."""

import re

from slack_bolt.async_app import AsyncApp

from bot.domain.kinds import Ask, Retry
from bot.listeners.interaction import Ack, Interaction, Json
from bot.services import Bot
from bot.slack.markdown import escape
from bot.store.ledger import Record
from bot.turns.intake import stop, submit
from bot.views import evidence, notices
from graphs.errors import Failure
from graphs.events import Answer

GONE = "I no longer have this thread. Ask again."


def register(app: AsyncApp, bot: Bot) -> None:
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
        await _record(click)
        if not await submit(bot, Retry(thread=click.thread, user=click.user, failed=click.about)):
            click.tell("That has already been retried. Say “retry” to run the last question again.")
        await ack()

    @app.action(re.compile(r"^evidence"))
    async def on_evidence(ack: Ack, body: Json) -> None:
        click = Interaction(bot, body)
        answer = await _answer(click)
        click.show(evidence.view(answer, click.about, click.page))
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
        if not await submit(bot, turn):
            click.tell("I have already dug into this one. Use the button on the later answer.")
        await ack()

    @app.action(re.compile(r"^vote\."))
    async def on_vote(ack: Ack, body: Json) -> None:
        click = Interaction(bot, body)
        await bot.usage.vote(click.about, click.user, helpful=click.action == "vote.up")
        click.tell("Thanks, noted.")
        await ack()


async def _answer(click: Interaction) -> Answer:
    ending = (await _record(click)).ending
    if ending is None or ending.answer is None:
        raise Failure(GONE)
    return ending.answer


async def _record(click: Interaction) -> Record:
    if (record := await click.bot.ledger.get(click.about)) is None:
        raise Failure(GONE)
    return record
