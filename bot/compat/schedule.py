"""Reading a watch's wording, as 0.1 offered it."""

from bot.domain.schedule import Schedule
from bot.domain.watch_request import BARE_NUMBER, USAGE, from_wording
from graphs.errors import Failure


def read_request(text: str, timezone: str) -> tuple[Schedule, str]:
    """`weekly friday 4pm What is new in Python?` as a schedule and a question."""
    request = from_wording(text)
    if request.problem not in ("", BARE_NUMBER):  # 0.1 left a bare number in the question
        raise Failure(f"{request.problem} {USAGE}")
    return request.schedule(timezone), request.question
