"""The pages under one address, found by its sitemaps and links. It never leaves that site."""

import asyncio
import hashlib
import mimetypes
import zlib
from collections.abc import AsyncGenerator, Callable, Iterable, Mapping
from contextlib import suppress
from dataclasses import asdict, dataclass, field
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime
from pathlib import PurePosixPath
from typing import Self

from lxml import etree, html
from protego import Protego
from pydantic import PositiveInt, field_validator
from yarl import URL

from graphs.errors import Failure
from graphs.reading.documents import MAX_BYTES
from graphs.resources.http import HttpReply
from graphs.sources.connectors.client import ServiceClient
from graphs.sources.connectors.contract import Connector, Entry, Gone, Options, Unavailable
from graphs.sources.connectors.walk_cache import WalkCache
from graphs.sources.web.fetcher import MAX_REDIRECTS, user_agent
from graphs.text.links import canonical, site_of

PER_SECOND = 10
_AT_ONCE = 8
_MOST_SITEMAPS = 200
_ROBOT = "Footnote"
_DOCUMENTS = {".html", ".htm", ".xhtml", ".pdf", ".docx", ".pptx", ".xlsx", ".md", ".txt"}
_SCRIPTS = {".php", ".asp", ".aspx", ".jsp", ".cgi", ".pl"}  # their pages are HTML
_CANONICAL = '//link[@rel="canonical"]/@href'
_DATES = '//meta[@property="article:modified_time" or @itemprop="dateModified"]/@content'


class WebsiteOptions(Options):
    url: str
    max_pages: PositiveInt = 5000

    @field_validator("url")
    @classmethod
    def _is_a_page(cls, url: str) -> str:
        if URL(url).scheme not in ("http", "https") or not URL(url).host:
            raise ValueError("must be an address that starts with http:// or https://")
        return url


@dataclass
class VisitedPage:
    """What a visit found. A page without a `digest` is no document, but may lead to some."""

    links: list[str] = field(default_factory=list)
    digest: str = ""
    suffix: str = ".html"
    canonical: str = ""
    author: str = ""
    modified: str = ""
    etag: str = ""
    served: str = ""  # the server's Last-Modified
    changed: str = ""  # what that was when the words last changed, since each build renews it


