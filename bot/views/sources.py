"""The state of each source, for `/footnote sources` and the Home tab."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from bot.views.blocks import Block, context, mrkdwn, plain, section
from bot.views.markdown import escape
from bot.views.team_answers import readers_of
from graphs.sources.team_answers import SOURCE_PREFIX
from graphs.text.phrases import counted, shorten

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
