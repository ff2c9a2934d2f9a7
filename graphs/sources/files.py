"""Files attached to a thread. Their text and images lie in tables, and messages name them.

A file that is sent again under its name replaces the earlier one. That stays in the table, for a
comparison or a replay, but is no longer listed or searched.
"""

from collections.abc import Sequence
from dataclasses import asdict, replace
from typing import Any

from sqlalchemy import (
    JSON,
    Column,
    Index,
    Integer,
    LargeBinary,
    Row,
    Table,
    Text,
    bindparam,
    delete,
    literal,
    select,
    update,
)
from sqlalchemy.ext.asyncio import AsyncConnection, AsyncEngine

from graphs.attachments import File
from graphs.reading.layout import PageImage
from graphs.resources.database import insert, insert_missing, metadata, overwrite, upsert

EARLIER = " (earlier version)"  # follows the name of a file that has been replaced

files = Table(
    "files",
    metadata,
    Column("thread", Text, primary_key=True),
    Column("id", Text, primary_key=True),
    Column("name", Text, nullable=False),
    Column("url", Text, nullable=False),
    Column("text", Text, nullable=False),
    Column("layout", Text, nullable=False),
    Column("sheets", JSON),
    Column("replaced_by", Text),  # a file's id
    Column("tables", LargeBinary),
    Column("original", LargeBinary),
    Column("made_for", JSON),
)
_WITHOUT_BYTES = select(*(each for each in files.c if not isinstance(each.type, LargeBinary)))
_IN_THREAD = _WITHOUT_BYTES.where(
    files.c.thread == bindparam("within"), files.c.replaced_by.is_(None)
)
_NAMED = _IN_THREAD.where(files.c.name == bindparam("called"))

# The images in those files. Only this table holds them: no checkpoint or prompt does.
images = Table(
    "images",
    metadata,
    Column("thread", Text, primary_key=True),
    Column("file", Text, primary_key=True),
    Column("page", Integer, primary_key=True),
    Column("part", Integer, primary_key=True),
    Column("content", LargeBinary, nullable=False),
    Column("reading", Text, nullable=False),  # what a model read in the page; on part 0 only
    Index("images_by_file", "file"),
)


async def attach(database: AsyncEngine, thread: str, file: File) -> None:
    """Store a file in a thread, in place of any other of its name."""
    row = {key: value for key, value in asdict(file).items() if key in files.c}
    async with database.begin() as connection:
        await upsert(connection, files, overwrite, thread=thread, replaced_by=None, **row)
        await _make_current(connection, thread, file.id, file.name)


async def attached(database: AsyncEngine, thread: str, name: str = "") -> list[File]:
    """Return the thread's files, or only the one with this name."""
    async with database.connect() as connection:
        query = _NAMED if name else _IN_THREAD
        rows = await connection.execute(query, {"within": thread, "called": name})
    return list(map(_file, rows))


async def table_files(database: AsyncEngine, thread: str, *, whole: bool = False) -> list[File]:
    """Return the files that have tables, with those. Texts and originals come only if `whole`."""
    columns = files.c if whole else files.c["id", "name", "url", "layout", "tables"]
    query = _IN_THREAD.with_only_columns(*columns).where(files.c.layout != "")
    async with database.connect() as connection:
        rows = (await connection.execute(query, {"within": thread})).all()
    if not whole:
        return [File(r.id, r.name, r.url, "", r.layout, tables=r.tables or b"") for r in rows]
    return [replace(_file(r), tables=r.tables or b"", original=r.original or b"") for r in rows]


async def original_of(database: AsyncEngine, thread: str, id: str) -> bytes:
    """Return a workbook, CSV or Word file as it was sent, even if replaced. Else it is empty."""
    query = select(files.c.original).where(files.c.thread == thread, files.c.id == id)
    async with database.connect() as connection:
        return await connection.scalar(query) or b""


async def earlier_version(database: AsyncEngine, thread: str, file: File) -> File | None:
    """Return the file that this one replaced, if its text was different."""
    query = _WITHOUT_BYTES.where(files.c.thread == thread, files.c.replaced_by == file.id)
    async with database.connect() as connection:
        rows = await connection.execute(query)
    others = (_file(row) for row in rows if row.text != file.text)
    return next((replace(other, name=other.name + EARLIER) for other in others), None)


