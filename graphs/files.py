"""Files attached to a thread. Their text lies in a table; messages hold only names and excerpts."""

import asyncio
import unicodedata
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import asdict, dataclass
from typing import Any

from sqlalchemy import Column, Table, Text, bindparam, delete, literal, select
from sqlalchemy.ext.asyncio import AsyncEngine

from graphs.context import Context
from graphs.database import insert, insert_new, metadata
from graphs.errors import Failure
from graphs.evidence import Passage
from graphs.reading.documents import read_document
from graphs.reading.encoding import decode
from graphs.reading.passages import cut
from graphs.research.fitting import bears_on
from graphs.search import ranking
from graphs.tables import read_table

MOST_SEARCHED_CHARS = 1_000_000

files = Table(
    "files",
    metadata,
    Column("thread", Text, primary_key=True),
    Column("id", Text, primary_key=True),
    Column("name", Text, nullable=False),
    Column("url", Text, nullable=False),
    Column("text", Text, nullable=False),
    Column("layout", Text, nullable=False),
)
_IN_THREAD = select(files).where(files.c.thread == bindparam("within"))


@dataclass(frozen=True)
class File:
    id: str
    name: str
    url: str
    text: str
    layout: str = ""  # its columns, if it is a table


def read_file(id: str, name: str, url: str, data: bytes) -> File:
    """Raises `Failure` with the cause. It blocks, so call it in a thread."""
    if name.lower().endswith((".csv", ".tsv")):
        text = unicodedata.normalize("NFC", decode(data)).replace("\0", "")
        return File(id, name, url, text, read_table(text).describe())
    text, layout = read_document(name, data).text.replace("\0", ""), ""
    if not text.strip():
        raise Failure(f"{name} has no text in it.")
    if name.lower().endswith(".txt") and "\t" in text.partition("\n")[0]:
        with suppress(Failure):  # Excel's "Unicode text"
            layout = read_table(text).describe()
    return File(id, name, url, text, layout)


async def attach(database: AsyncEngine, thread: str, file: File) -> None:
    async with database.begin() as connection:
        # A file sent again under its name is a correction.
        await connection.execute(
            delete(files).where(files.c.thread == thread, files.c.name == file.name)
        )
        await insert_new(connection, files, thread=thread, **asdict(file))


async def attached(database: AsyncEngine, thread: str) -> list[File]:
    async with database.connect() as connection:
        rows = await connection.execute(_IN_THREAD, {"within": thread})
    return [File(row.id, row.name, row.url, row.text, row.layout) for row in rows]


async def share(database: AsyncEngine, source: str, target: str, ids: Sequence[str]) -> None:
    """Give a fork the files that its messages name."""
    chosen = select(literal(target), *list(files.c)[1:]).where(
        files.c.thread == source, files.c.id.in_(ids)
    )
    async with database.begin() as connection:
        copy = insert(connection, files).from_select(list(files.c), chosen)
        await connection.execute(copy.on_conflict_do_nothing())


async def for_question(question: str, new: Sequence[File], context: Context) -> dict[str, Any]:
    """What a question's message carries: the new files' names, and excerpts of any that help."""
    every = await attached(context.database, context.thread)
    if not every:
        return {}
    budget = min(context.models.context_tokens, 24_000)
    passages = await asyncio.to_thread(_excerpts, question, every, {f.id for f in new}, budget)
    named = [
        {"id": file.id, "name": file.name, "url": file.url, "layout": file.layout} for file in new
    ]
    shown = sum(len(passage["text"]) for passage in passages)
    is_partial = shown < 0.8 * sum(len(file.text) for file in new if not file.layout)
    notes = ["That is too long to read whole, so I read the parts that best match the question."]
    return {"files": named, "passages": passages, "notes": notes * is_partial}


def _excerpts(question: str, every: list[File], new: set[str], budget: int) -> list[Passage]:
    passages = [
        passage
        for file in every
        for text in cut(file.text[:MOST_SEARCHED_CHARS])
        for passage in [Passage(title=file.name, url=file.url, text=text, origin="file")]
        if file.id in new or bears_on(question, passage)
    ]
    return ranking.select(passages, [question], budget_chars=budget, limit=24 if new else 8)
