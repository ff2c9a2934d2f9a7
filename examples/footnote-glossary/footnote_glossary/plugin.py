"""All that the glossary adds to Footnote. The entry point names this module."""

import re
from typing import IO
from urllib.parse import quote

from langchain_core.tools import tool
from langgraph.runtime import get_runtime

from footnote_glossary.graph import DEFINE
from footnote_glossary.terms import TERMS, erase_terms, read_terms, save_terms
from graphs.context import Context
from graphs.errors import Failure
from graphs.evidence import Passage
from graphs.plugins.contract import FileImporter, Imported, Plugin, SearchSource

PREFIX = "glossary:"


@tool
async def list_terms() -> str:
    """List the terms in the team's glossary."""
    return ", ".join(await read_terms(get_runtime(Context).context)) or "The glossary is empty."


list_terms.metadata = {"audience": "members"}  # as the search source below has by default


async def search(query: str, context: Context) -> list[Passage]:
    """The terms that the query mentions."""
    return [
        _passage(term, meaning)
        for term, meaning in (await read_terms(context)).items()
        if re.search(rf"(?<!\w){re.escape(term)}(?!\w)", query, re.IGNORECASE)
    ]


async def open_term(url: str, context: Context) -> list[Passage]:
    passages = [_passage(*entry) for entry in (await read_terms(context)).items()]
    return [passage for passage in passages if passage["url"] == url]


async def import_terms(file: IO[bytes], context: Context) -> Imported:
    meanings = {}
    for number, line in enumerate(file.read().decode("utf-8-sig", "replace").splitlines(), 1):
        term, _, meaning = map(str.strip, line.partition(":"))
        if term and meaning:
            meanings[term] = meaning
        elif line.strip():
            raise Failure(f"Line {number} must be written as “term: meaning”. Nothing was added.")
    await save_terms(meanings, context)
    return Imported(receipt=[f"Terms added to the glossary, for everyone: {len(meanings)}."])


def _passage(term: str, meaning: str) -> Passage:
    url, text = PREFIX + quote(term), f"{term} means {meaning.rstrip('.')}."
    return Passage(title=f"Glossary: {term}", url=url, text=text, origin="document")


PLUGIN = Plugin(
    name="glossary",
    tools=[list_terms],
    specialists=[DEFINE],
    sources=[
        SearchSource(
            description="the team's glossary",
            search=search,
            prefix=PREFIX,
            open=open_term,
            is_internal=True,
        )
    ],
    importers=[FileImporter(patterns=["*.glossary"], read=import_terms, max_bytes=1_000_000)],
    tables=[TERMS],
    erase=erase_terms,
    slack="footnote_glossary.slack",
    help="Say `define TERM as MEANING` to add to the glossary, or see `/footnote glossary`.",
)
