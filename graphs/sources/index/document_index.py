"""Searches, lists and opens the documents of the team's sources and the manual."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, NamedTuple

from graphs.errors import Failure
from graphs.evidence import Passage
from graphs.settings.search import DOCUMENTS, MANUAL
from graphs.sources.connectors.folder import FolderOptions
from graphs.sources.connectors.registry import TeamSource
from graphs.sources.index.analysis import without_suffix, words_of
from graphs.sources.index.candidates import find_candidates, weigh
from graphs.sources.index.embeddings.embedder import Embedder
from graphs.sources.index.indexer import PATIENCE_SECONDS, Indexer
from graphs.sources.index.overview import overview
from graphs.sources.index.ranker import Ranking, rank
from graphs.sources.index.scope import ANYWHERE, SCHEME, Within
from graphs.sources.index.storage import reads
from graphs.sources.index.storage.database import (
    Database,
    IndexPart,
    Transaction,
    Unusable,
    retry_if_damaged,
)
from graphs.sources.index.storage.reads import (
    DocumentChange,
    IndexedDocument,
    SourceStatus,
    StoredPassage,
)
from graphs.sources.index.storage.sqlite import SqliteDatabase
from graphs.sources.index.vectors import QueryVector
from graphs.text.links import is_web_link

_GLANCE_SECONDS = 2  # the patience of a caller that can do without the documents
_NAMED_FILES = 3
_STILL_INDEXING = "The documents are still being indexed, so some were not searched."


@dataclass(frozen=True)
class SearchResult:
    """What a search of the index found."""

    ranking: Ranking
    problems: list[str]
    failed: bool = False


def open_database(data_dir: Path, url: str | None) -> Database:
    if not url:
        return SqliteDatabase(data_dir / "index")
    from graphs.sources.index.storage.postgres import PostgresDatabase

    return PostgresDatabase(url)


class DocumentIndex(Indexer):
    """Reads what `Indexer` writes. `sources` always names those that the asker may see."""

    def __init__(
        self, sources: Sequence[TeamSource], database: Database, embedder: Embedder | None
    ) -> None:
        super().__init__(sources, database, embedder)
        # By the sources asked for: the revisions that an overview describes, and its text.
        self._overviews: dict[tuple[str, ...], tuple[dict[str, int], str]] = {}

    async def search(
        self, query: str, sources: Sequence[str], within: Within = ANYWHERE, *, wait: bool = True
    ) -> SearchResult:
        """Rank the passages for a query. A fault is reported in the result, and not raised.

        Without `wait`, it searches what is there, and by meaning only if the model is loaded.
        """
        within = replace(within, place=_clean(within.place))
        try:
            return await self._search(_clean(query), sources, within, wait)
        except Failure as failure:
            return SearchResult(Ranking([]), [str(failure)], failed=True)

    @retry_if_damaged
    async def documents(self, sources: Sequence[str], within: Within) -> list[IndexedDocument]:
        """Return every document, readable or not, with its address as `url`. Raises `Unusable`."""
        names = [status.name for status in await self.current(sources)]
        within = replace(within, place=_clean(within.place))
        found = await self._database.read(reads.documents_within, names, within)
        return [
            each._replace(url=self._address(each.source, each.path, each.url)) for each in found
        ]

    async def open(self, address: str, sources: Sequence[str]) -> list[Passage]:
        """Return every passage of the document at `address`. No file is opened by that name."""
        with suppress(Unusable):
            return await self._open(_clean(address), sources)
        return []

    async def serves(self, url: str, sources: Sequence[str]) -> bool:
        """Return whether a link leads to a document of these sources, or into one's folder."""
        for name in sources:
            options = self._connectors[name].options
            base = options.url if isinstance(options, FolderOptions) else None
            if base and url.startswith(f"{base}/"):
                return True
        return bool(await self.open(url, sources))

    async def changes(self, after: int = 0) -> list[DocumentChange]:
        """Return what was changed, moved or removed in the last 90 days, oldest first.

        Store the last `number` and pass it as `after`. Raises `Unusable`.
        """
        return await self._database.read(reads.changes, after, self._address)

    async def overview(self, sources: Sequence[str]) -> str:
        """Return what the documents that have been read so far cover."""
        described, text = self._overviews.get(tuple(sources), (None, ""))
        with suppress(Unusable):
            current = await self.current(sources, _GLANCE_SECONDS)
            revisions = {status.name: status.revision for status in current}
            if revisions != described:
                text = await self._database.read(overview, list(revisions), self._address)
                self._overviews[tuple(sources)] = revisions, text
        return text

    async def rarities(self, query: str, sources: Sequence[str]) -> dict[str, float]:
        """Return the weight of each of a query's stems among the documents."""
        with suppress(Unusable):
            statuses = await self.statuses(sources)
            return (await self._database.read(weigh, _clean(query), statuses)).weights
        return {}

    async def recall_vectors(self, passages: Sequence[Passage]) -> None:
        """Hand the embedder the stored vectors of those of `passages` that are from here."""
        if self._vectors and (own := [p for p in passages if p["origin"] == "document"]):
            await self._vectors.recall(own)

    def passage(self, row: StoredPassage, document: IndexedDocument) -> Passage:
        """Return a row as evidence, with all that its document says of itself."""
        url, link = self._address(document.source, document.path, document.url), ""
        if is_web_link(url):
            anchored = f"{url.partition('#')[0]}#{row.anchor}" if row.anchor else ""
            link = self._connectors[document.source].link(url, row.place) or anchored
        fields = {
            "audience": self.sources[document.source].audience,
            "source": document.source,
            "path": document.path,
            "modified": "" if document.source == MANUAL else document.modified,
            "author": document.author,
            "notice": document.notice,
            "section": row.section,
            "place": row.place,
            "link": link,
            "kind": row.kind,
        }
        given: Any = {name: value for name, value in fields.items() if value}
        passage = Passage(title=document.title, url=url, text=row.text, origin="document")
        passage.update(given)
        return passage

    def _address(self, source: str, path: str, url: str) -> str:
        """Return a document's link, or else a `doc:` address that names its source if need be."""
        is_main = source == DOCUMENTS or len(self.sources) == 1
        return url or SCHEME + (path if is_main else f"{source}/{path}")

    @retry_if_damaged
    async def _open(self, address: str, sources: Sequence[str]) -> list[Passage]:
        def read(db: Transaction) -> list[Passage]:
            if not (document := reads.document_at(db, names, address)):
                return []
            return [self.passage(row, document) for row in reads.rows_of(db, document.id)]

        names = [status.name for status in await self.current(sources)]
        return await self._database.read(read)

    @retry_if_damaged
    async def _search(
        self, text: str, sources: Sequence[str], within: Within, wait: bool
    ) -> SearchResult:
        current = await self.current(sources, PATIENCE_SECONDS if wait else _GLANCE_SECONDS)
        vector = None
        if self._vectors and any(status.passages for status in current):
            self._vectors.follow(current)
            vector = await self._vectors.query_vector(text, wait=wait)
        ranking, unread, damaged = await self._database.read(_find, text, current, within, vector)
        if self._vectors:
            await self._vectors.mend(damaged)

        statuses = await self.statuses(sources)
        down = [s for s in statuses if s.failure and not (s.documents and self._is_current(s))]
        problems = [f"I could not search {status.name}. {status.failure}" for status in down]
        if any(not s.tried or not self._is_current(s) for s in statuses if s not in down):
            problems.append(_STILL_INDEXING)
        if not any(status.documents for status in statuses):
            unread = [problem for status in current for problem in await self.skipped(status)]
        problems += [f"Not searched: {problem}" for problem in unread[:_NAMED_FILES]]
        return SearchResult(ranking, problems, failed=bool(down) and len(down) == len(statuses))


