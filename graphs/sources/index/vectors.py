"""Gives each passage of the index a vector, in the background, after its words are searchable."""

import asyncio
import logging
import time
from collections.abc import Collection, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass

import numpy as np

from graphs.errors import Failure
from graphs.evidence import Passage
from graphs.sources.index.async_database import AsyncDatabase
from graphs.sources.index.embeddings.calibration import Scale
from graphs.sources.index.embeddings.embedder import PATIENCE_SECONDS, RETRY_SECONDS, Embedder
from graphs.sources.index.embeddings.encoder import Floats
from graphs.sources.index.embeddings.gist import digest, gist
from graphs.sources.index.embeddings.matrix import unpack, with_checksum, without_checksum
from graphs.sources.index.storage import reads
from graphs.sources.index.storage.database import (
    DOCUMENT_BITS,
    POSITION_BITS,
    Transaction,
    Unusable,
)
from graphs.sources.index.sync import Progress, no_progress

log = logging.getLogger(__name__)

_WORTH_WAITING = 1500  # passages; with more to embed, a search goes ahead at once
_STEP = 256  # passages, or one longer document, are embedded and then stored together
_TIDY_SECONDS = 3600


@dataclass(frozen=True)
class QueryVector:
    """A query's vector, with what is needed to compare it."""

    vector: Floats
    model: str
    scale: Scale


def stored_vectors(db: Transaction, model: str, digests: Collection[int]) -> dict[int, bytes]:
    """Return the packed vectors that are there and undamaged."""
    sql = "SELECT digest, vector FROM vectors WHERE digest IN ? AND model = ?"
    rows = db.run(sql, [*digests], model)
    return {key: packed for key, stored in rows if (packed := without_checksum(stored))}


