"""What a sync picks up, and what no passing fault may cost."""

import asyncio
import io
import shutil
import sqlite3
import zipfile
from contextlib import closing
from datetime import UTC, datetime

import pytest

from graphs.errors import Failure
from graphs.reading.workers import WorkerDied
from graphs.sources.connectors.contract import Gone, Unavailable
from graphs.sources.connectors.folder import Folder
from graphs.sources.index import sync
from graphs.sources.index.scope import Within

FOLDER = "hb: {type: folder, path: docs}"


async def paths(library, source="wiki"):
    return [each.path for each in await library.documents_within(Within(source))]


async def texts(library, query):
    return [each["text"] for each in (await library.search(query)).passages]


async def test_edits_moves_and_deletions_are_picked_up_and_logged(open_with, wiki, database_url):
    for key in ("kept", "edited", "moved", "renamed", "deleted"):
        wiki.write(key, f"The {key} zebra is striped.")
    library = await open_with(url=database_url)
    index = library.documents
    assert (await index.sync("wiki")).documents == 5
    assert await index.changes() == []

    wiki.fetched.clear()
    wiki.write("edited", "The edited zebra is spotted.")
    wiki.write(
        "moved", "The moved zebra is striped.", path="attic/moved", url="https://w.example/m"
    )
    wiki.write("new name", wiki.pages.pop("renamed")[1])
    del wiki.pages["deleted"]
    status = await index.sync("wiki")
    assert (status.documents, status.passages, status.failure) == (4, 4, "")
    assert sorted(wiki.fetched) == ["edited", "moved", "new name"]
    assert await paths(library) == ["attic/moved", "edited", "kept", "new name"]
    assert await texts(library, "spotted") == ["The edited zebra is spotted."]
    assert not await texts(library, "deleted")
    assert (await library.document("https://wiki.example/moved"))[0]["path"] == "attic/moved"

    changes = await (await open_with(url=database_url)).documents.changes()
    assert [(each.url, each.url_now) for each in changes] == [
        ("https://wiki.example/deleted", ""),
        ("https://wiki.example/edited", "https://wiki.example/edited"),
        ("https://wiki.example/moved", "https://w.example/m"),
        ("https://wiki.example/renamed", "https://wiki.example/new name"),
    ]
    await index.sync("wiki")
    assert await index.changes(after=changes[-1].number) == []

    wiki.pages.clear()  # access was lost
    assert (await index.sync("wiki")).passages == 0
    assert await index.rarities("zebra", ["wiki"]) == pytest.approx({"zebra": 0.693}, abs=0.001)


async def test_a_new_date_or_author_needs_no_new_reading(open_with, wiki, monkeypatch):
    wiki.write("a", "Zebras are striped.", title="Zebras")
    library = await open_with()
    await library.documents.sync("wiki")
    monkeypatch.setattr(sync, "in_worker", None)
    when = datetime(2026, 3, 1, tzinfo=UTC)
    wiki.write("a", "Zebras are striped.", title="Zebras", author="Sales", modified=when)
    await library.documents.sync("wiki")
    (found,) = (await library.search("zebra")).passages
    assert (found["title"], found["author"], found["modified"]) == ("Zebras", "Sales", "2026-03-01")


@pytest.mark.parametrize("fault", [Unavailable("It is down."), KeyError("results")])
async def test_a_listing_that_breaks_off_prunes_nothing(open_with, wiki, fault):
    for key in "abc":
        wiki.write(key, f"Zebra {key}.")
    library = await open_with()
    synced = (await library.documents.sync("wiki")).synced
    wiki.fault = fault
    status = await library.documents.sync("wiki")
    assert (status.documents, status.synced, bool(status.failure)) == (3, synced, True)
    assert await library.documents.changes() == []


