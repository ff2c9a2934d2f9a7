"""What the writer is shown."""

import re

import pytest

from graphs.text.queries import new_queries
from tests.graphs.research.desk import THREAD, gap, passage
from tests.servers.model import Refuse

CAPITAL = "What is the capital of Norway?"


def chapters(count, paragraphs=6):
    """A book in which every paragraph is different, and about 400 characters long."""
    return "\n\n".join(
        f"## Chapter {c}\n\n"
        + "\n\n".join(
            f"Fact {c}.{p} concerns valve {c * 100 + p}. " + f"It is serviced in week {p}. " * 13
            for p in range(paragraphs)
        )
        for c in range(count)
    )


def number_of(text, request):
    return int(re.findall(r"^\[(\d+)\] ", request.text.partition(text)[0], re.MULTILINE)[-1])


def first_and_last(request):
    """Notes on a part, as a model would take them."""
    last = int(re.findall(r"^\[(\d+)\] ", request.text, re.MULTILINE)[-1])
    return {"points": [{"point": "Valves.", "excerpts": [number]} for number in (1, last, 9999)]}


def answer_with(desk, schema, reply):
    """Answers requests for `schema` with `reply(request)`, and the rest as before."""
    usual = desk.model.respond
    desk.model.respond = lambda r: reply(r) if r.schema == schema else usual(r)


@pytest.fixture
def with_documents(desk_with, tmp_path):
    async def make(documents, **settings):
        (folder := tmp_path / "documents").mkdir()
        for name, text in documents.items():
            (folder / f"{name}.md").write_text(f"# {name}\n\n{text}")
        return await desk_with(docs_dir=folder, research_early_draft=False, **settings)

    return make


async def test_a_link_that_fits_is_shown_whole_and_in_order(desk, web):
    link = web.add("Valves", chapters(30).replace("## ", ""))

    answer = await desk.ask(f"Summarise {link}", effort="quick")

    shown = re.findall(r"Fact (\d+\.\d)", desk.prompt("write"))
    assert shown == [f"{c}.{p}" for c in range(30) for p in range(6)]
    assert not answer.notes


async def test_a_summary_of_a_long_link_goes_through_all_of_it(desk_with, web, model):
    desk = await desk_with(llm_context_tokens=16_000)
    link = web.add("Valves", chapters(30).replace("## ", ""))
    answer_with(desk, "ReadThrough", lambda _: {"read_through": [1]})
    answer_with(desk, "Points", first_and_last)

    answer = await desk.ask(f"Summarise {link}")

    parts = [request.text for request in model.requests if request.schema == "Points"]
    assert len(parts) > 1
    assert len(re.findall(r"Fact \d+\.\d", " ".join(parts))) == 180
    written = desk.prompt("write")
    assert "Fact 0.0" in written
    assert f"- Valves. [{2 * len(parts)}]" in written
    assert all(len(request.text) < 16_000 * 3 for request in model.requests)
    assert not answer.notes
    assert "Valves is too long to read at once" in answer.details[0]


async def test_a_part_that_the_model_fails_on_is_named(desk_with, web):
    desk = await desk_with(llm_context_tokens=16_000, turn_max_model_calls=3)
    link = web.add("Valves", chapters(30).replace("## ", ""))
    answer_with(desk, "ReadThrough", lambda _: {"read_through": [1]})
    answer_with(
        desk, "Points", lambda r: Refuse(400) if "part 1 of" in r.text else first_and_last(r)
    )

    answer = await desk.ask(f"Summarise {link}")

    assert "Fact 0.0" in desk.prompt("write")
    assert re.search(r"failed on 1 of .* stopped reading .* after 2 of", " ".join(answer.notes))


async def test_a_question_searches_a_long_link_in_every_round(desk_with, web, model):
    desk = await desk_with(llm_context_tokens=16_000, research_early_draft=False)
    link = web.add("Valves", chapters(30).replace("## ", ""))
    desk.script(plan={"queries": ["valve 1203"], "scope": "thread"}, reflect=gap("valve 2704"))
    answer_with(desk, "ReadThrough", lambda _: {"read_through": []})

    answer = await desk.ask(f"When is the main valve serviced? {link}")

    assert "Fact 12.3" in desk.prompt("write") and "Fact 27.4" in desk.prompt("write")
    assert not web.queries
    assert not any(request.schema == "Points" for request in model.requests)
    assert f"I used only part of {link}, for lack of room." in answer.notes


async def test_a_small_model_sees_a_long_link_at_even_steps(desk_with, web):
    desk = await desk_with(llm_small=True)
    link = web.add("Valves", chapters(30).replace("## ", ""))

    answer = await desk.ask(f"Summarise {link}")

    shown = [int(chapter) for chapter in re.findall(r"Fact (\d+)\.", desk.prompt("write"))]
    assert shown[0] == 0 and shown[-1] >= 20
    assert desk.steps == ["write"] and len(desk.prompt("write")) < 4500
    assert f"I used only part of {link}, for lack of room." in answer.notes


