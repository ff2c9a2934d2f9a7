"""`footnote manifest`, `footnote forget` and `footnote migrate`."""

from typing import Annotated

import typer

from graphs.errors import Failure


def forget(
    who: Annotated[
        str, typer.Argument(metavar="THREAD|PERSON", help="A thread's id, or a Slack user ID.")
    ],
) -> None:
    """Remove a thread, or all that is stored on a person. Messages stay in Slack."""
    from bot.cli.terminal.session import in_terminal
    from bot.engine import Engine
    from bot.settings import is_slack_id
    from bot.store.erasure.forget import forget_person, forget_thread

    async def remove(engine: Engine) -> None:
        if who == "local" or is_slack_id(who):
            threads, memories = await forget_person(engine, who)
            typer.echo(
                f"Forgot {who}. Threads: {threads}; memories: {memories}; "
                "and what plugins held, such as training data."
            )
        elif await forget_thread(engine, who):
            typer.echo(f"Forgot {who}.")
        else:
            raise Failure(f"There is no thread {who}. `footnote history` lists them.")

    in_terminal(remove)


def migrate() -> None:
    """Copy all data from SQLite to Postgres.

    It reads DATA_DIR, and writes to the empty database at DATABASE_URL.
    """
    import asyncio

    from bot.plugins import load_plugins
    from bot.settings import load_settings
    from bot.store.move_to_postgres import move_to_postgres

    settings = load_settings()
    load_plugins(settings)  # for their tables
    counts = asyncio.run(move_to_postgres(settings))
    copied = ", ".join(f"{name} {count:,}" for name, count in counts.items() if count)
    typer.echo(f"Copied: {copied or 'nothing'}.")
    typer.echo("Start Footnote with this DATABASE_URL. The SQLite files are unchanged.")


def manifest(
    url: Annotated[
        str, typer.Option(help="The bot's public address, for HTTP in place of a socket.")
    ] = "",
    agent: Annotated[
        bool, typer.Option("--agent", help="Add the agent view (paid plans).")
    ] = False,
) -> None:
    """Print the Slack app's manifest, and a link that creates the app."""
    import yaml

    from bot.slack import manifest as variants

    app = variants.manifest(url, agent=agent)
    typer.echo(yaml.safe_dump(app, sort_keys=False, allow_unicode=True))
    typer.echo(f"# Create this app: {variants.creation_link(app)}")
