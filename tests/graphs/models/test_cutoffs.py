"""Replies that a service ends early."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from graphs.models import ModelError
from graphs.models.cutoffs import spliced
from graphs.tools.arithmetic.tools import add
from tests.servers.model import Call, Cut, Refuse

HELLO = [("human", "Is the bridge safe?")]
HALF = "It is safe for lorries unless"
streamed_or_not = pytest.mark.parametrize("on_text", [None, lambda text: None], ids=["", "stream"])


@pytest.fixture(params=["openai", "gemini", "claude", "responses"])
async def service(request, serve):
    if request.param == "responses":
        return await serve(llm_model="gpt-5.6-luna")
    return await serve(request.param)


@streamed_or_not
async def test_a_reply_that_runs_out_of_room_is_continued(service, on_text):
    server, models = service
    server.script(Cut(f"{HALF} they weigh over 4"), "unless they weigh over 40 tonnes.")
    reply = await models.chat(HELLO, tools=[add], on_text=on_text)
    assert reply.text == f"{HALF} they weigh over 40 tonnes."
    assert HALF in server.requests[1].text


async def test_the_draft_grows_through_a_continuation(serve):
    server, models = await serve()
    server.script(Cut(HALF), f"{HALF} it freezes.")
    seen = []
    await models.chat(HELLO, on_text=seen.append)
    assert seen == sorted(seen, key=len)
    assert seen[-1] == f"{HALF} it freezes."


@streamed_or_not
@pytest.mark.parametrize("reason", ["filter", "recitation"])
async def test_a_filtered_reply_is_marked_and_not_continued(service, reason, on_text):
    server, models = service
    server.script(Cut(HALF, reason))
    reply = await models.chat(HELLO, tools=[add], on_text=on_text)
    assert reply.text.startswith(f"{HALF} (cut off")
    assert len(server.requests) == 1


@pytest.mark.parametrize(
    "then", [[Cut("it is"), Cut("very")], [Refuse(400, "context length")], [Call("add", a=1, b=1)]]
)
async def test_a_reply_that_cannot_be_finished_is_marked(serve, then):
    server, models = await serve()
    server.script(Cut(HALF), *then)
    reply = await models.chat(HELLO, tools=[add])
    assert reply.text.startswith(HALF)
    assert reply.text.endswith("(cut off here: the model reached its length limit)")
    assert (reply.tool_calls, len(server.requests)) == ([], 1 + len(then))


async def test_a_callers_own_cap_is_respected(serve):
    server, models = await serve()
    server.script(Cut(HALF))
    assert "cut off" in (await models.chat(HELLO, max_tokens=5)).text
    assert len(server.requests) == 1


@streamed_or_not
async def test_a_cut_off_tool_call_is_never_returned(service, on_text):
    server, models = service
    server.respond = lambda request: Cut(Call("add", a=1, b=2))
    with pytest.raises(ModelError, match="cut off"):
        await models.chat(HELLO, tools=[add], on_text=on_text)


@streamed_or_not
async def test_half_a_call_is_not_mended_even_if_the_server_calls_it_whole(serve, on_text):
    server, models = await serve()
    half = Call("add")
    half.written = '{"a": 1, "b": 25'
    server.script(half, Call("add", a=1, b=2500))
    reply = await models.chat(HELLO, tools=[add], on_text=on_text)
    assert reply.tool_calls[0]["args"] == {"a": 1, "b": 2500}


@given(st.integers(60, 300), st.integers(12, 400))
def test_what_a_continuation_repeats_appears_once(cut, repeated):
    whole = " ".join(f"word{number}" for number in range(60))
    start = whole[:cut].strip()
    assert spliced(start, whole[max(len(start) - repeated, 0) :].strip()) == whole


def test_a_continuation_that_repeats_nothing_follows_on():
    assert spliced(HALF, "it freezes.") == f"{HALF} it freezes."
    assert spliced("It holds", ", they say.") == "It holds, they say."
