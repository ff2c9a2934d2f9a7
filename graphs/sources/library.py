"""The library, which searches and opens the web, a folder of documents and links."""

import asyncio
from collections.abc import Collection, Sequence
from contextlib import AsyncExitStack
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Literal, Self

from graphs.errors import Failure
from graphs.evidence import PUBLIC, Passage, with_audience
from graphs.sources.findings import Findings
from graphs.sources.hybrid import best_first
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
Audiences = Collection[str] | None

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


@dataclass(frozen=True)
class Folder:
    """A folder of documents, which marks each passage that it gives out with its audience."""

    name: str  # to follow "I search"
    audience: str
    index: "DocumentIndex"

    @property
    def is_manual(self) -> bool:
        return self.audience == PUBLIC

    async def search(self, query: str, min_share: float, *, strong_only: bool) -> Findings:
        found = await self.index.search(query, min_share=min_share, strong_only=strong_only)
        return replace(found, passages=with_audience(found.passages, self.audience))

    async def open(self, url: str) -> list[Passage]:
        return with_audience(await self.index.open(url), self.audience)


class Library:
    """Searches and opens the web and the folder of documents.

    Use it with `async with`. One serves any number of runs at once. It does not know who asks, so
    graphs reach it through `finding` and `opening`, which pass the `audiences` that are visible.
    None stands for all of them, as the operator sees.
    """

    _web: "Web"
    _folders: list[Folder]  # the team's, if it has one, and then the manual

    def __init__(self, settings: "GraphSettings", data_dir: Path, *, watch: bool = True) -> None:
        """With `watch`, DOCS_DIR is indexed in the background from the start."""
        self._watch = watch
        self._embedder: Embedder | None = None
        self._settings, self._data_dir = settings, data_dir
        self._web_name = _WEB_NAMES.get(settings.chosen_search_provider)
        self._stack = AsyncExitStack()

    async def __aenter__(self) -> Self:
        from graphs.sources.index.document_index import DocumentIndex
        from graphs.sources.web.search import open_web

        self._web = await self._stack.enter_async_context(open_web(self._settings))
        if self._settings.chosen_embedding_model != "none":
            from graphs.sources.index.embeddings import embedder

            self._embedder = embedder.Embedder(embedder.encoder_for(self._settings))
            self._stack.push_async_callback(self._embedder.close)
        settings, data_dir, embedding = self._settings, self._data_dir, self._embedder
        index = DocumentIndex(manual(), data_dir, embedding)
        self._folders = [Folder("Footnote's manual", PUBLIC, index)]
        if settings.docs_dir:
            index = DocumentIndex(settings.docs_dir, data_dir, embedding, settings.docs_url)
            self._folders.insert(0, Folder("your documents", settings.docs_audience, index))
            if self._watch:
                index.watch()
        for folder in self._folders:
            self._stack.push_async_callback(folder.index.close)
        return self

    async def __aexit__(self, *_: object) -> None:
        await self._stack.aclose()

    @property
    def documents(self) -> "DocumentIndex":
        """The index of DOCS_DIR, or else of the manual."""
        return self._folders[0].index

    @property
    def audiences(self) -> set[str]:
        return {folder.audience for folder in self._folders}

    @property
    def has_web(self) -> bool:
        return self._web_name is not None

    async def search(
        self,
        query: str,
        *,
        audiences: Audiences = None,
        web_query: str | None = None,
        read_pages: bool = True,
        scope: Scope = "all",
        strong_only: bool = False,
    ) -> Findings:
        """Passages for one query. A provider's fault is reported in the result, not raised.

        `web_query` goes to the web in place of `query`, and if it is empty, nothing does.
        `strong_only` leaves out the documents' passages that are far below their best match.
        """
        if not (query := shorten(query)):
            return Findings()
        folder = self._folder(audiences)
        outgoing = query if web_query is None else shorten(web_query)
        if scope == "web" and self.has_web:
            return (
                await self._web.search(outgoing, read_pages=read_pages) if outgoing else Findings()
            )
        if scope == "documents" or not (self.has_web and outgoing):
            least = _MANUAL_SHARE if folder.is_manual else 0
            return await folder.search(query, least, strong_only=strong_only)

        searching = self._web.search(outgoing, read_pages=read_pages)
        if not folder.is_manual or "footnote" in query.lower():
            beside = folder.search(query, _BESIDE_WEB_SHARE, strong_only=strong_only)
            web, documents = await asyncio.gather(searching, beside)
        elif (web := await searching).failed:
            documents = await folder.search(query, _MANUAL_SHARE, strong_only=strong_only)
        else:
            return web
        passages = documents.passages + web.passages
        problems = web.problems + documents.problems
        if fell_back := web.failed and bool(passages):
            problems.append(f"I used {folder.name} instead of the web.")
        return Findings(passages, web.suggestions, problems, web.failed and not passages, fell_back)

    async def has_match(self, question: str, audiences: Collection[str]) -> bool:
        """Whether the documents of these audiences bear on a question."""
        folders = [folder for folder in self._folders if folder.audience in audiences]
        query = shorten(question)
        found = [await one.search(query, _BESIDE_WEB_SHARE, strong_only=True) for one in folders]
        return any(each.passages for each in found)

    async def read(self, urls: Sequence[str], question: str) -> Findings:
        """The passages of these pages that bear on `question`, and why any could not be read."""
        return await self._web.read(urls, question)

    async def open(self, url: str, section: str = "", audiences: Audiences = None) -> Findings:
        """Every passage of an indexed document or a web page, or of one section, in order."""
        # The server behind DOCS_URL may well give Footnote what it would not give the asker.
        is_hidden = self._folder(audiences).index is not self.documents
        if passages := await self.document(url, audiences):
            whole = Findings(passages)
        elif is_web_link(url) and not (is_hidden and self.documents.is_address(url)):
            whole = await self._web.open(url)
        else:
            whole = Findings(problems=[f"There is no document at {url[:200]}."], failed=True)
        return only_section(whole, section)

    async def document(self, url: str, audiences: Audiences = None) -> list[Passage]:
        """Every passage of an indexed document. Nothing is fetched."""
        return await self._folder(audiences).open(url)

    async def overview(self, audiences: Audiences = None) -> str:
        """What the team's documents cover, for a prompt. Empty if none is visible."""
        folder = self._folder(audiences)
        return "" if folder.is_manual else await folder.index.overview()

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

    def describe(self, audiences: Audiences = None) -> str:
        """What is searched, to follow "I search"."""
        folder = self._folder(audiences)
        if self._web_name and not folder.is_manual:
            return f"{self._web_name} and {folder.name}"
        return self._web_name or folder.name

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
            place = self._settings.docs_dir or self._folders[0].name
            lines += [f"Indexed {counted(contents.documents, 'document')} in {place}.", *skipped]
        return "\n".join([*lines, await self._check_embeddings()])

    def _folder(self, audiences: Audiences) -> Folder:
        visible = (one for one in self._folders if audiences is None or one.audience in audiences)
        return next(visible, self._folders[-1])

    async def _check_embeddings(self) -> str:
        if not self._embedder:
            return "Searching by keyword only, since EMBEDDING_MODEL is none."
        try:
            await self._embedder.load()
        except Failure as failure:
            return f"Searching by keyword only. {failure}"
        return f"Searching by keyword and by meaning, with {self._settings.chosen_embedding_model}."
