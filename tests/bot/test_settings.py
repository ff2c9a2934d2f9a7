import os
from pathlib import Path

import pytest

from bot.settings import load_settings, near_misses
from graphs.errors import Failure


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_env_as_people_save_it(encoding, newline):
    lines = [
        "export PORT = 4000  # café",
        "",
        "LLM_MODEL='a b'",
        'APPROVE_TOOLS="add, divide"',
        "TAVILY_API_KEY= # later",
        "DATA_DIR=C:\\new\\team",
    ]
    Path(".env").write_bytes(newline.join(lines).encode(encoding))
    settings = load_settings()
    assert (settings.port, settings.llm_model, settings.approve_tools) == (
        4000,
        "a b",
        ("add", "divide"),
    )
    assert (settings.tavily_api_key, str(settings.data_dir)) == (None, "C:\\new\\team")


def test_names_are_expanded_for_footnote_and_for_libraries(monkeypatch):
    monkeypatch.setattr(os, "environ", {"OWNER": "ops"})
    Path(".env").write_text(
        "OWNER=me\nBASE=/srv/${OWNER}\nHF_HOME=${BASE}/hf\nDATA_DIR=${DISK:-/mnt}/footnote"
    )
    assert load_settings().data_dir == Path("/mnt/footnote")
    assert os.environ["HF_HOME"] == "/srv/ops/hf"


def test_the_environment_wins(monkeypatch):
    Path(".env").write_text("PORT=1\nHOST=0.0.0.0")
    monkeypatch.setenv("PORT", "2")
    monkeypatch.setenv("HOST", "")
    assert (load_settings().port, load_settings().host) == (2, "0.0.0.0")


def test_every_problem_is_listed_at_once_without_secrets():
    Path(".env").write_text(
        "PORT=high\nDATABASE_URL=mysql://me:hunter22@db\nSLACK_BOT_TOKN=xoxb-1\nwhat"
    )
    with pytest.raises(Failure) as failure:
        load_settings(needs_slack=True)
    for words in (
        "PORT",
        "DATABASE_URL",
        "SLACK_APP_TOKEN is missing",
        "mean SLACK_BOT_TOKEN",
        "line 4",
    ):
        assert words in str(failure.value)
    assert "hunter22" not in str(failure.value)


def test_other_programs_variables_get_no_hint(monkeypatch):
    monkeypatch.setenv("HOSTNAME", "box")
    assert not [hint for hint in near_misses() if "HOSTNAME" in hint]
