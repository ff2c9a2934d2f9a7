"""Team answers: questions and answers that a person has approved, and the table that holds them.

    proposed -> pending -> approved -> retired
        '-> dropped  '-> rejected or replaced        any of them -> erased

The table is the truth. The index and the cards in Slack are brought into line with it afterwards.
"""

import time
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any, Literal

from pydantic import Field
from sqlalchemy import (
    JSON,
    Boolean,
    Column,
    ColumnElement,
    Double,
    Integer,
    Table,
    Text,
    select,
    update,
)
from sqlalchemy.ext.asyncio import AsyncEngine

from graphs.events import Value
from graphs.resources.database import insert_new, metadata

MAX_QUESTION_CHARS, MAX_ANSWER_CHARS = 300, 2500
SOURCE_PREFIX = "answers."  # with an audience after it, the name of a source in the index

AnswerState = Literal[
    "proposed", "dropped", "pending", "rejected", "replaced", "approved", "retired", "erased"
]
Route = Literal["vote", "reply", "shortcut", "form"]

team_answers = Table(
    "team_answers",
    metadata,
    Column("id", Text, primary_key=True),
    Column("state", Text, nullable=False, index=True),
    Column("version", Integer, nullable=False),
    Column("settled", Integer, nullable=False),
    Column("route", Text, nullable=False),
    # It is not called `thread`, since an answer outlives its thread's retention.
    Column("origin", Text, nullable=False, index=True),
    Column("proposer", Text, nullable=False),
    Column("messages", JSON, nullable=False),
    Column("question", Text, nullable=False),
    Column("answer", Text, nullable=False),
    Column("url", Text, nullable=False),
    Column("audience", Text, nullable=False),
    Column("pages", JSON, nullable=False),
    Column("is_compared", Boolean, nullable=False),
    Column("owner", Text, nullable=False),
    Column("owner_name", Text, nullable=False),
    Column("decided_by", Text, nullable=False),
    Column("remark", Text, nullable=False),
    Column("cards", JSON, nullable=False),
    Column("created_at", Double, nullable=False),
    Column("approved_at", Double, nullable=False),
)


class RelatedPage(Value):
    """A place in an indexed document that speaks of the same thing as a team answer."""

    url: str
    title: str
    source: str
    audience: str
    section: str = ""
    place: str = ""
    disagrees: bool = False
    digest: str = ""  # of the whole document, when they were compared


class TeamAnswer(Value):
    id: str
    state: AnswerState = "proposed"
    version: int = 1  # each change raises it
    settled: int = 0  # the version that the index and the cards show
    route: Route  # how it was proposed
    origin: str  # the id of the thread that it came from
    proposer: str
    messages: dict[str, str] = Field(default_factory=dict)  # those it rests on: `ts` to author
    question: str = ""
    answer: str = ""  # until it is drafted, a person's own words
    url: str = ""  # its thread, with a parameter that makes the address its own
    audience: str = ""  # several are joined by "+", and each must allow the reader
    pages: list[RelatedPage] = Field(default_factory=list)
    is_compared: bool = False  # `pages` were found for these very words
    owner: str = ""  # who last approved it, and is asked whether it still holds
    owner_name: str = ""
    decided_by: str = ""
    remark: str = ""  # why it was dropped or rejected, or why an approved one is in doubt
    cards: list[str] = Field(default_factory=list)  # the outbox's keys of its cards
    created_at: float = 0
    approved_at: float = 0

    @property
    def needs_decision(self) -> bool:
        return self.state == "pending" or (self.state == "approved" and bool(self.remark))

    @property
    def contradicted(self) -> list[RelatedPage]:
        return list({page.url: page for page in self.pages if page.disagrees}.values())

    @property
    def approved_on(self) -> str:
        day = datetime.fromtimestamp(self.approved_at, UTC)
        return f"{day.day} {day:%B %Y}"


@dataclass(frozen=True)
class TeamAnswers:
    """Reads and writes the table."""

    database: AsyncEngine

    async def add(self, answer: TeamAnswer) -> bool:
        """Store a new answer. Return False, and change nothing, if its id is taken."""
        row = answer.model_dump(mode="json") | {"created_at": time.time()}
        async with self.database.begin() as connection:
            return await insert_new(connection, team_answers, **row)

    async def get(self, id: str) -> TeamAnswer | None:
        return next(iter(await self.where(team_answers.c.id == id)), None)

    async def in_state(self, *states: AnswerState) -> list[TeamAnswer]:
        return await self.where(team_answers.c.state.in_(states))

    async def where(self, *conditions: ColumnElement[bool]) -> list[TeamAnswer]:
        """Return the answers that meet all the conditions, the newest first."""
        query = select(team_answers).where(*conditions).order_by(team_answers.c.created_at.desc())
        async with self.database.connect() as connection:
            rows = (await connection.execute(query)).mappings()
            return [TeamAnswer.model_validate(dict(row)) for row in rows]

    async def change(self, answer: TeamAnswer, /, **values: Any) -> TeamAnswer | None:
        """Store the next version. Returns None if someone else has changed this one first."""
        return await self.annotate(answer, version=answer.version + 1, **values)

    async def annotate(self, answer: TeamAnswer, /, **values: Any) -> TeamAnswer | None:
        """Like `change`, but with no new version: for what follows from this one, such as cards."""
        changed = answer.model_copy(update=values)
        is_same = (team_answers.c.id == answer.id, team_answers.c.version == answer.version)
        row = changed.model_dump(mode="json", include=set(values))
        async with self.database.begin() as connection:
            done = await connection.execute(update(team_answers).where(*is_same).values(row))
        return changed if done.rowcount else None
