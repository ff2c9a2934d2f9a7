"""What is particular to Claude. The tests that take a `dialect` run on it too."""

import pytest
from langchain_core.messages import AIMessage, HumanMessage, SystemMessage
from pydantic import BaseModel, Field, create_model

from graphs.models import ModelError
from graphs.models.endpoints import fallback_endpoint, hosted_endpoint
from graphs.settings.models import ModelSettings
from graphs.tools.arithmetic.tools import add
from graphs.tools.registry import TOOLS
from tests.servers.model import Call, Raw, Refuse

HELLO = [SystemMessage("Be brief."), HumanMessage("Hello")]
streamed_or_not = pytest.mark.parametrize("on_text", [None, lambda text: None], ids=["", "stream"])


class Score(BaseModel):
    points: int = Field(ge=1, le=5)


class Tally(BaseModel):
    counts: dict[str, int]


def kinds_sent(request):
    return [block["type"] for block in request.body["messages"][1]["content"]]


async def after_a_call(server, models, on_text=None):
    server.script(["Adding.", Call("add", a=2, b=3)])
    asked = await models.chat(HELLO, tools=[add], on_text=on_text)
    stored = AIMessage.model_validate_json(asked.model_dump_json())
    return [stored, await add.ainvoke(asked.tool_calls[0])]


@pytest.mark.parametrize(
    ("settings", "kind"),
    [
        ({"anthropic_api_key": "k"}, "anthropic"),
        ({"anthropic_api_key": "k", "openai_api_key": "o"}, "openai"),
        (
            {"anthropic_api_key": "k", "openai_api_key": "o", "llm_provider": "anthropic"},
            "anthropic",
        ),
        ({"llm_base_url": "https://api.anthropic.com/v1/", "llm_api_key": "k"}, "anthropic"),
    ],
)
def test_the_settings_that_choose_claude(settings, kind):
    endpoint = hosted_endpoint(ModelSettings(**settings))
    assert endpoint.kind == kind
    if kind == "anthropic":
        assert (endpoint.url, endpoint.key.get_secret_value()) == ("https://api.anthropic.com", "k")


def test_claude_can_be_the_fallback():
    settings = ModelSettings(anthropic_api_key="k", llm_fallback_model="anthropic:claude-opus-5")
    endpoint, name = fallback_endpoint(settings)
    assert (endpoint.kind, name) == ("anthropic", "claude-opus-5")


@streamed_or_not
async def test_a_tool_loop_gets_its_thinking_back_and_is_read_from_the_cache(serve, on_text):
    server, models = await serve("claude")
    loop = await after_a_call(server, models, on_text)
    server.script("5.", "Bye.")
    said = await models.chat([*HELLO, *loop], tools=[add], on_text=on_text)
    assert kinds_sent(server.requests[1]) == ["thinking", "text", "tool_use"]
    assert said.usage_metadata["input_token_details"]["cache_read"] > 0
    assert said.usage_metadata["input_tokens"] == len(server.requests[1].text) // 4 + 1

    later = [SystemMessage("It is Tuesday."), HELLO[1], *loop, said, HumanMessage("Thanks")]
    await models.chat(later, tools=[add], on_text=on_text)
    assert (kinds_sent(server.requests[2]), server.refused) == (["text", "tool_use"], [])


async def test_thinking_that_no_longer_fits_its_prompt_is_left_out(serve):
    server, models = await serve("claude")
    loop = await after_a_call(server, models)
    server.script("5.")
    said = await models.chat([SystemMessage("Be long."), HELLO[1], *loop], tools=[add])
    assert (said.text, len(server.refused)) == ("5.", 1)


async def test_a_call_that_is_not_repeated_caches_only_its_instructions(serve):
    server, models = await serve("claude")
    server.script("Hi.")
    await models.chat(HELLO)
    body = server.requests[0].body
    assert "cache_control" in body["system"][0]
    assert "cache_control" not in str(body["messages"])


async def test_any_order_of_messages_and_every_tool_is_taken(serve):
    server, models = await serve("claude")
    foreign = AIMessage("", tool_calls=[{"name": "add", "args": {}, "id": "functions.add:0"}])
    server.script("Hi.")
    await models.chat([HELLO[0], foreign, SystemMessage("In French."), HELLO[1]], tools=TOOLS)
    assert (len(server.requests[0].tools), server.refused) == (len(TOOLS), [])
    assert "In French." in str(server.requests[0].body["system"])


async def test_a_schema_is_enforced_and_its_bounds_are_checked_here(serve):
    server, models = await serve("claude")
    server.script({"points": 9}, {"points": 5})
    assert await models.structured(Score, HELLO, fast=True) == Score(points=5)
    sent = server.requests[0]
    assert sent.body["output_config"]["format"]["schema"]["required"] == ["points"]
    assert (sent.model, server.refused) == ("claude-haiku-4-5", [])


async def test_a_schema_that_cannot_be_enforced_is_only_asked_for(serve):
    wide = create_model("Wide", **{f"f{n}": (int, 0) for n in range(30)})
    server, models = await serve("claude")
    server.script({"counts": {"a": 1}}, {"f1": 1}, {"f1": 2}, {"points": 1})
    assert (await models.structured(Tally, HELLO)).counts == {"a": 1}
    assert [(await models.structured(wide, HELLO)).f1 for _ in range(2)] == [1, 2]
    await models.structured(Score, HELLO)
    assert ["output_config" in each.body for each in server.requests] == [False] * 3 + [True]
    assert len(server.refused) == 1


@pytest.mark.parametrize(("says", "used"), [(100_000, 100_000), (1_000_000, 128_000)])
async def test_the_context_size_is_asked_for(serve, says, used):
    _, models = await serve("claude", server={"context": says})
    assert (models.context_window.tokens, models.context_tokens) == (says, used)


async def test_being_overloaded_is_waited_out_even_within_a_stream(serve):
    server, models = await serve("claude")
    overloaded = Refuse(529, "Overloaded")
    event = server.dialect.event(server.dialect.error(overloaded)).decode()
    server.script(overloaded, Raw(event, "text/event-stream"), "Hi.")
    assert (await models.chat(HELLO, on_text=lambda _: None)).text == "Hi."


@pytest.mark.parametrize(
    ("said", "cause"),
    [
        ("Your credit balance is too low to access the Anthropic API.", "credit"),
        ("You have reached your specified API usage limits.", "credit"),
        ("prompt is too long: 210000 tokens > 200000 maximum", "too_long"),
    ],
)
async def test_its_refusals_are_understood(serve, said, cause):
    server, models = await serve("claude")
    server.script(Refuse(400, said))
    with pytest.raises(ModelError) as raised:
        await models.chat(HELLO)
    assert raised.value.cause == cause
