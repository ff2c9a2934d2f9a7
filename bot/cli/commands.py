"""Every command, with its arguments and help.

Each imports what it needs only when it runs, since the libraries take seconds to load.
"""

import asyncio
import sys
from enum import StrEnum
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from graphs.errors import Failure

if TYPE_CHECKING:
    from bot.settings import Settings
    from graphs.assistant.extras import Handoff

_ANY_WORDS = {"ignore_unknown_options": True}  # such as "-3 + 4"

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


app = typer.Typer(
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"]},
)
coach = typer.Typer(
    help="Import training data for the coach.", no_args_is_help=True, rich_markup_mode=None
)
app.add_typer(coach, name="coach")


@app.callback(invoke_without_command=True)
def footnote(context: typer.Context) -> None:
    """A Slack bot that researches with checked citations.

    With no command: `run` if Slack is set up, else `sandbox`.
    """
    if context.invoked_subcommand is None:
        from bot.settings import load_settings

        command = run if load_settings().mentions_slack else sandbox
        command()


@app.command()
def run() -> None:
    """Run the bot in your Slack workspace.

    It uses Socket Mode if SLACK_APP_TOKEN is set, and otherwise signed HTTP.
    """
    settings = _settings(log_level="", needs_slack=True)
    from bot.cli.serve import serve_slack

    asyncio.run(serve_slack(settings))


@app.command()
def sandbox(
    port: Annotated[
        int | None, typer.Option(min=0, max=65535, help="Default: PORT, or 3000.")
    ] = None,
    no_browser: Annotated[bool, typer.Option("--no-browser", help="Do not open the page.")] = False,
) -> None:
    """Try the bot in a local chat page. It needs no Slack account or key."""
    settings = _settings(log_level="warning")
    from bot.cli.serve import serve_sandbox

    asyncio.run(serve_sandbox(settings, port, opens_browser=not no_browser))


@app.command(context_settings=_ANY_WORDS)
def ask(text: Text = None, thread: ThreadId = "", as_json: AsJson = False) -> None:
    """Ask the assistant. With no question, chat."""
    _converse(text, thread, as_json, {})


@app.command(context_settings=_ANY_WORDS)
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


@app.command(context_settings=_ANY_WORDS)
def search(
    query: Annotated[list[str], typer.Argument(help="What to look for. - reads a query a line.")],
    within: Annotated[
        str, typer.Option("--in", help="Search only this source, folder or document.")
    ] = "",
    as_json: Annotated[bool, typer.Option("--json", help="Print a line of JSON a query.")] = False,
) -> None:
    """Show what a model would find in your sources."""
    from bot.cli.sources import search_sources

    settings = _settings(log_level="critical")
    queries = sys.stdin if query == ["-"] else [" ".join(query)]
    _exit_unless(asyncio.run(search_sources(settings, queries, within, as_json=as_json)))


@app.command()
def fill(
    file: Annotated[Path, typer.Argument(help="The questionnaire: .xlsx, .csv or .docx.")],
    output: Annotated[Path, typer.Option(help="Where to write the filled file.")],
    column: Annotated[
        str, typer.Option(help="The heading over the questions, or over the answers.")
    ] = "",
) -> None:
    """Answer a questionnaire's rows. If it is cut short, run it again to go on."""
    from bot.cli.fill import fill_file

    _exit_unless(fill_file(file, output, column))


@app.command()
def verify(
    file: Annotated[
        str, typer.Argument(help='JSON lines of {"claim", "passages"}; - is standard input.')
    ],
    judge: Annotated[
        bool, typer.Option("--judge", help="Have the model judge each claim and quote its support.")
    ] = False,
) -> None:
    """Compare claims with their passages. Prints a JSON line of supported and reason for each."""
    from bot.cli.verify import verify_file

    _exit_unless(verify_file(file, judge_settings=_settings(log_level="error") if judge else None))


@app.command()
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
    from bot.cli.history import fork_at, list_steps, list_threads, show_step
    from bot.cli.terminal.session import in_terminal

    start = replay if fork is None else fork
    if not thread:
        in_terminal(list_threads)
    elif start is not None:
        _exit_unless(in_terminal(lambda engine: fork_at(engine, thread, start, changes or [])))
    elif step is not None:
        in_terminal(lambda engine: show_step(engine, thread, step))
    else:
        in_terminal(lambda engine: list_steps(engine, thread))


