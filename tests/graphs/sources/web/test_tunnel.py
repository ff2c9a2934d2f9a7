"""A whole HTTPS fetch through a proxy, which sends every tunnel to one site on loopback."""

import asyncio
import ssl
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from types import SimpleNamespace

import aiohttp.connector
import pytest
from aiohttp import web
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec

from graphs.resources.addresses import AllowList
from graphs.sources.web.fetcher import Fetcher, Unreadable

ADDRESS = "127.0.0.1"


class Names:
    async def resolve(self, host, port=0, family=0):
        return [{"hostname": host, "host": ADDRESS, "port": port}]


def certificate_and_key(host):
    key, now = ec.generate_private_key(ec.SECP256R1()), datetime.now(UTC)
    name = x509.Name([x509.NameAttribute(x509.NameOID.COMMON_NAME, host)])
    span = (now - timedelta(days=1), now + timedelta(days=1))
    builder = x509.CertificateBuilder(name, name, key.public_key(), 1, *span)
    builder = builder.add_extension(x509.SubjectAlternativeName([x509.DNSName(host)]), False)
    pem = serialization.Encoding.PEM
    secret = key.private_bytes(pem, serialization.PrivateFormat.PKCS8, serialization.NoEncryption())
    return builder.sign(key, hashes.SHA256()).public_bytes(pem) + secret


async def copy(reader, writer):
    with suppress(OSError):
        while data := await reader.read(65_536):
            writer.write(data)
    writer.close()


@pytest.fixture
async def network(tmp_path, monkeypatch):
    seen = SimpleNamespace(tunnels=[], requests=[])
    (pem := tmp_path / "site.pem").write_bytes(certificate_and_key("site.example"))
    serving = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    serving.load_cert_chain(pem)
    trusting = ssl.create_default_context(cafile=pem)
    monkeypatch.setattr(aiohttp.connector, "_SSL_CONTEXT_VERIFIED", trusting)

    async def page(request):
        seen.requests.append(request.headers)
        if "visit" in request.cookies:
            return web.Response(text="Welcome")
        return web.Response(
            status=302, headers={"Location": "/in", "Set-Cookie": "visit=1; Secure"}
        )

    async def tunnel(reader, writer):
        seen.tunnels.append((await reader.readuntil(b"\r\n\r\n")).decode().split()[1])
        site_reader, site_writer = await asyncio.open_connection(ADDRESS, seen.port)
        writer.write(b"HTTP/1.1 200 Connection established\r\n\r\n")
        await asyncio.gather(copy(reader, site_writer), copy(site_reader, writer))

    runner = web.ServerRunner(web.Server(page), shutdown_timeout=0.05)
    await runner.setup()
    await web.TCPSite(runner, ADDRESS, 0, ssl_context=serving).start()
    seen.port = runner.addresses[0][1]
    async with await asyncio.start_server(tunnel, ADDRESS) as proxy:
        port = proxy.sockets[0].getsockname()[1]
        monkeypatch.setenv("https_proxy", f"http://me:pw@{ADDRESS}:{port}")
        monkeypatch.setenv("no_proxy", "")
        yield seen
    await runner.cleanup()


@pytest.mark.parametrize(("trust_proxy", "target"), [(False, ADDRESS), (True, "site.example")])
async def test_a_page_comes_through_and_its_certificate_must_name_the_site(
    network, trust_proxy, target
):
    fetcher, port = Fetcher(AllowList([ADDRESS]), Names(), trust_proxy=trust_proxy), network.port
    try:
        assert (await fetcher.fetch(f"https://site.example:{port}/")).data == b"Welcome"
        with pytest.raises(Unreadable, match="certificate"):
            await fetcher.fetch(f"https://other.example:{port}/")
    finally:
        await fetcher.close()
    assert network.tunnels[:2] == [f"{target}:{port}"] * 2
    assert [headers["Host"] for headers in network.requests] == [f"site.example:{port}"] * 2
    assert not any("Proxy-Authorization" in headers for headers in network.requests)
