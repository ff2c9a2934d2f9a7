"""A thread's steps, one step in full, its branches, and the messages that link a fork."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from bot.domain.thread import Thread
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
    pager,
    paragraphs,
    plain,
    section,
)
from bot.views.forms import form_blocks, require_room
from bot.views.markdown import escape
from graphs.text.phrases import clipped, shorten
from graphs.timeline.fields import form_of
from graphs.timeline.history import Departure
from graphs.timeline.step_text import purpose_of, summary_of_step
from graphs.timeline.steps import QUESTION, Step

STEPS_PER_PAGE = 12  # and then on to the question that they answer
MOST_STEPS = 18  # a message holds 50 blocks
MOST_BRANCHES = 10  # a section holds 10 fields
Hide = Callable[[str], str]  # masks the secrets in a text

_INTRODUCTION = "What happened, in order. Open a step to see its prompts, replay it or edit it."
_PAGED = "This step has more passages than fit. The fork takes the changes on the page you send."


@dataclass(frozen=True)
class Branch:
    """A thread in a family of forks, with its latest question and answer."""

    thread: Thread
    url: str
    title: str
    answer: str
    is_original: bool
    number: int  # 0 if it was stored without one
    editors: Sequence[str]  # who changed a step on the way to `answer`


def steps_that_fit(steps: Sequence[Step]) -> Sequence[Step]:
    """Return the steps, newest first, that go on a page. It starts at a question if it can."""
    for count, step in enumerate(steps[:MOST_STEPS], 1):
        if count >= STEPS_PER_PAGE and step.name == QUESTION:
            return steps[:count]
    shown = list(steps[:MOST_STEPS])
    # An edit stays with the step that it changed, and the next page starts from a step's end.
    while len(steps) > MOST_STEPS and len(shown) > 1 and (shown[-1].is_edit or not shown[-1].end):
        shown.pop()
    return shown


def page(
    thread: Thread,
    steps: Sequence[Step],
    branches: Sequence[Branch],
    hide: Hide,
    *,
    is_first: bool,
    question: str,
) -> list[Block]:
    """Return a page of History.

    `steps` are newest first, and one more than fits shows that there are older ones. `question` is
    the one that the oldest step shown works on.
    """
    if not (shown := steps_that_fit(steps)):
        return [section(plain("Nothing has run in this thread yet."))]
    blocks = [context(plain(_INTRODUCTION)), divider()]
    if question and shown[-1].name != QUESTION:
        blocks.insert(1, section(plain(f"In the middle of: {shorten(hide(question), 300)}")))
    for step in reversed(shown):
        if step.name == QUESTION and step is not shown[-1] and len(blocks) < MOST_STEPS * 2:
            blocks.append(divider())
        opening = button("Open", "step", f"{thread.id} {step.key}")
        blocks += [
            context(plain(route(step))),
            section(plain(summary_of_step(step, hide=hide)), opening),
        ]
    buttons = [] if is_first else [button("Newest", "history.newest", thread.id)]
    if len(steps) > len(shown) and (end := shown[-1].end):
        buttons.append(button("Older", "history.older", f"{thread.id}@{end.id}"))
    buttons.append(button("Breakpoints", "breakpoints", thread.id))
    return [*_branches(branches, thread), *blocks, actions(*buttons)]


def route(step: Step) -> str:
    """Return the small print: the graph's names for this step and the next, and its cost."""
    parts = [f"{step.name} → {step.following}" if step.after else step.name]
    if step.after is not None and not step.is_edit:
        parts.append(f"{step.cost('seconds'):.2f} s")
        if tokens := step.cost("tokens"):
            parts.append(f"{tokens:,.0f} tokens")
    return " · ".join(parts)


