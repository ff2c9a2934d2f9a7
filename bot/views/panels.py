"""What `/footnote` and the Home tab show: help, usage, memories and watches."""

from collections.abc import Callable, Sequence
from math import ceil
from typing import TYPE_CHECKING

from bot.domain.mrkdwn import plain_text
from bot.domain.thread import Thread
from bot.domain.watch_request import USAGE
from bot.settings import Settings
from bot.store.usage import UsageReport, Use
from bot.store.watches import Watch
from bot.views import watches as watch_views
from bot.views.blocks import (
    Block,
    Message,
    View,
    actions,
    button,
    context,
    linked,
    modal,
    mrkdwn,
    pager,
    plain,
    section,
    text_input,
)
from bot.views.helpdesk.team_answers import readers_of
from bot.views.markdown import escape
from graphs.context import Context, Place
from graphs.plugins.registry import plugins_on
from graphs.settings.research import EFFORTS
from graphs.sources.memory import Fact
from graphs.sources.team_answers import SOURCE_PREFIX
from graphs.text.phrases import counted, shorten

FACTS_PER_PAGE = 15
HELP = """\
*Ask* with an @mention or in a DM. I research with checked citations, and calculate sums and dates.
• *Channels:* “What did we decide in #launch last week?” or “Catch me up on this channel”.
• *Files:* attach a PDF, an Office file or a screenshot, and ask about it.
• *Tables:* attach or paste one, and ask for “revenue by region, top five, with a chart”.
• `/research [quick|standard|deep] QUESTION` researches in a new thread.
• *Evidence* shows each claim beside its passage. *Check this*, in a message's menu, researches it.
• If I am wrong, press 👎 and say what is right, or use *Save as an answer* on a message.
• While I work, edit your question or say what you meant, and I change course.
• In a thread: `stop`, `retry`, `history`, `fork`, `step on`, `step off`, `help`.
• `/footnote sources` shows what I have read of your team's sources, and when.
• `/footnote memory` lists what you asked me to remember, and `/footnote usage` what has been used.
• `/footnote watch weekly Mon and Thu 4pm QUESTION` keeps looking, and posts only what is new."""


def help_blocks(about: Context, settings: Settings) -> list[Block]:
    lines = [line for line in HELP.splitlines() if settings.read_channels or "#launch" not in line]
    lines = [line for line in lines if settings.reviewers or "👎" not in line]
    if settings.help_channels:
        lines.append("• `/footnote report` shows the owner of a help channel its last seven days.")
    models = about.models
    model = f"Model: {models.describe()}." if models.available else models.missing
    added = "".join(f"\n• {plugin.help}" for plugin in plugins_on(about.settings) if plugin.help)
    return [
        section(mrkdwn("\n".join(lines) + added)),
        context(plain(f"I search {about.library.describe()}. {model}")),
    ]


def usage_blocks(report: UsageReport, settings: Settings) -> list[Block]:
    def use(title: str, used: Use, calls: int = 0, tokens: int = 0) -> Block:
        of_calls, of_tokens = (f" of {cap:,}" if cap else "" for cap in (calls, tokens))
        return mrkdwn(
            f"*{title}*\n{counted(used.turns, 'turn')}\n{used.model_calls:,}{of_calls} model calls"
            f"\n{used.tokens:,}{of_tokens} tokens"
        )

    fields = [
        use(
            "You, today",
            report.mine,
            settings.daily_person_model_calls,
            settings.daily_person_tokens,
        ),
        use("Everyone, today", report.everyone, settings.daily_model_calls, settings.daily_tokens),
        use("You, 30 days", report.mine_in_30_days),
        use("Everyone, 30 days", report.everyone_in_30_days),
    ]
    rated = (
        f"Answers rated: 👍 {report.helpful:,} 👎 {report.unhelpful:,}. Days end at midnight UTC."
    )
    return [{"type": "section", "fields": fields}, context(plain(rated))]


def memory_blocks(facts: Sequence[Fact], place: Place, page: int = 0) -> list[Block]:
    where = "in our direct messages" if place.direct else "in this channel"
    if not facts:
        return [section(plain(f"I remember nothing {where}. Say “remember that …” to add a fact."))]
    pages = ceil(len(facts) / FACTS_PER_PAGE)
    page = min(page, pages - 1)
    rows = [
        section(
            plain(f"{fact.text} ({fact.day})" if place.direct else f"{fact.text} {fact.credit}"),
            button("Delete", "memory.delete", f"{place.id} {fact.key}@{page}"),
        )
        for fact in facts[page * FACTS_PER_PAGE :][:FACTS_PER_PAGE]
    ]
    heading = context(plain(f"{counted(len(facts), 'fact')} remembered {where}"))
    return [heading, *rows, *pager("memory.page", place.id, page, pages)]


