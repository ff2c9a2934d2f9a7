"""The library, which searches and opens the web, a folder of documents and links."""

import asyncio
from collections.abc import Sequence
from contextlib import AsyncExitStack
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Literal, Self

from graphs.errors import Failure
from graphs.evidence import Passage
from graphs.sources.findings import Findings
from graphs.sources.index.hybrid import best_first
from graphs.sources.links import is_web_link
from graphs.sources.sections import only_section
from graphs.sources.web.queries import shorten
from graphs.text import counted

if TYPE_CHECKING:
    from graphs.settings import GraphSettings
    from graphs.sources.index.document_index import DocumentIndex
    from graphs.sources.index.embeddings.embedder import Embedder
    from graphs.sources.web.search import Web

Scope = Literal["all", "documents", "web"]

NO_DOCUMENTS = "DOCS_DIR has no readable documents. Add PDF, Office, HTML, Markdown or text files."
_WEB_NAMES = {
    "tavily": "the web (Tavily)",
    "searxng": "the web (SearXNG)",
    "gemini": "the web (Gemini's Google Search)",
    "ddgs": "the web (ddgs, no key)",
}
# How much of a query one passage must hold for the folder to count as relevant. The manual is
# about one subject, so most matches in it are chance.
_MANUAL_SHARE, _BESIDE_WEB_SHARE = 0.4, 0.25
_EMBEDDING_SECONDS = 6  # for passages that are not in the index


def manual() -> Path:
    """Footnote's own documentation: inside the package once installed, else in the checkout."""
    package = Path(__file__).parent
    return package / "manual" if (package / "manual").is_dir() else package.parents[1] / "docs"


