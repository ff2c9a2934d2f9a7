"""What each service wants back in a tool loop, and what it can say about itself.

These are also the contract tests for the private methods that `gemini` and `openai_chat`
override: each fails if a library stops calling one.
"""

import base64

import pytest
from langchain_core.messages import AIMessage, HumanMessage
from pydantic import BaseModel

from graphs.models import ModelError, Models
from graphs.models.endpoints import hosted_endpoint
from graphs.models.providers.discovery import chat_models
from graphs.settings.models import ModelSettings
from graphs.tools.arithmetic.tools import add
from tests.graphs.reading.pictures import screenshot
from tests.servers.model import KEY, Call, Refuse
from tests.servers.model_dialects import SIGNATURE
from tests.servers.postgres import free_port

HELLO = [HumanMessage("Hello")]
streamed_or_not = pytest.mark.parametrize("on_text", [None, lambda text: None], ids=["", "stream"])


class Plan(BaseModel):
    queries: list[str]


async def tool_loop(server, models, on_text=None):
    server.script([Call("add", a=1, b=2), Call("add", a=3, b=4)], "3 and 7.")
    asked = await models.chat(HELLO, tools=[add], on_text=on_text)
    stored = AIMessage.model_validate_json(asked.model_dump_json())
    results = [await add.ainvoke(call) for call in reversed(asked.tool_calls)]
    said = await models.chat([*HELLO, stored, *results], tools=[add], on_text=on_text)
    assert said.text == "3 and 7."
    return [*HELLO, stored, *results]


@streamed_or_not
async def test_gemini_gets_each_calls_id_back(serve, on_text):
    server, models = await serve("gemini")
    _, asked, *_ = await tool_loop(server, models, on_text)
    sent = [part["functionResponse"] for part in server.requests[1].body["contents"][2]["parts"]]
    first, second = (call["id"] for call in asked.tool_calls)
    assert {each["id"]: each["response"]["output"] for each in sent} == {first: 3, second: 7}


@streamed_or_not
@pytest.mark.parametrize("gateway", ["openrouter", "gateway"])
async def test_a_gateway_gets_its_signature_back(serve, gateway, on_text):
    server, models = await serve(gateway)
    await tool_loop(server, models, on_text)
    assert server.refused == []
    assert SIGNATURE in str(server.requests[1].body)


async def test_a_thread_survives_a_change_of_model(serve):
    history = await tool_loop(*await serve("openrouter"))
    for dialect in ("openai", "gateway", "gemini"):
        server, models = await serve(dialect)
        server.script("Fine.")
        assert (await models.chat(history, tools=[add])).text == "Fine."
        assert SIGNATURE not in str(server.requests[0].body)


async def test_a_server_that_refuses_its_own_extras_is_sent_none(serve):
    server, models = await serve("gateway")
    history = await tool_loop(server, models)
    server.dialect.is_signed = lambda message: True
    server.script(Refuse(400, "Unknown field: extra_content"), "Fine.")
    await models.chat(history, tools=[add])
    assert "extra_content" not in str(server.requests[-1].body)


@streamed_or_not
async def test_a_model_that_refuses_tools_on_chat_completions_moves_to_responses(serve, on_text):
    server, models = await serve(llm_model="gpt-5.6-terra")
    await tool_loop(server, models, on_text)
    server.script({"queries": ["a"]}, "Short.")
    assert await models.structured(Plan, HELLO) == Plan(queries=["a"])
    await models.chat(HELLO, max_tokens=10)

    assert len(server.refused) == 1
    kinds = [item["type"] for item in server.requests[1].body["input"]]
    assert kinds[:3] == ["message", "reasoning", "function_call"]
    assert [request.body["store"] for request in server.requests] == [False] * 4


@pytest.mark.parametrize("dialect", ["openai", "gemini", "gateway"])
async def test_images_go_out_intact(serve, dialect):
    server, models = await serve(dialect)
    server.script("A dot.")
    encoded = base64.b64encode(screenshot()).decode()
    image = {"type": "image", "base64": encoded, "mime_type": "image/png"}
    await models.chat([HumanMessage([{"type": "text", "text": "What is it?"}, image])])
    assert [sent.content for sent in server.requests[0].images] == [screenshot()]


async def test_azure_takes_the_address_that_its_portal_shows(serve):
    server, models = await serve("azure")
    await tool_loop(server, models)
    assert server.requests[0].model == "team-gpt"


@pytest.mark.parametrize(
    ("given", "url", "query"),
    [
        ("https://a.openai.azure.com/", "https://a.openai.azure.com/openai/v1", ""),
        ("https://a.b/openai/v1/?api-version=x", "https://a.b/openai/v1", "api-version=x"),
        ("https://a.b/openai/v1/responses", "https://a.b/openai/v1", ""),
    ],
)
@pytest.mark.parametrize("setting", ["llm_base_url", "openai_base_url"])
def test_an_address_may_be_pasted_whole(setting, given, url, query):
    endpoint = hosted_endpoint(ModelSettings(**{setting: given}))
    assert (endpoint.url, endpoint.query) == (url, query)


