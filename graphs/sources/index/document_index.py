"""The team's sources and the manual, kept in sync and searched.

Each method that reads takes the names of the `sources` that the asker may see.
"""

import asyncio
import logging
import os
import shutil
import time
from collections.abc import Awaitable, Callable, Sequence
from contextlib import nullcontext, suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

from graphs.errors import Failure
from graphs.evidence import Passage
from graphs.resources.priority import background
from graphs.settings.search import DOCUMENTS, MANUAL
from graphs.sources.connectors.contract import Connector, Entry
from graphs.sources.connectors.folder import FolderOptions
from graphs.sources.connectors.registry import TeamSource
from graphs.sources.index.analysis import without_suffix, words_of
from graphs.sources.index.async_database import AsyncDatabase
from graphs.sources.index.candidates import look_up, weigh
from graphs.sources.index.overview import overview
from graphs.sources.index.ranker import Ranking, rank
from graphs.sources.index.scope import ANYWHERE, SCHEME, Within
from graphs.sources.index.storage import reads, writes
from graphs.sources.index.storage.database import (
    Damaged,
    Database,
    IndexPart,
    Transaction,
    Unusable,
)
from graphs.sources.index.storage.reads import (
    DocumentChange,
    IndexedDocument,
    SourceStatus,
    StoredPassage,
)
from graphs.sources.index.storage.sqlite import SqliteDatabase
from graphs.sources.index.sync import Parser, Progress, Sync, no_progress
from graphs.sources.index.vectors import QueryVector, Vectors
from graphs.text.links import is_web_link

if TYPE_CHECKING:
    from graphs.sources.index.embeddings.embedder import Embedder

log = logging.getLogger(__name__)

T = TypeVar("T")

_SMALL_FOLDER = 500  # with fewer documents, it is checked for changes before every search
_WATCH_SECONDS = 5
_SCRUB_SHARE = 1 / 50  # of the time, at most, since a scrub rewrites the whole full-text index
_RETRY_SECONDS = 120  # after a sync that failed, unless the source is synced more often anyway
_ORPHAN_SECONDS = 7 * 86_400  # after which a source that is no longer named leaves the index
# How long searches and the overview wait for files to be read, from when the reading began.
_PATIENCE_SECONDS, _GLANCE_SECONDS = 30, 2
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


