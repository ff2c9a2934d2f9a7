"""The words that are commands in a thread, where Slack has no slash commands."""

from bot.domain.kinds import Fork, Retry, SetBreakpoints, Stop
from bot.domain.thread import Thread
from bot.listeners import history
from bot.services import Bot
from bot.turns.intake import submit
from bot.views import panels
from bot.views.blocks import Message, note
from graphs.errors import Failure
from graphs.timeline.breakpoints import Breakpoints

WORDS = ("stop", "retry", "history", "fork", "step on", "step off", "help")


async def run_command(bot: Bot, word: str, thread: Thread, user: str, ts: str) -> None:
    here, key = thread, f"{thread.id}:{ts}/{word}"
    if is_top := ts == thread.ts and thread.place.direct:
        # People do not thread their DMs.
        busy = await bot.ledger.busy_in(thread) if word == "stop" else None
        thread = busy or await bot.threads.latest_in(thread) or thread

    async def post_history() -> None:
        try:
            message = Message("History", await history.page(bot, thread, user))
        except Failure as failure:
            message = note(str(failure))
        await bot.outbox.post(key, here, message)

    match word:
        case "help" | "history" if not await bot.outbox.claim(key, here):
            pass  # these are not turns, so the ledger does not catch their twins
        case "help":
            message = Message("What I can do", panels.help_blocks(bot.engine.context, bot.settings))
            bot.background.start(bot.outbox.post(key, here, message))
        case "history":
            bot.background.start(post_history())
        case "stop":
            await submit(bot, Stop(thread=thread, user=user, at=ts))
        case "retry":
            await submit(bot, Retry(thread=thread, user=user, at=ts))
        case "fork":
            await submit(bot, Fork(thread=thread, user=user, at=ts))
        case _:
            breakpoints = Breakpoints(everywhere=word == "step on")
            stepping = await bot.threads.stepping_in(here) if is_top and not breakpoints else []
            first, *others = stepping or [thread]
            turn = SetBreakpoints(thread=first, user=user, at=ts, breakpoints=breakpoints)
            await submit(bot, turn)
            for other in others:
                await submit(bot, turn.model_copy(update={"thread": other, "is_further": True}))
