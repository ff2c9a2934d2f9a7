"""The panels, on the Home tab and under `/footnote`, and the buttons in them."""

import re
import time
from datetime import date

from slack_bolt.async_app import AsyncApp

from bot.domain.thread import Thread
from bot.listeners.admission import refusal
from bot.listeners.interaction import Ack, Interaction, Json
from bot.services import Bot
from bot.slack.channels.access import Access
from bot.slack_parts import home_panels, panel_for
from bot.turns.helpdesk.owners import Reviewer
from bot.turns.helpdesk.reports import report_for
from bot.views import panels
from bot.views.blocks import Block, Message, View, context, paragraphs, plain
from bot.views.helpdesk import report, team_answers
from bot.views.watches import watch_blocks
from graphs.context import Context, Place
from graphs.errors import Failure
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
        place_id, _, key = click.about.partition(" ")  # a pager's button has no key
        place = Thread.parse(f"{place_id}:").place
        if key:
            await Memory(bot.engine.persistence.store, place).drop(key)
        _redraw(click, await _memories(bot, place, click.page))
        await ack()

    @app.action(re.compile(r"^watch\."))
    async def on_watch(ack: Ack, body: Json) -> None:
        click = Interaction(bot, body)
        watch = await bot.watches.get(click.thread)
        if watch and watch.owner == click.user:
            if click.action == "watch.delete":
                await bot.watches.remove(watch.thread)
            else:
                is_resumed = click.action == "watch.resume"
                due_at = watch.schedule.after(time.time()) if is_resumed else None
                await bot.watches.move(watch, due_at)
        _redraw(click, await _watches(bot, click.user))
        await ack()

    @app.action(re.compile(r"^report\.all"))
    async def on_whole_report(ack: Ack, body: Json) -> None:
        click = Interaction(bot, body)
        click.show(_whole_report(click))
        await ack()


def refresh_home(bot: Bot, user: str) -> None:
    """Draw a person's Home again, after a change to something that it shows."""

    async def publish() -> None:
        if opened := await bot.slack.attempt("conversations.open", users=user):
            await _publish(bot, user, opened["channel"]["id"])

    bot.background.start(publish())


async def own_panel(command: Interaction, word: str) -> list[Block]:
    """Return what `/footnote` shows with one of Footnote's own words, or with none."""
    bot, user, here = command.bot, command.user, command.place
    match word:
        case "usage":
            return await _usage(bot, user)
        case "sources":
            return await _sources(bot, user, here, panels.MOST_SOURCES)
        case "memory":
            return await _memories(bot, here.place)
        case "watch" | "watches" | "unwatch":
            return await _watches(bot, user)
        case _:
            return _help(bot)


async def plugin_panel(command: Interaction, word: str) -> list[Block]:
    """Return a plugin's panel for `/footnote WORD`, or the help if no plugin has that word."""
    bot = command.bot
    if blocks := await panel_for(word, await _context_for(bot, command.user, command.place)):
        return blocks
    return [context(plain(f"There is no /footnote {word[:40]}.")), *_help(bot)]


async def tell_report(command: Interaction) -> None:
    """Reply with the help desk's report. Asking Slack who may read what can outlast the ack."""
    command.tell(Message(report.TITLE, await _report(command.bot, command.user)))


async def _publish(bot: Bot, user: str, direct: str, memory_page: int = 0) -> None:
    """Draw a person's Home. `direct` is the id of their DM with the bot."""
    here = Thread(team=bot.me.team, channel=direct)
    parts = {"What I can do": _help(bot), "Waiting for you": await _approvals(bot, user)}
    if bot.settings.channels_of(user):
        parts[report.TITLE] = await _report(bot, user)
    if user in bot.settings.reviewers:
        parts["Team answers"] = team_answers.home_blocks(await Reviewer(bot, user).answers())
    recent = await bot.threads.recent(user, panels.MOST_LISTED)
    parts |= {
        "Your recent threads": panels.thread_blocks(recent, bot.me.link),
        "Sources": await _sources(bot, user, here, panels.MOST_SOURCES_ON_HOME),
        "Your watches": await _watches(bot, user),
        "Your memories": await _memories(bot, here.place, memory_page),
        **await home_panels(await _context_for(bot, user, here)),
        "Usage": await _usage(bot, user),
    }
    await bot.slack.attempt("views.publish", user_id=user, view=panels.home(parts, direct))


def _redraw(click: Interaction, blocks: list[Block]) -> None:
    """Draw Home again if they clicked there, and otherwise put `blocks` in the private reply."""
    bot = click.bot
    if view := click.body.get("view"):
        bot.background.start(_publish(bot, click.user, view["private_metadata"], click.page))
    else:
        url = click.body["response_url"]
        bot.background.start(bot.outbox.respond(url, Message("Updated", blocks), replace=True))


async def _context_for(bot: Bot, user: str, here: Thread) -> Context:
    return bot.engine.context_for(await bot.people.get(user), here.place)


def _help(bot: Bot) -> list[Block]:
    return panels.help_blocks(bot.engine.context, bot.settings)


async def _usage(bot: Bot, user: str) -> list[Block]:
    return panels.usage_blocks(await bot.usage.report(user), bot.settings)


async def _watches(bot: Bot, user: str) -> list[Block]:
    return watch_blocks(await bot.watches.of(user), bot.me.link)


async def _memories(bot: Bot, place: Place, page: int = 0) -> list[Block]:
    facts = await Memory(bot.engine.persistence.store, place).facts()
    return panels.memory_blocks(facts, place, page)


async def _approvals(bot: Bot, user: str) -> list[Block]:
    """List a person's open cards. An approver also sees other people's, outside their DMs."""
    waiting = await bot.pauses.open_for(user)
    if user in bot.settings.approvers:
        others = await bot.pauses.open_for(None)
        waiting += [each for each in others if each.asker != user and not each.thread.place.direct]
    return panels.approval_blocks(waiting, user, bot.me.link)


async def _sources(bot: Bot, user: str, here: Thread, most: int) -> list[Block]:
    """List the sources that this person could search in their own DM."""
    library, access = bot.engine.context.library, Access(bot.workspace, here, user)
    visible = [each for each in library.audiences if await access.allows(each, in_dm=True)]
    try:
        statuses = await library.documents.statuses(library.team_sources(visible))
        sources = [(status, await library.documents.skipped(status)) for status in statuses]
    except Failure as failure:
        return paragraphs(str(failure))
    return panels.source_blocks(sources, most)


async def _report(bot: Bot, user: str) -> list[Block]:
    try:
        return report.blocks(await report_for(bot, user), bot.me.link)
    except Failure as failure:
        return paragraphs(str(failure))


async def _whole_report(click: Interaction) -> View:
    week = await report_for(click.bot, click.user, date.fromisoformat(click.about))
    return report.full(week, click.bot.me.link, click.page)
