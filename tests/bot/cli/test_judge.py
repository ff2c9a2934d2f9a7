import asyncio
import json

import pytest
from typer.testing import CliRunner

from bot.cli import app
from graphs.errors import Failure
from tests.graphs.check.script import finding, findings
from tests.servers.model import ModelServer, Refuse, Slow


def run(*lines):
    result = CliRunner().invoke(
        app, ["verify", "-", "--judge"], input="\n".join(lines), catch_exceptions=False
    )
    return result.exit_code, [json.loads(line) for line in result.stdout.splitlines()]


def line(claim):
    return json.dumps({"claim": claim, "passages": ["Acme bought Brisk in May."]})


async def test_each_claim_is_judged_and_results_keep_their_order(monkeypatch):
    replies = {
        "Brisk bought Acme.": Slow(
            findings(finding(1, "contradicted", 1, "acme bought brisk")), 0.1
        ),
        "Brisk was sold.": findings(finding(1, "supported", 1, "bought Brisk")),
        "Brisk makes boats.": findings(finding(1, "supported", 1, "makes boats")),
        "Acme bought Brisk.": Refuse(400, "No."),
    }
    async with ModelServer() as server:
        server.respond = lambda r: next(v for k, v in replies.items() if f"): {k}" in r.text)
        for name, value in server.settings.items():
            monkeypatch.setenv(name.upper(), str(value))
        status, rows = await asyncio.to_thread(run, "nonsense", *map(line, replies))
    assert [(row["supported"], row.get("verdict"), "error" in row) for row in rows] == [
        (False, None, True),
        (False, "contradicted", False),
        (True, "supported", False),
        (False, None, False),
        (True, None, True),
    ]
    assert (status, rows[1]["quotes"]) == (1, ["Acme bought Brisk"])


def test_with_no_model_it_says_how_to_add_one(monkeypatch):
    monkeypatch.setenv("LLM_PROVIDER", "none")
    with pytest.raises(Failure, match=r"--judge needs a model.*GEMINI_API_KEY"):
        run(line("Brisk was sold."))
