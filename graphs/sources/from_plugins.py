"""Searches and opens the sources that plugins add. One that fails costs only a note."""

import asyncio
import logging
from collections.abc import Sequence
from dataclasses import replace

from graphs.context import Context
from graphs.errors import Failure
from graphs.evidence import PUBLIC, with_audience
from graphs.plugins.contract import Lookup, SearchSource
from graphs.plugins.registry import plugins_on
from graphs.sources.findings import Findings
from graphs.sources.web_guard import outgoing

log = logging.getLogger(__name__)


async def plugin_sources(context: Context) -> list[SearchSource]:
    """Those that this asker may see in this place."""
    sources = [source for plugin in plugins_on(context.settings) for source in plugin.sources]
    visible = await context.visible(map(_audience, sources))
    return [source for source in sources if _audience(source) in visible]


async def search_plugins(query: str, scope: str, context: Context) -> list[Findings]:
    """One ranked list from each source. They count among the team's documents."""
    sources = await plugin_sources(context) if scope in ("all", "documents") else []
    return await asyncio.gather(*(_search(each, query, context) for each in sources))


def with_faults_of(added: Sequence[Findings], findings: Findings) -> Findings:
    """`findings` with the problems of the added sources. It has failed only if all is empty."""
    searches = [findings, *added]
    is_empty = not any(each.passages for each in searches)
    return replace(
        findings,
        problems=[problem for each in searches for problem in each.problems],
        failed=is_empty and any(each.failed for each in searches),
        fell_back=not is_empty and any(each.failed or each.fell_back for each in searches),
    )


async def open_from_plugin(address: str, context: Context) -> Findings | None:
    """None if no plugin opens this address."""
    for source in await plugin_sources(context):
        if source.open and source.prefix and address.startswith(source.prefix):
            return await _ask(source, source.open, address, context)
    return None


def _audience(source: SearchSource) -> str:
    return source.audience if source.is_internal else PUBLIC


async def _search(source: SearchSource, query: str, context: Context) -> Findings:
    allowed = query if source.is_internal else await outgoing(query, context)
    found = await _ask(source, source.search, allowed, context) if allowed else Findings()
    if allowed.split() == query.split():
        return found
    narrowed = (
        f"This thread has read channel messages, so I searched {source.description} only for "
        "words that someone typed to me here."
    )
    return replace(found, problems=[*found.problems, narrowed])


async def _ask(source: SearchSource, lookup: Lookup, text: str, context: Context) -> Findings:
    seconds = context.settings.search_timeout
    try:
        async with asyncio.timeout(seconds):
            return Findings(with_audience(await lookup(text, context), _audience(source)))
    except Failure as failure:
        cause = str(failure)
    except TimeoutError:
        cause = f"It gave no answer in {seconds:g} seconds."
    except Exception as error:
        log.exception("the source %r failed", source.description)
        cause = f"It failed with {type(error).__name__}."
    return Findings(problems=[f"I could not read {source.description}. {cause}"], failed=True)
