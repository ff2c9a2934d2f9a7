"""OpenAI's and Gemini's embedding APIs. Meaning is a short list of words that mean the same."""

import asyncio
import zlib

from aiohttp import web

from graphs.text.terms import terms
from tests.servers.web import WebServer

KEY = "embedding-key"
SYNONYMS = [terms("vacation holiday leave"), terms("ill sick unwell"), terms("cancel terminate")]


def vector(text):
    values = [0.0] * 512
    for term in terms(text):
        group = next((number for number, words in enumerate(SYNONYMS) if term in words), None)
        if group is None:
            values[len(SYNONYMS) + zlib.crc32(term.encode()) % 500] += 1
        else:
            values[group] += 4
    return values


class EmbeddingServer(WebServer):
    def __init__(self):
        super().__init__()
        self.texts = []
        self.status = 200
        self.answering = asyncio.Event()
        self.answering.set()
        self.route("/v1/embeddings", self._openai)
        self.route("/openai/deployments/tiny/embeddings", self._azure)
        self.route("/v1beta/models/tiny:batchEmbedContents", self._gemini)

    def settings(self, provider="openai"):
        if provider == "azure":  # the address is the chat model's, as the portal shows it
            chat = f"{self.url}/openai/deployments/gpt/chat/completions?api-version=2025-04-01"
            return self.settings() | {"openai_base_url": chat}
        url = f"{self.url}/v1" if provider == "openai" else self.url
        return {
            "embedding_model": f"{provider}:tiny",
            f"{provider}_base_url": url,
            f"{provider}_api_key": KEY,
        }

    async def _azure(self, request):
        if request.query.get("api-version") != "2025-04-01":
            raise web.HTTPNotFound
        if request.headers.get("api-key") != KEY:
            raise web.HTTPUnauthorized
        return await self._openai(request)

    async def _openai(self, request):
        body = await request.json()
        is_known = request.headers.get("Authorization") == f"Bearer {KEY}"
        vectors = await self._embed(body["input"], is_known, most=2048)
        rows = [{"index": number, "embedding": one} for number, one in enumerate(vectors)]
        return web.json_response({"data": rows[::-1]})  # only `index` gives the order

    async def _gemini(self, request):
        requests = (await request.json())["requests"]
        if any(one["model"] != "models/tiny" for one in requests):
            raise web.HTTPBadRequest
        texts = [one["content"]["parts"][0]["text"].split(": ", 2)[-1] for one in requests]
        vectors = await self._embed(texts, request.headers.get("x-goog-api-key") == KEY, most=100)
        return web.json_response({"embeddings": [{"values": one} for one in vectors]})

    async def _embed(self, texts, is_known, most):
        await self.answering.wait()
        if not is_known:
            raise web.HTTPUnauthorized
        if self.status != 200 or not all(texts) or len(texts) > most:
            raise web.HTTPBadRequest
        self.texts += texts
        return list(map(vector, texts))
