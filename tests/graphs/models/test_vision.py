"""Which models are sent images, and what is learnt from a refusal."""

import pytest

from graphs.reading.layout import PageImage
from graphs.sources.seeing import NotSeen, look
from tests.graphs.reading.pictures import screenshot

IMAGE = PageImage(0, (screenshot(),))


@pytest.mark.parametrize("dialect", ["openai", "gemini", "llamacpp"])
async def test_a_model_that_sees_gets_the_image_and_no_tools(serve, dialect):
    server, models = await serve(dialect)
    server.script("```markdown\nAn error.\n\n<!-- page 9 -->\n\nIt is red.\n```")
    assert await look(IMAGE, "What?", models) == "<!-- image -->\n\nAn error.\n\nIt is red."
    (request,) = server.requests
    assert ([image.content for image in request.images], request.tools) == ([*IMAGE.parts], [])


@pytest.mark.parametrize(
    "dialect", ["openai", "gemini", "deepseek", "llamacpp", "ollama", "vllm", "openrouter"]
)
async def test_a_text_only_model_is_asked_once(serve, dialect):
    server, models = await serve(dialect)
    server.dialect.sees = False
    for _ in range(2):
        with pytest.raises(NotSeen, match=r"reads only text\. Set LLM_VISION_MODEL"):
            await look(IMAGE, "What?", models)
    assert len(server.refused) == 1


async def test_a_server_that_drops_the_image_is_not_believed(serve):
    server, models = await serve("ollama")
    server.script("NO IMAGE.")
    with pytest.raises(NotSeen, match="was not shown it"):
        await look(IMAGE, "What?", models)


@pytest.mark.parametrize(
    ("settings", "why"),
    [
        ({"llm_vision": False}, "LLM_VISION is off."),
        ({"llm_small": True}, "A small model"),
        ({"llm_provider": "none"}, "That takes a model"),
    ],
)
async def test_no_image_is_sent_where_the_settings_rule_it_out(serve, settings, why):
    server, models = await serve("openai", **settings)
    with pytest.raises(NotSeen, match=why):
        await look(IMAGE, "What?", models)
    assert not server.requests


async def test_images_can_have_a_model_of_their_own(serve):
    server, models = await serve("openai", llm_small=True, llm_vision_model="eyes")
    server.script("An error.", "Hello.")
    await look(IMAGE, "What?", models)
    await models.chat(["Hi"])
    assert [request.model == "eyes" for request in server.requests] == [True, False]
