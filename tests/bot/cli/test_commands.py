"""The commands, through Typer, against the local servers."""

import asyncio
import json
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from typer.testing import CliRunner

from bot import logs
from bot.cli import app
from bot.slack.manifest import required_scopes
from graphs.errors import Failure
from tests.bot.office import open_office
from tests.bot.worker import FOOTNOTE, environment
from tests.graphs.coach.exports import export


@pytest.fixture
async def office(tmp_path, monkeypatch):
    monkeypatch.setattr(logs, "configure", lambda *_: None)
    async with open_office(tmp_path, scopes=required_scopes()[1:]) as office:
        for name, value in office.settings.items():
            monkeypatch.setenv(name.upper(), str(value))
        yield office


async def footnote(*arguments):
    return await asyncio.to_thread(CliRunner().invoke, app, arguments)


async def piped(lines, *arguments, **settings):
    process = await asyncio.create_subprocess_exec(
        *FOOTNOTE, *arguments, env=environment(settings), stdin=-1, stdout=-1, stderr=-1
    )
    output, errors = await process.communicate(lines.encode())
    return process.returncode, output.decode(), errors.decode()


async def test_research_prints_json_and_shows_progress(office):
    result = await footnote(
        "research", "How many inhabitants has Oslo?", "--effort", "DEEP", "--json"
    )
    line = json.loads(result.stdout)
    assert "717,710 inhabitants" in line["answer"]
    assert (line["sources"][0]["title"], line["unsupported"]) == ("Oslo", [])
    assert line["usage"]["model_calls"] == len(office.model.requests)


@pytest.mark.slow
async def test_a_dash_reads_a_question_a_line_and_a_failure_keeps_its_line(office):
    status, output, errors = await piped(
        "-3 + 4\r\n\nMultiply 2 and 3\nhi", "ask", "-", "--json", approve_tools="multiply"
    )
    first, second, third = map(json.loads, output.splitlines())
    assert (status, first["answer"], third["answer"]) == (1, "**1**", "You said: hi")
    assert "needs a decision" in second["error"]
    assert "Traceback" not in errors


async def test_the_chat_handles_pauses(office):
    said = 'Multiply 2 and 3\nwhat\nedit {"a": []}\nedit {"a": 5}\nretry\nreject too big\n'
    status, output, errors = await piped(said, "ask", approve_tools="multiply")
    assert status == 0
    assert "“a” must be a" in errors
    assert re.search(r"5 × 3 = 15.*Reason: too big", output, re.DOTALL)


async def test_history_lists_shows_replays_and_forks(office):
    await footnote("ask", "Multiply 2 and 3", "--thread", "mine")
    assert "Multiply 2 and 3" in (await footnote("history")).stdout
    assert "3. act" in (await footnote("history", "mine")).stdout
    assert "call0.a" in (await footnote("history", "mine", "--step", "2")).stdout
    assert "said: 6" in (await footnote("history", "mine", "--replay", "4")).stdout
    assert "5 × 3 = 15" in (await footnote("history", "mine", "--fork", "3", "--set", "a=5")).stdout
    assert "steps 1 to 4" in str((await footnote("history", "mine", "--step", "9")).exception)
    await footnote("forget", "mine")
    assert "no thread mine" in str((await footnote("history", "mine")).exception)


async def test_doctor_names_each_fault_and_no_secret(office, monkeypatch, tmp_path):
    (tmp_path / "documents").mkdir()
    (tmp_path / "documents" / "pay.md").write_text("Pay is monthly.")
    monkeypatch.setenv("DOCS_DIR", "documents")
    monkeypatch.setenv("DOCS_AUDIENCE", "CMISTYPED")
    office.model.respond = lambda request: "I would rather not."
    result = await footnote("doctor")
    assert result.exit_code == 1
    for words in (
        "Missing scopes: app_mentions:read",
        "Socket Mode connects",
        "called no tool",
        "I cannot read CMISTYPED",
        "SearXNG",
        "SQLite",
    ):
        assert words in result.stdout

    monkeypatch.setenv("SLACK_BOT_TOKEN", office.slack.app_token)
    monkeypatch.setenv("SLACK_APP_TOKEN", office.slack.bot_token)
    swapped = (await footnote("doctor")).stdout
    assert "swapped" in swapped
    assert office.slack.bot_token not in swapped + result.stdout


async def test_half_a_slack_set_up_is_an_error(monkeypatch):
    monkeypatch.setenv("SLACK_APP_TOKEN", "xapp-1")
    assert "SLACK_BOT_TOKEN is missing" in str((await footnote()).exception)


async def test_a_mistyped_tool_name_stops_the_start(office, monkeypatch):
    monkeypatch.setenv("APPROVE_TOOLS", "multipy")
    assert "Did you mean multiply?" in str((await footnote("ask", "1+1")).exception)


async def test_coach_import_prints_the_files_figures():
    Path("activities.csv").write_bytes(export(3))
    for added in (3, 0):
        line = json.loads((await footnote("coach", "import", "activities.csv", "--json")).stdout)
        assert (line["runs"], line["run_km"], line["skipped"], line["added"]) == (3, 26, 0, added)


async def test_a_picture_needs_graphviz_and_says_so(monkeypatch, unavailable):
    with monkeypatch.context() as patch:
        patch.setenv("PATH", "")
        result = await footnote("graph", "research", "--png", "r.png")
    assert isinstance(result.exception, Failure)
    assert "plan -.-> search" in result.stdout
    if not shutil.which("dot"):
        unavailable("Graphviz is not installed")
    await footnote("graph", "research", "--png", "r.png")
    assert Path("r.png").read_bytes().startswith(b"\x89PNG")


def test_help_loads_no_heavy_library():
    code = "import sys, bot.cli; print({'langgraph', 'pydantic', 'aiohttp'} & set(sys.modules))"
    assert (
        subprocess.check_output([sys.executable, "-c", code], env=environment({}), text=True)
        == "set()\n"
    )
