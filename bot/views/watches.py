"""The form for a watch whose schedule is in doubt, and the words that confirm a watch."""

from datetime import time
from typing import Any

from bot.domain.mrkdwn import plain_text
from bot.domain.schedule import DAYS, Schedule, zone_named
from bot.domain.watch_request import USAGE, WatchRequest
from bot.views.blocks import Block, Message, View, modal, note, notice, plain, section, text_input
from bot.views.markdown import escape

MOST_QUESTION_CHARS = 3000  # that a text field holds
STILL_OPENING = "Slack is slow, so there is no watch yet. Its thread will appear once it is made."
NOT_OPENED = (
    "I made no watch, because I cannot post in that conversation. Invite me with /invite "
    "@Footnote, or use my DM."
)


def form(request: WatchRequest, own_timezone: str, about: str) -> View:
    options = [{"text": plain(name), "value": str(day)} for day, name in enumerate(DAYS)]
    ticked = {"initial_options": [options[day] for day in request.days]} if request.days else {}
    zone = _field(
        "zone", "Time zone", type="plain_text_input", initial_value=request.timezone or own_timezone
    )
    blocks = [
        section(plain(request.problem, 300)),
        text_input("question", "Question", value=plain_text(request.question)),
        _field("days", "Days", type="checkboxes", options=options, **ticked),
        _field("time", "Time", type="timepicker", initial_time=f"{request.at:%H:%M}"),
        zone | {"hint": plain("Such as Europe/Oslo, New York or UTC. Summer time is followed.")},
    ]
    return modal("New watch", blocks, callback="watch", submit="Watch", about=about)


def read_form(entered: dict[str, Any]) -> tuple[WatchRequest, dict[str, str]]:
    """What was entered, and the errors to show by field. Slack sees to the days and the time."""
    question = (entered["question"]["question"]["value"] or "").strip()
    days = tuple(int(option["value"]) for option in entered["days"]["days"]["selected_options"])
    at = time.fromisoformat(entered["time"]["time"]["selected_time"])
    timezone = zone_named(entered["zone"]["zone"]["value"] or "") or ""
    errors = {} if question else {"question": "Write a question."}
    if not timezone:
        errors["zone"] = "I do not know that zone. Write it like Europe/Oslo, New York or UTC."
    return WatchRequest(escape(question), days, at, timezone), errors


def wording_help(problem: str, text: str) -> Message:
    """It holds their words, which would be lost with a form that is closed or never opens."""
    return note(f"{problem} The short way is {USAGE}\nYou wrote: {plain_text(text)}")


def when(schedule: Schedule, due_at: float) -> str:
    return f"{schedule}. Next run: {schedule.local(due_at)}."


def confirmation(question: str, schedule: Schedule, due_at: float) -> View:
    return notice(
        f"I will watch this {when(schedule, due_at)}\n\n{plain_text(question)}\n\n"
        "If that is not what you meant, delete it under /footnote watch."
    )


def _field(name: str, label: str, **element: Any) -> Block:
    element["action_id"] = name
    return {"type": "input", "block_id": name, "label": plain(label), "element": element}
