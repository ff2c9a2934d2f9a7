"""One index for all workers."""

import asyncio

import psycopg
import pytest

from graphs.sources.index.storage.database import Unusable

FOLDER = "hb: {type: folder, path: docs}"


@pytest.fixture
def url(index_postgres):
    return index_postgres.new_database()


def run(url, sql):
    with psycopg.connect(url, autocommit=True) as connection:
        cursor = connection.execute(sql)
        return cursor.description and cursor.fetchall()


async def test_one_worker_syncs_on_postgres_and_all_search(open_with, wiki, url, tmp_path, until):
    for key in "abcdef":
        wiki.write(key, f"Zebra {key}.")
    workers = [await open_with(url=url, watch=True, data_dir=tmp_path / n) for n in "12"]
    for found in await asyncio.gather(*(each.search("zebra") for each in workers)):
        assert len(found.passages) == 6
    assert sorted(wiki.fetched) == list("abcdef")
    assert not list(tmp_path.glob("*/index/*.sqlite"))


async def test_a_worker_that_lost_its_postgres_lease_writes_no_more(open_with, wiki, url, until):
    wiki.gate = asyncio.Event()
    wiki.write("slow", "The old zebra.")
    first, second = await open_with(url=url), await open_with(url=url)
    stale = asyncio.create_task(first.documents.sync("wiki"))

    async def is_fetching():
        return wiki.fetched

    await until(is_fetching)
    run(url, "SELECT pg_terminate_backend(pid, 5000) FROM pg_locks WHERE locktype = 'advisory'")
    gate, wiki.gate = wiki.gate, None
    wiki.write("slow", "The new zebra.")
    await second.documents.sync("wiki")
    gate.set()
    with pytest.raises(Unusable, match="was lost"):
        await stale
    assert not (await first.documents.sync("wiki")).failure
    assert [each["text"] for each in (await first.search("zebra")).passages] == ["The new zebra."]


async def test_postgres_ranks_as_sqlite_does(open_with, folder, embeddings, url, unavailable):
    if not run(url, "SELECT 1 FROM pg_available_extensions WHERE name = 'vector'"):
        unavailable("pgvector is not installed.")
    both = [await open_with(FOLDER, url=each, **embeddings.settings()) for each in (url, None)]
    for library in both:
        await library.documents.sync("hb")
        await library.documents.embed()
    for query in ("vacation", "I am ill", "work_mem", "a desk for database maintenance"):
        shared, own = [(await library.search(query)).passages for library in both]
        assert shared == own != []

    ((before,),) = run(url, "SELECT count(*) FROM footnote_index_1.neighbours")
    (folder / "hr/time off.md").unlink()
    await both[0].documents.sync("hb")
    assert run(url, "SELECT count(*) FROM footnote_index_1.neighbours") == [(before - 2,)]
    assert not (await both[0].search("vacation")).passages


async def test_postgres_without_pgvector_goes_by_keyword(open_with, folder, embeddings, url):
    role = url.rpartition("/")[2]
    run(url, f"CREATE ROLE {role} LOGIN; GRANT CREATE ON DATABASE {role} TO {role}")
    limited = url.replace("footnote@", f"{role}@")  # it may not add an extension
    library = await open_with(FOLDER, url=limited, **embeddings.settings())
    found = await library.search("desk")
    assert ("£400" in found.passages[0]["text"], found.problems) == (True, [])
    assert "CREATE EXTENSION vector" in await library.why_keyword_only()
    assert embeddings.texts == []
