"""`/research`, `/footnote` and the "Check this" shortcut."""

import time

from slack_bolt.async_app import AsyncApp

from bot.domain.kinds import OpenThread
from bot.domain.watch_request import asks_for_list
from bot.listeners import home
from bot.listeners.admission import require_length
from bot.listeners.interaction import Ack, Interaction, InvalidForm, Json
from bot.listeners.watches import start_watch
from bot.services import Bot
from bot.slack.message_text import wire_text
from bot.slack_parts import OWN_WORDS
from bot.turns.intake import submit
from bot.views import panels
from bot.views.markdown import escape
from graphs.errors import Failure
from graphs.settings.research import EFFORTS
from graphs.text.phrases import shorten

CHECKED_CHARS = 1500
DOUBLE_CLICK_SECONDS = 5


def register(app: AsyncApp, bot: Bot) -> None:
    @app.command("/research")
    async def on_research(ack: Ack, body: Json) -> None:
        command, text = Interaction(bot, body), body.get("text", "").strip()
        first, rest = _first_word(text)
        effort, question = (first, rest) if first in EFFORTS else ("", text)
        if question:
            require_length(bot, question)
            await submit(bot, command.opening(question, effort=effort))
        else:
            effort = effort or bot.settings.research_effort
            command.show(panels.research_form(effort, command.origin))
        await ack()

    @app.view("research")
    async def on_research_form(ack: Ack, body: Json) -> None:
        form = Interaction(bot, body)
        if not (question := escape(form.typed("question"))):
            raise InvalidForm({"question": "Write a question."})
        require_length(bot, question)
        effort = form.entered["effort"]["effort"]["selected_option"]["value"]
        await submit(bot, form.opening(question, effort=effort))
        await ack()

    @app.shortcut("check_this")
    async def on_check_this(ack: Ack, body: Json) -> None:
        await _check(Interaction(bot, body), body["message"])
        await ack()

    @app.command("/footnote")
    async def on_footnote(ack: Ack, body: Json) -> None:
        command = Interaction(bot, body)
        word, rest = _first_word(body.get("text", ""))
        title = f"Footnote {escape(word[:20])}"
        if word and word not in OWN_WORDS:
            await ack(text=title, blocks=await home.plugin_panel(command, word))
        elif word == "report":
            bot.background.start(home.tell_report(command))
            await ack()
        elif word == "watch" and not asks_for_list(rest):
            await start_watch(command, rest)
            await ack()
        else:
            await ack(text=title, blocks=await home.own_panel(command, word))


async def _check(shortcut: Interaction, message: Json) -> None:
    """Ask in the message's thread whether its claims are true."""
    bot = shortcut.bot
    if not (claims := wire_text(message).strip()):
        raise Failure("That message has no text to check.")
    if len(claims) > CHECKED_CHARS:
        shortcut.tell(
            f"That message is long, so I will check its first {CHECKED_CHARS:,} characters."
        )
    turn = OpenThread(
        thread=shortcut.place,
        user=shortcut.user,
        text=f"Is this true? {shorten(claims, CHECKED_CHARS)}",
        under=message.get("thread_ts") or message["ts"],
        response_url=shortcut.body.get("response_url", ""),
        click=f"{shortcut.channel}/{message['ts']}",
    )
    require_length(bot, turn.text)
    earlier = await bot.ledger.with_key(turn.once)
    if earlier and time.time() - earlier.created_at > DOUBLE_CLICK_SECONDS:
        await bot.ledger.free_key(earlier.turn)  # a message may be checked again
    await submit(bot, turn)


def _first_word(text: str) -> tuple[str, str]:
    """Return the first word, in lower case and without a colon or comma, and the rest."""
    first, rest = [*text.split(maxsplit=1), "", ""][:2]
    return first.lower().rstrip(":,"), rest.strip()
