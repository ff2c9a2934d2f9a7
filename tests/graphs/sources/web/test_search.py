"""The web and the documents, through the real clients."""

import gzip
from contextlib import AsyncExitStack

import pytest
from hypothesis import given
from hypothesis import strategies as st

from graphs.reading.blocks import MAX_CHARS
from graphs.reading.passages import cut
from graphs.settings import GraphSettings
from graphs.sources.library import Library
from graphs.sources.web import fetcher
from tests.servers.search import SearchServer
from tests.servers.web import pdf

DEEP = "Oslo is a city. " * 30 + "The harbour has 43 quays."


@pytest.fixture
async def opened(tmp_path):
    async with AsyncExitStack() as stack:

        async def open_(dialect="searxng", **settings):
            web = await stack.enter_async_context(SearchServer(dialect))
            library = Library(GraphSettings(**web.settings | settings), tmp_path / "data")
            return web, await stack.enter_async_context(library)

        yield open_


async def search(library, query, **options):
    return await library.search(query, web_query=query, **options)


def texts(findings):
    return " ".join(passage["text"] for passage in findings.passages)


@pytest.mark.parametrize("dialect", ["searxng", "tavily"])
async def test_pages_are_read_and_a_bad_one_falls_back_to_its_snippet(opened, dialect):
    web, library = await opened(dialect, fetch_timeout=3)
    web.add("Harbour", DEEP)
    web.add(
        "Report",
        "harbour report",
        body=pdf("The harbour froze in 1942."),
        content_type="application/pdf",
    )
    web.add("Slow", "The harbour is slow.", delay=30)
    web.add("Gone", "The harbour is gone.", status=404)
    found = await search(library, "harbour quays " + "and more " * 80)
    assert all(words in texts(found) for words in ("43 quays", "froze in 1942"))
    assert {p["title"] for p in found.passages if p["origin"] == "snippet"} >= {"Slow", "Gone"}


async def test_gemini_offsets_are_bytes_and_its_links_are_not_fetched(opened):
    web, library = await opened("gemini")
    sentences = ["东京有1400万人口。", "東京タワーは333メートルです。东京很大。"]
    for number, sentence in enumerate(sentences):
        web.add(f"页{number}", sentence)
    found = await search(library, "东京")
    assert sorted((p["title"], p["text"], p["origin"]) for p in found.passages) == [
        (f"页{number}", sentence, "summary") for number, sentence in enumerate(sentences)
    ]
    assert found.suggestions


@pytest.mark.parametrize(
    "grounding",
    [
        None,
        {},
        {
            "groundingChunks": [],
            "groundingSupports": [{"segment": {"endIndex": 4}, "groundingChunkIndices": [3]}],
        },
    ],
)
async def test_gemini_text_without_grounding_is_unsourced(opened, grounding):
    web, library = await opened("gemini")
    web.reply(
        {
            "candidates": [
                {"content": {"parts": [{"text": "Oslo."}]}, "groundingMetadata": grounding}
            ]
        }
    )
    found = await search(library, "Oslo")
    assert (found.passages, found.failed) == ([], False)


async def test_a_page_is_capped_after_decompression(opened, monkeypatch):
    monkeypatch.setattr(fetcher, "MAX_TEXT_BYTES", 2000)
    web, library = await opened()
    body = gzip.compress(b"Early words. " * 100_000 + b"Late words.")
    url = web.serve("/big", body, content_type="text/plain", headers={"Content-Encoding": "gzip"})
    read = texts(await library.open(url))
    assert "Early" in read
    assert "Late" not in read


async def test_documents_are_searched_beside_the_web_and_kept_current(opened, tmp_path):
    (folder := tmp_path / "docs").mkdir()
    (folder / "leave.txt").write_bytes("Urlaub: 30 Tage für alle Beschäftigten.".encode("cp1252"))
    (folder / "zh.md").write_bytes(
        "# 假期\n\n每位员工每年有十五天的带薪假期，需要提前申请。".encode("gb18030")
    )
    (folder / "page.html").write_text("<h1>Parking</h1><p>Parking costs 4 euros.</p>")
    (folder / "locked.pdf").write_bytes(pdf("x", password="p"))
    web, library = await opened(docs_dir=folder)
    web.add("Town", "Parking in town is free.")
    assert {p["title"] for p in (await search(library, "parking")).passages} == {"Parking", "Town"}
    assert "十五天" in texts(await search(library, "带薪假期有几天"))
    assert "für alle" in texts(await search(library, "Urlaub"))
    assert "locked.pdf" in (await search(library, "locked")).problems[0]

    (folder / "page.html").write_text("<h1>Parking</h1><p>Parking costs 12 euros now.</p>")
    (folder / "leave.txt").unlink()
    web.fail()
    found = await search(library, "parking")
    assert "12 euros" in texts(found)
    assert "instead of the web" in found.problems[-1]
    assert not (await search(library, "Urlaub")).passages


async def test_a_question_about_footnote_reaches_the_manual(opened):
    _, library = await opened()
    assert "checks citations in code" in texts(
        await search(library, "How does Footnote check citations?")
    )
    assert not (await search(library, "capital of Norway")).passages


@given(
    st.lists(
        st.sampled_from(["One two. ", "字" * 300, "。", "\n", "\n\n", "x" * 900, "word "]),
        max_size=40,
    )
)
def test_cutting_loses_nothing(pieces):
    passages = cut(text := "".join(pieces))
    assert all(passage in text and len(passage) <= MAX_CHARS for passage in passages)
    assert "".join("".join(passages).split()).replace("。", "") == "".join(text.split()).replace(
        "。", ""
    )


async def test_only_a_link_to_a_listed_host_leads_into_the_intranet(opened):
    web, library = await opened()
    url = web.add("Pay", "Seniors get 83,000 pounds.")
    assert await library.is_intranet(url)
    assert (await library.open(url, public_only=True)).failed
    assert not web.fetched


async def test_a_scope_leaves_the_other_place_alone_and_documents_come_first(library_with):
    async with SearchServer() as web:
        for number in range(8):
            web.add(f"Desk allowance {number}", "A desk allowance is an allowance for a desk.")
        library = await library_with(**web.settings, fetch_pages=0)
        own = await search(library, "desk allowance", scope="documents")
        assert (own.passages[0]["title"], web.queries) == ("Equipment", [])
        outside = await search(library, "desk allowance", scope="web")
        assert {found["origin"] for found in outside.passages} == {"snippet"}
        both = await search(library, "desk allowance")
        assert both.passages == own.passages + outside.passages


@pytest.mark.parametrize("scope", ["all", "web"])
async def test_the_web_gets_only_the_words_that_were_meant_for_it(opened, scope):
    web, library = await opened()
    await library.search("Project Heron's layoffs", scope=scope)
    await library.search("Project Heron's layoffs", scope=scope, web_query="layoffs")
    assert web.queries == ["layoffs"]
