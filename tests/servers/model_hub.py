"""What the embedded model needs, in miniature: a hub, and a stand-in for llama.cpp's bindings."""

import asyncio
from hashlib import sha256

from aiohttp import web

from graphs.models.local import controller
from tests.servers.model import KEY
from tests.servers.web import WebServer

REPOSITORY = "maker/m-GGUF"
WEIGHTS = b"GGUF" + bytes(range(256)) * 400

_BINDINGS = """
from collections import defaultdict


class CommonParams:
    def __init__(self):
        self.parts = defaultdict(CommonParams)

    def __getattr__(self, name):
        return self.parts[name]


class Server:
    def __init__(self, params):
        self.listening_address = {address!r}
"""


class HubServer(WebServer):
    """Serves one GGUF file, once `gate` is set."""

    async def __aenter__(self):
        await super().__aenter__()
        self.gate, self.requests = asyncio.Event(), []
        self.gate.set()
        self.route(f"/api/models/{REPOSITORY}/tree/main", self._list)
        self.redirect(f"/{REPOSITORY}/resolve/main/m-Q4_K_M.gguf", "/cdn/m")
        self.route("/cdn/m", self._send)
        return self

    @property
    def settings(self):
        return {"llm_provider": "local", "llm_model": REPOSITORY, "hf_endpoint": self.url}

    async def _list(self, request):
        size = {"size": len(WEIGHTS)}
        lfs = {"oid": sha256(WEIGHTS).hexdigest(), "pointerSize": 130, **size}
        file = {"type": "file", "oid": "0" * 40, "path": "m-Q4_K_M.gguf", "lfs": lfs, **size}
        return web.json_response([file])

    async def _send(self, request):
        self.requests.append(request)
        await self.gate.wait()
        start = request.http_range.start or 0
        ranged = {"Content-Range": f"bytes {start}-{len(WEIGHTS) - 1}/{len(WEIGHTS)}"}
        return web.Response(body=WEIGHTS[start:], status=206 if start else 200, headers=ranged)


def install_bindings(monkeypatch, folder, server):
    """Make the real child process "load" a model, and report the address of `server`."""
    folder.mkdir()
    (folder / "xllamacpp.py").write_text(_BINDINGS.format(address=server.url))
    monkeypatch.syspath_prepend(folder)
    monkeypatch.setenv("PYTHONPATH", str(folder))
    monkeypatch.setattr(controller.secrets, "token_urlsafe", lambda *_: KEY)