def step_view(thread: Thread, step: Step, text: str, number: int, hide: Hide) -> View:
    """Return a step in full. `text` is what it sent to a model, and `number` the page of that."""
    about = f"{thread.id} {step.key}"
    buttons = [
        button("Replay", "step.replay", about),
        *([button("Edit and fork", "step.edit", about)] if step.fields else []),
        button("Raw state", "step.raw", about),
        button("Back", "history.newest", thread.id),
    ]
    blocks = [*_heading(step), section(plain(summary_of_step(step, 2000, hide))), actions(*buttons)]
    if text:
        blocks += [section(mrkdwn("*Prompts*")), *paged_text(text, "step.page", about, number)]
    return modal("Step", blocks)


def raw_view(thread: Thread, step: Step, text: str, number: int) -> View:
    about = f"{thread.id} {step.key}"
    back = actions(button("Back", "step", about))
    return modal("Raw state", [*_heading(step), back, *paged_text(text, "step.raw", about, number)])


def edit_form(thread: Thread, step: Step, values: Mapping[str, Any]) -> View:
    """Return the step's fields in two groups, each under what a change to it would run."""
    blocks = [context(plain("The fork runs in a new thread. This one stays as it is."))]
    again = f"A change here runs “{purpose_of(step)}” again, and every step after it."
    onward = f"A change here keeps “{purpose_of(step)}”, and runs every step after it again."
    if step.name == QUESTION or step.is_edit:
        onward = "A change here runs every later step again."
    groups = [("What went in", again, step.inputs), ("What came out", onward, step.outputs)]
    if step.inputs and step.outputs:
        blocks.append(context(plain("Change what went in or what came out, not both.")))
    for title, effect, fields in groups:
        if fields:
            heading = f"*{title}*\n" if step.inputs else ""
            blocks.append(section(mrkdwn(heading + escape(effect))))
            blocks += form_blocks(form_of(fields), {f.name: values[f.name] for f in fields})
    about, number = f"{thread.id} {step.key}", step.page or 0
    if step.pages > 1:
        blocks[1:1] = [context(plain(_PAGED)), *pager("step.edit", about, number, step.pages)]
    require_room(blocks)
    return modal(
        "Edit and fork", blocks, callback="step.edit", submit="Fork", about=f"{about}@{number}"
    )


def fork_opening(user: str, title: str, departure: Departure, origin: str) -> Message:
    source = linked("another thread", origin)
    step = escape(f"“{departure.title}”" if departure.title else departure.step)
    if QUESTION in departure.changes:
        how = f"forked {source} with a new question"
    elif departure.changes:
        how = f"forked {source} with an edit at {step}"
    elif departure.step:
        how = f"replayed {source} from {step}"
    else:
        how = f"forked {source}"
    return Message(f"Fork: {title}", [context(mrkdwn(f"<@{user}> {how}")), *paragraphs(title)])


def forked(user: str, url: str) -> Message:
    text = f"<@{user}> forked this into {linked('a new thread', url)}."
    return Message("Forked into a new thread.", [context(mrkdwn(text))])


def _heading(step: Step) -> list[Block]:
    when = f"<!date^{step.at.timestamp():.0f}^{{date_short}} {{time}}|{step.at:%Y-%m-%d %H:%M} UTC>"
    return [header(purpose_of(step)), context(mrkdwn(f"{when} · {escape(route(step))}"))]


def _branches(branches: Sequence[Branch], here: Thread) -> list[Block]:
    """Return the branches as fields, which stand in two columns, so answers sit side by side."""
    if not branches:
        return []
    fields = []
    for place, branch in enumerate(branches):
        name = "Original" if branch.is_original else f"Branch {branch.number or place}"
        label = f"{name} (here)" if branch.thread == here else linked(name, branch.url)
        answer = clipped(branch.answer, 160) or "No answer yet"
        asked = clipped(branch.title, 60)
        mark = f" · edited by {escape(', '.join(branch.editors))}" if branch.editors else ""
        fields.append(mrkdwn(f"*{label}*{mark}\n{escape(asked)}\n→ {escape(answer)}"))
    return [{"type": "section", "fields": fields}, divider()]
