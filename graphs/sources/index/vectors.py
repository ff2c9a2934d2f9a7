"""Gives each passage of the index a vector, in the background, after its words are searchable."""

import asyncio
import logging
import os
import time
from collections.abc import Collection, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass

import numpy as np

from graphs.errors import Failure
from graphs.evidence import Passage
from graphs.sources.index.embeddings.embedder import PATIENCE_SECONDS, RETRY_SECONDS, Embedder
from graphs.sources.index.embeddings.encoder import Floats, Scale, unpack
from graphs.sources.index.embeddings.gist import digest, gist, gist_of
from graphs.sources.index.storage import reads
from graphs.sources.index.storage.database import (
    DOCUMENT_BITS,
    POSITION_BITS,
    Database,
    Transaction,
    Unusable,
    with_checksum,
    without_checksum,
)
from graphs.sources.index.storage.reads import SourceStatus
from graphs.sources.index.sync import Progress, no_progress

log = logging.getLogger(__name__)

_WORTH_WAITING = 1500  # passages; with more to embed, a search goes ahead at once
_STEP = 256  # passages, or one longer document, are embedded and then stored together
_TIDY_SECONDS = 3600


@dataclass(frozen=True)
class QueryVector:
    """A query's vector, with what is needed to compare it."""

    values: Floats
    model: str
    scale: Scale


def stored_vectors(db: Transaction, model: str, digests: Collection[int]) -> dict[int, bytes]:
    """Return the packed vectors that are there and undamaged."""
    sql = "SELECT digest, vector FROM vectors WHERE digest IN ? AND model = ?"
    rows = db.run(sql, [*digests], model)
    return {key: packed for key, stored in rows if (packed := without_checksum(stored))}


class Vectors:
    """A document is found by meaning once all its passages have vectors, and by keyword before."""

    def __init__(self, database: Database, embedder: Embedder) -> None:
        self._database, self._embedder = database, embedder
        self._updating: asyncio.Task[Failure | None] | None = None
        self._began = 0.0  # when `_updating` did
        self._is_not_worth_waiting = asyncio.Event()  # for `_updating`, which is long or failing
        self._wanted: dict[str, int] = {}  # the latest revision of each source
        self._reached: dict[str, int] = {}  # the revision that is embedded
        self._next_tidy = 0.0

    async def close(self) -> None:
        if self._updating:
            self._updating.cancel()
            await asyncio.gather(self._updating, return_exceptions=True)

    def follow(self, sources: Sequence[SourceStatus]) -> None:
        """Start to embed what these sources have gained, in the background."""
        self._wanted |= {source.name: source.revision for source in sources if source.passages}
        last, now = self._updating, time.monotonic()
        if self._reached == self._wanted or (last and not last.done()):
            return
        if not (last and last.result()):
            self._is_not_worth_waiting.clear()
        elif now < self._began + RETRY_SECONDS:  # the last attempt failed
            return
        self._began, self._updating = now, asyncio.create_task(self._catch_up())

    async def query_vector(self, query: str, *, wait: bool) -> QueryVector | None:
        """Return a query's vector, or None if a search must go by keyword for now."""
        if wait:
            await self._wait_for_short_update()
        if await self._database.why_no_vectors() or not (wait or self._embedder.is_loaded):
            return None
        values = await self._embedder.query(query)
        return None if values is None else QueryVector(values, self._model, self._embedder.scale)

    async def complete(self, sources: Sequence[str], progress: Progress) -> None:
        """Check every vector, and make those that are missing on all cores. Raises `Failure`."""
        await self._load_model()
        await self.mend(await self._database.read(_damaged, sources, self._model))
        await self._embed_pending(sources, progress, batches_at_once=os.cpu_count() or 1)
        await self.tidy()

    async def mend(self, documents: Collection[int]) -> None:
        """Have the damaged or missing vectors of these documents made again."""
        if documents:
            await self._database.write(_mark, documents, "")

    async def tidy(self) -> None:
        """Now and then, delete the vectors that no passage has. Raises `Unusable`."""
        if self._embedder.is_loaded and time.monotonic() >= self._next_tidy:
            # Embedding may hold the lease for hours, and the caller has syncs to start.
            async with self._database.lease("vectors", wait=False) as is_held:
                if is_held:
                    self._next_tidy = time.monotonic() + _TIDY_SECONDS
                    await self._database.write(_drop_unused, self._model)

    async def recall(self, passages: Sequence[Passage]) -> None:
        """Put stored vectors in the embedder's cache, so that ranking them again is free."""
        keys = [digest(gist_of(passage)) for passage in passages]
        with suppress(Unusable):
            self._embedder.remember(await self._database.read(stored_vectors, self._model, keys))

    @property
    def _model(self) -> str:
        return self._embedder.encoder.identity

    async def _wait_for_short_update(self) -> None:
        if not self._updating or self._updating.done() or self._is_not_worth_waiting.is_set():
            return
        giving_up = asyncio.create_task(self._is_not_worth_waiting.wait())
        left = self._began + PATIENCE_SECONDS - time.monotonic()
        try:
            await asyncio.wait(
                [self._updating, giving_up], timeout=left, return_when=asyncio.FIRST_COMPLETED
            )
        finally:
            giving_up.cancel()

    async def _catch_up(self) -> Failure | None:
        try:
            while self._reached != self._wanted:
                wanted = dict(self._wanted)
                await self._load_model()
                await self._embed_pending(list(wanted), no_progress, batches_at_once=1)
                self._reached = wanted
        except Failure as failure:
            log.info("The documents could not be embedded. %s", failure)
            self._is_not_worth_waiting.set()
            return failure
        return None

    async def _load_model(self) -> None:
        if reason := await self._database.why_no_vectors():
            raise Failure(reason)
        await self._embedder.load()

    async def _embed_pending(
        self, sources: Sequence[str], progress: Progress, batches_at_once: int
    ) -> None:
        """Embed the documents that lack vectors. What is done is kept if it is stopped."""
        if not (pending := await self._database.read(_pending, sources, self._model)):
            return
        if sum(pending.values()) > _WORTH_WAITING:
            log.info("Embedding %d passages. Keyword search answers.", sum(pending.values()))
            self._is_not_worth_waiting.set()
        async with self._database.lease("vectors"):
            # Another worker may have embedded some while this one waited for the lease.
            pending = await self._database.read(_pending, sources, self._model)
            done, total = 0, sum(pending.values())
            for step in _steps(pending):
                progress(done, total)
                await self._embed(step, batches_at_once)
                done += sum(pending[document] for document in step)
            progress(total, total)

    async def _embed(self, documents: list[int], batches_at_once: int) -> None:
        digests, packed, gists = await self._database.read(_to_embed, documents, self._model)
        missing = list(gists)
        for start in range(0, len(missing), _STEP):
            step = {key: gists[key] for key in missing[start : start + _STEP]}
            new: dict[int, bytes] = {}
            await self._embedder.embed(step, new, batches_at_once)
            await self._database.write(_store, self._model, new)
            packed |= new
        await self._database.write(_place, self._model, self._embedder.scale, digests, packed)


