"""Downloads pages from public addresses, within limits."""

import socket
from contextlib import suppress
from dataclasses import dataclass
from typing import Any
from urllib.request import getproxies, proxy_bypass

import aiohttp
from aiohttp.abc import AbstractResolver, ResolveResult
from yarl import URL

from graphs.errors import Failure
from graphs.resources.addresses import AllowList

MAX_CONNECTIONS = 48
MAX_REDIRECTS = 5
MAX_TEXT_BYTES = 3_000_000  # the rest of a longer page is left unread
MAX_PDF_BYTES = 15_000_000  # also for Office files; a longer one is refused, as half is no use

_ACCEPT = "text/html,application/xhtml+xml,application/pdf,text/*;q=0.8,*/*;q=0.5"
_REDIRECTS = {301, 302, 303, 307, 308}
_MEDIA = ("image/", "audio/", "video/", "font/")
_ZIP = b"PK\x03\x04"  # how an Office file begins
_NAMES_FOR_PROXY = "; if the proxy goes by names, see FETCH_TRUST_PROXY"
_PRIVATE = "it leads to a private network, and FETCH_ALLOW_HOSTS does not list its host"


class Unreadable(Failure):
    """A link that could not be read. Its text completes "I could not read this link: …"."""


@dataclass(frozen=True)
class Download:
    path: str
    content_type: str
    data: bytes
    is_cut: bool = False  # at MAX_TEXT_BYTES


class GuardedResolver(AbstractResolver):
    """Hands the connector only permitted addresses, so there is no second look-up to fool."""

    def __init__(self, resolver: AbstractResolver, allowed: AllowList) -> None:
        self._resolver, self._allowed = resolver, allowed

    async def resolve(
        self, host: str, port: int = 0, family: socket.AddressFamily = socket.AF_INET
    ) -> list[ResolveResult]:
        found = await self._resolver.resolve(host, port, family)
        permitted = [one for one in found if self._allowed.permits(host, port, one["host"])]
        if not permitted:
            raise Unreadable(_PRIVATE)
        return permitted

    async def close(self) -> None:
        await self._resolver.close()


class Fetcher:
    def __init__(
        self,
        allowed: AllowList,
        resolver: AbstractResolver | None = None,
        *,
        contact: str | None = None,
        trust_proxy: bool = False,
    ) -> None:
        self._allowed, self._contact, self._trust_proxy = allowed, contact, trust_proxy
        self._resolver = resolver or aiohttp.ThreadedResolver()
        self._direct = _session(GuardedResolver(self._resolver, allowed), contact)
        # It connects only to the operator's proxy, which is usually on a private network.
        self._proxied = _session(aiohttp.ThreadedResolver(), contact)

    async def close(self) -> None:
        await self._direct.close()
        await self._proxied.close()

    async def fetch(self, link: str) -> Download:
        """Download a page, checking each redirect. The caller times it. Raises `Unreadable`."""
        cookies = aiohttp.CookieJar(unsafe=True, quote_cookie=False)  # for this fetch alone
        try:
            url = URL(link)
            for _ in range(MAX_REDIRECTS + 1):
                self.check(url)
                async with await self._get(url, cookies) as response:
                    if response.status not in _REDIRECTS or "Location" not in response.headers:
                        return await _download(response, self._contact)
                    given = response.headers.getall("Set-Cookie", [])
                    cookies.update_cookies_from_headers(given, url)
                    url = url.join(URL(response.headers["Location"]))
        except aiohttp.ClientProxyConnectionError as error:
            raise Unreadable("the proxy could not be reached; check HTTPS_PROXY") from error
        except aiohttp.ClientHttpProxyError as error:
            hint = _NAMES_FOR_PROXY if error.status == 403 and not self._trust_proxy else ""
            raise Unreadable(f"the proxy answered HTTP {error.status}{hint}") from error
        except aiohttp.ClientSSLError as error:
            raise Unreadable("its certificate is not trusted") from error
        except ValueError as error:
            raise Unreadable("it is not a valid address") from error
        except (aiohttp.ClientError, OSError) as error:
            raise Unreadable("the connection to the site failed") from error
        raise Unreadable(f"it redirects more than {MAX_REDIRECTS} times")

    async def is_listed(self, link: str) -> bool:
        """Return whether a link is on a host or network that FETCH_ALLOW_HOSTS opens."""
        with suppress(ValueError, OSError):
            host, port = URL(link).raw_host or "", URL(link).port or 0
            if self._allowed.names(host, port):
                return True
            if self._allowed.has_networks:
                found = await self._resolver.resolve(host, port, socket.AF_UNSPEC)
                return any(self._allowed.holds(one["host"]) for one in found)
        return False

    def check(self, url: URL) -> None:
        """Refuse what the resolver would never be asked about. Raises `Unreadable`."""
        host = url.raw_host
        if url.scheme not in ("http", "https") or not host:
            raise Unreadable("it does not lead to an http or https page")
        if host.rstrip(".") == "vertexaisearch.cloud.google.com":
            raise Unreadable("Google's terms forbid fetching Gemini's links")
        is_numeric = ":" in host or host.replace(".", "").isdigit()
        if is_numeric and not self._allowed.permits(host, url.port or 0, host):
            raise Unreadable(_PRIVATE)

    async def _get(self, url: URL, cookies: aiohttp.CookieJar) -> aiohttp.ClientResponse:
        proxy = _proxy_for(url)
        request: dict[str, Any] = await self._for_proxy(url) if proxy else {"url": url}
        pairs = [f"{key}={one.coded_value}" for key, one in cookies.filter_cookies(url).items()]
        if pairs:
            request.setdefault("headers", {})["Cookie"] = "; ".join(pairs)
        session = self._proxied if proxy else self._direct
        return await session.get(**request, proxy=proxy, allow_redirects=False)

    async def _for_proxy(self, url: URL) -> dict[str, Any]:
        """Return the request for a proxy. The address is checked here, as the proxy may not."""
        host, port = url.raw_host or "", url.port or 0
        if self._allowed.names(host, port):
            return {"url": url}
        try:
            found = await self._resolver.resolve(host, port, socket.AF_UNSPEC)
        except OSError as error:
            if not self._trust_proxy:
                raise Unreadable(f"its name could not be looked up{_NAMES_FOR_PROXY}") from error
            found = []
        # IPv4 first, since the proxy may have nothing else.
        addresses = sorted((one["host"] for one in found), key=lambda address: ":" in address)
        if not all(self._allowed.permits(host, port, address) for address in addresses):
            raise Unreadable(_PRIVATE)
        return {"url": url} if self._trust_proxy else _pinned(url, addresses[0])


