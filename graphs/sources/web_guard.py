"""Keeps the words of channel messages off the web.

Once a thread has read a channel, anything that a model writes there may repeat it, in that turn or
any later one. So from then on the web gets only words and links that a person typed to the bot, and
links that a search returned.
"""

import asyncio
import json
import re
from dataclasses import replace
from functools import partial
from typing import Literal

from sqlalchemy import select

from graphs.context import Context
from graphs.sources.channels.reads import channels_read
from graphs.sources.findings import Findings
from graphs.sources.links import is_web_link, links_in
from graphs.sources.storage import passages
from graphs.sources.words import terms

NARROWED = (
    "This thread has read channel messages, so I searched the web only for words that someone "
    "typed to me here."
)
NOT_SEARCHED = (
    "This thread has read channel messages, so I search the web only for words that someone has "
    "typed to me here. Write out what to search for."
)
NOT_FETCHED = (
    "This thread has read channel messages, so I open only links that someone has typed to me "
    "here or that a search found."
)
_WORD = re.compile(r"\w+")
_UNSPACED = re.compile(r"[\u0e00-\u0eff\u3040-\u9fff]")  # Thai, Lao, Japanese and Chinese
_PUNCTUATION = ".,;:!?\"'“”‘’()[]«»。、？！"


async def guarded_search(
    query: str, scope: Literal["all", "documents", "web"], context: Context
) -> Findings:
    """The library's search. The team's documents still get the whole query."""
    # Quotes follow names into weak matches. A model searches again instead.
    audiences = await context.visible(context.library.audiences)
    search = partial(
        context.library.search, audiences=audiences, strong_only=context.profile.has_model
    )
    is_local = scope == "documents" or context.settings.chosen_search_provider == "docs"
    if is_local or (allowed := await outgoing(query, context)).split() == query.split():
        return await search(query, scope=scope)

    has_documents = scope == "all" and context.settings.docs_dir is not None
    web, documents = await asyncio.gather(
        search(allowed if terms(allowed) else "", scope="web"),
        search(query if has_documents else "", scope="documents"),
    )
    found = [*documents.passages, *web.passages]
    return replace(
        web,
        passages=found,
        problems=[*web.problems, *documents.problems, NARROWED if terms(allowed) else NOT_SEARCHED],
        failed=not found and (web.failed or not terms(allowed)),
    )


async def outgoing(query: str, context: Context) -> str:
    """As much of a query as may go to an outside service."""
    return only_typed(query, await _typed(context)) if await has_read_channels(context) else query


async def may_fetch(url: str, context: Context) -> bool:
    """A link must match to the letter, since any part of it could carry words away."""
    if not is_web_link(url) or not await has_read_channels(context):
        return True
    if url in links_in(await _typed(context)):
        return True
    # A stored passage's address came from a search or from a link that was allowed.
    stored = passages.c.json.contains(f'"url":{json.dumps(url)}', autoescape=True)
    query = select(passages.c.json).where(passages.c.thread == context.thread, stored)
    async with context.database.connect() as connection:
        return any(json.loads(row)["url"] == url for row in await connection.scalars(query))


async def has_read_channels(context: Context) -> bool:
    return bool(context.thread and await channels_read(context.database, context.thread))


def only_typed(query: str, typed: str) -> str:
    """The query without the words that `typed` lacks."""
    typed = typed.casefold()
    known = {*_WORD.findall(typed), *(word.strip(_PUNCTUATION) for word in typed.split())}

    def is_typed(word: str) -> bool:
        bare = word.casefold().strip(_PUNCTUATION)
        return bool(bare) and (bare in known or bool(_UNSPACED.search(bare) and bare in typed))

    return " ".join(filter(is_typed, query.split()))


async def _typed(context: Context) -> str:
    return await context.channels.typed() if context.channels else ""