async def test_only_a_fault_of_the_document_is_stored(open_with, wiki):
    for key in ("down", "gone", "broken"):
        wiki.write(key, f"The old {key} zebra.")
    library = await open_with()
    index = library.documents
    await index.sync("wiki")
    wiki.write("down", Unavailable("It is down."), version="2")
    wiki.write("gone", Gone("It was restricted."))
    wiki.write("broken", Failure("broken is too large to export."))
    status = await index.sync("wiki")
    assert "1 document could not be read, and will be tried again. It is down." in status.failure
    assert await texts(library, "zebra") == ["The old down zebra."]
    assert await index.skipped(status) == ["broken is too large to export."]

    wiki.fetched.clear()
    del wiki.pages["gone"]
    wiki.write("down", "The new down zebra.", version="2")
    assert not (await index.sync("wiki")).failure
    assert (wiki.fetched, await texts(library, "zebra")) == (["down"], ["The new down zebra."])


async def test_documents_that_always_fail_do_not_keep_the_others_out(open_with, wiki):
    for number in range(30):
        wiki.write(f"refused {number}", Unavailable("It refused."))
    wiki.write("a", "Zebra a.")
    index = (await open_with()).documents
    assert (await index.sync("wiki")).documents == 0  # the source is taken to be down
    assert (await index.sync("wiki")).documents == 1

    wiki.write("refused 29", "Zebra b.")
    await index.sync("wiki")
    assert (await index.sync("wiki")).documents == 2


async def test_a_parse_that_is_killed_is_tried_again(open_with, wiki, monkeypatch):
    async def killed(*_, **__):
        raise WorkerDied("Its process ended.")

    wiki.write("a", "Zebra.")
    index = (await open_with()).documents
    with monkeypatch.context() as patch:
        patch.setattr(sync, "in_worker", killed)
        assert "Its process ended." in (await index.sync("wiki")).failure
    status = await index.sync("wiki")
    assert (status.documents, status.failure) == (1, "")


async def test_a_sync_that_is_stopped_goes_on_from_there(open_with, wiki, until):
    wiki.gate = asyncio.Event()
    for key in ("slow", "a", "b"):
        wiki.write(key, f"Zebra {key}.")
    index = (await open_with()).documents
    syncing = asyncio.create_task(index.sync("wiki"))

    async def has_two():
        return (await index.statuses(["wiki"]))[0].documents == 2

    await until(has_two)
    syncing.cancel()
    await asyncio.gather(syncing, return_exceptions=True)
    wiki.fetched.clear()
    wiki.gate.set()
    assert (await (await open_with()).documents.sync("wiki")).documents == 3
    assert wiki.fetched == ["slow"]


async def test_a_slow_listing_is_read_as_it_arrives(open_with, wiki, until, monkeypatch):
    async def entries(self):
        yield wiki.write("a", "Zebra a.")
        await may_end.wait()
        raise Unavailable("It is down.")

    async def has_one():
        return (await index.statuses(["wiki"]))[0].documents == 1

    monkeypatch.setattr(sync, "_BATCH_SECONDS", 0)
    may_end, wiki.entries = asyncio.Event(), entries
    index = (library := await open_with()).documents
    syncing = asyncio.create_task(index.sync("wiki"))
    await until(has_one)
    may_end.set()
    assert (await syncing).failure == "It is down."
    assert await texts(library, "zebra") == ["Zebra a."]


async def test_a_slow_listing_shows_nothing_of_the_source_before(open_with, wiki, monkeypatch):
    await (await open_with("wiki: {type: folder, path: .}")).documents.sync("wiki")
    monkeypatch.setattr(sync, "_BATCH_SECONDS", 0)
    wiki.write("a", "Zebra a.")
    wiki.fault = Unavailable("It is down.")
    library = await open_with()
    assert (await library.documents.sync("wiki")).documents == 1
    assert await paths(library) == []


async def test_an_event_changes_one_document_at_once(open_with, wiki, database_url):
    library = await open_with(url=database_url)
    index = library.documents
    await index.sync("wiki")
    await index.put("wiki", wiki.write("a", "Zebra one."), b"Zebra one.")
    await index.put("wiki", wiki.write("a", "Zebra two."), b"Zebra two.")
    assert await texts(library, "zebra") == ["Zebra two."]
    await index.sync("wiki")
    assert wiki.fetched == []
    (changed,) = await index.changes()
    await index.remove("wiki", "a")
    assert await texts(library, "zebra") == []
    assert [each.url_now for each in await index.changes(changed.number)] == [""]