def user_agent(contact: str | None) -> str:
    about = f"self-hosted research bot; {contact}" if contact else "self-hosted research bot"
    return f"Mozilla/5.0 (compatible) Footnote/1 ({about})"


def _session(resolver: AbstractResolver, contact: str | None) -> aiohttp.ClientSession:
    return aiohttp.ClientSession(
        # Kept alive, connections to hundreds of sites would pile up beyond the limit.
        connector=aiohttp.TCPConnector(resolver=resolver, limit=MAX_CONNECTIONS, force_close=True),
        cookie_jar=aiohttp.DummyCookieJar(),
        headers={"User-Agent": user_agent(contact), "Accept": _ACCEPT},
        max_field_size=65_536,  # some sites send a very long security policy
    )


async def _download(response: aiohttp.ClientResponse, contact: str | None) -> Download:
    if response.status in (401, 403):
        hint = "; some want FETCH_CONTACT set" if response.status == 403 and not contact else ""
        raise Unreadable(f"the site wants a login or refuses bots (HTTP {response.status}{hint})")
    if response.status >= 300:
        raise Unreadable(f"the site answered HTTP {response.status}")
    if response.content_type.startswith(_MEDIA):
        raise Unreadable("it is not a web page or a document")
    data, is_cut = bytearray(), False
    async for chunk in response.content.iter_chunked(65_536):  # already decompressed
        data += chunk
        is_text = b"%PDF-" not in data[:1024] and not data.startswith(_ZIP)
        if is_cut := is_text and len(data) > MAX_TEXT_BYTES:
            del data[MAX_TEXT_BYTES:]
            break
        if len(data) > MAX_PDF_BYTES:
            raise Unreadable(f"it is a file larger than {MAX_PDF_BYTES // 10**6} MB")
    kind = response.headers.get("Content-Type", "")
    return Download(response.url.path, kind, bytes(data), is_cut)


def _proxy_for(url: URL) -> str | None:
    """Return the proxy that HTTP_PROXY or HTTPS_PROXY names, unless NO_PROXY exempts the host."""
    proxy = getproxies().get(url.scheme)
    if not proxy or proxy_bypass(f"{url.raw_host}:{url.port}"):
        return None
    return proxy if "://" in proxy else f"http://{proxy}"


def _pinned(url: URL, address: str) -> dict[str, Any]:
    """Return a request for `url` that names the checked address, so the proxy looks nothing up.

    The site still gets its own name, and its certificate is checked against that name.
    """
    return {
        "url": url.with_host(address),
        "headers": {"Host": url.host_port_subcomponent},
        "server_hostname": url.raw_host if url.scheme == "https" else None,
    }
