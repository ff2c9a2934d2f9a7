"""The installed plugin in Footnote's sandbox. Only its entry point tells Footnote of it."""

import subprocess
import sys

import pytest

from bot.sandbox.launch import open_sandbox
from bot.sandbox.reading import text_of
from bot.settings import load_settings


@pytest.fixture(autouse=True)
def offline(monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("LLM_PROVIDER", "none")
    monkeypatch.setenv("EMBEDDING_MODEL", "none")
    monkeypatch.setenv("SEARCH_PROVIDER", "docs")
    monkeypatch.setenv("DOCS_DIR", str(tmp_path / "docs"))
    (tmp_path / "docs").mkdir()
    (tmp_path / "docs" / "office.md").write_text("# Office\n\nThe office opens at nine.")


def footnote(*arguments):
    command = [sys.executable, "-m", "bot.cli", *arguments]
    return subprocess.run(command, capture_output=True, text=True, check=True).stdout


async def shown(slack, asked, words):
    def found():
        replies = slack.thread(asked["ts"], "DALICE")[1:]
        return next((message for message in replies if words in text_of(message)), None)

    return await slack.until(found, 60)


def test_doctor_lists_it():
    assert "glossary (from footnote_glossary.plugin): tools list_terms" in footnote("doctor")


async def test_a_term_is_defined_cited_and_removed():
    async with open_sandbox(load_settings(), 0) as (slack, _):
        asked = await slack.say("define SLO as the uptime that we promise", channel="DALICE")
        await slack.click(await shown(slack, asked, "Add this to the glossary"), "Approve")
        await shown(slack, asked, "Added SLO")

        asked = await slack.say("", channel="DALICE", files=[("a.glossary", b"RTO: time to mend")])
        await shown(slack, asked, "for everyone: 1")

        asked = await slack.say("What is an SLO?", channel="DALICE")
        assert "Glossary: SLO" in text_of(await shown(slack, asked, "the uptime that we promise"))

        await slack.open_home()
        home = await slack.until(slack.home)
        assert "RTO: time to mend" in text_of(home)
        await slack.click(home, "Remove my terms")
        await slack.until(lambda: "The glossary is empty" in text_of(slack.home()))
