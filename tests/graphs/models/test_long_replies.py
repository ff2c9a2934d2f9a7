"""Streams that are long, or that report their usage as they go."""

import pytest
from langchain_core.runnables import RunnableLambda

from graphs.models import calls
from graphs.models.usage import Meter
from tests.servers.model import Cut

HELLO = [("human", "y" * 400)]


async def metered(models, on_text):
    async def node(_):
        return await models.chat(HELLO, on_text=on_text)

    meter = Meter()
    return await RunnableLambda(node).ainvoke(None, {"callbacks": [meter]}), meter


@pytest.mark.parametrize("service", ["gateway", "gemini", "claude"])
async def test_running_usage_is_not_summed(serve, service):
    server, models = await serve(service)
    server.script("one " * 20)
    reply, meter = await metered(models, lambda _: None)
    assert (meter.input_tokens, meter.output_tokens) == (101, 21)
    assert reply.usage_metadata["total_tokens"] == 122


async def test_the_text_that_is_rescanned_grows_only_with_the_reply(serve):
    server, models = await serve()
    server.script(text := " ".join(["word"] * 1000))
    seen = []
    await models.chat(HELLO, on_text=seen.append)
    assert (seen[:2], seen[-1]) == (["word", "word word"], text)
    assert sum(map(len, seen)) < 70 * len(text)


@pytest.mark.parametrize("on_text", [None, lambda text: None], ids=["", "stream"])
async def test_a_reply_that_runs_on_is_cut_counted_and_not_continued(
    serve, dialect, on_text, monkeypatch
):
    monkeypatch.setattr(calls, "MAX_REPLY_CHARS", 103)
    server, models = await serve(dialect)
    server.script(Cut("1234 " * 100))
    reply, meter = await metered(models, on_text)
    assert reply.text == "1234 " * 20 + "(cut off here: the model reached its length limit)"
    assert (len(server.requests), meter.model_calls) == (1, 1)
