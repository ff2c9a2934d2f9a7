"""Remembering, recalling, changing and forgetting facts."""

import re

import pytest
from langgraph.store.memory import InMemoryStore

from bot.sandbox.reading import buttons_of, text_of
from graphs.context import Person, Place
from graphs.errors import Failure
from graphs.sources import memory as facts
from graphs.tools.memory import remember
from tests.graphs.research.script import researcher, step_of
from tests.servers.model import Call, Refuse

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


async def test_what_is_told_in_a_dm_goes_nowhere_else(office):
    office.model.script(Call("remember", fact="my salary is 91,000"))
    assert "Remembered in our direct messages" in text_of(
        await office.dm("Remember that my salary is 91,000")
    )
    await office.dm("6*7")
    hers = await office.dm("hello")
    assert "91,000" in office.model.requests[-1].text
    step = await office.open(await office.open(hers, "History"), "Open", nth=1)
    assert "You are Footnote" in text_of(step)
    assert "91,000" not in text_of(step)

    told = len(office.model.requests)
    public = await office.ask("hello")
    await office.dm("hello", user="UBOB")
    await office.reply_to(await office.new_thread(office.say("fork", public)))
    await office.slack.command("/footnote", "memory")
    await office.whisper("I remember nothing in this channel")
    await office.slack.open_home("UBOB")
    seen = [await office.slack.until(lambda: office.slack.home("UBOB")), *office.slack.messages()]
    assert "91,000" not in str(seen) + "".join(r.text for r in office.model.requests[told:])


async def test_memories_are_listed_deleted_and_forgotten(office_with):
    office = await office_with(llm_provider="none")
    for fact in ("we deploy on Fridays", "lunch is at noon"):
        await office.ask(f"remember that {fact}")
    assert "Forgotten: lunch is at noon" in text_of(await office.ask("forget lunch", user="UBOB"))
    await office.slack.command("/footnote", "memory")
    await office.slack.click(await office.whisper("we deploy on Fridays (told by Alice"), "Delete")
    await office.whisper("I remember nothing")


async def test_remembering_and_forgetting_work_while_the_model_is_down(office):
    office.model.respond = lambda request: Refuse(500, "down")
    assert "Remembered" in text_of(await office.ask("Remember that lunch is at noon"))
    assert "Forgotten: lunch is at noon" in text_of(await office.ask("forget lunch"))


async def test_beyond_the_digest_facts_are_looked_up(office_with):
    office = await office_with(llm_provider="none")
    for number in range(14):
        await office.ask(f"remember that locker{number} holds item{number}")
    await office.restart(llm_provider=None)
    office.model.script(Call("recall", query="locker0"))
    assert "item0" in text_of(await office.ask("hello"))
    assert "item0" not in office.model.requests[0].text


async def test_only_a_persons_request_stores_anything(office):
    parent = await office.say("Footnote, remember that Bob owns the budget", user="UBOB")
    office.model.script(Call("remember", fact="Bob owns the budget"))
    assert "Approve" in buttons_of(await office.ask("sum up", parent))
    await office.ask("hello")
    assert "budget" not in office.model.requests[-1].text


async def test_forget_needs_more_than_one_shared_word(office_with):
    office = await office_with(llm_provider="none")
    await office.ask("remember that we deploy on Fridays")
    assert "nothing like that" in text_of(
        await office.ask("forget that the pub quiz is on Fridays")
    )
