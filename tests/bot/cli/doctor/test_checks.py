"""What `footnote doctor` finds out about the model, the MCP servers and the channels."""

import json
import sys

import pytest

from bot.cli.doctor.extensions import check_mcp
from bot.cli.doctor.models import check_model
from bot.cli.doctor.slack import check_audiences, check_help_channels
from bot.cli.doctor.sources import check_pages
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


async def test_it_names_each_thing_that_a_help_channel_lacks(office_with):
    office = await office_with(start=False, help_channels="CGENERAL:UBOB,CGENERAL:UX,CNONE:UBOB")
    found = await report(check_help_channels, **office.settings)
    assert "ok The model is a capable one" in found
    assert "ok I hear #general, and call Bob." in found
    assert "FAIL UX cannot own #general" in found
    assert "FAIL I cannot hear CNONE" in found
    for lack in ({"llm_small": True}, {"llm_provider": "none"}):
        found = await report(check_help_channels, **office.settings | lack)
        assert "FAIL HELP_CHANNELS needs a capable model" in found


async def test_a_mistyped_audience_in_the_file_of_sources_is_named(office_with, tmp_path):
    (sources := tmp_path / "sources.yml").write_text(
        "pay: {type: folder, path: ., audience: CMISTYPED}\n"
        "news: {type: folder, path: ., audience: CGENERAL}"
    )
    office = await office_with(start=False, sources=sources)
    found = await report(check_audiences, **office.settings)
    assert "FAIL I cannot read CMISTYPED" in found
    assert "whoever may read #general" in found


@pytest.mark.parametrize(
    ("provider", "contact", "is_asked"),
    [("ddgs", None, True), ("ddgs", "ops@example.org", False), ("docs", None, False)],
)
async def test_a_contact_is_asked_for_where_the_web_is_read(provider, contact, is_asked):
    settings = Settings(search_provider=provider, fetch_contact=contact)
    notes = [text async for _, text in check_pages(settings)]
    assert any("FETCH_CONTACT" in text for text in notes) == is_asked
