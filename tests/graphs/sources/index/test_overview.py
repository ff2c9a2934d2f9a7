from graphs.sources.index.overview import MAX_CHARS, overview
from graphs.sources.index.storage.sqlite import SqliteDatabase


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
