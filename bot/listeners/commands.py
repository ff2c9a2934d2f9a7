"""`/research`, `/footnote` and the "Check this" shortcut."""

import time

from slack_bolt.async_app import AsyncApp

from bot.domain.kinds import OpenThread
from bot.domain.thread import Thread
from bot.domain.watch_request import asks_for_list
from bot.listeners.interaction import Ack, Interaction, Json
from bot.listeners.messages.events import too_long
from bot.listeners.report import tell_report
from bot.listeners.sources import sources_panel
from bot.listeners.watches import start_watch
from bot.services import Bot
from bot.slack.message_text import wire_text
from bot.slack_parts import panel_for
from bot.turns.intake import submit
from bot.views import panels
from bot.views.blocks import Block, context, plain
from bot.views.markdown import escape
from graphs.errors import Failure
from graphs.settings.research import EFFORTS
from graphs.sources.memory import Memory
from graphs.text.phrases import shorten

CHECKED_CHARS = 1500
DOUBLE_CLICK_SECONDS = 5


def register(app: AsyncApp, bot: Bot) -> None:
    async def open_thread(request: Interaction, channel: str, text: str, **details: object) -> None:
        if problem := too_long(bot, text):
            raise Failure(problem)
        place = Thread(team=bot.me.team, channel=channel)
        details.setdefault("response_url", request.body.get("response_url", ""))
        turn = OpenThread.model_validate(
            {"thread": place, "user": request.user, "text": text, **details}
        )
        earlier = await bot.ledger.with_key(turn.once)
        if turn.under and earlier and time.time() - earlier.created_at > DOUBLE_CLICK_SECONDS:
            await bot.ledger.free_key(earlier.turn)  # a message may be checked again
        await submit(bot, turn)

    @app.command("/research")
    async def on_research(ack: Ack, body: Json) -> None:
        request, text = Interaction(bot, body), body.get("text", "").strip()
        first, rest = _first_word(text)
        effort, text = (first, rest) if first in EFFORTS else ("", text)
        if text:
            await open_thread(
                request, request.channel, text, effort=effort, click=body["trigger_id"]
            )
        else:
            about = f"{request.channel} {body['response_url']}"
            request.show(panels.research_form(effort or bot.settings.research_effort, about))
        await ack()

    @app.view("research")
    async def on_research_form(ack: Ack, body: Json) -> None:
        request = Interaction(bot, body)
        channel, response_url = request.about.split(" ", 1)
        if not (text := (request.entered["question"]["question"]["value"] or "").strip()):
            await ack(response_action="errors", errors={"question": "Write a question."})
            return
        effort = request.entered["effort"]["effort"]["selected_option"]["value"]
        await open_thread(
            request,
            channel,
            escape(text),
            effort=effort,
            response_url=response_url,
            click=body["view"]["id"],
        )
        await ack()

    @app.shortcut("check_this")
    async def on_check_this(ack: Ack, body: Json) -> None:
        request, message = Interaction(bot, body), body["message"]
        if not (claims := wire_text(message).strip()):
            raise Failure("That message has no text to check.")
        if len(claims) > CHECKED_CHARS:
            request.tell(
                f"That message is long, so I will check its first {CHECKED_CHARS:,} characters."
            )
        text = f"Is this true? {shorten(claims, CHECKED_CHARS)}"
        await open_thread(
            request,
            request.channel,
            text,
            under=message.get("thread_ts") or message["ts"],
            click=f"{request.channel}/{message['ts']}",
        )
        await ack()

    @app.command("/footnote")
    async def on_footnote(ack: Ack, body: Json) -> None:
        request = Interaction(bot, body)
        word, rest = _first_word(body.get("text", ""))
        if word == "report":
            bot.background.start(tell_report(request))
            await ack()
            return
        if word != "watch" or asks_for_list(rest):
            await ack(text=f"Footnote {escape(word[:20])}", blocks=await _panel(request, word))
            return
        await start_watch(request, rest)
        await ack()


async def _panel(request: Interaction, word: str) -> list[Block]:
    bot = request.bot
    match word:
        case "usage":
            return panels.usage_blocks(await bot.usage.report(request.user), bot.settings)
        case "sources":
            return await sources_panel(bot, request.user, request.channel)
        case "memory":
            place = Thread(team=bot.me.team, channel=request.channel).place
            return panels.memory_blocks(
                await Memory(bot.engine.persistence.store, place).facts(), place
            )
        case "watch" | "watches" | "unwatch":
            return panels.watch_blocks(await bot.watches.of(request.user), bot.me.link)
        case "" | "help":
            return panels.help_blocks(bot.engine.context, bot.settings)
    place = Thread(team=bot.me.team, channel=request.channel).place
    asking = bot.engine.context_for(await bot.people.get(request.user), place)
    unknown = context(plain(f"There is no /footnote {word[:40]}."))
    return await panel_for(word, asking) or [
        unknown,
        *panels.help_blocks(bot.engine.context, bot.settings),
    ]


def _first_word(text: str) -> tuple[str, str]:
    first, rest = [*text.split(maxsplit=1), "", ""][:2]
    return first.lower().rstrip(":,"), rest.strip()
