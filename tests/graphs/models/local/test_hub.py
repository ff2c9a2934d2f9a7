import asyncio
import re

import pytest
from aiohttp import web

from graphs.errors import Failure
from graphs.models.local.download import locate
from graphs.models.local.hub import Hub, split_revision
from graphs.settings.models import ModelSettings
from graphs.sources.index.embeddings.hub import model_files
from tests.embedding_models import DEFAULT, MULTILINGUAL
from tests.servers.web import WebServer


def test_the_models_that_footnote_chooses_are_pinned_to_a_commit(tmp_path):
    for name in (DEFAULT, MULTILINGUAL, *locate(None, tmp_path).repositories):
        assert re.fullmatch("[0-9a-f]{40}", split_revision(name)[1])


async def test_the_embedded_model_is_listed_and_fetched_at_its_revision(tmp_path):
    async def listing(request):
        return web.json_response([{"type": "file", "path": "m.gguf", "size": 4}])

    async with WebServer() as server, Hub(ModelSettings(hf_endpoint=server.url)) as hub:
        server.route("/api/models/maker/m/tree/v2", listing)
        server.serve("/maker/m/resolve/v2/m.gguf", "GGUF")
        (file,) = await hub.files(*locate("maker/m@v2", tmp_path).repositories)
        await hub.download(file, tmp_path, lambda _: None)
    assert (tmp_path / "m.gguf").read_text() == "GGUF"


async def test_an_embedding_model_is_asked_for_at_its_revision():
    async def described(request):
        return web.json_response({"id": "maker/e", "siblings": []})

    async with WebServer() as server:
        server.route("/api/models/maker/e/revision/v2", described)
        with pytest.raises(Failure, match="lacks tokenizer"):
            await asyncio.to_thread(model_files, "maker/e@v2", server.url, None)
