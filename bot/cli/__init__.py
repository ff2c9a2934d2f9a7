"""The `footnote` command. Each command imports what it needs only when it runs."""

import atexit
import gc
import io
import sys

import typer

from bot.cli import (
    ask,
    coach,
    fill,
    graph,
    history,
    index,
    maintenance,
    run,
    verify,
)
from bot.cli.doctor.command import doctor
from graphs.errors import Failure

app = typer.Typer(
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"]},
)
for command in (run.run, run.sandbox):
    app.command()(command)
for question in (ask.ask, ask.research, index.search):
    app.command(context_settings={"ignore_unknown_options": True})(question)  # "-3 + 4"
app.command()(fill.fill)
for tool in (verify.verify, history.history, graph.graph, doctor, maintenance.manifest):
    app.command()(tool)
for chore in (index.index, maintenance.forget, maintenance.migrate):
    app.command()(chore)
app.add_typer(coach.app, name="coach")


@app.callback(invoke_without_command=True)
def footnote(context: typer.Context) -> None:
    """A Slack bot that researches with checked citations.

    With no command: `run` if Slack is set up, else `sandbox`.
    """
    if context.invoked_subcommand is None:
        from bot.settings import load_settings

        (run.run if load_settings().mentions_slack else run.sandbox)()


def main() -> None:
    # Imports make many objects and no garbage. Walking them took a third of a command's start.
    gc.set_threshold(200_000)
    atexit.register(gc.freeze)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")  # A pipe on Windows has no ≈, for one.
    try:
        app()
    except Failure as failure:
        sys.exit(str(failure))