async def test_a_folder_that_is_away_in_mid_sync_loses_nothing(open_with, folder, monkeypatch):
    index, fetch = (await open_with(FOLDER)).documents, Folder.fetch

    async def fetch_while_away(self, entry):
        if folder.exists():
            folder.rename(folder.with_name("away"))
        return await fetch(self, entry)

    with monkeypatch.context() as patch:
        patch.setattr(Folder, "fetch", fetch_while_away)
        assert "3 documents could not be read" in (await index.sync("hb")).failure
    assert "The folder cannot be read" in (await index.sync("hb")).failure
    folder.with_name("away").rename(folder)
    status = await index.sync("hb")
    assert (status.documents, status.failure, await index.skipped(status)) == (3, "", [])


async def test_an_empty_mount_point_costs_no_document_or_vector(open_with, folder, embeddings):
    library = await open_with(FOLDER, **embeddings.settings())
    await library.documents.sync("hb")
    await library.documents.embed()
    folder.rename(away := folder.with_name("away"))
    folder.mkdir()
    assert "kept its 3 documents" in (await library.documents.sync("hb")).failure
    assert "27 days" in (await texts(library, "vacation"))[0]

    embeddings.texts.clear()
    shutil.copytree(away, folder, dirs_exist_ok=True)
    assert not (await library.documents.sync("hb")).failure
    await library.documents.embed()
    assert (embeddings.texts, await library.documents.changes()) == ([], [])


async def test_another_folder_under_the_same_name_hides_the_old_one(open_with, folder, tmp_path):
    assert await texts(await open_with(FOLDER), "desk")
    library = await open_with("hb: {type: folder, path: missing, audience: everyone}")
    found = await library.search("desk")
    assert (found.passages, found.failed) == ([], True)
    (tmp_path / "missing").mkdir()
    assert (await library.documents.sync("hb")).documents == 0


@pytest.mark.parametrize(
    "damage",
    [
        "UPDATE vectors SET vector = x'0102'",
        "UPDATE vectors SET vector = zeroblob(length(vector))",
        "DELETE FROM vectors",
        "UPDATE signs SET bits = randomblob(length(bits))",
    ],
)
async def test_damaged_vectors_are_made_again(open_with, folder, embeddings, tmp_path, damage):
    index = (await open_with(FOLDER, **embeddings.settings())).documents
    await index.sync("hb")
    await index.embed()
    with closing(sqlite3.connect(tmp_path / "data/index/sources-1.sqlite")) as db, db:
        db.execute(damage)
    library = await open_with(FOLDER, **embeddings.settings())
    assert "£400" in (await texts(library, "desk"))[0]
    if "signs" in damage:
        await library.documents.embed()
    assert "27 days" in (await texts(library, "vacation"))[0]


async def test_a_damaged_index_is_built_again(open_with, folder, tmp_path):
    library = await open_with(FOLDER)
    await library.documents.sync("hb")
    (tmp_path / "data/index/sources-1.sqlite").write_bytes(b"not a database" * 100)
    assert "£400" in (await texts(library, "desk"))[0]


async def test_a_zipped_export_is_a_folder(open_with, folder):
    def export(text):
        with zipfile.ZipFile(data := io.BytesIO(), "w") as archive:
            archive.writestr(f"Team {'a' * 32}/Zoo {'b' * 32}.md", f"# Zoo\n\n{text}")
            archive.writestr("../../Pond.md", "Ducks swim.")
        (folder / "notion.zip").write_bytes(data.getvalue())

    (folder / "bad.zip").write_bytes(b"PK")
    export("Zebras are striped.")
    library = await open_with(FOLDER)
    (found,) = (await library.search("zebra")).passages
    assert found["path"] == "notion.zip/Team/Zoo.md"
    assert found["url"] == f"https://www.notion.so/{'b' * 32}"
    export("Zebras are spotted.")
    assert "spotted" in (await texts(library, "zebra"))[0]
    (problem,) = await library.documents.skipped(await library.documents.sync("hb"))
    assert "bad.zip is a damaged zip file" in problem
