"""Searches and opens the sources that plugins add. One that fails costs only a note."""

import asyncio
import logging

from graphs.context import Context
from graphs.errors import Failure
from graphs.evidence import PUBLIC, with_audience
from graphs.plugins.contract import Lookup, SearchSource
from graphs.plugins.registry import plugins_on
from graphs.sources.findings import Findings

log = logging.getLogger(__name__)


async def plugin_sources(context: Context) -> list[SearchSource]:
    """Return the plugins' sources that this asker may see in this place."""
    sources = [source for plugin in plugins_on(context.settings) for source in plugin.sources]
    visible = await context.visible(map(_audience, sources))
    return [source for source in sources if _audience(source) in visible]


async def sources_for(scope: str, context: Context) -> list[SearchSource]:
    """Return the sources that a search in this scope asks. They count as documents."""
    return await plugin_sources(context) if scope in ("all", "documents") else []


async def search_plugins(
    query: str, web_query: str, scope: str, context: Context
) -> list[Findings]:
    """Return one ranked list from each source. One that is not internal gets only `web_query`."""
    sources = await sources_for(scope, context)
    asked = [(source, query if source.is_internal else web_query) for source in sources]
    return await asyncio.gather(
        *(look_up(source, source.search, words, context) for source, words in asked if words)
    )


async def source_at(address: str, context: Context) -> SearchSource | None:
    """Return the visible source that opens this address, if there is one."""
    sources = await plugin_sources(context)
    return next((s for s in sources if s.open and s.prefix and address.startswith(s.prefix)), None)


async def look_up(source: SearchSource, lookup: Lookup, text: str, context: Context) -> Findings:
    """Run a source's `search` or `open`. A fault is reported in the result, not raised."""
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


def _audience(source: SearchSource) -> str:
    return source.audience if source.is_internal else PUBLIC