def _pending(db: Transaction, sources: Sequence[str], model: str) -> dict[int, int]:
    """Return how many passages each document has that is not embedded by this model."""
    rows = db.run(
        f"SELECT d.id, (SELECT max(id) FROM passages WHERE id < (d.id + 1) << {POSITION_BITS}) "
        "FROM documents d WHERE source IN ? AND problem = '' AND embedded != ? ORDER BY d.id",
        [*sources],
        model,
    )
    return {document: last - (document << POSITION_BITS) for document, last in rows}


def _steps(sizes: Mapping[int, int]) -> list[list[int]]:
    """Group documents so that each group has up to `_STEP` passages, or is one document."""
    steps: list[list[int]] = []
    room = 0
    for document, size in sizes.items():
        if size > room:
            steps.append([])
            room = _STEP
        steps[-1].append(document)
        room -= size
    return steps


def _to_embed(
    db: Transaction, documents: list[int], model: str
) -> tuple[dict[int, list[int]], dict[int, bytes], dict[int, str]]:
    """Return each document's digests, the vectors that they have, and the gists of the others."""
    titles = {key: each.title for key, each in reads.documents_by_id(db, documents).items()}
    rows = {document: reads.rows_of(db, document) for document in titles}
    digests = {document: [row.digest for row in own] for document, own in rows.items()}
    packed = stored_vectors(db, model, {key for own in digests.values() for key in own})
    gists = {
        row.digest: gist(titles[document], row.section, row.text)
        for document, own in rows.items()
        for row in own
        if row.digest and row.digest not in packed
    }
    return digests, packed, gists


def _store(db: Transaction, model: str, packed: Mapping[int, bytes]) -> None:
    db.run_many(
        "INSERT INTO vectors VALUES (?, ?, ?) "
        "ON CONFLICT (digest, model) DO UPDATE SET vector = excluded.vector",
        [(key, model, with_checksum(vector)) for key, vector in packed.items()],
    )


def _place(
    db: Transaction,
    model: str,
    scale: Scale,
    digests: Mapping[int, list[int]],
    packed: Mapping[int, bytes],
) -> None:
    """Let a search find these documents by meaning. `digests` has each one's in reading order."""
    for document in reads.documents_by_id(db, digests):  # a sync may have replaced some
        keys = digests[document]
        vectors = np.zeros((len(keys), len(scale.centre)), dtype=np.float32)
        if rows := [at for at, key in enumerate(keys) if key]:
            vectors[rows] = unpack([packed[keys[at]] for at in rows]) - scale.centre
        db.add_neighbours(document, model, vectors)
    _mark(db, digests, model)


def _mark(db: Transaction, documents: Collection[int], model: str) -> None:
    """Record which model has embedded these documents. With "", they are embedded again."""
    db.run("UPDATE documents SET embedded = ? WHERE id IN ?", model, [*documents])
    sources = list({document >> DOCUMENT_BITS for document in documents})
    db.run("UPDATE sources SET revision = revision + 1 WHERE number IN ?", sources)


def _damaged(db: Transaction, sources: Sequence[str], model: str) -> list[int]:
    """Return the documents that count as embedded, but have lost a vector."""
    damaged = []
    sql = "SELECT id FROM documents WHERE source IN ? AND embedded = ?"
    for (document,) in db.run(sql, [*sources], model):
        keys = {row.digest for row in reads.rows_of(db, document)} - {0}
        has_vectors = keys <= stored_vectors(db, model, keys).keys()
        if keys and not (has_vectors and db.has_neighbours(document)):
            damaged.append(document)
    return damaged


def _drop_unused(db: Transaction, model: str) -> None:
    db.run(
        "DELETE FROM vectors WHERE model != ? OR digest IN "
        "(SELECT digest FROM vectors EXCEPT SELECT digest FROM passages)",
        model,
    )