class Website(Connector[WebsiteOptions]):
    name = "website"
    options_type = WebsiteOptions
    sync_seconds = 6 * 3600

    async def __aenter__(self) -> Self:
        self._site = site_of(self.options.url)
        headers = {"User-Agent": user_agent(self.settings.fetch_contact)}
        self._client = ServiceClient(self._site, per_second=PER_SECOND, headers=headers)
        self.resources.push_async_callback(self._client.close)
        self._cache = WalkCache(self.cache)
        self.resources.callback(self._cache.close)
        self._sitemap_dates: dict[str, str] = {}
        self._visited_at: dict[str, str] = {}  # by the id of each listed page
        return self

    async def entries(self) -> AsyncGenerator[Entry, None]:
        start = await self._open_site()
        seen: set[str] = set()
        listed = self._visited_at
        waiting = self._unseen([str(start), *await self._sitemap_pages()], seen)
        limit = self.options.max_pages  # visits count too, since a calendar has endless links
        while waiting and len(listed) < limit and len(seen) - len(waiting) < 4 * limit:
            batch, waiting = waiting[:_AT_ONCE], waiting[_AT_ONCE:]
            faults = len(self.problems)
            pages = await asyncio.gather(*map(self._visit, batch))
            if len(self.problems) > faults:
                await self._get(start, site_of)  # raises if it is the whole site that is down
            for url, page in zip(batch, pages, strict=True):
                waiting += self._unseen(page.links, seen)
                address = self._address(url, page)
                if page.digest and canonical(address) not in listed:
                    listed[canonical(address)] = url
                    yield self._entry(address, page)
            waiting.sort(key=lambda url: "?" in url)  # most are sortings of pages already seen
        if waiting:
            self.problems.append(f"It stopped at {len(listed):,} pages. Raise max_pages.")
        elif not listed:
            self.problems.append("No page has text to index. One that needs JavaScript has none.")
        self._cache.forget_all_but(seen)

    async def fetch(self, entry: Entry) -> bytes:
        url = self._visited_at[entry.id]
        if (body := self._cache.body(canonical(url))) is not None:
            return body
        _, reply = await self._get(url, canonical)
        if reply.status in (401, 403) or "Location" in reply.headers:
            raise Gone(f"{entry.url} has moved or needs a login.")
        self._client.require_success(reply)
        return reply.body

    async def _open_site(self) -> URL:
        """Find where the address really is, and read that site's rules. Return the first page."""
        address, reply = await self._get(URL(self.options.url), site_of)
        start = URL(address)
        if "Location" in reply.headers:
            target = start.join(URL(reply.headers["Location"])).with_query(None)
            raise Unavailable(f"It redirects to {target}. If that is no login, use it as the url.")
        if reply.status != 200:
            raise Unavailable(f"{self.options.url} answered HTTP {reply.status}. Check the url.")
        named = URL(self.options.url)
        folder = named.parent if named.suffix in _DOCUMENTS | _SCRIPTS else named
        self._root = start.with_path(folder.path.rstrip("/") + "/")

        _, rules = await self._get(start.with_path("/robots.txt"), site_of)
        text = rules.body.decode(errors="replace") if rules.status == 200 else ""
        self._robots = Protego.parse(text)
        if not self._robots.can_fetch(str(start), _ROBOT):
            self.problems.append(f"Its robots.txt forbids it. Allow the user agent {_ROBOT}.")
        delay = self._robots.crawl_delay(_ROBOT) or 0
        self._client.gap_seconds = max(self._client.gap_seconds, delay)
        return start

    async def _get(
        self, url: str | URL, same: Callable[[str], str], headers: Mapping[str, str] = {}
    ) -> tuple[str, HttpReply]:
        """Return where an address led, and the reply. A redirect must keep what `same` gives.

        With `site_of` it stays on the site, and with `canonical` on the page, as from /a to /a/.
        """
        url = str(url)
        for _ in range(MAX_REDIRECTS):
            reply = await self._client.send("GET", url, headers=headers, allow_redirects=False)
            targets = _absolute(url, [reply.headers.get("Location", "")])
            if not targets or targets[0] == url or same(targets[0]) != same(url):
                break
            url = targets[0]
        return url, reply

    async def _sitemap_pages(self) -> list[str]:
        usual = (self._root / "sitemap.xml", self._root.with_path("/sitemap.xml"))
        sitemaps = list(dict.fromkeys([*self._robots.sitemaps, *map(str, usual)]))
        pages: list[str] = []
        for sitemap in sitemaps:  # it grows, since sitemaps nest
            if site_of(sitemap) != self._site:
                continue
            _, reply = await self._get(sitemap, site_of)
            for kind, address, date in _sitemap_rows(reply.body if reply.status == 200 else b""):
                if kind == "url":
                    pages.append(address)
                    self._sitemap_dates[canonical(address)] = date
                elif address not in sitemaps and len(sitemaps) < _MOST_SITEMAPS:
                    sitemaps.append(address)
        return pages

    def _unseen(self, links: Iterable[str], seen: set[str]) -> list[str]:
        """Return the links that are worth a visit, each once, and add them to `seen`."""
        unseen = []
        for link in links:
            if (key := canonical(link)) not in seen and self._is_wanted(link):
                seen.add(key)
                unseen.append(str(self._root.join(URL(link).relative()).with_fragment(None)))
        return unseen

    def _is_wanted(self, link: str) -> bool:
        try:
            url = URL(link)
        except ValueError:
            return False
        suffix = url.suffix.lower()
        return (
            site_of(link) == self._site
            and f"{url.path}/".startswith(self._root.path)
            and (suffix in _DOCUMENTS | _SCRIPTS or suffix not in mimetypes.types_map)
            and self._robots.can_fetch(link, _ROBOT)
        )

    async def _visit(self, url: str) -> VisitedPage:
        """Return what is at an address. After a passing fault, that is what was there before."""
        note = self._cache.note(canonical(url))
        before = VisitedPage(**note)
        known = {"If-None-Match": before.etag, "If-Modified-Since": before.served}
        headers = {name: value for name, value in known.items() if value}
        try:
            url, reply = await self._get(url, canonical, headers)
        except Unavailable as fault:
            self.problems.append(f"{url}: {fault}")
            # With no note, the page is listed all the same, so that the index keeps any copy.
            return before if note else VisitedPage(digest="unknown")
        except Failure as failure:
            self.problems.append(f"{url}: {failure}")
            return VisitedPage()
        if reply.status == 304:
            return before
        if reply.status == 200:
            page = await asyncio.to_thread(_page_of, url, reply)
            if page.suffix == ".html":  # other documents state their own date
                page.changed = before.changed if page.digest == before.digest else page.served
        else:
            page = VisitedPage(links=_absolute(url, [reply.headers.get("Location", "")]))
        self._cache.keep(canonical(url), asdict(page), reply.body)
        return page

    def _address(self, url: str, page: VisitedPage) -> str:
        """Return the address to cite. Some sites call their front page canonical everywhere."""
        is_front = canonical(page.canonical) == canonical(str(self._root))
        return page.canonical if self._is_wanted(page.canonical) and not is_front else url

    def _entry(self, address: str, page: VisitedPage) -> Entry:
        inside = URL(address).path_qs.removeprefix(self._root.path.rstrip("/")).strip("/")
        stated = page.modified or self._sitemap_dates.get(canonical(address), "")
        return Entry(
            id=canonical(address),
            path=inside or "index",
            version=page.digest,
            url=address,
            author=page.author,
            modified=_date(stated) or _date(page.changed),
            suffix=page.suffix,
        )


