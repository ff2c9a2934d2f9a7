"""The library, which searches and opens the web, the team's sources and the manual."""

import asyncio
import os
from collections.abc import Collection, Mapping, Sequence
from contextlib import AsyncExitStack
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Literal, Self

from graphs.errors import Failure
from graphs.evidence import Passage
from graphs.settings.search import MANUAL
from graphs.sources.findings import Findings
from graphs.sources.index.scope import ANYWHERE, SCHEME, Within
from graphs.sources.ranking import best_first
from graphs.text.links import is_web_link
from graphs.text.phrases import counted
from graphs.text.queries import shorten_query
from graphs.text.terms import keywords

if TYPE_CHECKING:
    from graphs.settings import GraphSettings
    from graphs.sources.connectors.registry import ConnectorType
    from graphs.sources.index.answers import AnswerIndex
    from graphs.sources.index.document_index import DocumentIndex, SearchResult
    from graphs.sources.index.embeddings.embedder import Embedder
    from graphs.sources.index.ranker import RankedPassage
    from graphs.sources.index.storage.reads import IndexedDocument
    from graphs.sources.web.search import Web

Scope = Literal["all", "documents", "web"]
Audiences = Collection[str] | None

_WEB_NAMES = {
    "tavily": "the web (Tavily)",
    "searxng": "the web (SearXNG)",
    "gemini": "the web (Gemini's Google Search)",
    "ddgs": "the web (ddgs, no key)",
}
# How much of a query one passage must hold for its source to count as relevant. The manual is
# about one subject, so most matches in it are chance.
_MANUAL_SHARE, _BESIDE_WEB_SHARE = 0.4, 0.25
_MANUAL_PASSAGES = 4  # beside the team's, unless the query names Footnote
_STRONG_MATCHES = 8
_EMBEDDING_SECONDS = 6  # for passages that are not in the index


