"""`footnote ask` and `footnote research`."""

from enum import StrEnum
from functools import partial
from typing import TYPE_CHECKING, Annotated

import typer

if TYPE_CHECKING:
    from graphs.assistant.extras import Handoff

Text = Annotated[
    list[str] | None,
    typer.Argument(
        help="The question, or - to answer each line of standard input in a new thread."
    ),
]
ThreadId = Annotated[str, typer.Option("--thread", help="Continue this thread.")]
AsJson = Annotated[bool, typer.Option("--json", help="Print one JSON line for each question.")]


class Effort(StrEnum):
    QUICK = "quick"
    STANDARD = "standard"
    DEEP = "deep"


def ask(text: Text = None, thread: ThreadId = "", as_json: AsJson = False) -> None:
    """Ask the assistant. With no question, chat."""
    _converse(text, thread, as_json, {})


def research(
    text: Text = None,
    effort: Annotated[
        Effort | None,
        typer.Option(case_sensitive=False, help="Default: RESEARCH_EFFORT, or standard."),
    ] = None,
    thread: ThreadId = "",
    as_json: AsJson = False,
) -> None:
    """Research a question and answer with citations."""
    arguments = {"effort": effort.value} if effort else {}
    _converse(text, thread, as_json, {"name": "research", "args": arguments})


def _converse(words: list[str] | None, thread: str, as_json: bool, handoff: "Handoff") -> None:
    if option := next(
        (word for word in words or () if word[:2] == "--" and word[2:3].isalpha()), ""
    ):
        raise typer.BadParameter(f"No such option: {option}")
    from bot.cli.terminal.output import terminal_settings
    from bot.cli.terminal.sums import answer_sum

    settings, text = terminal_settings(), " ".join(words) if words else None
    if text and not (thread or handoff) and answer_sum(settings, text.strip(), as_json=as_json):
        return
    from bot.cli.terminal.session import converse, in_terminal

    conversing = partial(converse, text=text, thread=thread, handoff=handoff, as_json=as_json)
    if not in_terminal(conversing, settings, needs_threads=bool(thread)):
        raise typer.Exit(1)
