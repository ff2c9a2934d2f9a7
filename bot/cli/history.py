"""`footnote history`."""

from typing import Annotated

import typer


def history(
    thread: Annotated[str, typer.Argument(help="Without one, list the threads.")] = "",
    step: Annotated[int | None, typer.Option(help="Show all of this step.")] = None,
    replay: Annotated[int | None, typer.Option(help="Run again from it, in a new thread.")] = None,
    fork: Annotated[int | None, typer.Option(help="The same, with the changes in --set.")] = None,
    changes: Annotated[
        list[str] | None,
        typer.Option("--set", metavar="FIELD=VALUE", help="--step lists the fields."),
    ] = None,
) -> None:
    """List a thread's steps, or show, replay or fork one."""
    if changes and fork is None:
        raise typer.BadParameter("--set needs --fork STEP.")
    from bot.cli.terminal import history as terminal
    from bot.cli.terminal.session import in_terminal

    start = replay if fork is None else fork
    if not thread:
        in_terminal(terminal.list_threads)
    elif start is not None:
        if not in_terminal(lambda engine: terminal.fork(engine, thread, start, changes or [])):
            raise typer.Exit(1)
    elif step is not None:
        in_terminal(lambda engine: terminal.show_step(engine, thread, step))
    else:
        in_terminal(lambda engine: terminal.list_steps(engine, thread))
