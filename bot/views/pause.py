"""The card that asks a person, what it becomes, and the forms behind its buttons."""

import unicodedata
from collections.abc import Mapping, Sequence
from typing import Any

from bot.domain.thread import Thread
from bot.views.blocks import (
    Block,
    Message,
    View,
    actions,
    button,
    code,
    context,
    input_block,
    labelled,
    linked,
    markdown,
    modal,
    mrkdwn,
    option,
    paged_text,
    plain,
    section,
    text_input,
)
from bot.views.forms import form_blocks
from bot.views.markdown import escape, inert, literal
from graphs.events import Decision, Pause
from graphs.text.phrases import shorten
from graphs.timeline.breakpoints import Breakpoints
from graphs.timeline.state_text import listed

SHOWN_CHARS = 2800
TEXT_CHARS = 4000


def card(pause: Pause, id: str, asker: str, cautions: Sequence[str] = ()) -> Message:
    """Return the card. `cautions` are mrkdwn, such as that another branch made the same call."""
    waiting = context(mrkdwn(f"Waiting for <@{asker}>"))
    warnings = [section(mrkdwn(f"⚠ {line}")) for line in cautions[:3]]
    buttons = actions(*_choices(pause, id), *_view_all(pause, id))
    return Message(pause.title, [*_body(pause, pause.arguments), *warnings, buttons, waiting])


def approved_elsewhere(user: str, url: str) -> str:
    branch = linked("another branch", url)
    return f"<@{user}> has approved this same call in {branch}. Approving it here runs it again."


def waits_elsewhere(asker: str, url: str) -> str:
    branch = linked("another branch", url)
    return f"This same call waits for <@{asker}> in {branch}. If both are approved, it runs twice."


def closed(pause: Pause, id: str, verdict: str, edits: Mapping[str, Any]) -> Message:
    """Return what a card becomes once it is decided. `verdict` is mrkdwn."""
    more = [] if edits else _view_all(pause, id)
    body = _body(pause, edits or pause.arguments)
    return Message(
        pause.title, [*body, context(mrkdwn(verdict)), *([actions(*more)] if more else [])]
    )


def verdict(pause: Pause, decision: Decision, user: str) -> str:
    is_approval = pause.kind == "approval"
    done = {
        "approve": "Approved",
        "edit": "Edited and approved" if is_approval else "Edited and continued",
        "reject": "Rejected" if is_approval else "Stopped",
        "continue": "Continued",
        "finish": f"“{escape(pause.finish or 'Run to end')}” chosen",
    }[decision.choice]
    reason = f": {escape(shorten(decision.reason, 500))}" if decision.reason else ""
    return f"{done} by <@{user}>{reason}"


def all_arguments(pause: Pause, id: str, page: int) -> View:
    return modal("Arguments", paged_text(_written(pause), "pause.view", id, page))


def edit_form(pause: Pause, id: str) -> View:
    submit = "Approve" if pause.kind == "approval" else "Continue"
    blocks = form_blocks(pause.form, pause.arguments)
    return modal("Edit", blocks, callback="pause.edit", submit=submit, about=id)


def reject_form(id: str, family: str = "pause") -> View:
    """Return the form that asks why. `family` is "pause", or "answer" for a team answer."""
    reason = text_input("reason", "Why, or what to do instead", optional=True)
    return modal("Reject", [reason], callback=f"{family}.reject", submit="Reject", about=id)


def stepping(breakpoints: Breakpoints, thread: Thread) -> Message:
    """Return the note that confirms step mode or a thread's breakpoints."""
    if breakpoints.everywhere:
        text = "Step mode is on: I will pause before every step in this thread. “step off” ends it."
    elif breakpoints:
        places = [
            *(f"before {n}" for n in breakpoints.before),
            *(f"after {n}" for n in breakpoints.after),
        ]
        text = f"I will pause {', '.join(places)}. “step off” ends that."
    else:
        text = "Step mode is off."
    return Message(text, [section(plain(text), button("Breakpoints", "breakpoints", thread.id))])


def breakpoints_form(
    nodes: list[str], chosen: Breakpoints, thread: Thread, titles: Mapping[str, str]
) -> View:
    labels = {node: f"{title} ({node})" for node, title in titles.items()}
    options = [option(labels.get(node, node), node) for node in nodes[:100]]
    blocks = [
        context(plain("These replace pausing at every step. Choose none to turn stepping off."))
    ]
    for name, selected in (("before", chosen.before), ("after", chosen.after)):
        initial = [each for each in options if each["value"] in selected]
        element: Block = {"options": options, "initial_options": initial}
        blocks.append(
            input_block(name, f"Pause {name}", optional=True, type="multi_static_select", **element)
        )
    return modal("Breakpoints", blocks, callback="breakpoints", submit="Save", about=thread.id)