class Library:
    """Searches and opens the web and the indexed sources.

    Use it with `async with`. One serves any number of runs at once. It does not know who asks, so
    graphs reach it through `finding` and `opening`, which pass the `audiences` that are visible.
    None stands for all of them, as the operator sees.
    """

    documents: "DocumentIndex"
    answers: "AnswerIndex"

    def __init__(
        self,
        settings: "GraphSettings",
        data_dir: Path,
        *,
        watch: bool = True,
        database_url: str | None = None,
        variables: Mapping[str, str] = os.environ,
        connectors: Sequence["ConnectorType"] = (),
    ) -> None:
        """With `watch`, the sources are synced in the background from the start.

        `variables` fill in `${NAME}` in SOURCES, and `connectors` add to its types.
        """
        self._watch, self._database_url = watch, database_url
        self._variables, self._connectors = variables, connectors
        self._embedder: Embedder | None = None
        self._settings = settings.model_copy(update={"data_dir": data_dir})
        self._web_name = _WEB_NAMES.get(settings.chosen_search_provider)
        self._stack = AsyncExitStack()
        self._opened_web: Web | None = None
        self._opening = asyncio.Lock()

    async def __aenter__(self) -> Self:
        from graphs.sources.connectors.registry import read_sources
        from graphs.sources.index.answers import AnswerIndex
        from graphs.sources.index.document_index import DocumentIndex, open_database

        settings = self._settings
        sources = read_sources(settings, self._variables, self._connectors)
        if settings.chosen_embedding_model != "none":
            from graphs.sources.index.embeddings import embedder

            self._embedder = embedder.Embedder(embedder.encoder_for(settings))
            self._stack.push_async_callback(self._embedder.close)
        database = open_database(settings.data_dir, self._database_url)
        self.documents = DocumentIndex(sources, database, self._embedder)
        self._stack.push_async_callback(self.documents.close)
        self.answers = AnswerIndex(self.documents, settings)
        if self._watch:
            self.documents.watch()
        return self

    async def __aexit__(self, *_: object) -> None:
        await self._stack.aclose()

    @property
    def audiences(self) -> set[str]:
        return {source.audience for source in self.documents.sources.values()}

    @property
    def has_web(self) -> bool:
        return self._web_name is not None

    def team_sources(self, audiences: Audiences = None) -> list[str]:
        """The names of the sources that these audiences may see, without the manual."""
        return [
            name
            for name, source in self.documents.sources.items()
            if name != MANUAL and (audiences is None or source.audience in audiences)
        ]

    async def search(
        self,
        query: str,
        *,
        audiences: Audiences = None,
        web_query: str | None = None,
        read_pages: bool = True,
        scope: Scope = "all",
        within: Within = ANYWHERE,
        strong_only: bool = False,
    ) -> Findings:
        """Passages for one query. A provider's fault is reported in the result, not raised.

        `web_query` goes to the web in place of `query`, and if it is empty, nothing does. Nor does
        anything if the search is held `within` something. `strong_only` leaves out the documents'
        passages that are far below their best match, and nearly all if that is itself weak.
        """
        if not (query := shorten_query(query)):
            return Findings()
        await self.answers.refresh()
        team = self.team_sources(audiences)
        outgoing = query if web_query is None else shorten_query(web_query)
        found = await self._find(query, outgoing, team, read_pages, scope, within, strong_only)
        return replace(found, passages=self.answers.leading(found.passages, audiences))

    async def _find(
        self,
        query: str,
        outgoing: str,
        team: list[str],
        read_pages: bool,
        scope: Scope,
        within: Within,
        strong_only: bool,
    ) -> Findings:
        if within:
            sources = [*team, MANUAL] if within.place.strip() or not team else team
            return await self._search(query, sources, strong_only, within=within)
        if scope == "web" and self.has_web:
            if not outgoing:
                return Findings()
            return await (await self._web()).search(outgoing, read_pages=read_pages)
        if scope == "documents" or not (self.has_web and outgoing):
            return await self._with_manual(query, team, strong_only)

        searching = (await self._web()).search(outgoing, read_pages=read_pages)
        if team or _names_footnote(query):
            beside = self._with_manual(query, team, strong_only, beside_web=True)
            web, documents = await asyncio.gather(searching, beside)
        elif (web := await searching).failed:
            documents = await self._with_manual(query, team, strong_only)
        else:
            return web
        passages = documents.passages + web.passages
        problems = web.problems + documents.problems
        if fell_back := web.failed and bool(passages):
            problems.append(f"I used {_called(team)} instead of the web.")
        failed, is_weak = web.failed and not passages, documents.is_weak and not web.passages
        return Findings(passages, web.suggestions, problems, failed, fell_back, is_weak)

    async def strong_matches(self, message: str, audiences: Audiences = None) -> list[Passage]:
        """The few passages of the team's sources that very likely answer a message as typed.

        It waits for no model or long sync, and nothing leaves but the query to a hosted embedder.
        """
        if not (team := self.team_sources(audiences)) or not (query := shorten_query(message)):
            return []
        ranking = (await self.documents.search(query, team, wait=False)).ranking
        best = self._passages(ranking.best()[:_STRONG_MATCHES]) if ranking.is_strong else []
        await self.answers.refresh()
        return self.answers.leading(best, audiences)

    async def has_match(self, question: str, audiences: Collection[str]) -> bool:
        """Whether the documents of these audiences bear on a question."""
        sources = [n for n, one in self.documents.sources.items() if one.audience in audiences]
        found = await self._search(shorten_query(question), sources, True, least=_BESIDE_WEB_SHARE)
        return bool(found.passages)

    async def documents_within(
        self, within: Within = ANYWHERE, audiences: Audiences = None
    ) -> list["IndexedDocument"]:
        """Every document there, in the order of their paths. One that is unread has a `problem`."""
        team = self.team_sources(audiences)
        sources = [*team, MANUAL] if within.place.strip() or not team else team
        return await self.documents.documents(sources, within)

    def is_indexed(self, passage: Passage) -> bool:
        """Whether it came from the index, where its document may since have changed or gone."""
        url, base = passage["url"], self._settings.docs_url
        # Passages that 0.1 stored name no source.
        is_ours = "source" in passage or url.startswith((SCHEME, f"{base}/"))
        return passage["origin"] == "document" and is_ours

    async def is_intranet(self, url: str) -> bool:
        return is_web_link(url) and await (await self._web()).is_intranet(url)

    async def open(
        self, url: str, audiences: Audiences = None, *, public_only: bool = False
    ) -> Findings:
        """Every passage of an indexed document or a web page, in order."""
        if passages := await self.document(url, audiences):
            return Findings(passages)
        if is_web_link(url) and not await self._is_hidden(url, audiences):
            return await (await self._web()).open(url, public_only=public_only)
        return Findings(problems=[f"There is no document at {url[:200]}."], failed=True)

    async def document(self, url: str, audiences: Audiences = None) -> list[Passage]:
        """Every passage of an indexed document. Nothing is fetched."""
        team = self.team_sources(audiences)
        is_manual = url.startswith(f"{SCHEME}{MANUAL}/") or not (team or is_web_link(url))
        sources = [*team, MANUAL] if is_manual else team
        indexed = await self.documents.open(url, sources) if sources else []
        return self.answers.document(url, indexed, audiences)

    async def overview(self, audiences: Audiences = None) -> str:
        """What the team's documents cover, for a prompt. Empty if none is visible."""
        team = self.team_sources(audiences)
        return await self.documents.overview(team) if team else ""

    async def rank(self, passages: Sequence[Passage], queries: Sequence[str]) -> list[Passage]:
        """All of `passages`, best first. Navigation comes last, and ties keep their order."""
        queries = list(filter(None, map(shorten_query, queries)))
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
        team = self.team_sources(audiences)
        if self._web_name and team:
            return f"{self._web_name} and {_called(team)}"
        return self._web_name or _called(team)

    async def check_web(self) -> str:
        """Makes one real search, if there is a provider. Raises `Failure` with the fix."""
        if not (provider := (await self._web()).provider):
            return "The web is not searched, since SEARCH_PROVIDER is docs."
        results = await provider.search("Wikipedia")
        return f"{provider.name} answered with {counted(len(results.hits), 'result')}."

    async def why_keyword_only(self) -> str:
        """What keeps the index from being searched by meaning, and the fix. Empty if nothing."""
        if not self._embedder:
            return "EMBEDDING_MODEL is none."
        try:
            if reason := await self.documents.why_no_vectors():
                return reason
            await self._embedder.load()
        except Failure as failure:
            return str(failure)
        return ""

    async def _web(self) -> "Web":
        """It opens on first use, since its libraries are slow to load."""
        from graphs.sources.web.search import open_web

        async with self._opening:
            if self._opened_web is None:
                self._opened_web = await self._stack.enter_async_context(open_web(self._settings))
            return self._opened_web

    async def _with_manual(
        self, query: str, team: list[str], strong_only: bool, *, beside_web: bool = False
    ) -> Findings:
        """The manual is searched if the query names Footnote, or the team has no good answer."""
        least = _BESIDE_WEB_SHARE if beside_web else 0
        if not team:
            return await self._search(query, [MANUAL], strong_only, least=least or _MANUAL_SHARE)
        result = await self.documents.search(query, team)
        own = self._findings(result, strong_only, least)
        if _names_footnote(query):
            manual = await self._search(query, [MANUAL], strong_only, least=_BESIDE_WEB_SHARE)
            is_first, extra = not result.ranking.is_strong, manual.passages
        elif result.ranking.is_strong or beside_web:
            return own
        else:
            ranking = (await self.documents.search(query, [MANUAL])).ranking
            is_first = result.ranking.is_weak
            # One word that the manual happens to use says nothing.
            is_meant = ranking.is_exact or (ranking.is_strong and len(keywords(query)) > 1)
            extra = self._passages(ranking.best()[:_MANUAL_PASSAGES]) if is_meant else []
        if not extra:
            return own
        ahead = 0 if is_first else _MANUAL_PASSAGES
        return Findings([*own.passages[:ahead], *extra, *own.passages[ahead:]], [], own.problems)

    async def _search(
        self,
        query: str,
        sources: list[str],
        strong_only: bool,
        *,
        least: float = 0,
        within: Within = ANYWHERE,
    ) -> Findings:
        result = await self.documents.search(query, sources, within)
        return self._findings(result, strong_only, least)

    def _findings(self, result: "SearchResult", strong_only: bool, least: float) -> Findings:
        ranking = result.ranking
        matches = ranking.best() if strong_only else ranking.matches
        passages = self._passages(matches) if ranking.holds(least) else []
        is_weak = ranking.is_weak and bool(passages)
        return Findings(passages, [], result.problems, result.failed, is_weak=is_weak)

    def _passages(self, matches: Sequence["RankedPassage"]) -> list[Passage]:
        return [self.documents.passage(match.row, match.document) for match in matches]

    async def _is_hidden(self, url: str, audiences: Audiences) -> bool:
        """The server behind a source may well give Footnote what it would not give the asker."""
        hidden = [name for name in self.team_sources() if name not in self.team_sources(audiences)]
        return bool(hidden) and await self.documents.serves(url, hidden)


def _names_footnote(query: str) -> bool:
    return "footnote" in query.lower()


def _called(team: Sequence[str]) -> str:
    """It names no source, since help shows it to everyone."""
    return "your documents" if team else "Footnote's manual"