@pytest.mark.parametrize("is_named", [True, False])
async def test_evidence_outlasts_later_rounds(with_documents, is_named):
    """What reflection names stays, however it ranked. So does the best, when it names nothing."""
    others = {f"Pumps {n}": chapters(2).replace("valve", f"pump{n}") for n in range(4)}
    desk = await with_documents(
        {"Valves": chapters(8), **others}, search_provider="docs", evidence_max_tokens=2000
    )
    rounds = iter([("pump0", "pump1"), ("pump2", "pump3")])
    wanted = []

    def reflection(request):
        facts = re.findall(r"concerns valve \d+", request.text)
        wanted.append(facts[-1] if is_named else "concerns valve 301")
        keep = [number_of(wanted[0], request)] if is_named and len(wanted) == 1 else []
        return gap(*next(rounds)) | {"keep": keep}

    answer_with(desk, "Reflection", reflection)

    await desk.ask("valve 301")

    written = desk.prompt("write")
    assert wanted[0] in written and "pump2" in written and "pump3" in written
    assert len(written) < 2000 * 4 + 2000


async def test_reflection_opens_a_section_once(with_documents):
    desk = await with_documents({"Valves": chapters(8), "Key": "Zebra."}, search_provider="docs")
    desk.script(plan={"queries": ["301"]})
    opening = [{"source": 1, "section": "Chapter 6"}, {"source": 999}]
    answer_with(desk, "Reflection", lambda _: gap() | {"open": opening})

    answer = await desk.ask("valve 301")

    shown = re.findall(r"Fact (\d+\.\d)", desk.prompt("write"))
    assert [fact for fact in shown if fact[0] == "6"] == [f"6.{p}" for p in range(6)]
    assert desk.steps == ["plan", "reflect", "reflect", "write", "judge"]
    assert not answer.notes


async def test_a_match_comes_with_its_section_and_its_code_unaltered(with_documents):
    code = "SELECT ARRAY[2,3],\n       scores[1]\n  FROM t;\n[1, 2, 3]"
    text = f"## Joining\n\n{'Two lists are concatenated like this. ' * 10}\n\n```sql\n{code}\n```"
    desk = await with_documents({"Lists": text}, search_provider="docs")

    await desk.ask("concatenated", effort="quick")

    assert code in desk.prompt("write")
    assert "Lists › Joining" in desk.prompt("write")


async def test_a_short_document_comes_whole(with_documents):
    text = "## Hotels\n\nUp to £180.\n\n## Mileage\n\nWe pay 45p."
    desk = await with_documents({"Travel": text}, search_provider="docs")

    await desk.ask("hotels", effort="quick")

    assert "45p" in desk.prompt("write")


async def test_the_planner_knows_the_documents_and_can_keep_to_them(with_documents, web):
    desk = await with_documents({"Leave policy": "Staff in Norway get 27 days of leave."})
    desk.script(plan={"queries": ["leave Norway"], "scope": "documents"})

    await desk.ask("How much leave do we get in Norway?")

    assert "Leave policy" in desk.prompt("plan")
    assert "27 days" in desk.prompt("write")
    assert not web.queries


async def test_the_model_is_told_which_searches_matched_nothing_well(with_documents):
    desk = await with_documents({"Hours": "The office opens at nine."})
    weak = "iguanas welcome office"
    desk.script(plan={"queries": [weak, "office opens"], "scope": "documents"})

    await desk.ask("When can I bring my iguana?")

    for step in ("reflect", "write"):
        assert f"may not say: {weak}\n" in desk.prompt(step)


async def test_the_web_does_not_crowd_out_the_documents(with_documents, web):
    for n in range(5):
        web.add(f"Leave days {n}", chapters(2).replace("valve", f"leave days site{n}"))
    desk = await with_documents({"Policy": "You get 27 days of leave."}, evidence_max_tokens=600)

    await desk.ask("leave days", effort="quick")

    assert "27 days" in desk.prompt("write") and "site" in desk.prompt("write")


async def test_cited_passages_carry_into_a_follow_up_that_shares_no_word(desk, web):
    cited = [passage("Leave", "Staff get 27 days.")]
    desk.script(plan={"queries": [], "scope": "thread"}, write="Everyone gets 27 days [1].")

    answer = await desk.ask("Rewrite that for HR", effort="quick", cited=cited, known=cited)

    assert answer.claims[0].passages == cited
    assert not web.queries


async def test_an_edit_replaces_the_passage_whichever_query_or_round_finds_it(desk_with):
    desk = await desk_with(research_early_draft=False)
    desk.script(
        plan={"queries": ["Oslo", "capital"]}, reflect=({"sufficient": True}, gap("Norway"))
    )
    await desk.ask(CAPITAL)
    history = desk.graph.aget_state_history(THREAD)
    step = await anext(step async for step in history if "reflect" in step.next)
    found = step.values["found"]
    was = found["capital"]["passages"][0]
    edit = {**was, "text": "Oslo has 5 inhabitants.", "edited_by": "Ann", "original": was["text"]}

    update = {"found": {"capital": {**found["capital"], "passages": [edit]}}}
    await desk.run(None, await desk.graph.aupdate_state(step.config, update, as_node="search"))

    written = desk.prompt("write")
    assert written.count("Oslo has 5 inhabitants") == 1 and "717,710" not in written
    assert "Bergen" in written


async def test_queries_that_differ_in_order_are_both_searched(desk, web):
    flights = ["flights Paris to Rome", "flights Rome to Paris"]
    await desk.ask("Which way is cheaper?", effort="deep")

    await desk.decide("edit", arguments={"queries": flights})

    assert sorted(web.queries) == flights
    assert new_queries(flights[1:], searched=flights[:1], limit=5) == flights[1:]
    assert new_queries(["USD/EUR rate"], searched=["EUR/USD rate"], limit=5)
    assert len(new_queries(["Paris Rome", "Rome Paris", "rome, paris?"], limit=5)) == 2