class DocumentIndex:
    def __init__(
        self, sources: Sequence[TeamSource], database: Database, embedder: "Embedder | None"
    ) -> None:
        self.sources: dict[str, TeamSource] = {}
        self._connectors: dict[str, Connector[Any]] = {}  # never opened: for links and intervals
        self._database, self._parser = AsyncDatabase(database), Parser()
        self._vectors = Vectors(self._database, embedder) if embedder else None
        self._syncs: dict[str, tuple[asyncio.Task[Unusable | None], float]] = {}  # and its start
        self._watching: asyncio.Task[None] | None = None
        self._next_scrub = 0.0
        self._overviews: dict[tuple[str, ...], tuple[object, str]] = {}  # of which revisions
        for source in sources:
            self.add(source)

    def add(self, source: TeamSource) -> None:
        """Sync and search one more source from now on."""
        self.sources[source.name], self._connectors[source.name] = source, source.connect()

    def watch(self) -> None:
        """Start to sync now, and keep up with changes."""
        with background():
            self._watching = asyncio.create_task(self._watch())

    async def close(self) -> None:
        tasks = [task for task in (self._watching, *(t for t, _ in self._syncs.values())) if task]
        for task in tasks:
            task.cancel()
        await asyncio.gather(*tasks, return_exceptions=True)
        if self._vectors:
            await self._vectors.close()
        await self._database.close()

    # Keeping it up to date

    async def sync(self, name: str, progress: Progress = no_progress) -> SourceStatus:
        """Sync a source to the end, after any sync that is under way. Raises `Unusable`."""
        await self._mending(lambda: self._sync(name, progress=progress))
        return (await self.statuses([name]))[0]

    async def embed(self, progress: Progress = no_progress) -> None:
        """Embed all that has been synced, as fast as the machine can. Raises `Failure`."""
        if self._vectors:
            names = list(self.sources)
            if not await self.why_no_vectors():
                await self._vectors.find_damage(names)
            await self._vectors.embed_all(names, progress, batches_at_once=os.cpu_count() or 1)
            await self._vectors.tidy()

    async def put(self, name: str, entry: Entry, data: bytes) -> None:
        """Add or replace one document at once, as its source would list it. Raises `Failure`."""
        await Sync(self._database, self._parser, self.sources[name], SourceStatus(name)).put(
            entry, data
        )

    async def remove(self, name: str, entry_id: str) -> None:
        """Take one document out at once. Raises `Unusable`."""

        def remove(db: Transaction) -> None:
            writes.remove(
                db, name, [k.id for k in writes.known_documents(db, name, entry_id).values()]
            )
            writes.publish(db, name, ["removed"], entry_id)

        await self._database.write(remove)

    async def drop(self, name: str) -> None:
        """Delete all that a source left, once it is no longer named. Raises `Unusable`."""
        await self._database.write(writes.drop_source, name)
        cache = self._connectors[MANUAL].cache.parent / name
        await asyncio.to_thread(shutil.rmtree, cache, ignore_errors=True)

    async def scrub(self) -> None:
        """Clear the words of deleted text off the disk. Raises `Unusable`."""
        await self._database.scrub()

    async def orphans(self) -> list[SourceStatus]:
        """Return the sources that the index holds, but nothing names. Raises `Unusable`."""
        known = (await self._database.read(reads.statuses)).values()
        return [s for s in known if s.name not in self.sources and s.identity is not None]

    async def changes(self, after: int = 0) -> list[DocumentChange]:
        """Return what was changed, moved or removed in the last 90 days, oldest first.

        Store the last `number` and pass it as `after`. Raises `Unusable`.
        """
        return [
            replace(
                change,
                url=self._address(change.source, change.path, change.url),
                url_now=self._address(now.source, now.path, now.url) if now else "",
            )
            for change, now in await self._database.read(reads.changes, after)
        ]

    # Reading it

    async def statuses(self, sources: Sequence[str]) -> list[SourceStatus]:
        """Raises `Unusable`."""
        known = await self._mending(lambda: self._database.read(reads.statuses))
        return [known.get(name) or SourceStatus(name) for name in sources]

    async def skipped(self, status: SourceStatus) -> list[str]:
        """Return a sentence on each thing that a source's last sync left out. Raises `Unusable`."""
        return [*status.left_out, *await self._database.read(reads.skipped, status.name)]

    async def why_no_vectors(self) -> str:
        return await self._database.why_no_vectors()

    async def search(
        self, query: str, sources: Sequence[str], within: Within = ANYWHERE, *, wait: bool = True
    ) -> SearchResult:
        """Without `wait`, search what is there and use the embedding model only if it is loaded."""
        try:
            return await self._mending(lambda: self._search(_clean(query), sources, within, wait))
        except Failure as failure:
            return SearchResult(Ranking([]), [str(failure)], failed=True)

    async def documents(self, sources: Sequence[str], within: Within) -> list[IndexedDocument]:
        """Return every document, readable or not, with its address as `url`. Raises `Unusable`."""
        names = [status.name for status in await self._mending(lambda: self.current(sources))]
        within = replace(within, place=_clean(within.place))
        found = await self._database.read(reads.documents_within, names, within)
        return [
            each._replace(url=self._address(each.source, each.path, each.url)) for each in found
        ]

    async def open(self, address: str, sources: Sequence[str]) -> list[Passage]:
        """Return every passage of the document at `address`. No file is opened by that name."""

        def read(db: Transaction, names: list[str]) -> list[Passage]:
            found = reads.document_at(db, names, _clean(address))
            return [self.passage(row, d) for d in found for row in reads.rows_of(db, d.id)]

        async def attempt() -> list[Passage]:
            return await self._database.read(read, [s.name for s in await self.current(sources)])

        with suppress(Unusable):
            return await self._mending(attempt)
        return []

    async def serves(self, url: str, sources: Sequence[str]) -> bool:
        """Return whether a link leads to a document of these sources, or into one's folder."""
        options = (self._connectors[name].options for name in sources)
        bases = tuple(
            f"{one.url}/" for one in options if isinstance(one, FolderOptions) and one.url
        )
        return url.startswith(bases) or bool(await self.open(url, sources))

    async def overview(self, sources: Sequence[str]) -> str:
        """Return what the documents that have been read so far cover."""
        key = tuple(sources)
        with suppress(Unusable):
            current = await self.current(sources, _GLANCE_SECONDS)
            revisions = [(status.name, status.revision) for status in current]
            if revisions != self._overviews.get(key, [None])[0]:
                names = [status.name for status in current]
                text = await self._database.read(overview, names, self._address)
                self._overviews[key] = revisions, text
        return self._overviews.get(key, (None, ""))[1]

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
            anchored = row.anchor and f"{url.partition('#')[0]}#{row.anchor}"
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
        is_main = source == DOCUMENTS or len(self.sources) == 1
        return url or SCHEME + (path if is_main else f"{source}/{path}")

    async def _search(
        self, text: str, sources: Sequence[str], within: Within, wait: bool
    ) -> SearchResult:
        current = await self.current(sources, _PATIENCE_SECONDS if wait else _GLANCE_SECONDS)
        meaning = None
        if self._vectors and (filled := {s.name: s.revision for s in current if s.passages}):
            self._vectors.follow(filled)
            meaning = await self._vectors.meaning(text, wait=wait)
        within = replace(within, place=_clean(within.place))
        ranking, unread, damaged = await self._database.read(_find, text, current, within, meaning)
        if self._vectors:
            await self._vectors.mend(damaged)

        statuses = await self.statuses(sources)
        empty = [s for s in statuses if s.failure and not (s.documents and self._is_current(s))]
        problems = [f"I could not search {status.name}. {status.failure}" for status in empty]
        if any(not s.tried or not self._is_current(s) for s in statuses if s not in empty):
            problems.append(_STILL_INDEXING)
        if not any(status.documents for status in statuses):
            unread = [problem for status in current for problem in await self.skipped(status)]
        problems += [f"Not searched: {problem}" for problem in unread[:_NAMED_FILES]]
        return SearchResult(ranking, problems, failed=bool(empty) and len(empty) == len(statuses))

    async def current(
        self, sources: Sequence[str], patience: float = _PATIENCE_SECONDS
    ) -> list[SourceStatus]:
        """Return the sources that can be searched, after a sync of those that are new or cheap."""
        statuses = await self.statuses(sources)
        if started := [self._start(status.name) for status in statuses if self._needs_look(status)]:
            left = max(began for _, began in started) + patience - time.monotonic()
            done, _ = await asyncio.wait([task for task, _ in started], timeout=max(left, 0))
            for task in done:
                if error := task.result():
                    raise error
            statuses = await self.statuses(sources)
        return [status for status in statuses if self._is_current(status)]

    def _is_current(self, status: SourceStatus) -> bool:
        return status.identity == self.sources[status.name].identity

    def _needs_look(self, status: SourceStatus) -> bool:
        is_first = status.name not in self._syncs
        if self._connectors[status.name].is_local and status.documents < _SMALL_FOLDER:
            return is_first or not self._database.is_shared or not status.tried
        return not status.tried or (is_first and not self._is_current(status))

    def _is_due(self, status: SourceStatus) -> bool:
        interval = self._connectors[status.name].sync_seconds
        if status.failure:
            interval = min(interval, _RETRY_SECONDS)
        is_new = status.name not in self._syncs and not self._is_current(status)
        return is_new or time.time() >= status.tried + interval

    def _start(
        self, name: str, *, if_due: bool = False
    ) -> tuple[asyncio.Task[Unusable | None], float]:
        """Return the source's running sync, which is started if there is none."""

        async def sync() -> Unusable | None:
            try:
                await self._mending(lambda: self._sync(name, if_due=if_due))
            except Unusable as error:
                log.warning("Could not sync %s. %s", name, error)
                return error
            return None

        if name not in self._syncs or self._syncs[name][0].done():
            # A search waits for a folder. It only starts the first sync of a service.
            with nullcontext() if self._connectors[name].is_local else background():
                self._syncs[name] = asyncio.create_task(sync()), time.monotonic()
        return self._syncs[name]

    async def _sync(
        self, name: str, *, if_due: bool = False, progress: Progress = no_progress
    ) -> None:
        async with self._database.lease(f"source-{name}"):
            (status,) = await self.statuses([name])
            # Another worker may have synced it while this one waited for the lease.
            if not if_due or self._is_due(status) or not self._is_current(status):
                await Sync(self._database, self._parser, self.sources[name], status).run(progress)

    async def _watch(self) -> None:
        while True:
            with suppress(Unusable):  # the next search reports it
                if team := [name for name in self.sources if name != MANUAL]:
                    await self._keep_up(await self.statuses(team))
            await asyncio.sleep(_WATCH_SECONDS)

    async def _keep_up(self, statuses: Sequence[SourceStatus]) -> None:
        for status in filter(self._is_due, statuses):
            self._start(status.name, if_due=True)
        if self._vectors and (filled := {s.name: s.revision for s in statuses if s.passages}):
            self._vectors.follow(filled)
            # In mid-sync, a document that has moved is in neither place, and needs its vectors.
            if all(task.done() for task, _ in self._syncs.values()):
                await self._vectors.tidy()
        await self._drop_orphans()
        if (began := time.monotonic()) > self._next_scrub:
            await self.scrub()
            self._next_scrub = began + (time.monotonic() - began) / _SCRUB_SHARE

    async def _drop_orphans(self) -> None:
        for status in await self.orphans():
            if 0 < status.tried < time.time() - _ORPHAN_SECONDS:
                await self.drop(status.name)

    async def _mending(self, attempt: Callable[[], Awaitable[T]]) -> T:
        try:
            return await attempt()
        except Damaged:
            return await attempt()


