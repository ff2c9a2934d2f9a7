"""Research with a small model: few calls, short forms, and citations placed by code."""

import pytest

from tests.graphs.research.desk import gap

QUESTION = "How many inhabitants has Oslo?"


@pytest.fixture
async def desk(desk_with):
    return await desk_with(llm_small=True)


async def test_it_gets_two_queries_and_two_rounds_and_one_call_at_a_time(desk):
    desk.script(plan={"queries": ["Oslo", "Bergen", "Norway"]}, reflect=gap("funicular"))
    answer = await desk.ask(QUESTION)
    assert desk.state["searched"] == ["Oslo", "Bergen", "funicular"]
    assert desk.steps == ["plan", "reflect", "write"]
    assert "717,710" in answer.text


async def test_its_sentences_are_tidied_and_cited_by_code(desk):
    sentences = ["Oslo has 717,710 inhabitants (source 1)", "Oslo has 717,710 inhabitants [4]", " "]
    desk.script(write={"sentences": [{"sentence": text, "source": 1} for text in sentences]})
    answer = await desk.ask(QUESTION, effort="quick")
    assert desk.state["draft"] == "Oslo has 717,710 inhabitants. [1]"
    assert ([source.title for source in answer.sources], answer.unsupported) == (["Oslo"], [])


async def test_its_wrong_figure_is_caught_without_a_judge(desk):
    desk.script(write={"sentences": [{"sentence": "Oslo has 950,000 inhabitants.", "source": 1}]})
    answer = await desk.ask(QUESTION, effort="quick")
    assert desk.steps == ["write"]
    assert "950,000" in answer.unsupported[0]


@pytest.mark.parametrize("reply", [{"sentences": []}, ("Oslo is big.", "Very big.")])
async def test_the_sources_are_quoted_when_it_writes_nothing_usable(desk, reply):
    desk.script(write=reply)
    answer = await desk.ask(QUESTION, effort="quick")
    assert ("717,710" in answer.text, answer.retryable) == (True, True)
    assert "The model returned no answer." in answer.notes


async def test_it_is_not_asked_what_is_new(desk, web):
    await desk.ask(QUESTION, effort="quick", watch=True)
    web.add("Census", "The census counts 730,000 inhabitants in Oslo.")
    answer = await desk.ask(QUESTION, effort="quick", watch=True, seen=desk.state["newly_seen"])
    assert desk.steps == ["write", "write"]
    assert ("730,000" in answer.text, "717,710" in answer.text) == (True, False)
