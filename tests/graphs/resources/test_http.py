"""How a service's faults are retried and worded."""

import aiohttp
import pytest
from aiohttp import web

from graphs.errors import Failure
from graphs.resources import http
from tests.servers.web import WebServer


@pytest.fixture
async def site():
    async with WebServer() as server:
        yield server


@pytest.fixture
async def api():
    async with aiohttp.ClientSession() as session:
        yield http.JsonApi(session, "Acme", "ACME_URL", {401: "refused the key."}, (0, 0), 3)


async def test_a_passing_fault_and_a_dropped_connection_are_retried(site, api):
    async def recovers(request):
        if len(site.fetched) == 1:
            return web.Response(status=503)
        if len(site.fetched) == 2:
            request.transport.close()
        return web.json_response({"ok": True})

    assert await api.call("POST", site.route("/", recovers)) == {"ok": True}
    assert len(site.fetched) == 3


@pytest.mark.parametrize(
    ("reply", "problem", "requests"),
    [
        ({"status": 401}, "Acme refused the key.", 1),
        ({"status": 503}, r"having trouble \(HTTP 503\)", 3),
        ({"status": 503, "headers": {"Retry-After": "60"}}, "having trouble", 1),
        ({"status": 307, "headers": {"Location": "/"}}, r"HTTP 307\). Check ACME_URL", 1),
        ({"body": "<p>secret</p>"}, "not in its usual form", 1),
        ({"body": '["secret"]'}, "not in its usual form", 1),
        ({"body": f'{{"a": "{"secret" * 99}"}}'}, "not in its usual form", 1),
    ],
)
async def test_a_fault_is_named_and_the_service_is_not_quoted(
    site, api, monkeypatch, reply, problem, requests
):
    monkeypatch.setattr(http, "_MAX_JSON_BYTES", 100)
    with pytest.raises(Failure, match=problem) as caught:
        await api.call("POST", site.serve("/", **{"body": "secret"} | reply))
    assert ("secret" in str(caught.value), len(site.fetched)) == (False, requests)
