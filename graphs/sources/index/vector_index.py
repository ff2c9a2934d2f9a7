"""Keeps a vector for each passage of an index, and finds those nearest to a query."""

import asyncio
import logging
import sqlite3
import time
from collections.abc import Collection, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from functools import partial

import numpy as np

from graphs.errors import Failure
from graphs.evidence import Passage
from graphs.sources.index.embeddings.embedder import PATIENCE_SECONDS, RETRY_SECONDS, Embedder
from graphs.sources.index.embeddings.encoder import Floats
from graphs.sources.index.embeddings.matrix import Matrix
from graphs.sources.index.gist import digest, gist
from graphs.sources.index.keyword_index import Index, Progress, no_progress
from graphs.sources.index.lookup import Nearest

log = logging.getLogger(__name__)

_NEAREST = 100
_WORTH_WAITING = 1500  # passages; with more to embed, a search goes ahead at once
_BATCHES_A_STEP = 8
_PENDING = """
FROM passages JOIN files USING (name)
WHERE id > :after AND NOT EXISTS (
    SELECT 1 FROM vectors WHERE model = :model AND vectors.digest = passages.digest
)
"""


class VectorIndex:
    """Searches use the vectors in memory, which are replaced when every passage has one.

    A passage that is newer than those is found by its keywords.
    """

    def __init__(self, index: Index, embedder: Embedder) -> None:
        self._index, self._embedder = index, embedder
        self._updating: asyncio.Task[Failure | None] | None = None
        self._began = 0.0
        self._is_long = asyncio.Event()
        self._wanted: object = None
        self._loaded: object = None
        self._vectors: _Vectors | None = None
        self._threads = ThreadPoolExecutor(2, "cosines")

    async def close(self) -> None:
        if self._updating:
            self._updating.cancel()
            await asyncio.gather(self._updating, return_exceptions=True)
        self._threads.shutdown(wait=False)

    def follow(self, revision: object) -> None:
        """Starts to catch up with the index in the background, unless it has already."""
        self._wanted, last, now = revision, self._updating, time.monotonic()
        if last and (not last.done() or (last.result() and now < self._began + RETRY_SECONDS)):
            return
        if self._loaded != revision:
            self._began = now
            if not last or not last.result():  # nobody waits for what has failed before
                self._is_long.clear()
            self._updating = asyncio.create_task(self._catch_up())

    async def nearest(self, query: str) -> Nearest | None:
        """The search by meaning for `query`, or None while there is none to be had."""
        if self._updating and not self._updating.done() and not self._is_long.is_set():
            long = asyncio.create_task(self._is_long.wait())
            left = self._began + PATIENCE_SECONDS - time.monotonic()
            try:
                await asyncio.wait(
                    [self._updating, long], timeout=left, return_when=asyncio.FIRST_COMPLETED
                )
            finally:
                long.cancel()
        if not self._vectors or (vector := await self._embedder.query(query)) is None:
            return None
        # They are worked out while the keywords are looked up.
        cosines = self._threads.submit(self._vectors.matrix.cosines, vector)
        return partial(self._closeness, self._vectors, cosines)

    async def embed_all(self, progress: Progress = no_progress, batches_at_once: int = 1) -> None:
        """Gives every passage a vector. What is done is kept if it stops. Raises `Failure`."""
        await self._embedder.load()
        size, after, done = self._embedder.encoder.batch_size, 0, 0
        total = await asyncio.to_thread(self._count_pending)
        if total > _WORTH_WAITING:
            log.info("Embedding %d passages. Keyword search answers meanwhile.", total)
            self._is_long.set()
        progress(done, total)
        slots = asyncio.Semaphore(batches_at_once)

        async def embed(batch: Sequence[tuple[int, bytes, str]]) -> None:
            nonlocal done
            async with slots:
                packed = await self._embedder.embed([text for *_, text in batch])
            await asyncio.to_thread(self._store, [key for _, key, _ in batch], packed)
            done += len(batch)
            progress(min(done, total), total)

        while rows := await asyncio.to_thread(self._pending, after, size * _BATCHES_A_STEP):
            tasks = [
                asyncio.create_task(embed(rows[n : n + size])) for n in range(0, len(rows), size)
            ]
            try:
                await asyncio.gather(*tasks)
            finally:
                for task in tasks:
                    task.cancel()
            after = rows[-1][0]
        await asyncio.to_thread(self._drop_unused)
        progress(total, total)

    async def _catch_up(self) -> Failure | None:
        try:
            await self._embedder.load()
            if not self._vectors and await asyncio.to_thread(self._count_pending) > _WORTH_WAITING:
                self._vectors = await asyncio.to_thread(self._load)  # those of an earlier run
            while self._loaded != (revision := self._wanted):
                await self.embed_all()
                self._vectors, self._loaded = await asyncio.to_thread(self._load), revision
        except (Failure, sqlite3.Error) as error:
            log.info("The documents could not be embedded. %s", error)
            self._is_long.set()
            return Failure(str(error))
        return None

    def _closeness(
        self, vectors: "_Vectors", cosines: Future[Floats], ids: Collection[int]
    ) -> dict[int, float]:
        close = self._embedder.scale.closeness(cosines.result())
        rows = np.concatenate(
            [
                np.argpartition(-close, min(_NEAREST, len(close) - 1))[:_NEAREST],
                np.flatnonzero(np.isin(vectors.ids, list(ids))),
            ]
        )
        return dict(zip(vectors.ids[rows].tolist(), close[rows].tolist(), strict=True))

    async def recall(self, passages: Sequence[Passage]) -> None:
        """Puts stored vectors in the embedder's cache, so that ranking them again is free."""
        with suppress(sqlite3.Error):
            for key, packed in await asyncio.to_thread(self._stored, passages):
                self._embedder.remember(key, packed)

    @property
    def _model(self) -> str:
        return self._embedder.encoder.identity

    def _stored(self, passages: Sequence[Passage]) -> list[tuple[bytes, bytes]]:
        keys = [digest(gist(p["title"], p.get("section", ""), p["text"])) for p in passages]
        sql = "SELECT digest, vector FROM vectors WHERE model = ? AND digest = ?"
        with self._index.connect() as db:
            return [row for key in keys for row in db.execute(sql, (self._model, key))]

    def _count_pending(self) -> int:
        with self._index.connect() as db:
            values = {"after": 0, "model": self._model}
            return int(db.execute(f"SELECT count(*) {_PENDING}", values).fetchone()[0])

    def _pending(self, after: int, limit: int) -> list[tuple[int, bytes, str]]:
        with self._index.connect() as db:
            rows = db.execute(
                f"SELECT id, digest, title, section, text {_PENDING} ORDER BY id LIMIT :limit",
                {"after": after, "model": self._model, "limit": limit},
            )
            return [(number, key, gist(*parts)) for number, key, *parts in rows]

    def _store(self, keys: Sequence[bytes], packed: Sequence[bytes]) -> None:
        rows = [(self._model, key, vector) for key, vector in zip(keys, packed, strict=True)]
        with self._index.connect() as db, db:
            db.executemany("INSERT OR REPLACE INTO vectors VALUES (?, ?, ?)", rows)

    def _drop_unused(self) -> None:
        with self._index.connect() as db, db:
            db.execute("DELETE FROM vectors WHERE digest NOT IN (SELECT digest FROM passages)")

    def _load(self) -> "_Vectors | None":
        with self._index.connect() as db:
            rows = db.execute(
                "SELECT id, vector FROM passages JOIN vectors USING (digest) "
                "WHERE model = ? AND kind != 'navigation'",
                (self._model,),
            ).fetchall()
        return _Vectors(rows) if rows else None


class _Vectors:
    def __init__(self, rows: Sequence[tuple[int, bytes]]) -> None:
        self.ids = np.array([number for number, _ in rows])
        self.matrix = Matrix([packed for _, packed in rows])
