"""Files attached to a thread. Their text lies in a table, and messages name them."""

from collections.abc import Sequence
from dataclasses import asdict

from sqlalchemy import JSON, Column, Table, Text, bindparam, delete, literal, select
from sqlalchemy.ext.asyncio import AsyncEngine

from graphs.attachments import File
from graphs.database import insert, insert_new, metadata
from graphs.images import images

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
)
_IN_THREAD = select(files).where(files.c.thread == bindparam("within"))
_NAMED = _IN_THREAD.where(files.c.name == bindparam("called"))


async def attach(database: AsyncEngine, thread: str, file: File) -> None:
    async with database.begin() as connection:
        # A file sent again under its name is a correction.
        same_name = (files.c.thread == thread) & (files.c.name == file.name)
        replaced = set(
            await connection.scalars(delete(files).where(same_name).returning(files.c.id))
        )
        if outdated := replaced - {file.id}:
            await connection.execute(
                delete(images).where(images.c.thread == thread, images.c.file.in_(outdated))
            )
        row = {key: value for key, value in asdict(file).items() if key in files.c}
        await insert_new(connection, files, thread=thread, **row)


async def attached(database: AsyncEngine, thread: str, name: str = "") -> list[File]:
    """The thread's files, or the one with this name."""
    async with database.connect() as connection:
        query = _NAMED if name else _IN_THREAD
        rows = await connection.execute(query, {"within": thread, "called": name})
    return [File(row.id, row.name, row.url, row.text, row.layout, row.sheets or {}) for row in rows]


async def share(database: AsyncEngine, source: str, target: str, ids: Sequence[str]) -> None:
    """Give a fork the files that its messages name, with their images."""
    async with database.begin() as connection:
        for table, file_id in ((files, files.c.id), (images, images.c.file)):
            chosen = select(literal(target), *list(table.c)[1:]).where(
                table.c.thread == source, file_id.in_(ids)
            )
            copy = insert(connection, table).from_select(list(table.c), chosen)
            await connection.execute(copy.on_conflict_do_nothing())
