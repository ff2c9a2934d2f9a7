"""`footnote manifest`."""

from typing import Annotated

import typer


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
