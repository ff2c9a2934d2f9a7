import gzip
import time

import pytest
from aiohttp import web

from graphs.errors import Failure
from graphs.sources.connectors.contract import Unavailable
from graphs.sources.connectors.website import Website
from tests.servers.web import WebServer


@pytest.fixture
async def site():
    async with WebServer() as server:
        yield server


def page(text, *links, head=""):
    anchors = "".join(f'<a href="{link}">more</a>' for link in links)
    return f"<html><head>{head}</head><body><p>{text}</p>{anchors}</body></html>"


async def test_it_reads_what_lies_under_the_address_and_may_be_read(site, read):
    links = (
        "a a#top a?utm_source=x guide old private/x hidden login locked missing ../blog logo.png"
    )
    site.serve("/help/", page("Welcome", *links.split(), "mailto:a@b", "http://[", "notes.txt"))
    site.redirect("/help", "/help/")
    site.serve("/help/a", page("A", "print", head='<meta name="author" content="Alice">'))
    site.serve("/help/print", page("A, printed", head='<link rel="canonical" href="/help/a">'))
    site.redirect("/help/guide", "/help/guide/")
    site.serve("/help/guide/", page("Guide", "step", head='<link rel="canonical" href="/help/">'))
    site.serve("/help/guide/step", page("Step"))
    site.redirect("/help/old", "/help/new")
    site.serve("/help/new", page("New"))
    site.serve(
        "/help/hidden", page("Hidden", "behind", head='<meta name="robots" content="noindex">')
    )
    site.serve("/help/behind", page("Behind"))
    site.serve("/help/login", page('Sign in <form><input type="password"></form>'))
    site.serve("/help/locked", page("Locked"), status=401)
    site.serve("/help/notes.txt", "Notes", content_type="text/plain")
    site.serve("/help/unlinked", page("Unlinked"))
    site.serve("/robots.txt", f"User-agent: *\nDisallow: /*/private/\nSitemap: {site.url}/maps.xml")
    site.serve(
        "/maps.xml", f"<sitemapindex><sitemap><loc>{site.url}/m.gz</loc></sitemap></sitemapindex>"
    )
    row = f"<url><loc>{site.url}/help/unlinked</loc><lastmod>2026-05-04</lastmod></url>"
    site.serve("/m.gz", gzip.compress(f'<urlset xmlns="urn:sitemap">{row}</urlset>'.encode()))

    found = await read(Website, url=f"{site.url}/help")

    expected = "index a guide guide/step new behind notes.txt unlinked"
    assert found.entries.keys() == set(expected.split())
    assert (found.entries["a"].url, found.entries["a"].author) == (f"{site.url}/help/a", "Alice")
    assert str(found.entries["unlinked"].modified.date()) == "2026-05-04"
    assert "Step" in found.texts["guide/step"]
    assert not [url for url in site.fetched if url.endswith(("private/x", "blog", "png"))]
    assert found.problems == []


async def test_a_redirect_to_another_site_is_never_followed(site, read):
    async with WebServer() as other:
        site.serve("/", page("Home", "/away", other.url))
        site.redirect("/away", other.url)
        site.serve("/robots.txt", f"Sitemap: {other.url}/sitemap.xml")
        assert (await read(Website, url=site.url)).entries.keys() == {"index"}
        site.redirect("/", f"{other.url}/login")
        with pytest.raises(Unavailable, match="redirects to"):
            await read(Website, url=site.url)
        assert other.fetched == []


async def test_only_changed_words_make_a_new_version(site, read):
    async def unchanged(request):
        if request.headers.get("If-None-Match") == '"1"':
            return web.Response(status=304)
        return web.Response(
            text=page("Home", "a", "b"), content_type="text/html", headers={"ETag": '"1"'}
        )

    site.route("/", unchanged)
    site.serve("/a", page("A<script>nonce(1)</script>"))
    site.serve("/b", page("B"))
    before = await read(Website, url=site.url)
    site.serve("/a", page("A<script>nonce(2)</script>"))
    site.serve("/b", page("B, edited"))
    after = await read(Website, url=site.url)
    assert [path for path, entry in after.entries.items() if entry != before.entries[path]] == ["b"]
    assert "Home" in after.texts["index"]


