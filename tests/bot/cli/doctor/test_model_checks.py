"""What `footnote doctor` finds out about the model and the MCP servers."""

import json
import sys

import pytest

from bot.cli.doctor.models import check_mcp, check_model
from bot.settings import Settings
from tests.servers import mcp_server
from tests.servers.model import Call, ModelServer, Refuse

MULTIPLY = Call("multiply", a=17, b=23)
HEALTHY = (MULTIPLY, "It is 391.", {"city": "Oslo"})


async def report(check, **settings):
    return "\n".join([f"{state} {text}" async for state, text in check(Settings(**settings))])


@pytest.mark.parametrize(
    ("replies", "words"),
    [
        (HEALTHY, "ok A structured call"),
        ((MULTIPLY, Refuse(400, "Bad turn.")), "step after it failed. The model server refused"),
        ((MULTIPLY, "What tool?"), "did not answer with its result"),
        ((MULTIPLY, "391", "Oslo", "Oslo"), "FAIL The model sent no usable JSON"),
    ],
)
async def test_the_model_makes_a_round_trip_and_a_structured_call(replies, words):
    async with ModelServer("openrouter") as server:
        server.script(*replies)
        found = await report(check_model, **server.settings)
    assert words in found
    assert ("FAIL" in found) == (replies != HEALTHY)


@pytest.mark.parametrize(
    ("context", "chosen", "words"),
    [
        (4096, None, "note Ollama gives the model 4,096 tokens of context and silently drops"),
        (32_768, 64_000, "but LLM_CONTEXT_TOKENS is 64,000"),
        (32_768, None, "ok Ollama gives the model 32,768 tokens"),
    ],
)
async def test_a_context_that_is_too_small_gets_a_warning(context, chosen, words):
    async with ModelServer("ollama", context=context) as server:
        server.script(*HEALTHY)
        assert words in await report(check_model, **server.settings, llm_context_tokens=chosen)


@pytest.mark.slow
async def test_servers_safe_tools_and_refused_tools_are_named(tmp_path):
    tickets = {"command": sys.executable, "args": [mcp_server.__file__]}
    servers = {"one": tickets, "two": tickets, "gone": {"command": "no-such-program"}}
    (config := tmp_path / "mcp.json").write_text(json.dumps({"mcpServers": servers}))
    refusal = Refuse(400, "Invalid schema for function 'export': no.")
    async with ModelServer() as model:
        model.respond = lambda request: refusal if "export" in request.tools else "OK."
        found = await report(
            check_mcp, **model.settings, mcp_config=config, mcp_safe_tools="query,qeury"
        )
    for words in (
        " query (safe)",
        "two_query,",
        "FAIL gone is down. no-such-program could not be started",
        "only one's is safe",
        "qeury, which matches no tool",
        "export is left out",
    ):
        assert words in found
