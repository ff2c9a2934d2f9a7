import pytest
from langchain_core.messages import AIMessage, HumanMessage, SystemMessage, ToolMessage
from langchain_core.runnables import RunnableLambda
from langchain_core.tools import tool
from pydantic import BaseModel

from graphs.models.usage import Meter
from tests.servers.model import Call

HELLO = [SystemMessage("Be brief."), HumanMessage("Hello")]
streamed_or_not = pytest.mark.parametrize("on_text", [None, lambda text: None], ids=["", "stream"])


@tool
def add(a: int, b: int) -> int:
    """Add two numbers."""
    return a + b


class Plan(BaseModel):
    queries: list[str]


@streamed_or_not
async def test_a_tool_loop_is_never_refused(serve, dialect, on_text):
    server, models = await serve(dialect)
    server.script(Call("add", a=2, b=3), "It is 5.")

    first = await models.chat(HELLO, tools=[add], on_text=on_text, max_tokens=50)
    result = add.invoke(first.tool_calls[0])
    second = await models.chat([*HELLO, first, result], tools=[add], on_text=on_text)

    assert (first.content, second.content) == ("", "It is 5.")
    assert first.id != second.id
    assert (server.requests[1].last_role, server.requests[1].last) == ("tool", "5")
    assert server.requests[0].tools == ["add"]
    assert server.refused == []


async def test_structured_output_is_asked_for_in_a_form_that_the_service_takes(serve, dialect):
    server, models = await serve(dialect)
    server.script({"queries": ["a"]})

    assert await models.structured(Plan, HELLO) == Plan(queries=["a"])
    assert (server.requests[0].schema, server.requests[0].last) == ("Plan", "Hello")
    assert server.refused == []


async def test_text_streams_without_the_thinking(serve, dialect):
    server, models = await serve(dialect)
    server.script("<think> Let me see. </think> One two")
    seen = []

    reply = await models.chat(HELLO, on_text=seen.append)

    assert (seen, reply.content) == (["One", "One two"], "One two")


async def test_calls_parted_from_their_results_are_mended(serve, dialect):
    server, models = await serve(dialect)
    server.script("Fine.")
    stopped = AIMessage("", tool_calls=[{"name": "add", "args": {"a": 1, "b": 2}, "id": "1"}])
    history = [ToolMessage("9", tool_call_id="0"), HELLO[1], stopped, HumanMessage("And now?")]

    assert (await models.chat(history, tools=[add])).content == "Fine."
    assert "interrupted" in server.requests[0].text


@streamed_or_not
@pytest.mark.parametrize("usage", [True, False], ids=["reported", "estimated"])
async def test_the_callers_callbacks_see_each_call(serve, dialect, on_text, usage):
    server, models = await serve(dialect, server={"usage": usage})
    server.script("x" * 40)
    changes = []
    meter = Meter(on_change=lambda: changes.append(meter.model_calls))

    async def node(_):
        await models.chat([HumanMessage("y" * 400)], on_text=on_text)

    await RunnableLambda(node).ainvoke(None, {"callbacks": [meter]})

    assert changes == [1]
    assert (meter.input_tokens, meter.output_tokens) == ((101, 11) if usage else (100, 10))
