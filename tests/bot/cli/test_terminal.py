"""What a terminal needs: the embedded model waited for, and output in any encoding."""

import asyncio
import json
import subprocess

import pytest
from typer.testing import CliRunner

from bot import logs
from bot.cli import app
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
