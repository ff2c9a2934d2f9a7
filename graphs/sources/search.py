"""Searches every place that evidence comes from.

A plugin adds a place as a `SearchSource`. See docs/extending.md.
"""

import asyncio
from collections.abc import Sequence
from typing import TYPE_CHECKING, Literal

from graphs.context import Context
from graphs.evidence import Passage
from graphs.sources.budget import TokenBudget, fitting, lookup_room, shortened, tokens_in, tokens_of
from graphs.sources.channels.passages import as_messages, resolve_for
from graphs.sources.findings import Findings
from graphs.sources.index.scope import ANYWHERE, Within
from graphs.sources.open import open_document, with_team_answers
from graphs.sources.passages import distinct, interleave, is_relevant, key_of
from graphs.sources.plugin_sources import plugin_sources, search_plugins
from graphs.sources.ranking import select
from graphs.sources.supplied import best_parts
from graphs.sources.web_guard import NOT_SEARCHED, outgoing, reaches_web

if TYPE_CHECKING:
    from graphs.sources.index.storage.reads import IndexedDocument

Scope = Literal["all", "documents", "web", "thread"]
"""Where to search besides the thread's files and links. With `thread`, nowhere else."""

_WIDENED_SHARES = (0.25, 0.15, 0.1, 0.1)  # of the room, for the text around each best match
_STRONG_MATCHES_SHARE = 2 / 3  # of a look-up's room, since nobody has asked for them


async def find(
    query: str,
    room: TokenBudget,
    context: Context,
    *,
    scope: Scope = "all",
    within: Within = ANYWHERE,
    supplied: Sequence[list[Passage]] = (),
) -> Findings:
    """Return the best passages that fit `room`, from `scope` and the long `supplied` sources.

    Those sources, the documents and the web have equal shares, so none crowds out another. The web
    gets what `web_guard` allows in the query's place. A search that is held `within` something goes
    only to the index.
    """
    context.require_approval("search")
    if within:
        scope, supplied = "documents", ()
    web_query, is_withheld = "", False
    if not within and await reaches_web(scope, context):
        web_query = await outgoing(query, context)
        # A query that the guard has chosen to drop, as no matter for the web, needs no note.
        was_dropped = query in context.permit.web and not context.permit.is_web_refused
        is_withheld = not web_query and not was_dropped
    if scope == "web" and is_withheld:
        scope = "all"  # the documents are better than nothing
    from_supplied, findings, from_plugins = await asyncio.gather(
        best_parts(supplied, query, room, context),
        _search_library(query, web_query, scope, within, context),
        search_plugins(query, web_query, "thread" if within else scope, context),
    )

    indexed = [each for each in findings.passages if each["origin"] == "document"]
    resolved = await resolve_for(indexed, query, context)
    documents = resolved.passages
    if context.profile.is_capable and not findings.is_weak:
        documents = await _widened(documents, room, context)
    pages = [each for each in findings.passages if each["origin"] != "document"]
    web = await asyncio.to_thread(
        select, pages, [query], budget_chars=room.tokens * 4, limit=room.passages
    )
    merged = interleave([from_supplied, documents, *(each.passages for each in from_plugins), web])
    # A long table row or block of code may be all there is, and more than a small model can take.
    best = [shortened(passage, room.tokens) for passage in merged[:1]]
    passages = fitting([*best, *merged[1:]], room)
    await resolved.note(passages, context)

    problems = [*findings.problems, *([NOT_SEARCHED] if is_withheld else []), *resolved.problems]
    searches = [findings, *from_plugins]
    # A supplied source gives its nearest parts even if none matches, and those prove nothing.
    has_supplied_match = any(is_relevant(query, passage) for passage in from_supplied)
    has_results = has_supplied_match or any(each.passages for each in searches)
    has_fault = any(each.failed or each.fell_back for each in searches)
    return Findings(
        passages,
        findings.suggestions,
        problems + [problem for each in from_plugins for problem in each.problems],
        failed=has_fault and not has_results,
        fell_back=has_fault and has_results,
        is_weak=findings.is_weak and len(merged) == len(documents),
    )


async def strong_matches(message: str, context: Context) -> list[Passage]:
    """Return the few indexed passages that very likely answer a message as typed, or none.

    It takes milliseconds and asks nobody, so it finds none if `search` needs approval.
    """
    if "search" in context.settings.approve_tools:
        return []
    matches = await context.library.strong_matches(message, await context.source_audiences())
    room = lookup_room(context, _STRONG_MATCHES_SHARE)
    widened = await _widened(await as_messages(matches, message, context), room, context)
    return fitting(distinct(widened), room)


async def documents_within(within: Within, context: Context) -> "list[IndexedDocument]":
    """Return every document there that this asker may see in this place."""
    return await context.library.documents_within(within, await context.source_audiences())


async def coverage(context: Context) -> str:
    """Return what a search reaches, in words for a model."""
    audiences = await context.source_audiences()
    reach = f"Searches reach {context.library.describe(audiences).replace('your ', 'the team’s ')}."
    for source in await plugin_sources(context):
        reach += f" They also reach {source.description}."
    covered = await overview(context)
    return f"{reach} The team’s documents cover:\n{covered}" if covered else reach


async def overview(context: Context) -> str:
    """Return what the team's documents cover, of those that this asker may see here."""
    return await context.library.overview(await context.source_audiences())


async def _search_library(
    query: str, web_query: str, scope: Scope, within: Within, context: Context
) -> Findings:
    if scope == "thread":
        return Findings()
    return await context.library.search(
        query,
        audiences=await context.source_audiences(),
        web_query=web_query,
        scope=scope,
        within=within,
        strong_only=context.profile.has_model,  # quotes follow names into weak matches
    )


async def _widened(matches: list[Passage], room: TokenBudget, context: Context) -> list[Passage]:
    """Return the matches, with the best of them widened to the passages around them.

    An answer often stands beside its match: an example under its sentence, the rest of a table.
    """
    best = matches[: len(_WIDENED_SHARES)]
    urls = list(dict.fromkeys(match["url"] for match in best if match["origin"] != "message"))
    opened = await asyncio.gather(*(open_document(url, context) for url in urls))
    sources = dict(zip(urls, opened, strict=True))
    widened: list[Passage] = []
    for match, share in zip(best, _WIDENED_SHARES, strict=False):
        widened += _around(match, sources.get(match["url"], []), int(room.tokens * share))
    return await with_team_answers([*widened, *matches[len(best) :]], context)


def _around(match: Passage, source: list[Passage], tokens: int) -> list[Passage]:
    """Return a short source whole, or else the match with up to `tokens` of its section."""
    if source and tokens_in(source) <= tokens:
        return source
    section = [p for p in source if p.get("section") == match.get("section")]
    keys = list(map(key_of, section))
    if key_of(match) not in keys:  # a message, or the document has just changed
        return [match]
    at = first = last = keys.index(key_of(match))
    # What follows a match counts as twice as near as what precedes it.
    nearest = sorted(range(len(section)), key=lambda i: i - at if i >= at else 2 * (at - i))
    for index in nearest[1:]:
        if index in (first - 1, last + 1) and tokens_of(section[index]) <= tokens:
            tokens -= tokens_of(section[index])
            first, last = min(first, index), max(last, index)
    return section[first : last + 1]