async def test_a_fault_drops_no_page_but_a_deletion_does(site, read):
    site.serve("/", page("Home", "a", "gone"))
    site.serve("/a", page("A", "b"))
    site.serve("/b", page("B"))
    site.serve("/gone", page("Gone"))
    before = await read(Website, url=site.url)
    site.serve("/a", status=503)
    site.serve("/gone", status=410)
    after = await read(Website, url=site.url)
    assert after.entries == {path: before.entries[path] for path in ("index", "a", "b")}
    assert "HTTP 503" in after.problems[0]
    site.serve("/robots.txt", status=500)
    with pytest.raises(Unavailable):
        await read(Website, url=site.url)


async def test_a_site_that_goes_down_in_mid_listing_ends_it(site, read):
    async def falls_over(_):
        site.serve("/", status=503)
        return web.Response(status=503)

    site.serve("/", page("Home", "a"))
    site.route("/a", falls_over)
    with pytest.raises(Unavailable, match="HTTP 503"):
        await read(Website, url=site.url)


async def test_a_page_is_dated_by_when_its_words_last_changed(site, read):
    async def served(request):
        if request.headers.get("If-Modified-Since") == built:
            unsent.append(built)
            return web.Response(status=304)
        headers = {"Last-Modified": built}
        return web.Response(text=page(words), content_type="text/html", headers=headers)

    site.route("/", served)
    unsent, days = [], []
    for day, words in [(4, "Old"), (4, "Old"), (11, "Old"), (18, "New")]:  # noqa: B007
        built = f"Mon, {day:02} May 2026 09:00:00 GMT"
        days.append((await read(Website, url=site.url, fetch=False)).entries["index"].modified.day)
    assert (days, len(unsent)) == ([4, 4, 4, 18], 1)


async def test_it_waits_as_long_as_it_is_told(site, read):
    times = []

    async def limited(_):
        times.append(time.monotonic())
        if len(times) == 1:
            return web.Response(status=429, headers={"Retry-After": "1"})
        return web.Response(text=page("Home"), content_type="text/html")

    site.route("/", limited)
    assert (await read(Website, url=site.url)).entries
    assert times[1] - times[0] >= 1


async def test_an_endless_site_and_an_empty_one_are_reported(site, read):
    async def calendar(request):
        day = int(request.query.get("day", 0))
        return web.Response(text=page(day, f"?day={day + 1}"), content_type="text/html")

    site.route("/", calendar)
    found = await read(Website, url=site.url, max_pages=5)
    assert (len(found.entries), found.problems) == (5, ["It stopped at 5 pages. Raise max_pages."])
    site.serve("/", '<div id="app"></div><script>render()</script>')
    assert "JavaScript" in (await read(Website, url=site.url)).problems[0]


async def test_a_page_with_no_elements_costs_no_other(site, read):
    site.serve("/", page("Home", "blank", "a"))
    site.serve("/blank", "<!-- moved -->")
    site.serve("/a", page("A"))
    assert (await read(Website, url=site.url)).entries.keys() == {"index", "a"}


async def test_a_fault_at_a_page_that_only_leads_to_others_drops_none_of_them(site, read):
    site.serve("/", page("Home", "contents", "old"))
    site.serve("/contents", page("All", "a", head='<meta name="robots" content="noindex">'))
    site.redirect("/old", "/b")
    site.serve("/a", page("A"))
    site.serve("/b", page("B"))
    before = await read(Website, url=site.url)
    site.serve("/contents", status=503)
    site.serve("/old", status=503)
    assert (await read(Website, url=site.url)).entries.keys() == before.entries.keys()


async def test_the_doctors_check_tells_a_site_with_pages_from_one_that_is_locked(site, connect):
    site.serve("/help/", page("Welcome"))
    site.serve("/staff/", page("Locked"), status=401)
    async with connect(Website, url=f"{site.url}/help/") as connector:
        assert await connector.check() == "It lists documents."
    async with connect(Website, url=f"{site.url}/staff/") as connector:
        with pytest.raises(Failure, match="401"):
            await connector.check()