def read_breakpoints(entered: Mapping[str, Any]) -> Breakpoints:
    def nodes(name: str) -> tuple[str, ...]:
        return tuple(each["value"] for each in entered[name][name]["selected_options"] or ())

    return Breakpoints(before=nodes("before"), after=nodes("after"))


def _fields(pause: Pause, arguments: Mapping[str, Any]) -> list[tuple[str, str]]:
    """Return each argument's label and its value in words, which starts with a space or a break."""
    titles = {name: each.get("title") for name, each in pause.form.get("properties", {}).items()}
    return [(_visible(titles.get(name) or name), _worded(v)) for name, v in arguments.items()]


def _worded(value: Any, indent: str = "") -> str:
    """Return a JSON value in words, with lists as bullets and objects as indented lines."""
    inner = indent + "    "
    match value:
        case None | "" | [] | {} if not value:
            return " (empty)"
        case bool():
            return " yes" if value else " no"
        case list():
            return "".join(f"\n{indent}•{_worded(item, inner)}" for item in value)
        case dict():
            return "".join(f"\n{inner}{_visible(k)}:{_worded(v, inner)}" for k, v in value.items())
    lines = [_visible(line) for line in str(value).split("\n")]
    return f" {lines[0]}" if len(lines) == 1 else "".join(f"\n{indent}{line}" for line in lines)


def _visible(text: str) -> str:
    """Spell out the characters that hide or reorder text, so that nothing is approved unseen."""
    hidden = ("Cc", "Cf", "Zl", "Zp")
    return "".join(ascii(c)[1:-1] if unicodedata.category(c) in hidden else c for c in str(text))


def _written(pause: Pause) -> str:
    return "\n".join(f"{label}:{text}" for label, text in _fields(pause, pause.arguments))


def _argument_blocks(pause: Pause, arguments: Mapping[str, Any]) -> list[Block]:
    """Return the arguments, up to `SHOWN_CHARS` in all, and say so if there is more."""
    shown, used = [], 0
    for label, text in _fields(pause, arguments):
        used += len(label) + 2
        if used < SHOWN_CHARS:
            shown.append((label, shorten(text, SHOWN_CHARS - used)))
        used += len(text)
    blocks = [labelled(shown)] if shown else []
    if used > SHOWN_CHARS:
        blocks.append(context(plain(f"The first {SHOWN_CHARS:,} of {used:,} characters.")))
    return blocks


def _body(pause: Pause, arguments: Mapping[str, Any]) -> list[Block]:
    if pause.kind == "step":
        return _step_body(pause, arguments)
    title = f"**{literal(shorten(pause.title, 300))}**"
    text = "\n".join(shorten(pause.text, TEXT_CHARS).split("\n")[:40])
    return [markdown(f"{title}\n\n{inert(text)}".strip()), *_argument_blocks(pause, arguments)]


def _step_body(pause: Pause, arguments: Mapping[str, Any]) -> list[Block]:
    """Say what has happened and what comes next. The graph's name for the step is small print."""
    values = listed(arguments, pause.form)
    return [
        *([section(plain(pause.text))] if pause.text else []),
        markdown(f"**{literal(shorten(pause.heading or pause.title, 300))}**"),
        *([code(values)] if values else []),
        *([context(plain(pause.title))] if pause.heading else []),
    ]


def _view_all(pause: Pause, id: str) -> list[Block]:
    is_cut = pause.kind == "approval" and len(_written(pause)) >= SHOWN_CHARS
    return [button("View all", "pause.view", id)] if is_cut else []


def _choices(pause: Pause, id: str) -> list[Block]:
    is_editable = pause.arguments or pause.form.get("properties")
    edit = [button("Edit", "pause.edit", id)] if is_editable else []
    if pause.kind == "approval":
        approve = button("Approve", "pause.approve", id, "primary")
        return [approve, *edit, button("Reject", "pause.reject", id, "danger")]
    finish = "Run to end" if pause.kind == "step" else pause.finish
    return [
        button("Continue", "pause.continue", id, "primary"),
        *edit,
        *([button(finish, "pause.finish", id)] if finish else []),
        *([] if pause.finish else [button("Stop", "pause.stop", id)]),
    ]
