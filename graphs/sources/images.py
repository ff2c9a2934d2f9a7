"""The images in a thread's files. Only this table holds them: no checkpoint or prompt does."""

from sqlalchemy import Column, Index, Integer, LargeBinary, Table, Text, select
from sqlalchemy.ext.asyncio import AsyncEngine

from graphs.reading.layout import PageImage
from graphs.resources.database import insert_missing, metadata

images = Table(
    "images",
    metadata,
    Column("thread", Text, primary_key=True),
    Column("file", Text, primary_key=True),
    Column("page", Integer, primary_key=True),
    Column("part", Integer, primary_key=True),
    Column("content", LargeBinary, nullable=False),
    Column("reading", Text, nullable=False),  # a model's, of the whole page, beside its first part
    Index("images_by_file", "file"),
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
    """What a model has already read in this very image, in any thread, or else nothing.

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