@pytest.mark.parametrize(
    ("names", "ending"),
    [
        (["playai-tts", "nomic-embed-text", "llama-4"], "such as llama-4"),
        (["whisper-1"], "offers"),
    ],
)
async def test_even_a_servers_only_model_must_be_named(serve, names, ending):
    server, models = await serve("vllm", server={"models": names}, llm_model=None)
    with pytest.raises(ModelError, match=f"Set LLM_MODEL .*{ending}\\.$"):
        await models.chat(HELLO)
    assert not server.requests


async def test_a_gateway_gets_nothing_until_its_model_is_named(serve):
    offered = {"models": ["maker/free", "maker/large"]}
    server, models = await serve("openrouter", server=offered, llm_model=None)
    for _ in range(2):
        with pytest.raises(ModelError, match=r"Set LLM_MODEL .* such as maker/free"):
            await models.chat(HELLO)
    assert (server.requests, server.refused) == ([], [])

    server, models = await serve("openrouter", server=offered, llm_model="maker/large")
    await tool_loop(server, models)
    assert [request.body["provider"] for request in server.requests] == [
        {"data_collection": "deny"}
    ] * 2


async def test_a_model_whose_providers_all_train_is_explained(serve):
    server, models = await serve("openrouter")
    server.script(Refuse(404, "No endpoints found matching your data policy (Free model training)"))
    with pytest.raises(ModelError, match="may keep prompts or train on them"):
        await models.chat(HELLO)


@streamed_or_not
async def test_openai_is_told_not_to_store(serve, on_text):
    server, models = await serve("openai")
    await tool_loop(server, models, on_text)
    assert [request.body["store"] for request in server.requests] == [False, False]


async def test_another_server_at_openais_address_need_not_know_store(serve):
    server, models = await serve("openai")
    server.dialect.fields -= {"store"}
    await tool_loop(server, models)
    assert len(server.refused) == 1


def test_what_a_list_says_of_a_model_counts_too():
    listed = [
        {"id": "a", "type": "audio"},
        {"id": "b", "capabilities": {"completion_chat": False}},
        {"id": "c", "architecture": {"output_modalities": ["image"]}},
        {"id": "d", "supported_parameters": ["seed"]},
        {"id": "e", "supported_parameters": ["tools"]},
    ]
    assert chat_models(listed) == ["d", "e"]


@pytest.mark.parametrize(
    ("dialect", "says", "used"),
    [
        ("vllm", 8192, 8192),
        ("llamacpp", 16_384, 16_384),
        ("openrouter", 65_536, 65_536),
        ("openrouter", 1_048_576, 128_000),
        ("vllm", None, 32_000),
        ("vllm", "many", 32_000),
        ("gateway", None, 32_000),
    ],
)
async def test_a_server_is_asked_for_its_context_size(serve, dialect, says, used):
    _, models = await serve(dialect, server={"context": says})
    assert models.context_tokens == used


async def test_ollama_is_taken_to_have_4k_until_the_model_is_loaded(serve):
    server, models = await serve("ollama", server={"context": 65_536}, llm_model="llama4")
    assert models.context_tokens == 4096
    server.script("Hi.")
    await models.chat(HELLO)
    assert models.context_tokens == 65_536


async def test_the_setting_wins_over_the_server(serve):
    _, models = await serve("vllm", server={"context": 8192}, llm_context_tokens=5000)
    assert models.context_tokens == 5000


async def test_a_server_that_is_down_does_not_stop_the_start(tmp_path):
    settings = ModelSettings(llm_base_url=f"http://127.0.0.1:{free_port()}/v1", llm_api_key=KEY)
    async with Models(settings, tmp_path) as models:
        assert models.context_tokens == 32_000


async def test_gemini_is_asked_without_json_mode_once_it_has_refused_that(serve):
    server, models = await serve("gemini")
    plan = {"queries": ["a"]}
    server.script(Refuse(400, "JSON mode is not enabled for this model"), plan, plan)
    for _ in range(2):
        assert await models.structured(Plan, HELLO) == Plan(**plan)
    assert ["application/json" in str(r.body) for r in server.requests] == [True, False, False]


async def test_gemini_is_sent_no_call_ids_once_it_has_refused_them(serve):
    server, models = await serve("gemini")
    history = await tool_loop(server, models)
    server.dialect.check = lambda http, request: None  # unlike Vertex AI, it may insist on ids
    server.script(Refuse(400, 'Invalid JSON payload received. Unknown name "id"'), "3 and 7.")
    assert (await models.chat(history, tools=[add])).text == "3 and 7."
    assert ["'id'" in str(r.body["contents"]) for r in server.requests[-2:]] == [True, False]
