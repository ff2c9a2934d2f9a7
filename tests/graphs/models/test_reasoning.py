"""A model's reasoning never reaches the reader."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from graphs.models import ModelError
from graphs.models.reasoning import without_thinking
from graphs.models.replies import visible
from tests.servers.model import Cut

HELLO = [("human", "Hello")]
OPENED = [
    "<think>{}</think>{}",
    "\n<thinking>\n{}\n</thinking>\n\n{}",
    "<thought>{}</thought>{}",
    "<reasoning>{}</reasoning>{}",
    "<THINK>{}</THINK> {}",
    "<think>{0}</think>\n<think>{0}</think>{1}",
    "<think>{}</think><answer>{}</answer>",
    "[THINK]{}[/THINK]{}",
    "◁think▷{}◁/think▷{}",
    "<seed:think>{}</seed:think>{}",
    "<|channel>thought\n{}<channel|>{}",
    "<|START_THINKING|>{}<|END_THINKING|><|START_RESPONSE|>{}<|END_RESPONSE|>",
    "<|begin_of_thought|>{}<|end_of_thought|><|begin_of_solution|>{}<|end_of_solution|>",
    "<|channel|>analysis<|message|>{}<|end|><|start|>assistant<|channel|>final<|message|>{}<|return|>",
]
ONLY_CLOSED = [
    "{}\n</think>\n\n{}",
    "{}</think>{}",
    "{} </think>\n{}",
    "analysis{}assistantfinal{}",
]


@pytest.mark.parametrize("form", OPENED + ONLY_CLOSED)
def test_reasoning_is_dropped_however_it_is_delimited(form):
    assert without_thinking(form.format("Secret.", "It is 5.")) == "It is 5."


@given(st.sampled_from(OPENED), st.text("§\n ", max_size=12))
def test_no_part_of_a_stream_shows_it(form, thought):
    whole = form.format(thought, "It is 5.")
    for end in range(len(whole)):
        assert "It is 5.".startswith(visible(whole[:end]))


def test_reasoning_between_paragraphs_is_dropped_too():
    assert without_thinking("One.\n<think>Secret.</think>\nTwo.") == "One.\nTwo."
    assert without_thinking("One. <think>Secret.</think>Two.") == "One. Two."


@pytest.mark.parametrize(
    "text",
    [
        "R1 wraps its reasoning in `<think>` and `</think>`.",
        "It starts with <think> and ends with </think> as a rule.",
        "Split on the </think> tag.",
        "Like this:\n```\n<think>\nhm\n</think>\n```\nSee?",
        "analysis is hard",
        '{"claim": "It writes <think>hm</think> first", "note": "a</think>b"}',
    ],
)
def test_talk_about_tags_is_kept(text):
    assert without_thinking(text) == text


@pytest.mark.parametrize("name", ["deepseek-r1", "house-model"])
async def test_drafts_wait_when_the_chat_template_opens_the_reasoning(serve, name):
    server, models = await serve("vllm", llm_model=name)
    server.script("Secret plan here.</think>It is 5.")
    seen = []
    await models.chat(HELLO, on_text=seen.append)
    assert seen == ["It", "It is", "It is 5."]


async def test_such_a_model_is_known_by_its_first_reply(serve):
    server, models = await serve("vllm")
    server.script("Hm.</think>Hi.", "Secret plan here.</think>Five.")
    server.respond = lambda request: Cut("Secret plan that never ends")
    seen = []
    await models.chat(HELLO)
    await models.chat(HELLO, on_text=seen.append)
    with pytest.raises(ModelError, match="cut off"):
        await models.chat(HELLO, on_text=seen.append)
    assert seen == ["Five."]


async def test_an_unknown_model_streams_once_it_has_replied_without_reasoning(serve):
    server, models = await serve("vllm", llm_model="house-model")
    server.script("One two", "Three four")
    seen = []
    for _ in range(2):
        await models.chat(HELLO, on_text=seen.append)
    assert seen == ["Three", "Three four"]
