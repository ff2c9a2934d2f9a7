"""The top-level messages of the help channels, and what became of each."""

from dataclasses import dataclass
from typing import Any, Literal

from sqlalchemy import func, select, update
from sqlalchemy.ext.asyncio import AsyncEngine

from bot.domain.thread import Thread
from bot.store.tables import help_questions
from graphs.resources.database import insert_new

MOST_THEMES = 30

Outcome = Literal[
    "open",  # it is being looked into
    "ignored",  # it is no question
    "answered",
    "solved",  # someone pressed "That solved it"
    "handed_over",  # someone pressed "Ask a person"
    "unanswered",  # the sources hold no full answer
    "overtaken",  # there was an answer, but a person was quicker
    "failed",
]


@dataclass(frozen=True)
class HelpQuestion:
    thread: Thread
    asker: str
    asked_at: float
    outcome: Outcome
    summary: str  # the question in one sentence that stands alone
    theme: str
    owner: str  # the one who was called
    is_taken_over: bool  # a person has replied or been called, so only a mention is answered

    @property
    def needs_a_person(self) -> bool:
        return self.outcome in ("handed_over", "unanswered", "failed")


@dataclass(frozen=True)
class HelpQuestions:
    database: AsyncEngine

    async def open(self, thread: Thread, asker: str) -> None:
        async with self.database.begin() as connection:
            await insert_new(
                connection,
                help_questions,
                thread=thread.id,
                channel=thread.channel,
                asker=asker,
                asked_at=float(thread.ts),
                outcome="open",
                summary="",
                theme="",
                owner="",
                is_taken_over=False,
            )

    async def get(self, thread: Thread) -> HelpQuestion | None:
        found = await self.where(help_questions.c.thread == thread.id)
        return next(iter(found), None)

    async def where(self, *conditions: Any) -> list[HelpQuestion]:
        """Return the messages that meet all the conditions, the newest first."""
        query = select(help_questions).where(*conditions).order_by(help_questions.c.asked_at.desc())
        async with self.database.connect() as connection:
            rows = [dict(row) for row in (await connection.execute(query)).mappings()]
        for row in rows:
            row["thread"] = Thread.parse(row["thread"])
            del row["channel"]
        return [HelpQuestion(**row) for row in rows]

    async def set(self, thread: Thread, **values: Any) -> None:
        this = help_questions.c.thread == thread.id
        async with self.database.begin() as connection:
            await connection.execute(update(help_questions).where(this).values(values))

    async def themes(self, channel: str) -> list[str]:
        """Return the themes that a channel has had most lately."""
        columns = help_questions.c
        query = select(columns.theme).where(columns.channel == channel, columns.theme != "")
        latest = query.group_by(columns.theme).order_by(func.max(columns.asked_at).desc())
        async with self.database.connect() as connection:
            return list(await connection.scalars(latest.limit(MOST_THEMES)))
