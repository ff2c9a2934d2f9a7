"""Runs the words that are commands in a thread, such as "stop" and "history"."""

from bot.domain.kinds import Fork, Retry, SetBreakpoints, Stop
from bot.domain.thread import Thread
from bot.history import HistoryReader
from bot.listeners.messages.incoming import IncomingMessage
from bot.turns.intake import submit
from bot.views import panels
from bot.views.blocks import Message, note
from graphs.errors import Failure
from graphs.timeline.breakpoints import Breakpoints


async def run_command(message: IncomingMessage, word: str) -> None:
    bot, thread, user, ts = message.bot, message.thread, message.user, message.ts
    if _is_top_of_dm(message):
        # People do not thread their DMs, so the word is about an earlier thread there.
        busy = await bot.ledger.busy_in(thread) if word == "stop" else None
        thread = busy or await bot.threads.latest_in(thread) or thread

    match word:
        case "stop":
            await submit(bot, Stop(thread=thread, user=user, at=ts))
        case "retry":
            await submit(bot, Retry(thread=thread, user=user, at=ts))
        case "fork":
            await submit(bot, Fork(thread=thread, user=user, at=ts))
        case "step on" | "step off":
            await _set_step_mode(message, thread, is_on=word == "step on")
        case "help" | "history":
            # These make no turn, so the ledger would not catch a second copy of the event.
            key = f"{message.id}/{word}"
            if await bot.outbox.claim(key, message.thread):
                bot.background.start(_reply(message, word, thread, key))


async def _reply(message: IncomingMessage, word: str, about: Thread, key: str) -> None:
    bot = message.bot
    if word == "help":
        reply = Message("What I can do", panels.help_blocks(bot.engine.context, bot.settings))
    else:
        try:
            reply = Message("History", await HistoryReader(bot, about, message.user).page())
        except Failure as failure:
            reply = note(str(failure))
    await bot.outbox.post(key, message.thread, reply)


async def _set_step_mode(message: IncomingMessage, thread: Thread, *, is_on: bool) -> None:
    """At the top of a DM, "step off" reaches every thread there that pauses."""
    bot, threads = message.bot, [thread]
    if not is_on and _is_top_of_dm(message):
        threads = await bot.threads.stepping_in(message.thread) or threads
    for number, each in enumerate(threads):
        turn = SetBreakpoints(
            thread=each,
            user=message.user,
            at=message.ts,
            breakpoints=Breakpoints(everywhere=is_on),
            is_further=number > 0,
        )
        await submit(bot, turn)


def _is_top_of_dm(message: IncomingMessage) -> bool:
    return message.thread.place.direct and not message.is_reply
