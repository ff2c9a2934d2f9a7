"""The embedding model as searches use it: loaded in the background, with a cache."""

import asyncio
import logging
import time
from collections.abc import Mapping, MutableMapping, Sequence
from contextlib import suppress
from typing import TYPE_CHECKING

from cachetools import LRUCache
from threadpoolctl import threadpool_limits

from graphs.errors import Failure
from graphs.evidence import Passage
from graphs.sources.index.embeddings.encoder import Encoder, Floats, Scale, calibrate, pack, unit
from graphs.sources.index.embeddings.gist import digest, gist_of

if TYPE_CHECKING:
    from graphs.settings import GraphSettings

log = logging.getLogger(__name__)

PATIENCE_SECONDS = 8  # from when loading began; after that, nobody waits for it
RETRY_SECONDS = 300
_QUERY_SECONDS = 5
_KEPT_PASSAGES, _KEPT_QUERIES = 20_000, 256
_BATCHES_AT_ONCE = 2


def encoder_for(settings: "GraphSettings") -> Encoder:
    """Return the model that EMBEDDING_MODEL names."""
    name = settings.chosen_embedding_model
    if name.startswith(("openai:", "gemini:")):
        from graphs.models.endpoints import fallback_endpoint
        from graphs.sources.index.embeddings.hosted import HostedEncoder

        # Both settings name a provider's model in the same way.
        found = fallback_endpoint(settings.model_copy(update={"llm_fallback_model": name}))
        if found and found[0]:
            return HostedEncoder(found[0], found[1])
    from graphs.sources.index.embeddings.local import LocalEncoder

    token = settings.hf_token.get_secret_value() if settings.hf_token else None
    return LocalEncoder(name, settings.hf_endpoint, token)


class Embedder:
    scale: Scale  # once loaded

    def __init__(self, encoder: Encoder) -> None:
        self.encoder = encoder
        self._loading: asyncio.Task[Failure | None] | None = None
        self._began, self._is_first_try = 0.0, True
        self._passages: LRUCache[int, bytes] = LRUCache(_KEPT_PASSAGES)
        self._queries: LRUCache[str, Floats] = LRUCache(_KEPT_QUERIES)

    async def close(self) -> None:
        if self._loading:
            self._loading.cancel()
            await asyncio.gather(self._loading, return_exceptions=True)
        await self.encoder.close()

    async def load(self) -> None:
        """Wait for the model, however long it takes. Raises `Failure`."""
        if failure := await asyncio.shield(self._start()):
            raise Failure(str(failure))

    @property
    def is_loaded(self) -> bool:
        loading = self._loading
        return bool(loading and loading.done() and not loading.cancelled() and not loading.result())

    async def query(self, text: str) -> Floats | None:
        """Return the vector of a query, or None if the model is not ready, fails or is slow."""
        if text not in self._queries:
            if not text.strip() or not await self._is_ready():
                return None
            try:
                async with asyncio.timeout(_QUERY_SECONDS):
                    self._queries[text] = unit(await self.encoder.encode([text], "query"))[0]
            except (Failure, TimeoutError) as error:
                log.warning("Searching by keyword only. %s", error)
                return None
        return self._queries[text]

    async def embed(
        self, gists: Mapping[int, str], into: MutableMapping[int, bytes], batches_at_once: int
    ) -> None:
        """Put a packed vector in `into` for each key that it lacks. Raises `Failure`.

        The gists are taken in their order, and what is done stays if the call is cancelled.
        """
        missing, size = [key for key in gists if key not in into], self.encoder.batch_size
        batches = (missing[at : at + size] for at in range(0, len(missing), size))

        async def work() -> None:
            for batch in batches:  # the workers share them
                # Another search may have embedded some meanwhile.
                if keys := [key for key in batch if key not in into]:
                    vectors = await self.encoder.encode([gists[key] for key in keys], "passage")
                    into.update(zip(keys, pack(vectors), strict=True))

        workers = [asyncio.create_task(work()) for _ in range(batches_at_once)]
        try:
            await asyncio.gather(*workers)
        finally:
            for worker in workers:
                worker.cancel()

    def remember(self, packed: Mapping[int, bytes]) -> None:
        """Cache vectors that were stored earlier, by their digests."""
        self._passages.update(packed)

    async def closeness(
        self, passages: Sequence[Passage], query: str, seconds: float
    ) -> dict[int, float]:
        """Return how close each passage is to the query, by its position.

        Passages are embedded in their order, and those that `seconds` did not reach are left out.
        """
        if (vector := await self.query(query)) is None:
            return {}
        gists = [gist_of(passage) for passage in passages[:_KEPT_PASSAGES]]
        keys = list(map(digest, gists))
        with suppress(Failure, TimeoutError):
            async with asyncio.timeout(seconds):
                by_key = dict(zip(keys, gists, strict=True))
                await self.embed(by_key, self._passages, _BATCHES_AT_ONCE)
        known = {at: self._passages[key] for at, key in enumerate(keys) if key in self._passages}
        return self.scale.closeness(vector, known)

    async def _is_ready(self) -> bool:
        """Return whether the model can be used now. The first call starts to load it."""
        loading = self._start()
        if not loading.done() and self._is_first_try:
            await asyncio.wait([loading], timeout=self._began + PATIENCE_SECONDS - time.monotonic())
        return self.is_loaded

    def _start(self) -> asyncio.Task[Failure | None]:
        """Return the latest attempt to load the model. A failed one is repeated after a while."""
        last, now = self._loading, time.monotonic()
        if last is None or (last.done() and last.result() and now > self._began + RETRY_SECONDS):
            self._is_first_try, self._began = last is None, now
            last = self._loading = asyncio.create_task(self._load())
        return last

    async def _load(self) -> Failure | None:
        try:
            await self.encoder.load()
            # NumPy's own threads spin as they wait, and on a busy machine that is very slow.
            await asyncio.to_thread(threadpool_limits, 1, "blas")
            self.scale = await calibrate(self.encoder)
        except Failure as error:
            failure = error
        except Exception as error:  # damaged files raise whatever their reader likes
            failure = Failure(
                f"The embedding model could not be opened ({type(error).__name__}). "
                "Check EMBEDDING_MODEL, or delete the model from the cache to fetch it again."
            )
        else:
            return None
        log.warning("Searching by keyword only. %s", failure)
        return failure
