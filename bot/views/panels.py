"""The Home tab, the panels that it shares with `/footnote`, and the form of `/research`."""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING

from bot.settings import Settings
from bot.store.pauses import PauseRecord
from bot.store.threads import ThreadRecord
from bot.store.usage import UsageReport, Use
from bot.views.blocks import (
    MODAL_BLOCKS,
    Block,
    Link,
    View,
    button,
    context,
    header,
    input_block,
    linked,
    modal,
    mrkdwn,
    option,
    page_of,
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

if TYPE_CHECKING:
    from graphs.sources.index.storage.reads import SourceStatus

FACTS_PER_PAGE = 15
MOST_LISTED = 8  # threads or open cards
MOST_SOURCES, MOST_SOURCES_ON_HOME = 22, 6
MOST_SKIPS_NAMED, REASON_CHARS = 3, 300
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
• `/footnote watch weekly Mon and Thu 4pm QUESTION` keeps looking, and posts only what is new.
• `/footnote report` shows the owner of a help channel its last seven days."""


def home(panels: Mapping[str, list[Block]], direct: str) -> View:
    """Return the tab. `direct` is the person's DM, which a click there does not otherwise tell."""
    blocks = [block for title, panel in panels.items() for block in (header(title), *panel)]
    return {"type": "home", "blocks": blocks[:MODAL_BLOCKS], "private_metadata": direct}


def help_blocks(about: Context, settings: Settings) -> list[Block]:
    is_on = {
        "*Channels:*": settings.read_channels,
        "*Save as an answer*": settings.reviewers,
        "/footnote report": settings.help_channels,
    }
    off = [feature for feature in is_on if not is_on[feature]]
    lines = [line for line in HELP.splitlines() if not any(feature in line for feature in off)]
    lines += [f"• {plugin.help}" for plugin in plugins_on(about.settings) if plugin.help]
    models = about.models
    model = f"Model: {models.describe()}." if models.available else models.missing
    return [
        section(mrkdwn("\n".join(lines))),
        context(plain(f"I search {about.library.describe()}. {model}")),
    ]


def approval_blocks(pending: Sequence[PauseRecord], user: str, link: Link) -> list[Block]:
    """List open cards. Another person's has no title, as an approver may not be in its channel."""
    lines = [
        linked(shorten(each.waiting.pause.title, 80), link(each.thread))
        if each.asker == user
        else f"{linked('A decision', link(each.thread))} for <@{each.asker}>"
        for each in pending
    ]
    return _bullets(lines, "Nothing is waiting for you.")


def thread_blocks(recent: Sequence[ThreadRecord], link: Link) -> list[Block]:
    lines = [linked(shorten(each.title, 80) or "Untitled", link(each.thread)) for each in recent]
    return _bullets(lines, "None yet. Mention me in a channel, or send me a message.")


def usage_blocks(report: UsageReport, settings: Settings) -> list[Block]:
    own_caps = settings.daily_person_model_calls, settings.daily_person_tokens
    fields = [
        _use("You, today", report.mine, *own_caps),
        _use("Everyone, today", report.everyone, settings.daily_model_calls, settings.daily_tokens),
        _use("You, 30 days", report.mine_in_30_days),
        _use("Everyone, 30 days", report.everyone_in_30_days),
    ]
    rated = f"Answers rated: 👍 {report.helpful:,} 👎 {report.unhelpful:,}."
    days = context(plain(f"{rated} Days end at midnight UTC."))
    return [{"type": "section", "fields": fields}, days]


def memory_blocks(facts: Sequence[Fact], place: Place, page: int) -> list[Block]:
    where = "in our direct messages" if place.direct else "in this channel"
    if not facts:
        return [section(plain(f"I remember nothing {where}. Say “remember that …” to add a fact."))]
    shown, page, pages = page_of(facts, FACTS_PER_PAGE, page)
    rows = [
        section(
            plain(f"{fact.text} ({fact.day})" if place.direct else f"{fact.text} {fact.credit}"),
            button("Delete", "memory.delete", f"{place.id} {fact.key}@{page}"),
        )
        for fact in shown
    ]
    heading = context(plain(f"{counted(len(facts), 'fact')} remembered {where}"))
    return [heading, *rows, *pager("memory.page", place.id, page, pages)]


def source_blocks(
    sources: Sequence[tuple["SourceStatus", Sequence[str]]], most: int
) -> list[Block]:
    """List the sources, each with what its last sync skipped. Those that failed come first."""
    ordered = sorted(sources, key=lambda source: not source[0].failure)
    blocks = []
    for status, skipped in ordered[:most]:
        blocks.append(section(mrkdwn(_source_state(status))))
        if skipped:
            reasons = " ".join(shorten(each, REASON_CHARS) for each in skipped[:MOST_SKIPS_NAMED])
            more = " …" if len(skipped) > MOST_SKIPS_NAMED else ""
            blocks.append(context(plain(f"Skipped {len(skipped):,}: {reasons}{more}")))
    if rest := ordered[most:]:
        names = shorten(", ".join(status.name for status, _ in rest), 2000)
        blocks.append(context(plain(f"And {counted(len(rest), 'other')}: {names}")))
    none = section(plain("None of your team's sources is open to you, or none is set up."))
    manual = context(plain("Everyone can also ask about Footnote's own manual."))
    return [*(blocks or [none]), manual]


def research_form(effort: str, about: str) -> View:
    choice = input_block(
        "effort",
        "Effort",
        type="radio_buttons",
        options=[option(name.capitalize(), name) for name in EFFORTS],
        initial_option=option(effort.capitalize(), effort),
    )
    blocks = [text_input("question", "Question"), choice]
    return modal("Research", blocks, callback="research", submit="Research", about=about)


def _bullets(lines: list[str], otherwise: str) -> list[Block]:
    text = "\n".join(f"• {line}" for line in lines[:MOST_LISTED])
    return [section(mrkdwn(text) if lines else plain(otherwise))]


def _use(title: str, used: Use, most_calls: int = 0, most_tokens: int = 0) -> Block:
    of_calls, of_tokens = (f" of {cap:,}" if cap else "" for cap in (most_calls, most_tokens))
    return mrkdwn(
        f"*{title}*\n{counted(used.turns, 'turn')}\n{used.model_calls:,}{of_calls} model calls"
        f"\n{used.tokens:,}{of_tokens} tokens"
    )


def _source_state(status: "SourceStatus") -> str:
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
        line += f"\n⚠ The last sync failed. {escape(shorten(status.failure, 2 * REASON_CHARS))}"
    return line
