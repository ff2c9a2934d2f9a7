"""Rate limits, quotas and credit: which are waited out, and what each is called."""

import asyncio
import json
from types import SimpleNamespace

import pytest
from langgraph.graph import START, StateGraph

from graphs.models import ModelError, calls
from tests.servers.model import Raw, Refuse

HELLO = [("human", "Hello")]
OVER_QUOTA = "You exceeded your current quota, please check your plan and billing details."


def gemini_quota(period, wait="41s", limit=5):
    quota = f"GenerateRequestsPer{period}PerProjectPerModel-FreeTier"
    details = [{"violations": [{"quotaId": quota}]}, {"retryDelay": wait}]
    return Refuse(429, f"{OVER_QUOTA} Quota exceeded, limit: {limit}, model: x", details=details)


@pytest.fixture
def waits(monkeypatch):
    waits = []

    async def sleep(seconds):
        waits.append(seconds)

    monkeypatch.setattr(calls, "asyncio", SimpleNamespace(**vars(asyncio) | {"sleep": sleep}))
    return waits


async def test_long_waits_are_taken_and_announced(serve, waits):
    server, models = await serve("gemini")
    server.script(*(gemini_quota("Minute", wait) for wait in ("27s", "60s", "41s")), "Hi.")

    async def ask(state):
        return {"reply": (await models.chat(HELLO)).text}

    graph = StateGraph(dict).add_node(ask).add_edge(START, "ask").compile()
    events = [event async for event in graph.astream({}, stream_mode="custom")]

    assert waits == [27, 60, 41]
    assert events[0].detail == "Gemini is at its rate limit. Trying again in 27 s."
    assert len(server.requests) == 4


async def test_waiting_has_an_end(serve, waits):
    server, models = await serve("gemini")
    server.respond = lambda request: gemini_quota("Minute", "60s")
    with pytest.raises(ModelError, match="rate limit"):
        await models.chat(HELLO)
    assert sum(waits) == 300


@pytest.mark.parametrize(("words", "seconds"), [("1m12.5s", 72.5), ("20s", 20), ("250ms", 0.25)])
async def test_a_wait_is_read_from_the_message(serve, waits, words, seconds):
    server, models = await serve()
    server.script(Refuse(429, f"Rate limit reached. Please try again in {words}."), "Hi.")
    await models.chat(HELLO)
    assert waits == [seconds]


@pytest.mark.parametrize(
    ("dialect", "refusal", "words"),
    [
        ("gemini", gemini_quota("Day"), "daily quota"),
        ("gemini", gemini_quota("Minute", limit=0), "no quota for"),
        ("gemini", Refuse(429, "Your prepayment credits are depleted."), "out of credit"),
        ("openai", Refuse(429, OVER_QUOTA, "insufficient_quota"), "out of credit"),
        ("openai", Refuse(429, "Request too large for gpt on tokens per min (TPM)"), "too large"),
        ("openai", Refuse(429, "Rate limit reached on requests per day (RPD)"), "daily quota"),
        ("openai", Refuse(429, retry_after=1500), "in about 25 minutes"),
        ("openrouter", Refuse(429, "Rate limit exceeded: free-models-per-day"), "daily quota"),
    ],
)
async def test_what_waiting_will_not_cure_is_named_at_once(serve, dialect, refusal, words):
    server, models = await serve(dialect)
    server.script(refusal)
    with pytest.raises(ModelError, match=words) as raised:
        await models.chat(HELLO)
    assert "in a minute" not in str(raised.value)
    assert len(server.requests) == 1


async def test_a_fallback_takes_over_instead_of_a_wait(serve, waits):
    server, models = await serve("gemini", llm_fallback_model="gemini-4-neon")
    server.script(gemini_quota("Minute"), "Hi.")
    await models.chat(HELLO)
    assert (waits, server.requests[1].model) == ([], "gemini-4-neon")


async def test_a_gateways_real_error_is_shown(serve):
    server, models = await serve("openrouter")
    refusal = Refuse(400, "Unsupported MIME type.")
    body = server.dialect.error(refusal)
    streamed = server.dialect.error(refusal) | {"choices": []}
    server.script(refusal, Raw(body), Raw(f"data: {json.dumps(streamed)}\n\n", "text/event-stream"))
    for on_text in (None, None, print):
        with pytest.raises(ModelError, match="refused the request: Unsupported MIME type"):
            await models.chat(HELLO, on_text=on_text)