def watch_blocks(watches: Sequence[Watch], link: Callable[[Thread], str]) -> list[Block]:
    blocks = []
    for watch in watches:
        title = linked(shorten(plain_text(watch.question), 150), link(watch.thread))
        when = escape(watch_views.when(watch.schedule, watch.due_at)) if watch.due_at else "paused"
        change = ("Pause", "watch.pause") if watch.due_at else ("Resume", "watch.resume")
        blocks += [
            section(mrkdwn(f"{title}\nIn <#{watch.thread.channel}>, {when}")),
            actions(
                button(*change, watch.thread.id), button("Delete", "watch.delete", watch.thread.id)
            ),
        ]
    return [
        *(blocks or [section(plain("You have no watches."))]),
        context(plain(f"Add one: {USAGE}")),
    ]


def watch_goes_on(watch: Watch, user: str, link: Callable[[Thread], str]) -> Message:
    """The reply to "stop" in a watch's thread."""
    if user != watch.owner:
        text = f"This is a watch of <@{watch.owner}>, who alone can pause or delete it."
        return Message("Only its owner can pause or delete this watch.", [section(mrkdwn(text))])
    text = "Pause this watch, or delete it?" if watch.due_at else "This watch is paused. Delete it?"
    return Message(text, [section(plain(text)), *watch_blocks([watch], link)[:-1]])


def research_form(effort: str, about: str) -> View:
    options = [{"text": plain(name.capitalize()), "value": name} for name in EFFORTS]
    choice = {
        "type": "radio_buttons",
        "action_id": "effort",
        "options": options,
        "initial_option": next(option for option in options if option["value"] == effort),
    }
    blocks = [
        text_input("question", "Question"),
        {"type": "input", "block_id": "effort", "label": plain("Effort"), "element": choice},
    ]
    return modal("Research", blocks, callback="research", submit="Research", about=about)


if TYPE_CHECKING:
    from graphs.sources.index.storage.reads import SourceStatus

MOST_SOURCES, MOST_ON_HOME = 22, 6
_NAMED_SKIPS, _REASON_CHARS = 3, 300


def source_blocks(
    sources: Sequence[tuple["SourceStatus", Sequence[str]]], most: int = MOST_SOURCES
) -> list[Block]:
    """Each source comes with what its last sync skipped. Those that failed are shown first."""
    blocks = []
    for status, skipped in sorted(sources, key=lambda source: not source[0].failure)[:most]:
        blocks.append(section(mrkdwn(_state(status))))
        if skipped:
            reasons = " ".join(shorten(each, _REASON_CHARS) for each in skipped[:_NAMED_SKIPS])
            more = " …" if skipped[_NAMED_SKIPS:] else ""
            blocks.append(context(plain(f"Skipped {len(skipped):,}: {reasons}{more}")))
    if rest := sources[most:]:
        names = shorten(", ".join(status.name for status, _ in rest), 2000)
        blocks.append(context(plain(f"And {counted(len(rest), 'other')}: {names}")))
    if not sources:
        blocks.append(
            section(plain("None of your team's sources is open to you, or none is set up."))
        )
    return [*blocks, context(plain("Everyone can also ask about Footnote's own manual."))]


def _state(status: "SourceStatus") -> str:
    if status.name.startswith(SOURCE_PREFIX) and not status.failure:
        readers = readers_of(status.name.removeprefix(SOURCE_PREFIX))
        return f"*Team answers* · {status.documents:,} for {readers}"
    if synced := status.synced:
        moment = f"{synced:%Y-%m-%d %H:%M} UTC"
        when = f"synced <!date^{status.synced_seconds}^{{date_short_pretty}} at {{time}}|{moment}>"
    else:
        when = "never synced to the end" if status.failure else "its first sync has not ended yet"
    size = f"{counted(status.documents, 'document')}, {counted(status.passages, 'passage')}"
    name, _, channel = status.name.partition("/")  # a part of a source is named for its audience
    part = f" <#{channel}>" if channel.isupper() else f" {escape(channel)}".rstrip()
    line = f"*{escape(name)}*{part} · {size} · {when}"
    if status.failure:
        line += f"\n⚠ The last sync failed. {escape(shorten(status.failure, 2 * _REASON_CHARS))}"
    return line
