"""Each part of the contract, as people meet it in Slack."""

import pytest

from bot.engine import assistant
from bot.sandbox.reading import buttons_of, text_of
from bot.settings import Settings
from bot.store.erasure.forget import forget_person
from bot.store.move_to_postgres import move_to_postgres
from graphs.assistant.specialists import SPECIALISTS
from graphs.errors import Failure
from graphs.plugins.contract import Plugin, SearchSource
from graphs.plugins.registry import LOADED
from graphs.sources.budget import TokenBudget
from graphs.sources.open import open_source
from graphs.sources.search import coverage, find
from tests.bot.listeners.test_history import steps_in
from tests.servers.model import Call

GLOSSARY = "footnote_glossary.plugin"
ROOM = TokenBudget(2000, 10)


def terms(text):
    return [("Team.GLOSSARY", text.encode())]


async def test_the_examples_importer_tool_source_panel_and_erasing(office_with):
    office = await office_with(footnote_plugins=GLOSSARY)
    assert "Line 2 must be" in text_of(await office.dm("", files=terms("A: b\nwrong")))
    assert "everyone: 1" in text_of(await office.dm("", files=terms("SLO: our promised uptime")))
    await office.dm("", user="UBOB", files=terms("RTO: the time to recover"))

    office.model.script(Call("list_terms"))
    assert "RTO, SLO" in text_of(await office.dm("list them"))
    context = office.bot.engine.context
    assert "the team's glossary" in await coverage(context)
    [found] = (await find("SLO", ROOM, context, scope="documents")).passages[:1]
    assert found["text"] == "SLO means our promised uptime."
    assert (await open_source(found["url"], context)).passages == [found]
    context = context.with_permit({"web": {"SLO": "SLO"}})
    assert found not in (await find("SLO", ROOM, context, scope="web")).passages

    await office.idle()
    await forget_person(office.bot.engine, "UALICE")
    await office.slack.command("/footnote", "glossary")
    assert "SLO" not in text_of(await office.whisper("RTO: the time to recover"))
    await office.slack.command("/footnote", "help")
    await office.whisper("define TERM as MEANING")


async def test_a_newer_card_closes_the_same_persons_older_ones_on_its_topic(office_with):
    office = await office_with(footnote_plugins=GLOSSARY, llm_provider="none")
    older = await office.dm("define SLO as a promise")
    kept = [
        await office.dm("define RTO as a time"),
        await office.ask("define SLO as x", user="UBOB"),
    ]
    newer = await office.dm("define slo as a target")
    assert not buttons_of(await office.shows(older, "a newer one"))
    await office.idle()
    assert len(await office.bot.pauses.open_for(None)) == len([*kept, newer])
    assert not office.replies(older)

    answer = await office.press(newer, "Approve")
    history = await office.open(answer, "History")
    step = await office.open(history, "Open", nth=steps_in(history).index("define/confirm"))
    form = await office.open(step, next(b for b in buttons_of(step) if b.startswith("Edit")))
    assert [block["label"]["text"] for block in form["blocks"] if "label" in block] == ["Meaning"]


@pytest.mark.slow
async def test_a_thread_goes_on_after_its_plugin_is_removed(office_with):
    office = await office_with(footnote_plugins=GLOSSARY, llm_provider="none")
    answer = await office.press(await office.dm("define SLO as a promise"), "Approve")
    card = await office.dm("define RTO as a time", answer)
    await office.idle()
    SPECIALISTS.pop()
    assistant.cache_clear()
    assert "Ask again" in text_of(await office.press(card, "Approve"))
    assert "4" in text_of(await office.dm("2 + 2", card))
    assert "think" in steps_in(await office.open(answer, "History"))


