"""Embedding models behind OpenAI's API, a server like it, or Gemini's."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import aiohttp
import numpy as np
from yarl import URL

from graphs.errors import Failure
from graphs.resources.retries import PASSING_STATUSES, PassingFault, retry_after, retrying
from graphs.sources.index.embeddings.encoder import Floats, Role

if TYPE_CHECKING:
    from graphs.models.endpoints import Endpoint

_SECONDS = 60
_DIMENSIONS = 768  # asked of models that can shorten their vectors, which keeps a search quick
_PAUSES, _LONGEST_PAUSE = (0.5, 4), 60
_GEMINI_TASKS = {"query": "RETRIEVAL_QUERY", "passage": "RETRIEVAL_DOCUMENT"}
_GEMINI_PREFIXES = {"query": "task: search result | query: ", "passage": "title: none | text: "}


class HostedEncoder:
    batch_size = 64

    def __init__(self, endpoint: "Endpoint", model: str) -> None:
        self._model = model.removeprefix("models/")
        self._endpoint = endpoint.of_deployment(self._model)
        self._key = endpoint.key.get_secret_value() if endpoint.key else ""
        self.identity = f"{endpoint.host} {model}"
        self._session = aiohttp.ClientSession(
            timeout=aiohttp.ClientTimeout(total=_SECONDS), trust_env=True
        )

    async def load(self) -> None:
        """There is nothing to fetch."""

    async def close(self) -> None:
        await self._session.close()

    async def encode(self, texts: Sequence[str], role: Role) -> Floats:
        try:
            embed = self._gemini if self._endpoint.kind == "gemini" else self._openai
            rows = await retrying(_PAUSES, _LONGEST_PAUSE).wraps(embed)(texts, role)
            vectors = np.array(rows, dtype=np.float32)
        except PassingFault as fault:
            raise Failure(str(fault)) from fault
        except (aiohttp.ClientError, TimeoutError) as error:
            raise self._failure("could not be reached", self._endpoint.url_setting) from error
        except (KeyError, TypeError, ValueError) as error:
            raise self._failure("sent no vectors", self._endpoint.url_setting) from error
        if vectors.ndim != 2 or len(vectors) != len(texts) or not np.isfinite(vectors).all():
            raise self._failure("sent unusable vectors", "EMBEDDING_MODEL")
        return vectors

    async def _openai(self, texts: Sequence[str], role: Role) -> list[list[float]]:
        body: dict[str, Any] = {"model": self._model, "input": texts, "encoding_format": "float"}
        if self._model.startswith("text-embedding-3"):
            body["dimensions"] = _DIMENSIONS
        headers = {"Authorization": f"Bearer {self._key}"} if self._key else {}
        if self._key and self._endpoint.is_azure:
            headers["api-key"] = self._key
        rows = (await self._post("embeddings", body | self._endpoint.routing, headers))["data"]
        return [row["embedding"] for row in sorted(rows, key=lambda row: row.get("index", 0))]

    async def _gemini(self, texts: Sequence[str], role: Role) -> list[list[float]]:
        # The first model is told its task in a field, and later ones in the text.
        is_first = self._model.endswith("-001")
        prefix = "" if is_first else _GEMINI_PREFIXES[role]
        shared = {"model": f"models/{self._model}", "outputDimensionality": _DIMENSIONS}
        if is_first:
            shared["taskType"] = _GEMINI_TASKS[role]
        requests = [{**shared, "content": {"parts": [{"text": prefix + text}]}} for text in texts]
        path = f"v1beta/models/{self._model}:batchEmbedContents"
        reply = await self._post(path, {"requests": requests}, {"x-goog-api-key": self._key})
        return [row["values"] for row in reply["embeddings"]]

    async def _post(self, path: str, body: dict[str, Any], headers: dict[str, str]) -> Any:
        url = (URL(self._endpoint.url) / path).with_query(self._endpoint.query)
        # The request carries a key, which must not follow a redirect.
        async with self._session.post(
            url, json=body, headers=headers, allow_redirects=False
        ) as response:
            if (status := response.status) == 200:
                return await response.json(content_type=None)
        key = self._endpoint.key_setting
        fix = {401: key, 403: key, 429: "your quota"}.get(status, f"EMBEDDING_MODEL and {key}")
        failure = self._failure(f"answered HTTP {status}", fix)
        if status in PASSING_STATUSES:
            raise PassingFault(str(failure), retry_after(response.headers))
        raise failure

    def _failure(self, what: str, to_check: str) -> Failure:
        return Failure(f"The service for {self._model} {what}. Check {to_check}.")
