"""Watches: their list, the form for one whose schedule is in doubt, and notes about them."""

from collections.abc import Sequence
from datetime import time
from typing import Any

from bot.domain.mrkdwn import plain_text
from bot.domain.schedule import DAYS, Schedule, zone_named
from bot.domain.thread import Thread
from bot.domain.watch_request import USAGE, WatchRequest
from bot.store.watches import Watch
from bot.views.blocks import (
    Block,
    Link,
    Message,
    View,
    actions,
    button,
    context,
    input_block,
    linked,
    modal,
    mrkdwn,
    note,
    notice,
    option,
    paragraphs,
    plain,
    section,
    text_input,
)
from bot.views.markdown import escape
from graphs.text.phrases import shorten

MOST_QUESTION_CHARS = 3000  # that a text field holds
STILL_OPENING = "Slack is slow, so there is no watch yet. Its thread will appear once it is made."
NOT_OPENED = (
    "I made no watch, because I cannot post in that conversation. Invite me with /invite "
    "@Footnote, or use my DM."
)
_ZONE_HINT = "Such as Europe/Oslo, New York or UTC. Summer time is followed."


def watch_blocks(watches: Sequence[Watch], link: Link) -> list[Block]:
    rows = [block for watch in watches for block in _row(watch, link)]
    return [
        *(rows or [section(plain("You have no watches."))]),
        context(plain(f"Add one: {USAGE}")),
    ]


def offer_to_stop(watch: Watch, user: str, link: Link) -> Message:
    """Return the reply to "stop" in a watch's thread."""
    if user != watch.owner:
        text = f"This is a watch of <@{watch.owner}>, who alone can pause or delete it."
        return Message("Only its owner can pause or delete this watch.", [section(mrkdwn(text))])
    text = "Pause this watch, or delete it?" if watch.due_at else "This watch is paused. Delete it?"
    return Message(text, [section(plain(text)), *_row(watch, link)])


def ended(thread: Thread, question: str, cause: str) -> Message:
    text = (
        f"Your watch in <#{thread.channel}> has ended, because {cause}. "
        "Start it again with `/footnote watch`. Its question was:"
    )
    blocks = [section(mrkdwn(text)), *paragraphs(plain_text(question))]
    return Message(f"Your watch has ended, because {cause}.", blocks)


def form(request: WatchRequest, own_timezone: str, about: str) -> View:
    days = [option(name, str(day)) for day, name in enumerate(DAYS)]
    ticked, zone = [days[day] for day in request.days], request.timezone or own_timezone
    blocks = [
        section(plain(request.problem, 300)),
        text_input("question", "Question", value=plain_text(request.question)),
        input_block("days", "Days", type="checkboxes", options=days, initial_options=ticked),
        input_block("time", "Time", type="timepicker", initial_time=f"{request.at:%H:%M}"),
        input_block(
            "zone", "Time zone", hint=_ZONE_HINT, type="plain_text_input", initial_value=zone
        ),
    ]
    return modal("New watch", blocks, callback="watch", submit="Watch", about=about)


def read_form(entered: dict[str, Any]) -> tuple[WatchRequest, dict[str, str]]:
    """Return what was entered, and the errors by field. Slack checks the days and the time."""
    question = (entered["question"]["question"]["value"] or "").strip()
    days = tuple(int(day["value"]) for day in entered["days"]["days"]["selected_options"])
    at = time.fromisoformat(entered["time"]["time"]["selected_time"])
    timezone = zone_named(entered["zone"]["zone"]["value"] or "") or ""
    errors = {} if question else {"question": "Write a question."}
    if not timezone:
        errors["zone"] = "I do not know that zone. Write it like Europe/Oslo, New York or UTC."
    return WatchRequest(escape(question), days, at, timezone), errors


def wording_help(problem: str, text: str) -> Message:
    """Return advice that repeats the person's words, which a closed form would lose."""
    return note(f"{problem} The short way is {USAGE}\nYou wrote: {plain_text(text)}")


def when(schedule: Schedule, due_at: float) -> str:
    return f"{schedule}. Next run: {schedule.local(due_at)}."


def confirmation(question: str, schedule: Schedule, due_at: float) -> View:
    return notice(
        f"I will watch this {when(schedule, due_at)}\n\n{plain_text(question)}\n\n"
        "If that is not what you meant, delete it under /footnote watch."
    )


def _row(watch: Watch, link: Link) -> list[Block]:
    title = linked(shorten(plain_text(watch.question), 150), link(watch.thread))
    timing = escape(when(watch.schedule, watch.due_at)) if watch.due_at else "paused"
    label, action = ("Pause", "watch.pause") if watch.due_at else ("Resume", "watch.resume")
    id = watch.thread.id
    return [
        section(mrkdwn(f"{title}\nIn <#{watch.thread.channel}>, {timing}")),
        actions(button(label, action, id), button("Delete", "watch.delete", id)),
    ]
