"""A thread's steps, one step in full, its branches, and the messages that link a fork."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from bot.slack.address import Thread
from bot.slack.markdown import escape
from bot.views.blocks import (
    Block,
    Message,
    View,
    actions,
    button,
    context,
    divider,
    header,
    linked,
    modal,
    mrkdwn,
    paged_text,
    paragraphs,
    plain,
    section,
    shorten,
)
from bot.views.forms import form_blocks
from graphs.timeline.editing import form_of
from graphs.timeline.history import Departure
from graphs.timeline.steps import QUESTION, Step
from graphs.timeline.wording import in_brief

STEPS_PER_PAGE = 12
Hide = Callable[[str], str]


@dataclass(frozen=True)
class Branch:
    title: str
    answer: str
    url: str
    is_original: bool
    is_here: bool


def page(
    thread: Thread, steps: Sequence[Step], branches: Sequence[Branch], hide: Hide, *, is_first: bool
) -> list[Block]:
    """`steps` are newest first; one more than fits shows that there are older ones."""
    shown = steps[:STEPS_PER_PAGE]
    if not shown:
        return [section(plain("Nothing has run in this thread yet."))]
    blocks = [context(plain("Newest first. Open a step to read, replay or edit it."))]
    for step in shown:
        title = f"*{escape(step.name)}*  {cost(step)} → {escape(step.following)}"
        lines = [] if step.name == QUESTION else [f"In: {in_brief(step.given, 140)}"]
        lines += [f"Out: {in_brief(step.result, 200)}"] if step.after else []
        opening = button("Open", "step", f"{thread.id} {step.key}")
        blocks += [section(mrkdwn(title), opening), context(plain(hide("\n".join(lines))))]
    buttons = [] if is_first else [button("Newest", "history.newest", thread.id)]
    if len(steps) > STEPS_PER_PAGE and (end := shown[-1].end):
        buttons.append(button("Older", "history.older", f"{thread.id}@{end.id}"))
    buttons.append(button("Breakpoints", "breakpoints", thread.id))
    return [*_branches(branches), *blocks, actions(*buttons)]


def cost(step: Step) -> str:
    tokens = f" · {step.cost('tokens'):,.0f} tokens" if step.cost("tokens") else ""
    return f"{step.cost('seconds'):.2f} s{tokens}" if step.after else ""


def step_view(thread: Thread, step: Step, text: str, number: int) -> View:
    about = f"{thread.id} {step.key}"
    when = f"<!date^{step.at.timestamp():.0f}^{{date_short}} {{time}}|{step.at:%Y-%m-%d %H:%M} UTC>"
    buttons = [
        button("Replay", "step.replay", about),
        *([button("Edit and fork", "step.edit", about)] if step.fields else []),
        button("Back", "history.newest", thread.id),
    ]
    blocks = [
        header(step.name),
        context(mrkdwn(f"{when} · {cost(step)} → {escape(step.following)}")),
        actions(*buttons),
        *paged_text(text, "step.page", about, number),
    ]
    return modal("Step", blocks)


def edit_form(thread: Thread, step: Step, values: Mapping[str, Any]) -> View:
    blocks = [
        context(plain("This runs on in a new thread. Earlier steps are not run again.")),
        *form_blocks(form_of(step.fields), values),
    ]
    about = f"{thread.id} {step.key}"
    return modal("Edit and fork", blocks, callback="step.edit", submit="Fork", about=about)


def fork_opening(user: str, title: str, departure: Departure, origin: str) -> Message:
    source = linked("another thread", origin)
    if departure.changes:
        how = f"forked {source} with an edit at {escape(departure.step)}"
    elif departure.step:
        how = f"replayed {source} from {escape(departure.step)}"
    else:
        how = f"forked {source}"
    return Message(f"Fork: {title}", [context(mrkdwn(f"<@{user}> {how}")), *paragraphs(title)])


def forked(user: str, url: str) -> Message:
    text = f"<@{user}> forked this into {linked('a new thread', url)}."
    return Message("Forked into a new thread.", [context(mrkdwn(text))])


def _branches(branches: Sequence[Branch]) -> list[Block]:
    """Fields stand in two columns, so answers sit side by side."""
    if len(branches) < 2:
        return []
    fields = []
    for number, branch in enumerate([branches[0], *branches[1:][-9:]]):
        name = "Original" if branch.is_original else f"Branch {number}"
        label = f"{name} (here)" if branch.is_here else linked(name, branch.url)
        answer = shorten(" ".join(branch.answer.split()), 160) or "No answer yet"
        fields.append(mrkdwn(f"*{label}*\n{escape(shorten(branch.title, 60))}\n→ {escape(answer)}"))
    return [{"type": "section", "fields": fields}, divider()]