class Library:
    """Searches and opens the web and the folder of documents.

    Use it with `async with`. One serves any number of runs at once.
    """

    _web: "Web"
    documents: "DocumentIndex"

    def __init__(self, settings: "GraphSettings", data_dir: Path, *, watch: bool = True) -> None:
        """With `watch`, DOCS_DIR is indexed in the background from the start."""
        self._watch = watch
        self._embedder: Embedder | None = None
        self._settings, self._data_dir = settings, data_dir
        self._web_name = _WEB_NAMES.get(settings.chosen_search_provider)
        self._folder_name = "your documents" if settings.docs_dir else "Footnote's manual"
        self._stack = AsyncExitStack()

    async def __aenter__(self) -> Self:
        from graphs.sources.index.document_index import DocumentIndex
        from graphs.sources.web.search import open_web

        self._web = await self._stack.enter_async_context(open_web(self._settings))
        if self._settings.chosen_embedding_model != "none":
            from graphs.sources.index.embeddings import embedder

            self._embedder = embedder.Embedder(embedder.encoder_for(self._settings))
            self._stack.push_async_callback(self._embedder.close)
        folder = self._settings.docs_dir
        base_url = self._settings.docs_url if folder else None
        self.documents = DocumentIndex(folder or manual(), self._data_dir, self._embedder, base_url)
        self._stack.push_async_callback(self.documents.close)
        if folder and self._watch:
            self.documents.watch()
        return self

    async def __aexit__(self, *_: object) -> None:
        await self._stack.aclose()

    async def search(
        self,
        query: str,
        *,
        read_pages: bool = True,
        scope: Scope = "all",
        strong_only: bool = False,
    ) -> Findings:
        """Passages for one query. A provider's fault is reported in the result, not raised.

        `strong_only` leaves out the documents' passages that are far below their best match.
        """
        if not (query := shorten(query)):
            return Findings()
        own_folder = self._settings.docs_dir is not None
        in_folder = partial(self.documents.search, strong_only=strong_only)
        if scope == "web" and self._web_name:
            return await self._web.search(query, read_pages=read_pages)
        if scope == "documents" or not self._web_name:
            return await in_folder(query, min_share=0 if own_folder else _MANUAL_SHARE)

        searching = self._web.search(query, read_pages=read_pages)
        if own_folder or "footnote" in query.lower():
            beside = in_folder(query, min_share=_BESIDE_WEB_SHARE)
            web, documents = await asyncio.gather(searching, beside)
        elif (web := await searching).failed:
            documents = await in_folder(query, min_share=_MANUAL_SHARE)
        else:
            return web
        passages = documents.passages + web.passages
        problems = web.problems + documents.problems
        if fell_back := web.failed and bool(passages):
            problems.append(f"I used {self._folder_name} instead of the web.")
        return Findings(passages, web.suggestions, problems, web.failed and not passages, fell_back)

    async def read(self, urls: Sequence[str], question: str) -> Findings:
        """The passages of these pages that bear on `question`, and why any could not be read."""
        return await self._web.read(urls, question)

    async def open(self, url: str, section: str = "") -> Findings:
        """Every passage of an indexed document or a web page, or of one section, in order."""
        if passages := await self.documents.open(url):
            whole = Findings(passages)
        elif is_web_link(url):
            whole = await self._web.open(url)
        else:
            whole = Findings(problems=[f"There is no document at {url[:200]}."], failed=True)
        return only_section(whole, section)

    async def overview(self) -> str:
        """What the team's documents cover, for a prompt. Empty without DOCS_DIR."""
        return await self.documents.overview() if self._settings.docs_dir else ""

    async def rank(self, passages: Sequence[Passage], queries: Sequence[str]) -> list[Passage]:
        """All of `passages`, best first. Navigation comes last, and ties keep their order."""
        queries = list(filter(None, map(shorten, queries)))
        order = await asyncio.to_thread(best_first, passages, queries, [{} for _ in queries])
        if self._embedder and queries:
            # In the keywords' order, so that the likeliest are embedded before time runs out.
            each = await self.closeness([passages[at] for at in order], queries)
            placed = [{order[n]: close for n, close in one.items()} for one in each]
            order = await asyncio.to_thread(best_first, passages, queries, placed)
        return [passages[at] for at in order]

    async def closeness(
        self, passages: Sequence[Passage], queries: Sequence[str]
    ) -> list[dict[int, float]]:
        """For each query, how near in meaning the passages are, by their positions.

        0 is unrelated, and 1 is usual for an answer. Passages that there was no model or no time
        to embed are left out.
        """
        if not self._embedder or not passages:
            return [{} for _ in queries]
        await self.documents.recall_vectors(passages)
        return await self._embedder.closeness(passages, queries, _EMBEDDING_SECONDS)

    def describe(self) -> str:
        """What is searched, to follow "I search"."""
        if self._web_name and self._settings.docs_dir:
            return f"{self._web_name} and {self._folder_name}"
        return self._web_name or self._folder_name

    async def check(self) -> str:
        """Makes one real search and indexes the folder. Raises `Failure` with the fix."""
        lines = []
        if provider := self._web.provider:
            results = await provider.search("Wikipedia")
            lines.append(f"{provider.name} answered with {counted(len(results.hits), 'result')}.")
        if self._settings.docs_dir or not provider:
            contents = await self.documents.contents()
            skipped = [f"Skipped: {reason}" for reason in contents.skipped.values()]
            if not contents.documents:
                raise Failure("\n".join([NO_DOCUMENTS, *skipped]))
            place = self._settings.docs_dir or self._folder_name
            lines += [f"Indexed {counted(contents.documents, 'document')} in {place}.", *skipped]
        return "\n".join([*lines, await self._check_embeddings()])

    async def _check_embeddings(self) -> str:
        if not self._embedder:
            return "Searching by keyword only, since EMBEDDING_MODEL is none."
        try:
            await self._embedder.load()
        except Failure as failure:
            return f"Searching by keyword only. {failure}"
        return f"Searching by keyword and by meaning, with {self._settings.chosen_embedding_model}."
