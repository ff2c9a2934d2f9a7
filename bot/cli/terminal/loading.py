"""Waiting in a terminal for the embedded model."""

import asyncio

from rich.console import Console
from rich.progress import BarColumn, Progress, TextColumn, TimeElapsedColumn

from bot.cli.terminal.showing import aside
from graphs.models import Models

_REFRESH_SECONDS = 0.1


async def wait_for_model(models: Models) -> None:
    """Show its progress until it is ready or has failed. Ending sooner would end the download."""
    if not (local := models.local) or not local.status.busy:
        return
    console, logged = Console(stderr=True), None
    columns = TextColumn("{task.description}", markup=False), BarColumn(), TimeElapsedColumn()
    with Progress(
        *columns, console=console, transient=True, disable=not console.is_terminal
    ) as bar:
        task = bar.add_task("", total=1)
        while (status := local.status).busy:
            line, tenth = f"{local.name} is {status}", (status.state, int(status.progress * 10))
            bar.update(task, description=line, completed=status.progress)
            if not console.is_terminal and tenth != logged:
                aside(line)
                logged = tenth
            await asyncio.sleep(_REFRESH_SECONDS)
    if local.status.state == "failed":
        aside(local.status.error)
