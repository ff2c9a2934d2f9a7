"""Approved team answers as sources of the index, one for each audience.

The index only finds them. What a search returns is made from the table, so an answer that has just
been changed or retired is never shown as it was.
"""

from collections.abc import AsyncGenerator, Collection, Sequence
from datetime import UTC, datetime
from functools import partial

from sqlalchemy import func, select
from sqlalchemy.ext.asyncio import AsyncEngine

from graphs.evidence import Passage
from graphs.reading.secrets import mask_secrets
from graphs.settings import GraphSettings
from graphs.sources.connectors.contract import Connector, Entry, Options
from graphs.sources.connectors.registry import TeamSource
from graphs.sources.index.document_index import DocumentIndex
from graphs.sources.team_answers import (
    SOURCE_PREFIX,
    RelatedPage,
    TeamAnswer,
    TeamAnswers,
    team_answers,
)

_MOST_BROUGHT = 5  # answers that one search brings along for their pages
_STAMP = select(func.count(), func.sum(team_answers.c.version + team_answers.c.settled))

Audiences = Collection[str] | None


class AnswerConnector(Connector[Options]):
    """Lists the approved answers of one audience."""

    name = "answers"
    options_type = Options

    def __init__(self, answers: TeamAnswers, audience: str, settings: GraphSettings) -> None:
        super().__init__(Options(), settings, settings.data_dir / "index" / "cache" / self.name)
        self._answers, self._audience = answers, audience
        self._texts: dict[str, str] = {}

    async def entries(self) -> AsyncGenerator[Entry, None]:
        listed = team_answers.c.state == "approved", team_answers.c.audience == self._audience
        for answer in await self._answers.where(*listed):
            self._texts[answer.id] = answer.answer
            yield Entry(
                answer.id,
                answer.id,
                str(answer.version),
                answer.url,
                title=mask_secrets(answer.question),
                modified=datetime.fromtimestamp(answer.approved_at, UTC),
                suffix=".txt",
            )

    async def fetch(self, entry: Entry) -> bytes:
        return f"{entry.title}\n{self._texts[entry.id]}".encode()


class AnswerIndex:
    """Keeps the team answers in an index, and puts them in their place among its results."""

    def __init__(self, documents: DocumentIndex, settings: GraphSettings) -> None:
        self._documents, self._settings = documents, settings
        self._answers: TeamAnswers | None = None
        self._approved: dict[str, TeamAnswer] = {}  # by address, the latest approval first
        self._stamp: object = None

    async def follow(self, database: AsyncEngine) -> None:
        """Take the answers from this database. Until then there are none."""
        self._answers = TeamAnswers(database)
        await self.refresh()

    async def refresh(self, *, anyway: bool = False) -> None:
        """Learn of what has changed, on this worker or another."""
        if self._answers is None:
            return
        async with self._answers.database.connect() as connection:
            stamp = tuple((await connection.execute(_STAMP)).one())
        if anyway or stamp != self._stamp:
            await self._load(self._answers)
            self._stamp = stamp

    async def publish(self, answer: TeamAnswer) -> None:
        """Bring the index into line with an answer as it is stored now."""
        await self.refresh(anyway=True)
        if answer.approved_at:
            await self._documents.sync(SOURCE_PREFIX + answer.audience)

    def document(self, url: str, indexed: Sequence[Passage], audiences: Audiences) -> list[Passage]:
        """Return the team answer at an address, or else any other document that is there."""
        if (answer := self._approved.get(url)) and _sees(audiences, answer):
            return [_passage(answer, audiences)]
        return [passage for passage in indexed if not _is_answer(passage)]

    def leading(self, passages: Sequence[Passage], audiences: Audiences) -> list[Passage]:
        """Return search results in which each team answer stands before the pages behind it.

        A search that finds the place that an answer corrects gets the answer too, in any words.
        """
        found = {passage["url"] for passage in passages}
        visible = [each for each in self._approved.values() if _sees(audiences, each)]
        brought = [a.url for a in visible if a.url not in found and _concerns(a, passages)]
        wanted = found.union(brought[:_MOST_BROUGHT])
        waiting = {answer.url: answer for answer in visible if answer.url in wanted}
        ordered = []
        for passage in passages:
            url = passage["url"]
            for answer in list(waiting.values()):
                if url == answer.url or any(url == page.url for page in answer.pages):
                    ordered.append(_passage(waiting.pop(answer.url), audiences))
            if not _is_answer(passage):
                ordered.append(passage)
        return ordered

    async def _load(self, store: TeamAnswers) -> None:
        # A source stays when its last answer goes, so that a sync can take that out of the index.
        answers = await store.where(team_answers.c.approved_at > 0)
        answers.sort(key=lambda answer: -answer.approved_at)
        self._approved = {answer.url: answer for answer in answers if answer.state == "approved"}
        for audience in {answer.audience for answer in answers}:
            if (name := SOURCE_PREFIX + audience) not in self._documents.sources:
                connect = partial(AnswerConnector, store, audience, self._settings)
                self._documents.add(TeamSource(name, audience, connect))


def _sees(audiences: Audiences, what: TeamAnswer | RelatedPage) -> bool:
    return audiences is None or what.audience in audiences


def _is_answer(passage: Passage) -> bool:
    return passage.get("source", "").startswith(SOURCE_PREFIX)


def _concerns(answer: TeamAnswer, passages: Sequence[Passage]) -> bool:
    """Return whether any of the passages is from a place that the answer is about."""
    places = {(page.url, page.section, page.place) for page in answer.pages}
    return any((p["url"], p.get("section", ""), p.get("place", "")) in places for p in passages)


def _passage(answer: TeamAnswer, audiences: Audiences) -> Passage:
    """Return the whole answer. It says what it overrides, so that writer and judge both know."""
    passage = Passage(
        title=f"Team answer, approved by {answer.owner_name} on {answer.approved_on}",
        url=answer.url,
        text=mask_secrets(answer.answer),
        origin="document",
        audience=answer.audience,
        source=SOURCE_PREFIX + answer.audience,
        section=mask_secrets(answer.question),
    )
    if titles := [page.title for page in answer.contradicted if _sees(audiences, page)]:
        passage["overrides"] = titles
        for title in titles:
            passage["text"] += f"\n\n“{title}” disagrees, and this team answer overrides it."
    return passage