def _find(
    db: Transaction,
    text: str,
    sources: list[SourceStatus],
    within: Within,
    meaning: QueryVector | None,
) -> tuple[Ranking, list[str], set[int]]:
    """Return the ranking, why documents that the query names are unread, and damaged documents."""
    documents = None
    named = [
        source for source in sources if source.name.lower() == within.place.strip("/ ").lower()
    ]
    if named and not (within.since or within.until):
        sources = named
    elif within:
        names = [source.name for source in sources]
        if not (reached := reads.documents_within(db, names, within)):
            raise Failure(within.missing)
        documents, names = [each.id for each in reached], [each.source for each in reached]
        sources = [source for source in sources if source.name in names]
    if not sources:
        return Ranking([]), [], set()
    query = weigh(db, text, sources)
    found = look_up(db, query, IndexPart([source.number for source in sources], documents), meaning)
    ranking = rank(query, found)
    unread = []
    for document in (each for each in found.documents.values() if each.problem):
        name = set(words_of(without_suffix(document.path.rpartition("/")[2])))
        shared = name & query.weights.keys()
        if shared and (shared == name or not ranking.matches):
            unread.append(document.problem)
    return ranking, unread, found.damaged


def _clean(text: str) -> str:
    """Return text that both databases take."""
    return text.replace("\0", " ").encode(errors="ignore").decode()