@app.command()
def graph(
    name: Annotated[
        str, typer.Argument(help="assistant, research, coach, planner or a plugin's graph")
    ] = "assistant",
    png: Annotated[
        Path | None, typer.Option("--png", "--output", "-o", help="Write a picture here.")
    ] = None,
) -> None:
    """Print a graph as Mermaid, or draw it with Graphviz."""
    from bot.plugins import load_plugins
    from bot.settings import load_settings
    from graphs.assistant import diagrams

    load_plugins(load_settings())
    drawing = diagrams.drawing(name)
    if png is None:
        typer.echo(diagrams.mermaid(drawing))
        return
    try:
        png.write_bytes(diagrams.png(drawing))
    except Failure:
        typer.echo(diagrams.mermaid(drawing))
        raise
    except OSError as error:
        raise Failure(f"Cannot write {png}: {error.strerror}.") from None
    typer.echo(f"Wrote {png}.")


@app.command()
def doctor(
    post: Annotated[
        str | None,
        typer.Option(
            metavar="CHANNEL", help="Also post each kind of message there, and read it back."
        ),
    ] = None,
) -> None:
    """Check the set-up, and say how to fix what fails.

    It covers Slack, the model, search, MCP servers, plugins and the database.
    """
    from bot.cli.doctor.report import report

    _exit_unless(asyncio.run(report(_settings(log_level="critical"), post)))


@app.command()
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


@app.command()
def index() -> None:
    """Sync every source to the end.

    It waits for the embeddings too, and names the files that were skipped.
    """
    from bot.cli.sources import index_sources

    settings = _settings(log_level="critical")
    try:
        asyncio.run(index_sources(settings))
    except KeyboardInterrupt:
        typer.echo("Stopped. Run it again to go on from here.", err=True)
        raise typer.Exit(130) from None


@app.command()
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


@app.command()
def migrate() -> None:
    """Copy all data from SQLite to Postgres.

    It reads DATA_DIR, and writes to the empty database at DATABASE_URL.
    """
    from bot.plugins import load_plugins
    from bot.settings import load_settings
    from bot.store.move_to_postgres import move_to_postgres

    settings = load_settings()
    load_plugins(settings)  # for their tables
    counts = asyncio.run(move_to_postgres(settings))
    copied = ", ".join(f"{name} {count:,}" for name, count in counts.items() if count)
    typer.echo(f"Copied: {copied or 'nothing'}.")
    typer.echo("Start Footnote with this DATABASE_URL. The SQLite files are unchanged.")


@coach.command("import")
def import_(
    file: Annotated[
        Path, typer.Argument(help="activities.csv, Strava's export zip, GPX, TCX or FIT.")
    ],
    person: Annotated[
        str, typer.Option(help="A Slack user ID; `local` is this terminal.")
    ] = "local",
    dates: Annotated[
        Literal["day-first", "month-first"] | None,
        typer.Option(help="The order of day and month, if the file's dates fit both."),
    ] = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print the counts as JSON.")] = False,
) -> None:
    """Add a file's activities to a person's training. Importing twice adds nothing."""
    from bot.cli.coach import import_training

    typer.echo(asyncio.run(import_training(file, person, dates, as_json=as_json)))


def _converse(words: list[str] | None, thread: str, as_json: bool, handoff: "Handoff") -> None:
    for word in words or ():
        if word.startswith("--") and word[2:3].isalpha():
            raise typer.BadParameter(f"No such option: {word}")
    from bot.cli.terminal.output import terminal_settings
    from bot.cli.terminal.sums import answer_sum

    settings, text = terminal_settings(), " ".join(words) if words else None
    if text and not (thread or handoff) and answer_sum(settings, text.strip(), as_json=as_json):
        return
    from bot.cli.terminal.session import converse, in_terminal

    conversing = partial(converse, text=text, thread=thread, handoff=handoff, as_json=as_json)
    _exit_unless(in_terminal(conversing, settings, needs_threads=bool(thread)))


def _settings(*, log_level: str, needs_slack: bool = False) -> "Settings":
    """Load the settings and start the log. An empty `log_level` stands for LOG_LEVEL."""
    from bot import logs
    from bot.settings import load_settings

    settings = load_settings(needs_slack=needs_slack)
    logs.configure(settings, log_level)
    return settings


def _exit_unless(succeeded: bool) -> None:
    if not succeeded:
        raise typer.Exit(1)
