"""An answer that fell back after a failure has Retry, which asks again in full."""

import pytest

from bot.sandbox.reading import buttons_of, text_of
from tests.bot.office import colleague, open_office
from tests.graphs.research.script import step_of
from tests.servers.model import Call, Refuse

pytestmark = pytest.mark.slow

QUESTION = "standard How many inhabitants has Oslo?"
JUDGED = "against the sources: 0 marked."


async def retried(office, answer):
    office.model.respond = colleague
    office.web.recover()
    again = await office.press(answer, "Retry")
    assert "Retry" not in buttons_of(again)
    assert JUDGED in text_of(again)
    assert "Only figures" not in text_of(again)
    return again


@pytest.mark.parametrize("step", ["reflect", "write", "judge"])
async def test_research_that_went_on_without_a_step(office, step):
    office.model.respond = lambda request: (
        Refuse(500, "Down.") if step_of(request) == step else colleague(request)
    )
    answer = await office.reply_to(await office.research(QUESTION))
    assert "overloaded or down" in text_of(answer)
    await office.restart()
    assert "overloaded or down" not in text_of(await retried(office, answer))


async def test_research_in_which_one_search_failed(office):
    plan = {"queries": ["Oslo inhabitants", "Norway census"]}
    office.model.respond = lambda request: (
        plan if step_of(request) == "plan" else colleague(request)
    )
    office.web.fail("census")
    answer = await office.reply_to(await office.research(QUESTION))
    assert "1 of 2 searches failed." in text_of(answer)
    await retried(office, answer)


async def test_the_assistants_search_in_which_documents_stood_in_for_the_web(tmp_path):
    (docs := tmp_path / "docs").mkdir()
    (docs / "oslo.md").write_text("# Oslo\n\nOslo is the capital of Norway.")
    replies = (Call("search", query="Oslo capital"), "Oslo is the capital of Norway [1].")
    async with open_office(tmp_path, docs_dir=docs) as office:
        await office.start()
        office.web.fail()
        office.model.script(*replies)
        answer = await office.ask("Look up Oslo")
        assert "instead of the web" in text_of(answer)
        office.model.script(*replies)
        assert "instead of the web" not in text_of(await retried(office, answer))
