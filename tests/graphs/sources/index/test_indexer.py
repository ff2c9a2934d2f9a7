"""What a running bot does to its index in the background."""

import asyncio

from graphs.sources.index import indexer, vectors


async def test_syncs_go_on_while_documents_are_being_embedded(
    open_with, wiki, embeddings, until, monkeypatch
):
    async def holds(count):
        (status,) = await library.documents.statuses(["wiki"])
        return status.documents == count

    async def stalled(*_):
        has_begun.set()
        await asyncio.Event().wait()

    has_begun = asyncio.Event()
    monkeypatch.setattr(indexer, "_WATCH_SECONDS", 0.01)
    monkeypatch.setattr(vectors, "_TIDY_SECONDS", 0)
    monkeypatch.setattr(vectors.Vectors, "_embed", stalled)
    wiki.sync_seconds = 1
    wiki.write("a", "Zebras are striped.")
    library = await open_with(watch=True, **embeddings.settings())
    await has_begun.wait()
    await asyncio.sleep(0.1)  # for a round of upkeep to meet the embedding
    wiki.pages.clear()
    await until(lambda: holds(0))


async def test_the_last_source_is_deleted_too_once_it_is_no_longer_named(
    open_with, wiki, until, monkeypatch
):
    async def is_deleted():
        return not await library.documents.orphans()

    wiki.write("a", "Zebras are striped.")
    await (await open_with()).documents.sync("wiki")
    monkeypatch.setattr(indexer, "_WATCH_SECONDS", 0.01)
    monkeypatch.setattr(indexer, "_ORPHAN_SECONDS", -1)
    library = await open_with("", watch=True)
    await until(is_deleted)
