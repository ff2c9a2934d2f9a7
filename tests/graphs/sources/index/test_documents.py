"""Opening, describing and linking documents, and what ranks first and last."""

import sqlite3
from contextlib import closing

import pytest

from graphs.sources.index.overview import MAX_CHARS, overview
from graphs.sources.index.storage.sqlite import SqliteDatabase
from graphs.sources.open import in_section, only_section
from graphs.sources.ranking import literal_pattern, literals, select
from tests.graphs.research.desk import passage
from tests.servers.search import SearchServer
from tests.servers.web import pdf


async def test_a_document_opens_whole_or_by_section_and_no_other_file_does(library_with, folder):
    (folder.parent / "secret.md").write_text("The combination is 1234.")
    library = await library_with()
    whole = await library.open("doc:hr/time off.md")
    annual, sickness = whole.passages
    assert ("27 days" in annual["text"], sickness["section"]) == (True, "Time off › Sickness")
    assert only_section(whole, "SICKNESS").passages == [sickness]
    missing = only_section(whole, "Pensions")
    assert not missing.passages
    assert "Annual leave; Sickness" in missing.problems[0]
    for address in ("doc:../secret.md", str(folder.parent / "secret.md"), "doc:", "doc:\ud800"):
        found = await library.open(address)
        assert (found.passages, found.failed) == ([], True)


def test_a_page_number_is_no_part_of_a_longer_one():
    pages = [passage("Report", "Text.", place=f"page {number}") for number in (4, 41)]
    assert in_section(pages, "Page 4") == pages[:1]


async def test_docs_url_links_a_document_and_its_page(library_with, folder):
    (folder / "fire drill.pdf").write_bytes(pdf("Stay calm.", "Assemble in the car park."))
    library = await library_with(docs_url="https://wiki.example/files/")
    best = (await library.search("where to assemble")).passages[0]
    assert best["url"] == "https://wiki.example/files/fire%20drill.pdf"
    assert (best["place"], best["link"]) == ("page 2", best["url"] + "#page=2")
    assert best in (await library.open(best["link"])).passages

    plain = (await (await library_with()).search("where to assemble")).passages[0]
    assert (plain["url"], plain.get("link")) == ("doc:fire drill.pdf", None)


async def test_any_name_survives_its_address(library_with, folder):
    names = ["a b%20#?:é字+.md", "documents/50%.md", "manual/x_y.md"]
    for name in names:
        (folder / name).parent.mkdir(exist_ok=True)
        (folder / name).write_text(f"Zebra {name}")
    for url in (None, "https://wiki.example"):
        library = await library_with(docs_url=url)
        found = (await library.search("zebra")).passages
        assert {each["path"] for each in found} == set(names)
        for each in found:
            assert (await library.open(each["url"])).passages == [each]


async def test_the_overview_names_documents_and_headings(library_with):
    text = await (await library_with()).overview()
    assert "Time off (doc:hr/time off.md): Annual leave; Sickness" in text
    assert await (await library_with(docs_dir=None)).overview() == ""


async def test_the_overview_of_many_documents_is_short_and_covers_every_folder(tmp_path):
    names = [f"manual/{n:04}.md" for n in range(5000)] + ["hr/leave.md"]
    sql = "INSERT INTO documents VALUES (?, 'wiki', ?, '', '', ?, '', '', ?" + ", ''" * 8 + ")"
    rows = [(number, name, name, f"On {name}") for number, name in enumerate(names)]
    database = SqliteDatabase(tmp_path)
    await database.write(lambda db: db.run_many(sql, rows))
    text = await database.read(overview, ["wiki"], None)
    await database.close()
    assert len(text) <= MAX_CHARS
    assert all(part in text for part in ("5,001 documents", "On hr/leave.md", "On manual/49"))


async def test_an_exact_name_comes_first_and_odd_queries_are_harmless(library_with, embeddings):
    library = await library_with(**embeddings.settings())
    for query in ("work_mem", "What does WORK_MEM do for maintenance work?"):
        found = (await library.search(query)).passages
        assert found[0]["section"] == "Database › Sorting"
        assert (await library.rank(found[::-1], query))[0] == found[0]
    for query in ('"a" OR NEAR(', '"de\0sk chair"', "x_* ^y", "`--` ::", "???"):
        assert not (await library.search(query)).failed


@pytest.mark.parametrize(
    ("query", "expected"),
    [
        ("error 23505", ["23505"]),
        ("Why do we see ORA-00942 when --dry-run is on?", ["ORA-00942", "--dry-run"]),
        ('Who wrote "disk full" about os.path?', ["disk full", "os.path"]),
        ("What changed between Q2 of FY2023 and FY24?", []),
        ("Which NBA team won the most home games in 1987?", []),
    ],
)
def test_what_counts_as_an_exact_look_up(query, expected):
    assert literals(query) == expected


def test_a_literal_is_no_part_of_a_longer_name():
    assert literal_pattern("work_mem").search("Set WORK_MEM.")
    assert not literal_pattern("work_mem").search("Set maintenance_work_mem.")


async def test_navigation_ranks_last(library_with, folder):
    contents = "\n".join(f"Sickness and sickness pay, part {n} ........ {n}" for n in range(1, 9))
    (folder / "guide.md").write_text(f"# Contents\n\n{contents}")
    library = await library_with()
    found = (await library.search("sickness pay")).passages
    assert (found[0].get("kind"), found[-1].get("kind")) == (None, "navigation")
    assert (await library.rank(found[::-1], "sickness pay"))[-1]["kind"] == "navigation"
    chosen = select(found[::-1], ["sickness pay"], budget_chars=9000, limit=9)
    assert chosen[-1]["kind"] == "navigation"


async def test_a_scope_leaves_the_other_place_alone_and_documents_come_first(library_with):
    async with SearchServer() as web:
        for number in range(8):
            web.add(f"Desk allowance {number}", "A desk allowance is an allowance for a desk.")
        library = await library_with(**web.settings, fetch_pages=0)
        own = await library.search("desk allowance", scope="documents")
        assert (own.passages[0]["title"], web.queries) == ("Equipment", [])
        outside = await library.search("desk allowance", scope="web")
        assert {found["origin"] for found in outside.passages} == {"snippet"}
        both = await library.search("desk allowance")
        assert both.passages == own.passages + outside.passages


async def test_an_index_from_the_first_release_is_replaced(library_with, folder, tmp_path):
    old = tmp_path / "data" / "index" / "0123456789ab-1.sqlite"
    old.parent.mkdir(parents=True)
    with closing(sqlite3.connect(old)) as db:
        db.execute("CREATE TABLE passages (id INTEGER PRIMARY KEY, name TEXT, text TEXT)")
    found = await (await library_with()).search("desk")
    assert (found.passages[0]["title"], found.problems, old.exists()) == ("Equipment", [], False)
