"""The glossary's Slack half. Only the bot and `footnote doctor` import it."""

from slack_bolt.async_app import AsyncApp

from bot.listeners.home import refresh_home
from bot.listeners.interaction import Ack, Interaction, Json
from bot.services import Bot
from bot.slack_parts import Panel, SlackParts
from bot.views.blocks import Block, actions, button, plain, section
from footnote_glossary.terms import erase_terms, read_terms
from graphs.context import Context, Person


async def show(context: Context) -> str | list[Block]:
    if not (terms := await read_terms(context)):
        return "The glossary is empty."
    return [
        section(plain("\n".join(f"{term}: {meaning}" for term, meaning in terms.items()))),
        actions(button("Remove my terms", "glossary.remove", "-", "danger")),
    ]


def listen(app: AsyncApp, bot: Bot) -> None:
    @app.action("glossary.remove")
    async def on_remove(ack: Ack, body: Json) -> None:
        click = Interaction(bot, body)
        await erase_terms(bot.engine.context_for(Person(click.user)))
        click.tell("Your terms are removed.")
        refresh_home(bot, click.user)
        await ack()


SLACK = SlackParts(panels=[Panel(word="glossary", title="Glossary", show=show)], listen=listen)
