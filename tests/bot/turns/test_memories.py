"""Changing a remembered fact."""

import re

import pytest
from langgraph.store.memory import InMemoryStore

from bot.sandbox.reading import text_of
from graphs.context import Person, Place
from graphs.errors import Failure
from graphs.sources import memory as facts
from graphs.tools.memory import remember
from tests.graphs.research.script import researcher, step_of
from tests.servers.model import Call

TOM, PRIYA = "my manager is Tom", "my manager is Priya"
ALICE, BOB = Person("UALICE", "Alice"), Person("UBOB", "Bob")


@pytest.fixture
def memory():
    return facts.Memory(InMemoryStore(), Place())


async def kept(memory):
    return {(fact.name, fact.text) for fact in await memory.facts()}


async def test_a_changed_fact_replaces_the_old_one_and_says_so(office):
    office.model.script(Call("remember", fact=TOM))
    await office.dm(f"Remember that {TOM}")
    asked = len(office.model.requests)
    office.model.script(Call("remember", fact=PRIYA, replaces=TOM))
    reply = await office.dm(f"Remember that {PRIYA} now")
    dated = rf"{TOM} \(told by Alice on \d{{4}}-\d\d-\d\d\)"
    assert any(re.search(dated, each.text) for each in office.model.requests[asked:])
    assert re.search(f"It replaces: {dated}", text_of(reply))
    await office.slack.command("/footnote", "memory", channel="DALICE")
    listed = text_of(await office.whisper(f"{PRIYA} (20"))
    assert "Tom" not in listed


@pytest.mark.parametrize(
    ("said", "old", "waits"),
    [
        ("I've moved teams, my manager is Tom now", PRIYA, False),
        ("I've moved teams, my manager is Tom now", "", True),
        ("I've moved teams, my manager is Tom now", "we deploy on Fridays", True),
        ("Is my manager Tom?", PRIYA, True),
        ("Sum up this page about my manager", PRIYA, True),
    ],
)
def test_only_a_persons_own_correction_needs_no_card(said, old, waits):
    assert remember.metadata["needs_approval"]({"fact": TOM, "replaces": old}, said) == waits


async def test_only_the_fact_that_the_model_names_is_replaced(memory):
    for person in (ALICE, BOB):
        await memory.keep(TOM, person)
    with pytest.raises(Failure, match=TOM):
        await memory.keep(PRIYA, ALICE, "my manager")
    assert (await memory.keep(PRIYA, ALICE, "My manager is Tom.")).by == ALICE.id
    await memory.keep("my mentor is Tom", ALICE)
    assert await kept(memory) == {("Bob", TOM), ("Alice", PRIYA), ("Alice", "my mentor is Tom")}


async def test_replacing_works_when_full_and_can_be_repeated(memory, monkeypatch):
    monkeypatch.setattr(facts, "MOST_FACTS", 1)
    await memory.keep(TOM, ALICE)
    line = facts.listed(await memory.facts())
    for replaces in (line, line, PRIYA):
        await memory.keep(PRIYA, ALICE, replaces)
        assert await kept(memory) == {("Alice", PRIYA)}


async def test_research_writes_and_checks_with_memories_and_keeps_them_off_the_web(office):
    fact = "Oslo now has 730,000 inhabitants"
    office.model.script(Call("remember", fact=fact))
    await office.ask(f"Remember that {fact}", user="UBOB")
    office.model.requests.clear()

    def writer(request):
        if step_of(request) != "write":
            return researcher(request)
        return f"{fact} {re.search(r'(.[0-9]+.) Remembered', request.text)[1]}."

    office.model.respond = writer
    answer = await office.reply_to(await office.research("How many inhabitants has Oslo?"))
    assert f"{fact} [1]" in text_of(answer)
    assert "1. Remembered (told by Bob" in text_of(answer).replace("\\", "")
    assert "⚠" not in text_of(answer)
    assert {step_of(r) for r in office.model.requests if fact in r.text} == {"write", "judge"}

    office.model.script({"queries": ["Oslo 730,000"]}, {"queries": []})
    await office.press(answer, "Dig deeper")
    assert "730" not in str(office.web.queries)


async def test_research_that_finds_nothing_gives_what_was_remembered(office):
    office.model.script(Call("remember", fact="the quokka feeder is Priya"))
    await office.ask("Remember that the quokka feeder is Priya")
    answer = await office.reply_to(await office.research("Who is the quokka feeder?"))
    assert "Priya (told by Alice" in text_of(answer)
