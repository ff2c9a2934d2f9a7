"""The help desk's tables: its questions, the report on them, and how far its chores have come."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from datetime import date, datetime, timedelta
from typing import Any, Literal

from sqlalchemy import func, select, update
from sqlalchemy.ext.asyncio import AsyncEngine

from bot.domain.thread import Thread
from bot.store.tables import cursors, help_questions, votes
from graphs.resources.database import insert_new, overwrite, upsert
from graphs.sources.team_answers import RelatedPage, TeamAnswer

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
    """A top-level message in a help channel, and what became of it."""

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


DAYS = 7


@dataclass(frozen=True)
class Complaint:
    """A 👎 on an answer."""

    thread: Thread
    reason: str


@dataclass(frozen=True)
class HelpReport:
    """What happened in some help channels over seven days."""

    channels: Sequence[str]
    start: datetime  # a midnight, in the reader's zone
    questions: list[HelpQuestion]  # the newest first
    complaints: list[Complaint]  # those with a reason first
    answers: list[TeamAnswer]  # from these channels, pending or approved, of any age

    @property
    def days(self) -> dict[date, list[HelpQuestion]]:
        days: dict[date, list[HelpQuestion]] = {
            self.start.date() + timedelta(number): [] for number in range(DAYS)
        }
        for question in self.questions:
            asked = datetime.fromtimestamp(question.asked_at, self.start.tzinfo)
            days[asked.date()].append(question)
        return days

    @property
    def themes(self) -> list[list[HelpQuestion]]:
        """The questions grouped by theme, the commonest first."""
        return _grouped((one for one in self.questions if one.theme), lambda one: one.theme)

    @property
    def unanswered(self) -> list[list[HelpQuestion]]:
        """What the sources could not answer and still has no team answer, with its repeats."""
        taught = {answer.origin for answer in self.answers if answer.state == "approved"}
        asked = (one for one in self.questions if one.outcome == "unanswered")
        groups = _grouped(asked, lambda one: one.summary or one.thread.id)
        return [group for group in groups if taught.isdisjoint(one.thread.id for one in group)]

    @property
    def contradicted(self) -> list[tuple[RelatedPage, list[Thread]]]:
        """Each page that a team answer overrides, with the threads that those answers came from."""
        pages: dict[str, tuple[RelatedPage, list[Thread]]] = {}
        for answer in (each for each in self.answers if each.state == "approved"):
            for page in answer.contradicted:
                pages.setdefault(page.url, (page, []))[1].append(Thread.parse(answer.origin))
        return sorted(pages.values(), key=lambda each: -len(each[1]))


async def read_report(
    database: AsyncEngine, channels: Sequence[str], start: datetime, answers: Iterable[TeamAnswer]
) -> HelpReport:
    """Return the report on the week from `start`. It holds nothing from outside `channels`."""
    since, until = start.timestamp(), (start + timedelta(DAYS)).timestamp()
    asked = help_questions.c
    questions = await HelpQuestions(database).where(
        asked.channel.in_(channels),
        asked.asked_at >= since,
        asked.asked_at < until,
        asked.outcome.not_in(("open", "ignored")),
    )
    down = select(votes).where(
        ~votes.c.helpful, votes.c.voted_at >= since, votes.c.voted_at < until
    )
    async with database.connect() as connection:
        rows = await connection.execute(down.order_by(votes.c.voted_at.desc()))
        complaints = [Complaint(Thread.parse(row.thread), row.reason or "") for row in rows]
    return HelpReport(
        channels,
        start,
        questions,
        sorted((c for c in complaints if c.thread.channel in channels), key=lambda c: not c.reason),
        [answer for answer in answers if Thread.parse(answer.origin).channel in channels],
    )


def _grouped(
    questions: Iterable[HelpQuestion], key: Callable[[HelpQuestion], str]
) -> list[list[HelpQuestion]]:
    """Return the questions that share a key together, the largest group first."""
    groups = defaultdict(list)
    for question in questions:
        groups[key(question).casefold()].append(question)
    return sorted(groups.values(), key=len, reverse=True)


@dataclass(frozen=True)
class Cursors:
    """How far each piece of recurring work has come, as a time."""

    database: AsyncEngine

    async def get(self, name: str) -> float:
        """Return 0 for work that has never been done."""
        async with self.database.connect() as connection:
            return await connection.scalar(select(cursors.c.at).where(cursors.c.name == name)) or 0

    async def set(self, name: str, at: float) -> None:
        async with self.database.begin() as connection:
            await upsert(connection, cursors, overwrite, name=name, at=at)