def _page_of(url: str, reply: HttpReply) -> VisitedPage:
    kind = reply.headers.get("Content-Type", "").partition(";")[0].strip().lower()
    rules = reply.headers.get("X-Robots-Tag", "").lower()
    page = VisitedPage(
        etag=reply.headers.get("ETag", ""), served=reply.headers.get("Last-Modified", "")
    )
    if "html" in kind:
        try:
            tree = html.document_fromstring(reply.body, parser=html.HTMLParser(recover=True))
        except etree.ParserError:  # it has no element at all
            return page
        rules += " ".join(tree.xpath('//meta[@name="robots"]/@content')).lower()
        base = _absolute(url, tree.xpath("//base/@href")) or [url]
        if "nofollow" not in rules:
            page.links = _absolute(base[0], tree.xpath("//a/@href | //frame/@src"))
        page.canonical = next(iter(_absolute(url, tree.xpath(_CANONICAL))), "")
        page.author = tree.xpath('string(//meta[@name="author"]/@content)')
        page.modified = tree.xpath(f"string({_DATES})")
        is_login = bool(tree.xpath('//form//input[@type="password"]')) and len(page.links) < 10
        etree.strip_elements(tree, "script", "style", "noscript", with_tail=False)
        # Markup changes with every build and visit, so only the words count as a version.
        words = "" if is_login else " ".join(tree.xpath("string(//body)").split())
        content = words.encode()
    else:
        named = PurePosixPath(URL(url).path).suffix.lower()
        page.suffix = named if named in _DOCUMENTS else mimetypes.guess_extension(kind) or ""
        content = reply.body if page.suffix in _DOCUMENTS else b""
    if content and "noindex" not in rules:
        page.digest = hashlib.sha256(content).hexdigest()
    return page


def _absolute(base: str, links: Iterable[str]) -> list[str]:
    """Return the valid links as whole addresses, each once and without its fragment."""
    joined = []
    for link in filter(None, map(str.strip, links)):
        with suppress(ValueError):
            joined.append(str(URL(base).join(URL(link)).with_fragment(None)))
    return list(dict.fromkeys(joined))


def _sitemap_rows(body: bytes) -> list[tuple[str, str, str]]:
    """Return each row's kind ("url" or "sitemap"), address and date."""
    try:
        if body.startswith(b"\x1f\x8b"):
            body = zlib.decompressobj(zlib.MAX_WBITS + 16).decompress(body, MAX_BYTES)
        root = etree.fromstring(body.strip(), etree.XMLParser(resolve_entities=False))
    except (etree.XMLSyntaxError, zlib.error):
        return []
    return [
        (etree.QName(row).localname, address.strip(), row.findtext("{*}lastmod", ""))
        for row in root.iterchildren("{*}url", "{*}sitemap")
        if (address := row.findtext("{*}loc"))
    ]


def _date(text: str) -> datetime | None:
    try:
        is_http = text.endswith("GMT")
        moment = parsedate_to_datetime(text) if is_http else datetime.fromisoformat(text.strip())
    except ValueError:
        return None
    return moment if moment.tzinfo else moment.replace(tzinfo=UTC)
