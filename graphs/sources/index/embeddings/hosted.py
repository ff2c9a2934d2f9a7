"""Embedding models behind OpenAI's API, a server like it, or Gemini's."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

import aiohttp
import numpy as np
from yarl import URL

from graphs.errors import Failure
from graphs.resources.http import Json, JsonApi
from graphs.sources.index.embeddings.encoder import Floats, Role

if TYPE_CHECKING:
    from graphs.models.endpoints import Endpoint

_SECONDS = 60
_DIMENSIONS = 768  # asked of models that can shorten their vectors, which keeps a search quick
_PAUSES, _LONGEST_WAIT = (0.5, 4), 60
_GEMINI_TASKS = {"query": "RETRIEVAL_QUERY", "passage": "RETRIEVAL_DOCUMENT"}
_GEMINI_PREFIXES = {"query": "task: search result | query: ", "passage": "title: none | text: "}


class HostedEncoder:
    batch_size = 64

    def __init__(self, endpoint: "Endpoint", model: str) -> None:
        self._model = model.removeprefix("models/")
        self._endpoint = endpoint.of_deployment(self._model)
        self._key = endpoint.key.get_secret_value() if endpoint.key else ""
        self.identity = f"{endpoint.host} {model}"
        key_setting = endpoint.key_setting
        advice = {
            **dict.fromkeys((401, 403), f"refused the key. Check {key_setting}."),
            **dict.fromkeys((400, 404, 422), f"refused. Check EMBEDDING_MODEL and {key_setting}."),
            429: "is over its rate limit or quota.",
        }
        timeout = aiohttp.ClientTimeout(total=_SECONDS)
        session = aiohttp.ClientSession(timeout=timeout, trust_env=True)
        name = f"The service for {self._model}"
        self._api = JsonApi(session, name, endpoint.url_setting, advice, _PAUSES, _LONGEST_WAIT)

    async def load(self) -> None:
        """There is nothing to fetch."""

    async def close(self) -> None:
        await self._api.session.close()

    async def encode(self, texts: Sequence[str], role: Role) -> Floats:
        embed = self._gemini if self._endpoint.kind == "gemini" else self._openai
        try:
            vectors = np.array(await embed(texts, role), dtype=np.float32)
        except (KeyError, TypeError, ValueError) as error:
            raise self._api.malformed() from error
        if vectors.ndim != 2 or len(vectors) != len(texts) or not np.isfinite(vectors).all():
            raise Failure(f"{self._api.name} sent unusable vectors. Check EMBEDDING_MODEL.")
        return vectors

    async def _openai(self, texts: Sequence[str], role: Role) -> list[list[float]]:
        body: Json = {"model": self._model, "input": texts, "encoding_format": "float"}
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

    async def _post(self, path: str, body: Json, headers: dict[str, str]) -> Json:
        url = (URL(self._endpoint.url) / path).with_query(self._endpoint.query)
        return await self._api.call("POST", url, json=body, headers=headers)
