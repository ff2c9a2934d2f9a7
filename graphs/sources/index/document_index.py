"""A folder of documents, kept indexed and searched off the event loop."""

import asyncio
import logging
import os
import sqlite3
import time
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import partial
from pathlib import Path, PurePosixPath
from typing import TYPE_CHECKING, TypeVar

from graphs.errors import Failure
from graphs.evidence import Passage
from graphs.sources.findings import Findings
from graphs.sources.index.document_links import DocumentLinks
from graphs.sources.index.keyword_index import Contents, Index, Progress, no_progress
from graphs.sources.index.lookup import look_up, rarities, whole_document
from graphs.sources.index.overview import overview
from graphs.sources.words import terms

if TYPE_CHECKING:
    from graphs.sources.index.embeddings.embedder import Embedder
    from graphs.sources.index.vector_index import VectorIndex

log = logging.getLogger(__name__)

T = TypeVar("T")

_SMALL_FOLDER = 500  # with fewer documents, it is checked for changes before every search
_WATCH_SECONDS = 15
# How long searches and the overview wait for files to be read, from when the reading began.
_PATIENCE_SECONDS, _OVERVIEW_SECONDS = 30, 2
_NAMED_FILES = 3
_STILL_INDEXING = "The documents are still being indexed, so some were not searched."


