"""Downloads pages from public addresses, within limits."""

import socket
from dataclasses import dataclass

import aiohttp
from aiohttp.abc import AbstractResolver, ResolveResult
from yarl import URL

from graphs.errors import Failure
from graphs.search.addresses import AllowList

MAX_CONNECTIONS = 48
MAX_REDIRECTS = 5
MAX_TEXT_BYTES = 3_000_000  # the rest of a longer page is left unread
MAX_PDF_BYTES = 15_000_000  # a longer one is refused, since half a PDF cannot be read

_HEADERS = {
    "User-Agent": "Mozilla/5.0 (compatible; Footnote research bot)",
    "Accept": "text/html,application/xhtml+xml,application/pdf,text/*;q=0.8,*/*;q=0.5",
}
_REDIRECTS = {301, 302, 303, 307, 308}
_MEDIA = ("image/", "audio/", "video/", "font/", "application/zip")
_PRIVATE = "it is on a private network, and FETCH_ALLOW_HOSTS does not list it"


class Unreadable(Failure):
    """Its text completes "I could not read this link: …"."""


@dataclass(frozen=True)
class Download:
    path: str
    content_type: str
    data: bytes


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
    def __init__(self, allowed: AllowList, resolver: AbstractResolver | None = None) -> None:
        self._allowed = allowed
        guard = GuardedResolver(resolver or aiohttp.ThreadedResolver(), allowed)
        self._session = aiohttp.ClientSession(
            # Kept alive, connections to hundreds of sites would pile up beyond the limit.
            connector=aiohttp.TCPConnector(resolver=guard, limit=MAX_CONNECTIONS, force_close=True),
            cookie_jar=aiohttp.DummyCookieJar(),
            headers=_HEADERS,
            max_field_size=65_536,  # some sites send a very long security policy
        )

    async def close(self) -> None:
        await self._session.close()

    async def fetch(self, link: str) -> Download:
        """Raises `Unreadable`. The caller sets the deadline."""
        try:
            url = URL(link)
            for _ in range(MAX_REDIRECTS + 1):
                self.check(url)
                async with self._session.get(url, allow_redirects=False) as response:
                    if response.status not in _REDIRECTS or "Location" not in response.headers:
                        return await _download(response)
                    url = url.join(URL(response.headers["Location"]))
        except aiohttp.ClientSSLError as error:
            raise Unreadable("its certificate is not trusted") from error
        except ValueError as error:
            raise Unreadable("it is not a valid address") from error
        except (aiohttp.ClientError, OSError) as error:
            raise Unreadable("the connection to the site failed") from error
        raise Unreadable(f"it redirects more than {MAX_REDIRECTS} times")

    def check(self, url: URL) -> None:
        """Refuses what the resolver would never be asked about."""
        host = url.raw_host
        if url.scheme not in ("http", "https") or not host:
            raise Unreadable("it does not lead to an http or https page")
        if host.rstrip(".") == "vertexaisearch.cloud.google.com":
            raise Unreadable("Google's terms forbid fetching Gemini's links")
        is_numeric = ":" in host or host.replace(".", "").isdigit()
        if is_numeric and not self._allowed.permits(host, url.port or 0, host):
            raise Unreadable(_PRIVATE)


async def _download(response: aiohttp.ClientResponse) -> Download:
    if response.status in (401, 403):
        raise Unreadable(f"the site wants a login or refuses bots (HTTP {response.status})")
    if response.status >= 300:
        raise Unreadable(f"the site answered HTTP {response.status}")
    if response.content_type.startswith(_MEDIA):
        raise Unreadable("it is not a web page, a PDF or text")
    data = bytearray()
    async for chunk in response.content.iter_chunked(65_536):  # already decompressed
        data += chunk
        if b"%PDF-" not in data[:1024] and len(data) > MAX_TEXT_BYTES:
            del data[MAX_TEXT_BYTES:]
            break
        if len(data) > MAX_PDF_BYTES:
            raise Unreadable(f"it is a PDF larger than {MAX_PDF_BYTES // 10**6} MB")
    return Download(response.url.path, response.headers.get("Content-Type", ""), bytes(data))