class _Found(NamedTuple):
    ranking: Ranking
    unread: list[str]  # why each document that the query seems to name could not be read
    damaged: set[int]  # the documents that have lost a vector


def _find(
    db: Transaction,
    text: str,
    sources: list[SourceStatus],
    within: Within,
    vector: QueryVector | None,
) -> _Found:
    sources, documents = _narrowed(db, sources, within)
    if not sources:
        return _Found(Ranking([]), [], set())
    query = weigh(db, text, sources)
    part = IndexPart([source.number for source in sources], documents)
    candidates = find_candidates(db, query, part, vector)
    ranking = rank(query, candidates)
    unread = []
    for document in candidates.documents.values():
        if document.problem:
            name = set(words_of(without_suffix(document.path.rpartition("/")[2])))
            shared = name & query.weights.keys()
            if shared and (shared == name or not ranking.matches):
                unread.append(document.problem)
    return _Found(ranking, unread, candidates.damaged)


def _narrowed(
    db: Transaction, sources: list[SourceStatus], within: Within
) -> tuple[list[SourceStatus], list[int] | None]:
    """Return the sources that `within` reaches, and its documents unless that is all of them."""
    if not within:
        return sources, None
    place = within.place.strip("/ ").lower()
    named = [source for source in sources if source.name.lower() == place]
    if named and not (within.since or within.until):
        return named, None
    documents = reads.documents_within(db, [source.name for source in sources], within)
    if not documents:
        raise Failure(within.missing)
    names = {document.source for document in documents}
    return [s for s in sources if s.name in names], [document.id for document in documents]


def _clean(text: str) -> str:
    """Return text without the characters that SQLite or Postgres refuses."""
    return text.replace("\0", " ").encode(errors="ignore").decode()
