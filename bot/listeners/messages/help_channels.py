"""What is said in a help channel without a mention."""

import re

from bot.domain.kinds import Ask
from bot.listeners.messages.incoming import IncomingMessage
from bot.listeners.team_answers import propose_message
from bot.services import Bot
from bot.turns.intake import submit

_OPENS_WITH_A_MENTION = re.compile(r"\W*?<(?:@|!subteam)")


def is_help_channel(bot: Bot, channel: str) -> bool:
    return bool(bot.settings.owners_of(channel)) and bot.engine.context.profile.is_capable


async def overhear(message: IncomingMessage, *, is_served: bool) -> bool:
    """Take in a message for the help desk. Return False to leave it to the usual rules."""
    bot, thread, user = message.bot, message.thread, message.user
    heard = Ask(
        thread=thread,
        user=user,
        at=message.ts,
        text=message.question,
        files=message.files,
        is_spoken=False,
        is_overheard=True,
    )
    may_ask = is_served and heard.text and not _OPENS_WITH_A_MENTION.match(message.said)
    if not message.is_reply:
        if may_ask:
            await bot.help_questions.open(thread, user)
            await submit(bot, heard)
        return True

    question = await bot.help_questions.get(thread)
    if question is None or question.outcome == "ignored":
        return False
    if not question.is_taken_over and await bot.threads.has_the_floor(thread, user):
        return False  # they have mentioned the bot, so this is a conversation like any other
    await bot.threads.overhear(thread, user, message.ts)
    if user != question.asker:
        await bot.help_questions.set(thread, is_taken_over=True)
    elif may_ask and (question.outcome == "open" or not question.is_taken_over):
        await submit(bot, heard)
    is_owner = user in bot.settings.owners_of(thread.channel)
    if is_owner and heard.text and (question.outcome == "open" or question.needs_a_person):
        await propose_message(bot, thread, message.event, user, "reply")
    return True


async def overhear_edit(message: IncomingMessage) -> None:
    """Draft a team answer again from an owner's edited reply, whose old draft may be erased."""
    bot, thread = message.bot, message.thread
    is_owner = message.user in bot.settings.owners_of(thread.channel)
    if is_owner and message.is_reply and "edited" in message.event:
        question = await bot.help_questions.get(thread)
        if question and question.needs_a_person:
            await propose_message(bot, thread, message.event, message.user, "reply")
