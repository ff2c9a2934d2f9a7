"""Fetching the embedded model, from a local stand-in for the hub."""

import asyncio
import shutil
from hashlib import sha256
from itertools import cycle

import pytest
from aiohttp import web

from graphs.errors import Failure
from graphs.models.local import hub as hub_module
from graphs.models.local.download import fetch, locate
from graphs.models.local.hub import Hub
from graphs.settings.models import ModelSettings
from tests.servers.web import WebServer

WEIGHTS = b"GGUF" + bytes(range(256)) * 400


@pytest.fixture
async def hub(monkeypatch):
    monkeypatch.setattr(hub_module, "PAUSES", (0, 0, 0))
    async with WebServer() as server:
        server.starts, server.content = [], WEIGHTS

        async def listing(request):
            digest = {"oid": sha256(WEIGHTS).hexdigest()}
            names = ["m-Q8_0.gguf", "m-Q4_K_M.gguf"]
            return web.json_response(
                [{"type": "file", "path": n, "size": len(WEIGHTS), "lfs": digest} for n in names]
            )

        async def half_at_a_time(request):
            start = request.http_range.start or 0
            server.starts.append(start)
            ranged = {"Content-Range": f"bytes {start}-{len(WEIGHTS) - 1}/{len(WEIGHTS)}"}
            body = server.content[start:] if start else server.content[:50_000]
            return web.Response(
                body=body, status=206 if start else 200, headers=ranged if start else {}
            )

        server.route("/api/models/maker/m-GGUF/tree/main", listing)
        server.route("/maker/m-GGUF/resolve/main/m-Q4_K_M.gguf", half_at_a_time)
        yield server


async def fetched(server, folder, name="maker/m-GGUF"):
    source, reports = locate(name, folder), []
    async with Hub(ModelSettings(hf_endpoint=server.url)) as hub:
        await fetch(hub, source, reports.append)
    return source.path, reports


async def test_a_download_resumes_and_reports_progress(hub, tmp_path):
    path, reports = await fetched(hub, tmp_path)
    assert (path.read_bytes(), hub.starts) == (WEIGHTS, [0, 50_000])
    assert (reports[0].progress, reports[-1].progress) == (0, 1)


async def test_a_mirror_that_cannot_resume_sends_the_whole_file_again(hub, tmp_path):
    bodies = [WEIGHTS, WEIGHTS[:50_000]]

    async def from_the_start(request):
        return web.Response(body=bodies.pop())

    hub.route("/maker/m-GGUF/resolve/main/m-Q4_K_M.gguf", from_the_start)
    path, _ = await fetched(hub, tmp_path)
    assert path.read_bytes() == WEIGHTS


async def test_a_mirror_that_never_gets_further_is_given_up(hub, tmp_path):
    lengths = cycle([50_000, 40_000])

    async def breaking_off(request):
        return web.Response(body=WEIGHTS[: next(lengths)])

    hub.route("/maker/m-GGUF/resolve/main/m-Q4_K_M.gguf", breaking_off)
    with pytest.raises(Failure, match="keeps breaking off"):
        await asyncio.wait_for(fetched(hub, tmp_path), 10)


async def test_damage_is_noticed(hub, tmp_path):
    hub.content = WEIGHTS[::-1]
    with pytest.raises(Failure, match="damaged"):
        await fetched(hub, tmp_path)


async def test_disk_space_is_checked_first(hub, tmp_path, monkeypatch):
    full = shutil.disk_usage(tmp_path)._replace(free=1000)
    monkeypatch.setattr(shutil, "disk_usage", lambda path: full)
    with pytest.raises(Failure, match="disk space"):
        await fetched(hub, tmp_path)
    assert not hub.starts


@pytest.mark.parametrize("name", ["maker/missing", "nowhere.gguf", "gpt-5.5"])
async def test_a_wrong_name_points_at_the_setting(hub, tmp_path, name):
    with pytest.raises(Failure, match="LLM_MODEL"):
        await fetched(hub, tmp_path, name)
