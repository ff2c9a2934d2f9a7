"""What a site and a proxy see of a fetch. Both are local servers, and names resolve in a fake."""

import asyncio
from contextlib import asynccontextmanager

import pytest
from aiohttp import web

from graphs.resources.addresses import AllowList
from graphs.sources.web import fetcher as fetcher_module
from graphs.sources.web.fetcher import Fetcher, Unreadable
from tests.servers.web import WebServer

PUBLIC = "203.0.113.9"  # for documentation, so it is let in as an allowed network
ADDRESSES = {"site.example": [PUBLIC], "inside.example": ["10.0.0.5"]}
ADDRESSES["mixed.example"] = [PUBLIC, "10.0.0.5"]


class Names:
    async def resolve(self, host, port=0, family=0):
        if host not in ADDRESSES:
            raise OSError("no such name")
        return [{"hostname": host, "host": address, "port": port} for address in ADDRESSES[host]]


@asynccontextmanager
async def fetcher_for(allowed=(PUBLIC,), **options):
    fetcher = Fetcher(AllowList(allowed), Names(), **options)
    yield fetcher
    await fetcher.close()


@pytest.fixture
async def site():
    async with WebServer() as server:
        yield server


@pytest.fixture
async def proxy(monkeypatch):
    """Records each request and forwards none: it answers HTTP itself and refuses tunnels."""
    requests = []

    async def serve(reader, writer):
        requests.append(request := (await reader.readuntil(b"\r\n\r\n")).decode())
        status = "403 Forbidden" if request.startswith("CONNECT") else "200 OK"
        writer.write(f"HTTP/1.1 {status}\r\nContent-Length: 2\r\n\r\nHi".encode())
        writer.close()

    async with await asyncio.start_server(serve, "127.0.0.1") as server:
        for name in ("http_proxy", "https_proxy"):
            monkeypatch.setenv(name, f"http://me:pw@127.0.0.1:{server.sockets[0].getsockname()[1]}")
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        yield requests


async def test_a_cookie_lasts_for_one_fetch_and_the_contact_is_sent(site):
    seen = []

    async def page(request):
        seen.append((request.cookies.get("visit"), request.headers["User-Agent"]))
        if "visit" in request.cookies:
            return web.Response(text="Welcome")
        return web.Response(status=302, headers={"Location": "/", "Set-Cookie": "visit=a1"})

    async with fetcher_for(["127.0.0.1"], contact="ops@example.org") as fetcher:
        for _ in range(2):
            assert (await fetcher.fetch(site.route("/", page))).data == b"Welcome"
    assert [cookie for cookie, _ in seen] == [None, "a1"] * 2
    assert all("Footnote" in agent and "ops@example.org" in agent for _, agent in seen)


async def test_a_proxy_is_given_the_checked_address(proxy):
    async with fetcher_for() as fetcher:
        assert (await fetcher.fetch("http://site.example/a?b=1")).data == b"Hi"
        with pytest.raises(Unreadable, match=r"proxy answered HTTP 403.*FETCH_TRUST_PROXY"):
            await fetcher.fetch("https://site.example/")
        with pytest.raises(Unreadable, match="looked up"):
            await fetcher.fetch("http://unknown.example/")
    plain, tunnel = proxy
    assert plain.startswith(f"GET http://{PUBLIC}/a?b=1 ")
    assert "Host: site.example\r\n" in plain
    assert tunnel.startswith(f"CONNECT {PUBLIC}:443 ")
    assert all("Proxy-Authorization: Basic" in request for request in proxy)


@pytest.mark.parametrize("trust_proxy", [False, True])
async def test_a_private_address_never_reaches_the_proxy(proxy, trust_proxy):
    async with fetcher_for(trust_proxy=trust_proxy) as fetcher:
        for host in ("inside.example", "mixed.example", "10.0.0.5"):
            with pytest.raises(Unreadable, match="private"):
                await fetcher.fetch(f"http://{host}/")
    assert proxy == []


async def test_a_trusted_proxy_is_given_names_and_no_proxy_is_obeyed(proxy, site):
    async with fetcher_for(["127.0.0.1"], trust_proxy=True) as fetcher:
        await fetcher.fetch("http://unknown.example/")
        assert (await fetcher.fetch(site.serve("/", "Direct"))).data == b"Direct"
    assert [request.split()[1] for request in proxy] == ["http://unknown.example/"]


async def test_a_page_opens_whole_or_says_that_it_was_cut(library_with, site, monkeypatch):
    library = await library_with(docs_dir=None, fetch_allow_hosts="127.0.0.1")
    text = " ".join(f"Stop {number} is on the hill." for number in range(400))
    whole = await library.open(site.serve("/a", text, content_type="text/plain"))
    assert (" ".join(p["text"] for p in whole.passages), whole.problems) == (text, [])
    monkeypatch.setattr(fetcher_module, "MAX_TEXT_BYTES", 2000)
    cut = await library.open(site.serve("/b", text, content_type="text/plain"))
    assert "only the first part" in cut.problems[0]
