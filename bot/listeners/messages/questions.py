"""Mentions, DMs and follow-ups: whether a message asks the bot, and the turn that it makes."""

import re

from bot.domain.kinds import Ask
from bot.listeners.admission import admits_bot, is_allowed_bot, too_long
from bot.listeners.messages.help_channels import is_help_channel, overhear
from bot.listeners.messages.incoming import IncomingMessage
from bot.listeners.messages.thread_commands import run_command
from bot.turns.intake import may_steer, submit
from bot.views.blocks import note

LATE_FILES = "What you attached reached me after I had started without it. Send it again."
UNKNOWN_SENDER = (
    "This came through an app, and Slack did not tell me whether you are a person or a bot. "
    "Send it again in a minute, or straight from Slack."
)
_MENTIONS_OTHERS = re.compile(r"<(?:@\w+|!here|!channel|!everyone|!subteam\^\w+)[|>]")


async def serve(message: IncomingMessage) -> None:
    """Act on a message that may be for the bot. Serving one twice does no harm."""
    bot = message.bot
    if message.user in ("", "USLACKBOT"):
        await _hear_bot(message)
    elif not message.event.get("bot_id"):
        await _hear_person(message)
    # A person who posts through an app has a `bot_id` too, so only their account can tell.
    elif account := await bot.people.account(message.user):
        await (_hear_bot(message) if account.is_bot else _hear_person(message))
    elif is_allowed_bot(bot, message.event):
        await _hear_bot(message)
    else:
        await _hear_person(message, refused=UNKNOWN_SENDER)


async def _hear_person(message: IncomingMessage, refused: str = "") -> None:
    """Act on a person's message. `refused` says why they are not served, if that is known."""
    bot, thread = message.bot, message.thread
    is_early = (
        message.is_under_bot
        and not await bot.threads.get(thread)
        and await bot.ledger.is_opening(thread)
    )
    if not message.is_addressed:
        if message.command != "stop" and is_help_channel(bot, thread.channel):
            # Nobody asked the bot, so someone who is not served is not told so.
            is_served = not (refused or await message.refusal())
            if await overhear(message, is_served=is_served):
                return
        if not await _is_follow_up(message, is_early):
            await _hear_aside(message)
            return

    if reason := refused or await message.refusal():
        message.whisper(reason)
    elif message.command or not (message.question or message.is_reply or message.files):
        await run_command(message, message.command or "help")
    else:
        await _ask(message, is_early)


async def _is_follow_up(message: IncomingMessage, is_early: bool) -> bool:
    """Return True if a reply with no mention goes on with its sender's talk with the bot."""
    if _MENTIONS_OTHERS.search(message.said):
        return False
    threads, is_stop = message.bot.threads, message.command == "stop"
    return is_early or await threads.has_the_floor(message.thread, message.user, anyway=is_stop)


async def _ask(message: IncomingMessage, is_early: bool) -> None:
    bot = message.bot
    turn = Ask(
        thread=message.thread,
        user=message.user,
        at=message.ts,
        text=message.question,
        files=message.files,
        is_early=is_early,
    )
    if not await submit(bot, turn) and message.files:
        # The turn may have been made from the `app_mention` event, which can lack the files.
        first = await bot.ledger.get(turn.id)
        if first and isinstance(first.turn, Ask) and not first.turn.files:
            message.whisper(LATE_FILES)


async def _hear_aside(message: IncomingMessage) -> None:
    """Note a reply that seems meant for a colleague. It can still correct a waiting question."""
    bot, thread, said = message.bot, message.thread, message.said
    is_plain = said and not (message.command or message.files or _MENTIONS_OTHERS.search(said))
    aside = Ask(thread=thread, user=message.user, at=message.ts, text=said, is_aside=True)
    if is_plain and not too_long(bot, said) and may_steer(bot, aside):
        card = await bot.pauses.open_in(thread)
        active = [record.turn for record in await bot.ledger.active_in(thread)]
        waiting = {turn.asker for turn in active if aside.may_correct(turn)}
        if message.user in waiting or (card and card.asker == message.user):
            await submit(bot, aside)
    await bot.threads.overhear(thread, message.user, message.ts)


async def _hear_bot(message: IncomingMessage) -> None:
    """Act on a bot's message. It asks as its `bot_id`, which no reply can mention and set off."""
    bot, thread, sender = message.bot, message.thread, message.event.get("bot_id")
    if sender and message.mentions_bot and await admits_bot(bot, thread, message.event):
        text = message.app_question
        if reason := too_long(bot, text):
            bot.background.start(bot.outbox.post(f"{message.id}/refused", thread, note(reason)))
        else:
            turn = Ask(thread=thread, user=sender, at=message.ts, text=text, files=message.files)
            await submit(bot, turn)
    elif message.is_reply:
        await bot.threads.overhear(thread, "", message.ts)
