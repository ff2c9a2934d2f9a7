"""One tool's schema never breaks a question."""

import pytest
from langchain_core.tools import StructuredTool

from graphs.models import ModelError
from graphs.models.tools import declaration
from graphs.tools.arithmetic.tools import add
from tests.servers.model import Refuse

HELLO = [("human", "hi")]
AWKWARD = {
    "priority": {"type": "integer", "enum": [1, 2, 3]},
    "fields": {"type": "object", "additionalProperties": True},
    "owner": {"type": ["string", "null"]},
    "title": {
        "type": "object",
        "properties": {"a": {"type": "string"}, "enum": {"type": "string"}},
    },
}


def tool(name="ticket", **schema):
    return StructuredTool(name=name, description="A tool.", args_schema=schema, func=print)


def sent_schemas(request):
    if declared := request.body["tools"][0].get("functionDeclarations"):
        return [f.get("parametersJsonSchema") or f["parameters_json_schema"] for f in declared]
    tools = request.body["tools"]
    return [each.get("input_schema") or each["function"]["parameters"] for each in tools]


async def test_schemas_are_sent_intact(serve, dialect):
    server, models = await serve(dialect)
    server.script("Hello.")
    await models.chat(HELLO, tools=[tool(type="object", properties=AWKWARD)])
    assert sent_schemas(server.requests[0]) == [{"type": "object", "properties": AWKWARD}]


async def test_what_services_are_known_to_refuse_is_mended_first(serve, dialect):
    server, models = await serve(dialect)
    server.script("Hello.")
    by_id = {"properties": {"id": {"type": "integer"}, "in": {}}, "required": ["id", "in"]}
    by_tags = {"properties": {"tags": {"type": "array"}, "in": {}}, "required": ["tags", "in"]}
    await models.chat(HELLO, tools=[tool(anyOf=[by_id, by_tags]), tool("bare")])

    either, bare = sent_schemas(server.requests[0])
    assert (list(either["properties"]), either["required"]) == (["id", "in", "tags"], ["in"])
    assert (bare, server.refused) == ({"type": "object", "properties": {}}, [])


@pytest.mark.parametrize("gateway", ["gateway", "openrouter"])
async def test_a_refused_schema_is_sent_again_in_a_plainer_form(serve, gateway):
    server, models = await serve(gateway)
    server.script("Hello.", "Hello again.")
    for _ in range(2):
        await models.chat(HELLO, tools=[add, tool(properties=AWKWARD)])
    priority = sent_schemas(server.requests[1])[1]["properties"]["priority"]
    assert priority == {"type": "integer", "description": "One of [1, 2, 3]."}
    assert (len(server.refused), models.left_out_tools) == (1, {})


async def test_a_tool_that_is_refused_in_any_form_is_left_out_and_named(serve):
    server, models = await serve()
    name = "a_tool_whose_name_is_as_long_as_a_key"
    refusal = Refuse(400, f"Invalid schema for function '{name}': per_day is odd.")
    server.respond = lambda request: refusal if name in request.tools else "Hello."
    assert (await models.chat(HELLO, tools=[add, tool(name)])).text == "Hello."
    assert (server.requests[-1].tools, list(models.left_out_tools)) == (["add"], [name])
    assert name in server.requests[-1].text


async def test_the_tool_is_found_when_the_refusal_does_not_name_it(serve):
    server, models = await serve("llamacpp")
    server.respond = lambda request: "Hello."
    odd = tool("odd", properties={"a": {"type": "any"}})
    await models.chat(HELLO, tools=[add, tool("one"), odd, tool("two")])
    assert server.requests[-1].tools == ["add", "one", "odd", "two"]
    assert sent_schemas(server.requests[-1])[2]["properties"] == {"a": {}}


async def test_geminis_vaguest_refusal_is_traced_to_its_tool(serve):
    server, models = await serve("gemini")
    refusal = Refuse(400, "Request contains an invalid argument.")
    server.respond = lambda request: refusal if "odd" in request.tools else "Hello."
    assert (await models.chat(HELLO, tools=[add, tool("odd")])).text == "Hello."
    assert list(models.left_out_tools) == ["odd"]


async def test_no_tool_is_blamed_for_another_fault(serve):
    server, models = await serve()
    server.respond = lambda request: Refuse(400, "The schema registry is offline.")
    with pytest.raises(ModelError, match="registry is offline"):
        await models.chat(HELLO, tools=[add, tool()])
    assert (models.left_out_tools, len(server.requests)) == ({}, 2)


async def test_tools_past_a_services_limit_are_left_out(serve):
    server, models = await serve()
    server.script("Hello.")
    many = [tool(f"t{n}", properties=AWKWARD) for n in range(130)]
    await models.chat(HELLO, tools=[*many, add])
    assert (len(server.requests[0].tools), server.requests[0].tools[-1]) == (128, "add")
    assert len(models.left_out_tools) == 3


async def test_a_schema_that_cannot_be_read_is_left_out(serve):
    server, models = await serve()
    server.script("Hello.")
    await models.chat(HELLO, tools=[add, tool(properties={"a": {"$ref": "#/nowhere"}})])
    assert (server.requests[0].tools, list(models.left_out_tools)) == (["add"], ["ticket"])


def test_a_tool_is_converted_once():
    assert declaration(add) is declaration(add)


async def test_calls_that_a_server_passes_on_as_text_are_read(serve):
    server, models = await serve()
    call = '<tool_call>\n{"name": "add", "arguments": {"a": 1, "b": %d}}\n</tool_call>\n'
    server.script(call % 2 + call % 3)
    reply = await models.chat(HELLO, tools=[add])
    assert [(each["name"], each["args"]["b"]) for each in reply.tool_calls] == [
        ("add", 2),
        ("add", 3),
    ]
    assert (reply.text, len({each["id"] for each in reply.tool_calls})) == ("", 2)

    server.respond = lambda request: call[:30]
    with pytest.raises(ModelError):
        await models.chat(HELLO, tools=[add])
