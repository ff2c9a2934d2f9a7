"""What happened in some help channels over seven days."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from datetime import date, datetime, timedelta

from sqlalchemy import select
from sqlalchemy.ext.asyncio import AsyncEngine

from bot.domain.thread import Thread
from bot.store.help_questions import HelpQuestion, HelpQuestions
from bot.store.tables import help_questions, votes
from graphs.sources.team_answers import RelatedPage, TeamAnswer

DAYS = 7


@dataclass(frozen=True)
class Complaint:
    """A 👎 on an answer."""

    thread: Thread
    reason: str


@dataclass(frozen=True)
class HelpReport:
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
            days[datetime.fromtimestamp(question.asked_at, self.start.tzinfo).date()] += [question]
        return days

    @property
    def themes(self) -> list[list[HelpQuestion]]:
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
        for answer in self.answers:
            for page in answer.contradicted if answer.state == "approved" else []:
                pages.setdefault(page.url, (page, []))[1].append(Thread.parse(answer.origin))
        return sorted(pages.values(), key=lambda each: -len(each[1]))


async def read_report(
    database: AsyncEngine, channels: Sequence[str], start: datetime, answers: Iterable[TeamAnswer]
) -> HelpReport:
    """Nothing from any other place is in it, so nothing from a DM."""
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
