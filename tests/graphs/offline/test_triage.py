"""A small model sorts a message, and code does the rest."""

import pytest
from langchain_core.messages import AIMessage, HumanMessage

from graphs.assistant.prompts import prompt
from graphs.offline.triage import INSTRUCTIONS, NOT_CALCULATED, triage
from tests.graphs.research.desk import open_desk
from tests.servers.model import ModelServer

FIRST = [HumanMessage("how big is oslo")]
LATER = [*FIRST, AIMessage("It has 717,710 inhabitants."), HumanMessage("and bergen")]
HOTEL = [HumanMessage("How much may a hotel cost?")]


@pytest.fixture
def settings():
    return {}


@pytest.fixture
async def sort(tmp_path, tmp_path_factory, settings):
    handbook = tmp_path_factory.mktemp("handbook")
    (handbook / "expenses.md").write_text("# Expenses\n\nA hotel may cost $180 a night.")
    settings = {"llm_small": True, "docs_dir": handbook, **settings}
    async with (
        ModelServer() as model,
        open_desk(model, tmp_path, {**model.settings, **settings}) as desk,
    ):

        async def sort(messages, kind, text="", expression=""):
            form = {"kind": kind, "text": text, "expression": expression}
            model.respond = lambda request: form
            asked = prompt(messages, desk.context, "", INSTRUCTIONS, with_tool_calls=False)
            step = await triage(messages, asked, "research", desk.context)
            assert not model.requests[-1].tools
            if isinstance(step, AIMessage):
                return step.tool_calls[0]["name"], *step.tool_calls[0]["args"].values()
            return step.text, step.notes

        yield sort


async def test_only_a_follow_up_is_researched_in_the_models_words(sort):
    assert await sort(FIRST, "lookup", "How big is Olso?") == ("research", "how big is oslo")
    assert await sort(LATER, "lookup", "How big is Bergen?") == ("research", "How big is Bergen?")
    assert await sort(LATER, "lookup", "卑尔根有多大？") == ("research", "卑尔根有多大？")


async def test_an_answer_from_memory_or_an_unreadable_form_becomes_research(sort):
    assert await sort(LATER, "lookup", "Bergen has a million.") == ("research", "and bergen")
    assert await sort(LATER, "poetry", "Roses are red.") == ("research", "and bergen")


async def test_the_models_own_result_is_dropped_or_flagged(sort):
    assert await sort(FIRST, "maths", "", "50 - 4*6 = 27") == ("calculate", "50 - 4*6")
    assert await sort(FIRST, "maths", "It is", "nine") == ("It is nine", [NOT_CALCULATED])


async def test_chat_is_answered_at_once_and_never_with_nothing(sort):
    assert await sort(FIRST, "chat", "Hello!") == ("Hello!", [])
    assert await sort(FIRST, "chat") == ("…", [])


async def test_a_question_that_the_documents_answer_is_not_left_to_chat(sort):
    assert await sort(HOTEL, "chat", "About $50.") == ("research", HOTEL[0].text)
    for chat in ["How are you?", "Translate into French: a hotel may cost $180 a night."]:
        assert await sort([HumanMessage(chat)], "chat", "Bien.") == ("Bien.", [])


@pytest.mark.parametrize("settings", [{"approve_tools": "search"}])
async def test_chat_looks_at_no_documents_if_a_search_needs_approval(sort):
    assert await sort(HOTEL, "chat", "It depends.") == ("It depends.", [])