class Vectors:
    """A document is found by meaning once all its passages have vectors, and by keyword before."""

    def __init__(self, database: AsyncDatabase, embedder: Embedder) -> None:
        self._database, self._embedder = database, embedder
        self._updating: asyncio.Task[Failure | None] | None = None
        self._began = self._tidied = 0.0
        self._is_long = asyncio.Event()
        self._wanted: dict[str, int] = {}  # the revision of each source
        self._reached: dict[str, int] = {}

    async def close(self) -> None:
        if self._updating:
            self._updating.cancel()
            await asyncio.gather(self._updating, return_exceptions=True)

    def follow(self, revisions: Mapping[str, int]) -> None:
        """Start to catch up with these sources in the background, unless it has already."""
        self._wanted |= revisions
        last, now = self._updating, time.monotonic()
        if last and (not last.done() or (last.result() and now < self._began + RETRY_SECONDS)):
            return
        if self._reached != self._wanted:
            self._began = now
            if not last or not last.result():  # nobody waits for what has failed before
                self._is_long.clear()
            self._updating = asyncio.create_task(self._catch_up())

    async def meaning(self, query: str, *, wait: bool = True) -> QueryVector | None:
        """Return None while there is no search by meaning to be had."""
        if wait and self._updating and not self._updating.done() and not self._is_long.is_set():
            long = asyncio.create_task(self._is_long.wait())
            left = self._began + PATIENCE_SECONDS - time.monotonic()
            try:
                await asyncio.wait(
                    [self._updating, long], timeout=left, return_when=asyncio.FIRST_COMPLETED
                )
            finally:
                long.cancel()
        if await self._database.why_no_vectors() or not (wait or self._embedder.is_loaded):
            return None
        vector = await self._embedder.query(query)
        return None if vector is None else QueryVector(vector, self._model, self._embedder.scale)

    async def embed_all(
        self, sources: Sequence[str], progress: Progress = no_progress, batches_at_once: int = 1
    ) -> None:
        """Embed what lacks a vector. What is done is kept if it stops. Raises `Failure`."""
        if reason := await self._database.why_no_vectors():
            raise Failure(reason)
        await self._embedder.load()
        if not (pending := await self._database.read(_pending, sources, self._model)):
            return
        if sum(pending.values()) > _WORTH_WAITING:
            log.info("Embedding %d passages. Keyword search answers.", sum(pending.values()))
            self._is_long.set()
        async with self._database.lease("vectors"):
            pending = await self._database.read(_pending, sources, self._model)
            done, total = 0, sum(pending.values())
            for step in _steps(pending):
                progress(done, total)
                await self._embed(step, batches_at_once)
                done += sum(map(pending.__getitem__, step))
            progress(total, total)

    async def find_damage(self, sources: Sequence[str]) -> None:
        """Go through every vector, and have the damaged ones made again. Raises `Failure`."""
        await self._embedder.load()
        await self.mend(await self._database.read(_damaged, sources, self._model))

    async def mend(self, documents: Collection[int]) -> None:
        """Have the damaged or missing vectors of these documents made again."""
        if documents:
            await self._database.write(_mark, documents, "")

    async def tidy(self) -> None:
        """Now and then, delete the vectors that no passage has. Raises `Unusable`."""
        if self._embedder.is_loaded and time.monotonic() > self._tidied + _TIDY_SECONDS:
            self._tidied = time.monotonic()
            async with self._database.lease("vectors", wait=False) as is_held:
                if is_held:
                    await self._database.write(_drop_unused, self._model)

    async def recall(self, passages: Sequence[Passage]) -> None:
        """Put stored vectors in the embedder's cache, so that ranking them again is free."""
        keys = [digest(gist(p["title"], p.get("section", ""), p["text"])) for p in passages]
        with suppress(Unusable):
            for known in (await self._database.read(stored_vectors, self._model, keys)).items():
                self._embedder.remember(*known)

    @property
    def _model(self) -> str:
        return self._embedder.encoder.identity

    async def _catch_up(self) -> Failure | None:
        try:
            while self._reached != self._wanted:
                wanted = dict(self._wanted)
                await self.embed_all(list(wanted))
                self._reached = wanted
        except Failure as failure:
            log.info("The documents could not be embedded. %s", failure)
            self._is_long.set()
            return failure
        return None

    async def _embed(self, documents: list[int], batches_at_once: int) -> None:
        digests, packed, gists = await self._database.read(_to_embed, documents, self._model)
        missing, size = list(gists), self._embedder.encoder.batch_size
        slots = asyncio.Semaphore(batches_at_once)

        async def embed(keys: list[int]) -> dict[int, bytes]:
            async with slots:
                vectors = await self._embedder.embed([gists[key] for key in keys])
            return dict(zip(keys, vectors, strict=True))

        for start in range(0, len(missing), _STEP):
            part = missing[start : start + _STEP]
            tasks = [
                asyncio.create_task(embed(part[n : n + size]))
                for n in range(0, _STEP, size)
                if part[n:]
            ]
            try:
                new = {
                    key: one for each in await asyncio.gather(*tasks) for key, one in each.items()
                }
            finally:
                for task in tasks:
                    task.cancel()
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
    for document in reads.documents_by_id(db, digests):  # a sync may have replaced some
        keys = digests[document]
        vectors = np.zeros((len(keys), len(scale.centre)), dtype=np.float32)
        if rows := [at for at, key in enumerate(keys) if key]:
            vectors[rows] = unpack([packed[keys[at]] for at in rows]) - scale.centre
        db.add_neighbours(document, model, vectors)
    _mark(db, digests, model)


def _mark(db: Transaction, documents: Collection[int], model: str) -> None:
    db.run("UPDATE documents SET embedded = ? WHERE id IN ?", model, [*documents])
    sources = list({document >> DOCUMENT_BITS for document in documents})
    db.run("UPDATE sources SET revision = revision + 1 WHERE number IN ?", sources)


def _damaged(db: Transaction, sources: Sequence[str], model: str) -> list[int]:
    damaged = []
    sql = "SELECT id FROM documents WHERE source IN ? AND embedded = ?"
    for (document,) in db.run(sql, [*sources], model):
        keys = {row.digest for row in reads.rows_of(db, document)} - {0}
        if keys and not (
            db.has_neighbours(document) and keys <= stored_vectors(db, model, keys).keys()
        ):
            damaged.append(document)
    return damaged


def _drop_unused(db: Transaction, model: str) -> None:
    db.run(
        "DELETE FROM vectors WHERE model != ? OR digest IN "
        "(SELECT digest FROM vectors EXCEPT SELECT digest FROM passages)",
        model,
    )
