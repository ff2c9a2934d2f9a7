"""A sum in the terminal skips the engine, and nobody can tell."""

import re
import subprocess
import sys

import pytest
from typer.testing import CliRunner

from bot import logs
from bot.cli import app
from bot.cli.terminal import sums
from tests.bot.worker import environment

LISTS_IMPORTS = """
import sys
from bot.cli import main
try:
    main()
finally:
    print(*{name.partition(".")[0] for name in sys.modules})
"""


@pytest.fixture
def footnote(monkeypatch, tmp_path):
    monkeypatch.setattr(logs, "configure", lambda *_: None)
    monkeypatch.setenv("DATA_DIR", str(tmp_path / "data"))
    monkeypatch.setenv("LLM_PROVIDER", "none")
    return lambda *arguments: CliRunner().invoke(app, arguments)


def imported_by(*arguments):
    command = [sys.executable, "-c", LISTS_IMPORTS, *arguments]
    return set(subprocess.check_output(command, env=environment({}), text=True).split())


def test_a_sum_loads_no_heavy_library(footnote):
    loaded = imported_by("ask", "2+2")
    assert "**4**" in loaded
    assert not loaded & {"langgraph", "langchain_core", "sqlalchemy", "aiohttp", "numpy"}


@pytest.mark.slow
def test_a_question_loads_no_library_that_it_does_not_use(footnote):
    footnote("ask", "hello")
    unused = {"alembic", "jsonschema", "icalendar", "markdown_it", "slack_sdk", "openai", "duckdb"}
    unused |= {"aiohttp", "openpyxl"}
    assert not imported_by("ask", "hello") & unused


@pytest.mark.parametrize("options", [[], ["--json"]])
def test_the_engine_would_have_printed_the_same(footnote, monkeypatch, options):
    def results():
        texts = ["2+2", " -1 / 3", "200 + 10%", "2026-12-25 + 90 days", "1/0"]
        runs = [footnote("ask", *options, text) for text in texts]
        return [(run.exit_code, re.sub(r"t-\w{8}", "", run.stdout + run.stderr)) for run in runs]

    quick = results()
    monkeypatch.setattr(sums, "answer_sum", lambda *_, **__: False)
    assert quick == results()


def test_its_thread_can_be_continued_listed_and_forgotten(footnote):
    first, second = (footnote("ask", text).stderr.split()[-1] for text in ("6*7", "1+1"))
    footnote("ask", "--thread", first, "2+2")
    assert re.search(r"(?s)42.*2\+2", footnote("history", first).stdout)
    third = footnote("ask", "3+3").stderr.split()[-1]
    assert footnote("forget", third).exit_code == 0
    assert re.findall(r"t-\w{8}", footnote("history").stdout) == [first, second]
