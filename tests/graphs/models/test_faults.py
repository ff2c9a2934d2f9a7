import pytest
from pydantic import BaseModel

from graphs.models import ModelError
from graphs.tools.arithmetic.tools import add
from tests.servers.model import Raw, Refuse

HELLO = [("human", "Hello")]


class Plan(BaseModel):
    queries: list[str]


@pytest.mark.parametrize(
    ("status", "words", "calls"),
    [(401, "API key", 1), (429, "rate limit", 3), (503, "overloaded", 3)],
)
async def test_each_fault_has_its_message_and_retries_are_bounded(
    serve, dialect, status, words, calls
):
    server, models = await serve(dialect)
    server.respond = lambda request: Refuse(status)
    with pytest.raises(ModelError, match=words):
        await models.chat(HELLO)
    assert len(server.requests) == calls


async def test_a_model_with_no_tool_calling_is_named(serve):
    _, models = await serve(server={"tools": False})
    with pytest.raises(ModelError, match="does not support tool calling"):
        await models.chat(HELLO, tools=[add])


@pytest.mark.parametrize(
    "replies",
    [
        ['```json\n{"queries": ["a"]}\n```'],
        ['<think>{"queries": ["b"]}</think>{"queries": ["a"]}'],
        ['Here you are: {"queries": ["a"]} Enjoy.'],
        ["I would search for a.", {"queries": ["a"]}],
        ["", {"queries": ["a"]}],
    ],
)
async def test_structured_output_is_repaired_or_asked_for_again(serve, dialect, replies):
    server, models = await serve(dialect)
    server.script(*replies)
    assert await models.structured(Plan, HELLO) == Plan(queries=["a"])
    assert len(server.requests) == len(replies)


async def test_after_two_unusable_replies_the_caller_falls_back(serve):
    server, models = await serve()
    server.script("No.", "Still no.")
    assert await models.structured(Plan, HELLO) is None


async def test_content_in_blocks_is_read_as_text(serve):
    server, models = await serve()
    message = {
        "role": "assistant",
        "content": [{"type": "text", "text": word} for word in ("Hel", "lo")],
    }
    server.script(Raw({"choices": [{"index": 0, "message": message, "finish_reason": "stop"}]}))
    assert (await models.chat(HELLO)).content == "Hello"


async def test_openai_is_sent_no_temperature_and_no_thinking_switch(serve):
    server, models = await serve()
    server.script("Hi.")
    await models.chat(HELLO, tools=[add])
    assert not {"temperature", "thinking"} & set(server.requests[0].body)


async def test_when_the_fallback_fails_too_the_main_models_fault_comes_first(serve):
    server, models = await serve("gemini", llm_fallback_model="gemini-4-neon", llm_retries=0)
    server.respond = lambda request: Refuse(429 if request.model == "gemini-4-neon" else 503)
    for _ in range(2):  # the second time, the fallback is asked first
        with pytest.raises(ModelError, match=r"overloaded.*fallback model failed too.*rate limit"):
            await models.chat(HELLO)
    assert [r.model == "gemini-4-neon" for r in server.requests] == [False, True, True, False]
