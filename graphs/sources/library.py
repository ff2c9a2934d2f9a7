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
    graphs reach it through `search.py` and `open.py`, which pass the `audiences` that are visible.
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
        """Return the names of the sources that these audiences may see, without the manual."""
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
        web_query: str = "",
        scope: Scope = "all",
        within: Within = ANYWHERE,
        strong_only: bool = False,
    ) -> Findings:
        """Return the passages for one query. A provider's fault is reported, not raised.

        Only `web_query` ever goes to the web. The web is not searched without it, or if the search
        is held `within` something. `strong_only` leaves out the documents' passages that are far
        below their best match, and nearly all if that is itself weak.
        """
        if not (query := shorten_query(query)):
            return Findings()
        await self.answers.refresh()
        team = self.team_sources(audiences)
        outgoing = shorten_query(web_query)
        if within:
            found = await self._search(query, _sources_within(within, team), strong_only, within)
        elif scope == "web" and self.has_web:
            found = await self._search_web(outgoing)
        elif scope == "all" and self.has_web and outgoing:
            found = await self._search_both(query, outgoing, team, strong_only)
        else:
            found = await self._search_with_manual(query, team, strong_only)
        return replace(found, passages=self.answers.leading(found.passages, audiences))

    async def strong_matches(self, message: str, audiences: Audiences = None) -> list[Passage]:
        """Return the few passages of the team's that very likely answer a message as typed.

        It waits for no model or long sync, and nothing leaves but the query to a hosted embedder.
        """
        if not (team := self.team_sources(audiences)) or not (query := shorten_query(message)):
            return []
        ranking = (await self.documents.search(query, team, wait=False)).ranking
        best = self._passages(ranking.best()[:_STRONG_MATCHES]) if ranking.is_strong else []
        await self.answers.refresh()
        return self.answers.leading(best, audiences)

    async def has_match(self, question: str, audiences: Collection[str]) -> bool:
        """Return True if the documents of these audiences bear on a question."""
        sources = [n for n, one in self.documents.sources.items() if one.audience in audiences]
        query = shorten_query(question)
        found = await self._search(query, sources, strong_only=True, least=_BESIDE_WEB_SHARE)
        return bool(found.passages)

    async def documents_within(
        self, within: Within = ANYWHERE, audiences: Audiences = None
    ) -> list["IndexedDocument"]:
        """Return the documents there, in order of path. One that is unread has a `problem`."""
        sources = _sources_within(within, self.team_sources(audiences))
        return await self.documents.documents(sources, within)

    def is_indexed(self, passage: Passage) -> bool:
        """Return True if a passage came from the index, where it may since have changed or gone."""
        url, base = passage["url"], self._settings.docs_url
        # Passages that 0.1 stored name no source.
        is_ours = "source" in passage or url.startswith((SCHEME, f"{base}/"))
        return passage["origin"] == "document" and is_ours

    async def is_intranet(self, url: str) -> bool:
        return is_web_link(url) and await (await self._web()).is_intranet(url)

    async def open(
        self, url: str, audiences: Audiences = None, *, public_only: bool = False
    ) -> Findings:
        """Return every passage of an indexed document or a web page, in order."""
        if passages := await self.document(url, audiences):
            return Findings(passages)
        if is_web_link(url) and not await self._is_hidden(url, audiences):
            return await (await self._web()).open(url, public_only=public_only)
        return Findings(problems=[f"There is no document at {url[:200]}."], failed=True)

    async def document(self, url: str, audiences: Audiences = None) -> list[Passage]:
        """Return every passage of an indexed document. Nothing is fetched."""
        team = self.team_sources(audiences)
        is_manual = url.startswith(f"{SCHEME}{MANUAL}/") or not (team or is_web_link(url))
        sources = [*team, MANUAL] if is_manual else team
        indexed = await self.documents.open(url, sources) if sources else []
        return self.answers.document(url, indexed, audiences)

    async def overview(self, audiences: Audiences = None) -> str:
        """Return what the team's visible documents cover, for a prompt. It may be empty."""
        team = self.team_sources(audiences)
        return await self.documents.overview(team) if team else ""

    async def rank(self, passages: Sequence[Passage], query: str) -> list[Passage]:
        """Return all of `passages`, best first. Navigation is last, and ties keep their order."""
        query = shorten_query(query)
        order = await asyncio.to_thread(best_first, passages, query)
        # In the keywords' order, so that the likeliest are embedded before time runs out.
        if query and (found := await self.closeness([passages[at] for at in order], query)):
            closeness = {order[rank]: close for rank, close in found.items()}
            order = await asyncio.to_thread(best_first, passages, query, closeness)
        return [passages[at] for at in order]

    async def closeness(self, passages: Sequence[Passage], query: str) -> dict[int, float]:
        """Return how near each passage is to the query in meaning, by its position.

        0 is unrelated, and 1 is usual for an answer. Passages that there was no model or no time
        to embed are left out.
        """
        if not self._embedder or not passages:
            return {}
        await self.documents.recall_vectors(passages)
        return await self._embedder.closeness(passages, query, _EMBEDDING_SECONDS)

    def describe(self, audiences: Audiences = None) -> str:
        """Return what is searched, in words that follow "I search"."""
        team = self.team_sources(audiences)
        if self._web_name and team:
            return f"{self._web_name} and {_name_for(team)}"
        return self._web_name or _name_for(team)

    async def check_web(self) -> str:
        """Make one real search, if there is a provider. Raises `Failure` with the fix."""
        if not (provider := (await self._web()).provider):
            return "The web is not searched, since SEARCH_PROVIDER is docs."
        results = await provider.search("Wikipedia")
        return f"{provider.name} answered with {counted(len(results.hits), 'result')}."

    async def why_keyword_only(self) -> str:
        """Return what keeps the index from being searched by meaning, with the fix, or ""."""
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
        """Return the web's client. It opens on first use, since its libraries are slow to load."""
        from graphs.sources.web.search import open_web

        async with self._opening:
            if self._opened_web is None:
                self._opened_web = await self._stack.enter_async_context(open_web(self._settings))
            return self._opened_web

    async def _search_web(self, query: str) -> Findings:
        return await (await self._web()).search(query) if query else Findings()

    async def _search_both(
        self, query: str, web_query: str, team: list[str], strong_only: bool
    ) -> Findings:
        """Search the web and the documents. The manual alone is searched only if the web fails."""
        if team or _names_footnote(query):
            web, documents = await asyncio.gather(
                self._search_web(web_query),
                self._search_with_manual(query, team, strong_only, beside_web=True),
            )
        else:
            web = await self._search_web(web_query)
            if not web.failed:
                return web
            documents = await self._search_with_manual(query, team, strong_only)
        passages = documents.passages + web.passages
        problems = web.problems + documents.problems
        if fell_back := web.failed and bool(passages):
            problems.append(f"I used {_name_for(team)} instead of the web.")
        failed, is_weak = web.failed and not passages, documents.is_weak and not web.passages
        return Findings(passages, web.suggestions, problems, failed, fell_back, is_weak)

    async def _search_with_manual(
        self, query: str, team: list[str], strong_only: bool, *, beside_web: bool = False
    ) -> Findings:
        """Search the team's sources, and the manual if the query names Footnote or they lack it."""
        least = _BESIDE_WEB_SHARE if beside_web else 0
        if not team:
            return await self._search(query, [MANUAL], strong_only, least=least or _MANUAL_SHARE)
        result = await self.documents.search(query, team)
        own = self._findings(result, strong_only, least)
        if _names_footnote(query):
            manual = await self._search(query, [MANUAL], strong_only, least=_BESIDE_WEB_SHARE)
            manual_leads, from_manual = not result.ranking.is_strong, manual.passages
        elif result.ranking.is_strong or beside_web:
            return own
        else:
            manual_leads, from_manual = result.ranking.is_weak, await self._sure_in_manual(query)
        if not from_manual:
            return own
        ahead = 0 if manual_leads else _MANUAL_PASSAGES
        passages = [*own.passages[:ahead], *from_manual, *own.passages[ahead:]]
        return Findings(passages, problems=own.problems)

    async def _sure_in_manual(self, query: str) -> list[Passage]:
        """Return the manual's best passages, if they match too well to be chance."""
        ranking = (await self.documents.search(query, [MANUAL])).ranking
        # One word that the manual happens to use says nothing.
        is_meant = ranking.is_exact or (ranking.is_strong and len(keywords(query)) > 1)
        return self._passages(ranking.best()[:_MANUAL_PASSAGES]) if is_meant else []

    async def _search(
        self,
        query: str,
        sources: list[str],
        strong_only: bool,
        within: Within = ANYWHERE,
        *,
        least: float = 0,
    ) -> Findings:
        """Search these sources. Nothing is found unless a passage has `least` of the query."""
        result = await self.documents.search(query, sources, within)
        return self._findings(result, strong_only, least)

    def _findings(self, result: "SearchResult", strong_only: bool, least: float) -> Findings:
        ranking = result.ranking
        matches = ranking.best() if strong_only else ranking.matches
        passages = self._passages(matches) if ranking.holds(least) else []
        is_weak = ranking.is_weak and bool(passages)
        return Findings(passages, problems=result.problems, failed=result.failed, is_weak=is_weak)

    def _passages(self, matches: Sequence["RankedPassage"]) -> list[Passage]:
        return [self.documents.passage(match.row, match.document) for match in matches]

    async def _is_hidden(self, url: str, audiences: Audiences) -> bool:
        """Return True if the link is on the site of a source that these audiences may not see.

        That site may well give Footnote what it would not give the asker.
        """
        visible = self.team_sources(audiences)
        hidden = [name for name in self.team_sources() if name not in visible]
        return bool(hidden) and await self.documents.serves(url, hidden)


def _sources_within(within: Within, team: list[str]) -> list[str]:
    """Return the team's sources, with the manual if a place is named or there is nothing else."""
    return [*team, MANUAL] if within.place.strip() or not team else team


def _names_footnote(query: str) -> bool:
    return "footnote" in query.lower()


def _name_for(team: Sequence[str]) -> str:
    """Return what to call the documents. No source is named, since help shows this to everyone."""
    return "your documents" if team else "Footnote's manual"
