"""What is said in a help channel without a mention, and the buttons under the answers there."""

import re

from slack_bolt.async_app import AsyncApp

from bot.domain.kinds import Ask, CloseQuestion
from bot.domain.thread import Thread
from bot.listeners.interaction import Ack, Interaction, Json
from bot.listeners.team_answers import propose_message
from bot.services import Bot
from bot.turns.intake import submit
from graphs.errors import Failure

_TO_SOMEONE = re.compile(r"\W*?<(?:@|!subteam)")


def register(app: AsyncApp, bot: Bot) -> None:
    @app.action(re.compile(r"^help\.(solved|person)\."))
    async def on_close(ack: Ack, body: Json) -> None:
        click, settings = Interaction(bot, body), bot.settings
        if (question := await bot.help_questions.get(click.thread)) is None:
            raise Failure("I no longer have this question.")
        if click.user not in (
            question.asker,
            *settings.owners_of(click.channel),
            *settings.approvers,
        ):
            raise Failure("That is for the asker or an owner to say. If it is wrong, press 👎.")
        is_solved = click.action.startswith("help.solved")
        turn = CloseQuestion(
            thread=click.thread, user=click.user, answer=click.about, is_solved=is_solved
        )
        if not await submit(bot, turn):
            click.tell("That has already been noted.")
        await ack()


def is_help_channel(bot: Bot, channel: str) -> bool:
    return bool(bot.settings.owners_of(channel)) and bot.engine.context.profile.is_capable


async def overhear(bot: Bot, heard: Ask, event: Json, *, is_served: bool) -> bool:
    """Take in a message with no mention. Returns False to leave it to the usual rules."""
    thread, user = heard.thread, heard.user
    may_ask = is_served and bool(heard.text) and not _TO_SOMEONE.match(event.get("text") or "")
    if heard.at == thread.ts:
        if may_ask:
            await bot.help_questions.open(thread, user)
            await submit(bot, heard)
        return True

    question = await bot.help_questions.get(thread)
    if question is None or question.outcome == "ignored":
        return False
    is_owner = user in bot.settings.owners_of(thread.channel)
    is_talking = not question.is_taken_over and await bot.threads.has_the_floor(thread, user)
    if is_talking:  # they have mentioned the bot, so this is a conversation like any other
        return False
    await bot.threads.overhear(thread, user, heard.at)
    if user != question.asker:
        await bot.help_questions.set(thread, is_taken_over=True)
    elif may_ask and (question.outcome == "open" or not question.is_taken_over):
        await submit(bot, heard)
    if is_owner and heard.text and (question.outcome == "open" or question.needs_a_person):
        await propose_message(bot, thread, event, user, "reply")
    return True


async def overhear_edit(bot: Bot, thread: Thread, event: Json) -> None:
    """Draft again from an owner's reply, if an edit has just erased its draft or given it one."""
    if "edited" in event and event.get("user") in bot.settings.owners_of(thread.channel):
        question = await bot.help_questions.get(thread)
        if question and question.needs_a_person and event["ts"] != thread.ts:
            await propose_message(bot, thread, event, event["user"], "reply")