async def file_called(database: AsyncEngine, thread: str, name: str) -> File | None:
    """Return the file with this name, which ends in `EARLIER` for one that was replaced."""
    if named := await attached(database, thread, name):
        return named[0]
    if current := await attached(database, thread, name.removesuffix(EARLIER)):
        return await earlier_version(database, thread, current[0])
    return None


async def share(database: AsyncEngine, source: str, target: str, ids: Sequence[str]) -> None:
    """Give a fork the files that its messages name, with their images. `ids` is oldest first."""
    async with database.begin() as connection:
        for table, file_id in ((files, files.c.id), (images, images.c.file)):
            chosen = select(literal(target), *list(table.c)[1:]).where(
                table.c.thread == source, file_id.in_(ids)
            )
            copy = insert(connection, table).from_select(list(table.c), chosen)
            await connection.execute(copy.on_conflict_do_nothing())
        # The fork may start before a file was replaced.
        for id in ids:
            restored = update(files).where(files.c.thread == target, files.c.id == id)
            restored = restored.values(replaced_by=None)
            if name := await connection.scalar(restored.returning(files.c.name)):
                await _make_current(connection, target, id, name)


async def remove_files(connection: AsyncConnection, thread: str, ids: Sequence[str]) -> None:
    """Delete these files with their images. A file that one of them replaced is current again."""
    here = files.c.thread == thread
    for id in await connection.scalars(select(files.c.id).where(here, files.c.id.in_(ids))):
        gone = delete(files).where(here, files.c.id == id)
        successor = await connection.scalar(gone.returning(files.c.replaced_by))
        replaced = update(files).where(here, files.c.replaced_by == id)
        await connection.execute(replaced.values(replaced_by=successor))
    await connection.execute(
        delete(images).where(images.c.thread == thread, images.c.file.in_(ids))
    )


async def _make_current(connection: AsyncConnection, thread: str, id: str, name: str) -> None:
    """Mark the thread's other file of this name as replaced by this one."""
    same_name = (files.c.thread == thread) & (files.c.name == name) & (files.c.id != id)
    await connection.execute(
        update(files).where(same_name, files.c.replaced_by.is_(None)).values(replaced_by=id)
    )


def _file(row: Row[Any]) -> File:
    made_for = tuple(row.made_for or ())
    return File(
        row.id, row.name, row.url, row.text, row.layout, row.sheets or {}, made_for=made_for
    )


async def store_image(
    database: AsyncEngine, thread: str, file: str, image: PageImage, reading: str
) -> None:
    page = {"thread": thread, "file": file, "page": image.page}
    rows = [
        {**page, "part": part, "content": content, "reading": "" if part else reading}
        for part, content in enumerate(image.parts)
    ]
    async with database.begin() as connection:
        await insert_missing(connection, images, rows)


async def stored_pages(database: AsyncEngine, thread: str, file: str) -> list[int]:
    """Return the numbers of a file's pages that have an image."""
    query = select(images.c.page).where(
        images.c.thread == thread, images.c.file == file, images.c.part == 0
    )
    async with database.connect() as connection:
        return sorted(await connection.scalars(query))


async def load_image(database: AsyncEngine, thread: str, file: str, page: int) -> PageImage:
    query = select(images.c.content).where(
        images.c.thread == thread, images.c.file == file, images.c.page == page
    )
    async with database.connect() as connection:
        return PageImage(page, tuple(await connection.scalars(query.order_by(images.c.part))))


async def earlier_reading(database: AsyncEngine, file: str, image: PageImage) -> str:
    """Return what a model has already read in this very image, in any thread, or else "".

    A reading depends on no question, so it tells nothing of the thread that it was made for.
    """
    query = select(images.c.reading).where(
        images.c.file == file,
        images.c.page == image.page,
        images.c.content == image.parts[0],
        images.c.reading != "",
    )
    async with database.connect() as connection:
        return await connection.scalar(query.limit(1)) or ""
