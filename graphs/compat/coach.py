"""What 0.1 offered for reading a message to the coach, on top of its documented wording."""

from datetime import UTC, date, datetime, tzinfo
from typing import Literal

from pydantic import BaseModel

from graphs.coach.activity import Activity, Sport
from graphs.coach.phrases import read_phrases
from graphs.coach.request import Agent, CoachRequest
from graphs.coach.typed_sessions import EXAMPLE, VERBS, clauses_of, session_of, sessions_in
from graphs.errors import Failure


class NextAgent(BaseModel):
    agent: Literal["data", "planner", "chat", "end"]


def route(text: str) -> list[Agent]:
    return _request(text).agents()


def wants_undo(text: str) -> bool:
    return bool(_request(text).delete)


def wants_figures(text: str) -> bool:
    return bool(_request(text).show)


def wants_a_list(text: str) -> bool:
    return any(figures.view == "recent" for figures in _request(text).show)


def reports(text: str) -> list[tuple[Sport, str]]:
    found = sessions_in(clauses_of(text), datetime.now(UTC).date())
    return [(told.sport, clause) for clause, told in found.items()]


def read_sessions(text: str, today: date, zone: tzinfo) -> list[Activity]:
    request, unread = read_phrases(text, today)
    if any(word in VERBS for clause in unread for word in clause.split()):
        raise Failure(f"Give me one session a sentence, with its whole distance, like {EXAMPLE}.")
    return [session_of(told, today, zone) for told in request.log]


def _request(text: str) -> CoachRequest:
    return read_phrases(text, datetime.now(UTC).date())[0]
