"""Opening and linking documents."""

import sqlite3
from contextlib import closing

from graphs.sources.open import only_section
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


async def test_an_index_from_the_first_release_is_replaced(library_with, folder, tmp_path):
    old = tmp_path / "data" / "index" / "0123456789ab-1.sqlite"
    old.parent.mkdir(parents=True)
    with closing(sqlite3.connect(old)) as db:
        db.execute("CREATE TABLE passages (id INTEGER PRIMARY KEY, name TEXT, text TEXT)")
    found = await (await library_with()).search("desk")
    assert (found.passages[0]["title"], found.problems, old.exists()) == ("Equipment", [], False)
