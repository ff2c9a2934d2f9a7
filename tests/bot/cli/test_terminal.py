"""What a terminal needs: the embedded model waited for, any encoding, and no leak to Slack."""

import asyncio
import json
import subprocess

import pytest
from typer.testing import CliRunner

from bot import logs
from bot.cli import app
from bot.cli.terminal import prompts
from bot.cli.terminal.session import TerminalSession
from bot.sandbox.reading import text_of
from bot.slack.channels.access import CLOSED
from graphs.events import Pause
from tests.bot.worker import FOOTNOTE, environment
from tests.servers.model import ModelServer
from tests.servers.model_hub import HubServer, install_bindings


async def test_a_question_waits_for_the_embedded_model(monkeypatch, tmp_path):
    monkeypatch.setattr(logs, "configure", lambda *_: None)
    async with HubServer() as hub, ModelServer("llamacpp") as llama:
        install_bindings(monkeypatch, tmp_path / "site", llama)
        llama.script("Hello from the model.")
        for name, value in (hub.settings | {"llm_small": "false"}).items():
            monkeypatch.setenv(name.upper(), value)
        result = await asyncio.to_thread(CliRunner().invoke, app, ["ask", "--json", "good day"])
    assert json.loads(result.stdout)["answer"] == "Hello from the model."
    assert "m-GGUF is " in result.stderr


@pytest.mark.parametrize("encoding", ["cp1252", "ascii"])
def test_json_is_whole_in_any_encoding(monkeypatch, encoding):
    monkeypatch.setattr(logs, "configure", lambda *_: None)
    result = CliRunner(charset=encoding).invoke(app, ["ask", "--json", "2 * 1 / 3"])
    assert not json.loads(result.stdout_bytes.decode("ascii"))["calculations"][0].isascii()


@pytest.mark.slow
def test_plain_output_does_not_crash_on_what_it_cannot_encode():
    settings = environment({"llm_provider": "none", "pythonioencoding": "ascii"})
    printed = subprocess.check_output([*FOOTNOTE, "ask", "6 * 7"], env=settings)
    assert b"6 ? 7 = 42" in printed


async def test_a_slack_thread_that_the_terminal_continued_closes_its_history(office_with, tmp_path):
    (folder := tmp_path / "pay").mkdir()
    (folder / "bands.md").write_text("# Bands\n\nThe salary band for seniors is 83,000 pounds.")
    sources = tmp_path / "sources.yml"
    sources.write_text("pay: {type: folder, path: pay, audience: CPAY}")
    office = await office_with(sources=sources, llm_provider="none")
    office.slack.add_channel("CPAY", private=True, members=["UBOB"])
    answer = await office.dm("2+2")
    thread = f"{office.slack.team_id}:DALICE:{answer['thread_ts']}"

    await TerminalSession(office.bot.engine, thread).ask("What is the salary band for seniors?", {})

    assert CLOSED in text_of(await office.open(answer, "History"))


async def test_an_edit_under_a_schema_that_leads_nowhere_is_refused_in_words(monkeypatch, capsys):
    said = iter(['edit {"a": 5}', "no"])

    async def read_line(prompt):
        return next(said)

    monkeypatch.setattr(prompts, "read_line", read_line)
    pause = Pause(kind="approval", title="Run?", form={"properties": {"a": {"$ref": "#/gone"}}})
    assert (await prompts.ask_person(pause)).choice == "reject"
    assert "schema cannot be checked" in capsys.readouterr().err