class DocumentIndex:
    def __init__(
        self,
        folder: Path,
        data_dir: Path,
        embedder: "Embedder | None" = None,
        base_url: str | None = None,
    ) -> None:
        self._index, self._links = Index(folder, data_dir), DocumentLinks(base_url)
        self._threads = ThreadPoolExecutor(3, "documents")
        self._refreshing: asyncio.Task[Contents | Failure] | None = None
        self._refresh_began = 0.0
        self._watching: asyncio.Task[None] | None = None
        self._contents: Contents | None = None
        self._overview: tuple[object, str] = (None, "")  # of which revision, and the text
        self._damaged = False
        self._vectors: VectorIndex | None = None
        if embedder:
            from graphs.sources.index import vector_index

            self._vectors = vector_index.VectorIndex(self._index, embedder)

    def watch(self) -> None:
        """Starts indexing now, and keeps up with changes."""
        self._watching = asyncio.create_task(self._watch())

    async def close(self) -> None:
        self._index.stopping.set()
        tasks = [task for task in (self._watching, self._refreshing) if task]
        for task in tasks:
            task.cancel()
        await asyncio.gather(*tasks, return_exceptions=True)
        if self._vectors:
            await self._vectors.close()
        await asyncio.to_thread(self._threads.shutdown, cancel_futures=True)

    async def contents(self, progress: Progress = no_progress) -> Contents:
        """Brings the keyword index up to date. Raises `Failure`."""
        if not self._refreshing or self._refreshing.done():
            self._refresh_began = time.monotonic()
            self._refreshing = asyncio.create_task(self._refresh(progress))
        outcome = await asyncio.shield(self._refreshing)
        if isinstance(outcome, Failure):
            raise outcome
        return outcome

    async def embed(self, progress: Progress = no_progress) -> None:
        """Embeds what `contents` has read, as fast as the machine can. Raises `Failure`."""
        try:
            if self._vectors:
                await self._vectors.embed_all(progress, batches_at_once=os.cpu_count() or 1)
        except sqlite3.Error as error:
            raise _unusable(error) from error

    async def search(self, query: str, *, min_share: float, strong_only: bool = False) -> Findings:
        try:
            try:
                return await self._search(query, min_share, strong_only)
            except sqlite3.DatabaseError as error:  # it is only a cache, so build it again
                self._contents, self._damaged = None, _is_damage(error)
                return await self._search(query, min_share, strong_only)
        except sqlite3.DatabaseError as error:
            return Findings(problems=[str(_unusable(error))], failed=True)
        except Failure as failure:
            return Findings(problems=[str(failure)], failed=True)

    def is_address(self, url: str) -> bool:
        """Whether `url` has the form of a document's address. The document may be gone."""
        name = self._links.name(url)
        return name is not None and self._links.address(name) == url

    async def open(self, url: str) -> list[Passage]:
        """Every passage of the indexed document at `url`. No file is opened by that name."""
        if not (name := self._links.name(url.encode(errors="ignore").decode())):
            return []
        with suppress(Failure, sqlite3.Error):
            await self._catch_up(_PATIENCE_SECONDS)
            passages = await self._read(partial(whole_document, name=name))
            return list(map(self._links.linked, passages))
        return []

    async def overview(self) -> str:
        """What the documents that have been read so far cover."""
        with suppress(Failure, sqlite3.Error):
            await self._catch_up(_OVERVIEW_SECONDS)
            revision = self._contents and self._contents.revision
            if not revision or revision != self._overview[0]:
                self._overview = revision, await self._read(partial(overview, links=self._links))
        return self._overview[1]

    async def rarities(self, query: str) -> dict[str, float]:
        """The weight of each of a query's stems among the documents."""
        with suppress(sqlite3.Error):
            return await self._read(partial(rarities, query=query)) if self._contents else {}
        return {}

    async def recall_vectors(self, passages: Sequence[Passage]) -> None:
        """Hands the embedder the stored vectors of those of `passages` that are from here."""
        if self._vectors and (own := [p for p in passages if p["origin"] == "document"]):
            await self._vectors.recall(own)

    async def _search(self, query: str, min_share: float, strong_only: bool) -> Findings:
        problems = [] if await self._catch_up(_PATIENCE_SECONDS) else [_STILL_INDEXING]
        nearest = None
        if self._vectors and self._contents:
            self._vectors.follow(self._contents.revision)
            nearest = await self._vectors.nearest(query)
        found = await self._read(
            partial(
                look_up, query=query, min_share=min_share, nearest=nearest, strong_only=strong_only
            )
        )
        problems += self._skipped(query, bool(found))
        return Findings(list(map(self._links.linked, found)), problems=problems)

    async def _catch_up(self, patience: float) -> bool:
        """Reads what has changed, if looking is cheap. False if that takes too long."""
        known = self._contents
        if not known or known.documents < _SMALL_FOLDER:
            if self._refreshing and not self._refreshing.done():
                patience -= time.monotonic() - self._refresh_began
            try:
                await asyncio.wait_for(self.contents(), patience)
            except TimeoutError:
                return False
        return True

    async def _read(self, reader: Callable[[sqlite3.Connection], T]) -> T:
        def read() -> T:
            with self._index.connect() as db:
                return reader(db)

        return await asyncio.wrap_future(self._threads.submit(read))

    def _skipped(self, query: str, found: bool) -> list[str]:
        """The skipped files that may hold the answer: those named like it, or any if need be."""
        skipped = self._contents.skipped if self._contents else {}
        wanted = set(terms(query))
        names = [name for name in skipped if wanted.intersection(terms(PurePosixPath(name).stem))]
        if not names and not found and self._contents and not self._contents.documents:
            names = list(skipped)
        return [f"Not searched: {skipped[name]}" for name in names[:_NAMED_FILES]]

    async def _watch(self) -> None:
        while True:
            with suppress(Failure):  # the next search reports it
                contents = await self.contents()
                if self._vectors and contents.passages:
                    self._vectors.follow(contents.revision)
            await asyncio.sleep(_WATCH_SECONDS)

    async def _refresh(self, progress: Progress) -> Contents | Failure:
        try:
            contents = await asyncio.wrap_future(self._threads.submit(self._update, progress))
        except (Failure, OSError, sqlite3.Error) as error:
            self._contents = None
            return error if isinstance(error, Failure) else _unusable(error)
        for name, reason in contents.skipped.items():
            if not self._contents or name not in self._contents.skipped:
                log.warning("Skipped: %s", reason)
        self._contents = contents
        return contents

    def _update(self, progress: Progress) -> Contents:
        rebuild, self._damaged = self._damaged, False
        try:
            return self._index.refresh(rebuild=rebuild, progress=progress)
        except sqlite3.DatabaseError as error:
            if not _is_damage(error):
                raise
            return self._index.refresh(rebuild=True, progress=progress)


def _is_damage(error: sqlite3.DatabaseError) -> bool:
    return error.sqlite_errorname.startswith(("SQLITE_CORRUPT", "SQLITE_NOTADB"))


def _unusable(error: Exception) -> Failure:
    reason = getattr(error, "strerror", None) or error
    return Failure(
        f"The index of documents cannot be used ({reason}). "
        "Check that DATA_DIR is writable and has free space."
    )
