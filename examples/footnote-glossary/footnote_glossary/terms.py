"""The glossary's table. Everyone can read all of it, and each row records who wrote it."""

from collections.abc import Mapping

from sqlalchemy import Column, MetaData, Table, Text, delete, select

from graphs.context import Context

TERMS = Table(
    "glossary_terms",
    MetaData(),
    Column("key", Text, primary_key=True),
    Column("term", Text, nullable=False),
    Column("meaning", Text, nullable=False),
    Column("person", Text, nullable=False),
)


async def read_terms(context: Context) -> dict[str, str]:
    query = select(TERMS.c.term, TERMS.c.meaning).order_by(TERMS.c.key)
    async with context.database.connect() as connection:
        return {row.term: row.meaning for row in await connection.execute(query)}


async def save_terms(meanings: Mapping[str, str], context: Context) -> None:
    """It is safe to repeat, since a step may run again after a crash."""
    async with context.database.begin() as connection:
        for term, meaning in meanings.items():
            row = {"key": term.casefold(), "term": term, "meaning": meaning}
            await connection.execute(delete(TERMS).where(TERMS.c.key == row["key"]))
            await connection.execute(TERMS.insert().values(**row, person=context.asker.id))


async def erase_terms(context: Context) -> None:
    async with context.database.begin() as connection:
        await connection.execute(delete(TERMS).where(TERMS.c.person == context.asker.id))
