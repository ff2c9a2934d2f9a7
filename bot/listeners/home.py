"""The Home tab, and the buttons on memories and watches, there and under `/footnote`."""

import re
import time

from slack_bolt.async_app import AsyncApp

from bot.domain.thread import Thread
from bot.listeners.admission import refusal
from bot.listeners.interaction import Ack, Interaction, Json
from bot.listeners.report import report_panel
from bot.listeners.sources import sources_panel
from bot.services import Bot
from bot.slack_parts import home_panels
from bot.turns.helpdesk.owners import Reviewer
from bot.views import home, panels
from bot.views.blocks import Block, Message
from bot.views.helpdesk import team_answers
from bot.views.panels import MOST_ON_HOME
from graphs.sources.memory import Memory

SUGGESTIONS = [
    {"title": "Research", "message": "How does Footnote check citations?"},
    {"title": "Calculate", "message": "15% of 1,250.50"},
    {"title": "What can you do?", "message": "help"},
]


def register(app: AsyncApp, bot: Bot) -> None:
    @app.event("app_home_opened")
    async def on_opened(event: Json) -> None:
        if await refusal(bot, event["user"], bot.me.team, ""):
            return
        if event.get("tab") == "home":
            bot.background.start(_publish(bot, event["user"], event["channel"]))
        elif bot.me.is_agent:
            method = "assistant.threads.setSuggestedPrompts"
            bot.background.start(
                bot.slack.attempt(method, channel_id=event["channel"], prompts=SUGGESTIONS)
            )

    @app.action(re.compile(r"^memory\."))
    async def on_memory(ack: Ack, body: Json) -> None:
        click = Interaction(bot, body)
        where, _, key = click.about.partition(" ")
        memory = Memory(bot.engine.persistence.store, Thread.parse(f"{where}:").place)
        if key:
            await memory.drop(key)
        _redraw(
            click, panels.memory_blocks(await memory.facts(), memory.place, click.page), click.page
        )
        await ack()

    @app.action(re.compile(r"^watch\."))
    async def on_watch(ack: Ack, body: Json) -> None:
        click = Interaction(bot, body)
        for watch in await bot.watches.of(click.user):
            if watch.thread == click.thread and click.action == "watch.delete":
                await bot.watches.remove(watch.thread)
            elif watch.thread == click.thread:
                resumes = click.action == "watch.resume"
                await bot.watches.move(
                    watch, watch.schedule.after(time.time()) if resumes else None
                )
        _redraw(click, panels.watch_blocks(await bot.watches.of(click.user), bot.me.link))
        await ack()


def refresh_home(bot: Bot, user: str) -> None:
    """Draw a person's Home again, after a change to something that it shows."""

    async def publish() -> None:
        if opened := await bot.slack.attempt("conversations.open", users=user):
            await _publish(bot, user, opened["channel"]["id"])

    bot.background.start(publish())


def _redraw(click: Interaction, blocks: list[Block], page: int = 0) -> None:
    bot = click.bot
    if view := click.body.get("view"):
        bot.background.start(_publish(bot, click.user, view["private_metadata"], page))
    else:
        url = click.body["response_url"]
        bot.background.start(bot.outbox.respond(url, Message("Updated", blocks), replace=True))


async def _team_answers(bot: Bot, user: str) -> dict[str, list[Block]]:
    if user not in bot.settings.reviewers:
        return {}
    return {"Team answers": team_answers.home_blocks(await Reviewer(bot, user).answers())}


async def _publish(bot: Bot, user: str, direct: str, memory_page: int = 0) -> None:
    place, link = Thread(team=bot.me.team, channel=direct).place, bot.me.link
    waiting = await bot.pauses.open_for(user)
    if user in bot.settings.approvers:
        others = await bot.pauses.open_for(None)
        waiting += [each for each in others if each.asker != user and not each.thread.place.direct]
    facts = await Memory(bot.engine.persistence.store, place).facts()
    parts = {
        "What I can do": panels.help_blocks(bot.engine.context, bot.settings),
        "Waiting for you": home.approvals(waiting, user, link),
        **await report_panel(bot, user),
        **await _team_answers(bot, user),
        "Your recent threads": home.threads(await bot.threads.recent(user, home.MOST_LISTED), link),
        "Sources": await sources_panel(bot, user, direct, MOST_ON_HOME),
        "Your watches": panels.watch_blocks(await bot.watches.of(user), link),
        "Your memories": panels.memory_blocks(facts, place, memory_page),
        **await home_panels(bot.engine.context_for(await bot.people.get(user), place)),
        "Usage": panels.usage_blocks(await bot.usage.report(user), bot.settings),
    }
    await bot.slack.attempt("views.publish", user_id=user, view=home.view(parts, direct))