async def test_faults_in_a_running_plugin_cost_only_its_own_part(office_with, module):
    module(
        """
        from acme import broken
        from bot.slack_parts import Panel, SlackParts
        SLACK = SlackParts(panels=[Panel(word="acme", title="Acme", show=broken)])
        """,
        "acme_slack",
    )
    module(
        """
        async def broken(*_):
            raise OSError("down")
        async def read(file, context):
            return Imported(markdown=file.read().decode()[::-1])
        PLUGIN = Plugin(
            name="acme",
            sources=[SearchSource(description="the wiki", search=broken)],
            importers=[FileImporter(patterns=["*.rev"], read=read, max_bytes=50)],
            erase=broken,
            slack="acme_slack",
        )
        """
    )
    office = await office_with(footnote_plugins="acme")
    found = await find(
        "Oslo", ROOM, office.bot.engine.context.with_permit({"web": {"Oslo": "Oslo"}})
    )
    assert found.passages and not found.failed
    assert "I could not read the wiki. It failed with OSError." in found.problems

    await office.dm("read it", files=[("a.rev", b"The code word is heron."[::-1])])
    assert "The code word is heron." in office.model.requests[-1].text
    assert "the limit" in text_of(await office.dm("", files=[("b.rev", b"x" * 51)]))

    await office.slack.open_home()
    home = text_of(await office.slack.until(office.slack.home))
    assert "could not be shown" in home and "You, today" in home

    await office.idle()
    with pytest.raises(Failure, match=r"acme could not erase.*down"):
        await forget_person(office.bot.engine, "UALICE")
    assert not await office.bot.threads.recent("UALICE", 5)


async def test_only_an_internal_source_is_sent_words_from_a_channel(office):
    queries = {}

    def source(name, **options):
        async def search(query, context):
            queries[name] = query
            return []

        return SearchSource(description=name, search=search, **options)

    sources = [source("a vendor"), source("the wiki", is_internal=True)]
    LOADED["acme"] = Plugin(name="acme", sources=sources)
    await office.say("The launch is called Heron.", user="UBOB")
    office.model.script(
        Call("read_channel", channel="CGENERAL"), Call("search", query="launch Heron"), "Nothing."
    )
    office.model.asides["WebQueries"] = {"queries": ["launch"]}
    await office.ask("look up the launch")
    assert queries == {"a vendor": "launch", "the wiki": "launch Heron"}


@pytest.mark.slow
async def test_migrate_copies_a_plugins_table(office_with, postgres):
    office = await office_with(footnote_plugins=GLOSSARY)
    await office.dm("", files=terms("SLO: a promise"))
    await office.stop()
    settings = Settings(**office.settings, database_url=postgres.new_database())
    assert (await move_to_postgres(settings))["glossary terms"] == 1


CHECKED = """
    from langgraph.graph import START, StateGraph
    from pydantic import BaseModel
    from graphs.check.graph import CheckState, add_check
    from graphs.check.inputs import CheckInput
    from graphs.specialist import Brief, Report, Specialist

    RULE = {"title": "Rules", "url": "https://acme.example/rules", "origin": "page"}
    RULE["text"] = "Dogs are welcome on Fridays."

    class Arguments(BaseModel):
        question: str

    class State(Brief, Report, CheckState):
        pass

    def build(nest):
        def write(state):
            return {"draft": "Dogs are welcome on Fridays [1].", "verdicts": {}}

        graph = StateGraph(State, output_schema=Report).add_node(write)
        add_check(
            graph,
            nest,
            lambda state, context: CheckInput(state["draft"], [RULE], state["question"]),
            lambda answer, state, context: {"answer": answer.stored()},
        )
        return graph.add_edge(START, "write").add_edge("write", "check")

    PLUGIN = Plugin(name="acme", specialists=[Specialist("rules", "Rules.", Arguments, build)])
"""


async def test_a_plugins_graph_ends_with_the_same_check(office_with, module):
    office = await office_with(footnote_plugins=module(CHECKED))
    office.model.script(Call("rules", question="dogs?"))
    answer = await office.ask("May I bring my dog?")
    assert "https://acme.example/rules" in text_of(answer)
    history = await office.open(answer, "History")
    assert steps_in(history)[2:] == ["rules/write", "check/judge", "rules/check", "rules"]
    assert "Had a model judge 1 statement" in text_of(history)
