"""Files, follow-ups and storage, through the assistant on its real stores."""

import re
from contextlib import AsyncExitStack
from uuid import uuid4

import pytest
from sqlalchemy import func, select

from bot.engine import open_engine
from bot.settings import Settings
from bot.store.erasure.forget import forget_thread
from graphs.assistant.state import question
from graphs.attachments import File
from graphs.context import Person, Place
from graphs.sources.files import attach
from graphs.sources.supplied import for_question
from graphs.timeline.checkpoints import latest
from graphs.timeline.history import Departure, departure
from graphs.timeline.passage_saver import passages
from tests.bot.office import colleague
from tests.graphs.research.script import researcher
from tests.graphs.research.test_evidence import chapters, first_and_last
from tests.servers.model import Call, ModelServer
from tests.servers.search import SearchServer

pytestmark = pytest.mark.slow

BOOK = File("F1", "valves.md", "https://files.example/valves.md", chapters(30))
RESEARCH = {"name": "research"}


class Thread:
    def __init__(self, engine, model, web):
        self.engine, self.model, self.web = engine, model, web

    def conversation(self, thread="t"):
        return self.engine.conversation(thread, Person(), Place())

    async def ask(self, text, *files, thread="t", **extras):
        conversation, key = self.conversation(thread), uuid4().hex
        for file in files:
            await attach(conversation.context.database, thread, file)
        extras |= await for_question(text, files, conversation.context)
        return await conversation.ask(key, [question(key, text, **extras)])

    @property
    def prompt(self):
        """The last one from which an answer could be written."""
        texts = [request.text for request in self.model.requests]
        return [t for t in texts if t.startswith("You are Footnote") or "Write the answer" in t][-1]

    async def stored_passages(self, thread):
        async with self.engine.context.database.connect() as connection:
            size = func.sum(func.length(passages.c.json))
            return await connection.scalar(select(size).where(passages.c.thread == thread)) or 0


@pytest.fixture
async def thread_with(tmp_path):
    async with AsyncExitStack() as stack:
        model = await stack.enter_async_context(ModelServer())
        web = await stack.enter_async_context(SearchServer())
        model.respond = lambda r: first_and_last(r) if r.schema == "Points" else colleague(r)
        web.add("Oslo", "Oslo is the capital of Norway. Oslo has 717,710 inhabitants.")

        async def make(**settings):
            settings |= {"data_dir": tmp_path, "llm_retries": 0, "check_with_model": False}
            opening = open_engine(Settings(**model.settings | web.settings | settings))
            return Thread(await stack.enter_async_context(opening), model, web)

        yield make


def facts_in(prompt):
    return re.findall(r"Fact (\d+\.\d)", prompt)


async def test_a_file_is_read_whole_in_every_turn_and_stored_once(thread_with):
    thread, every = await thread_with(), facts_in(BOOK.text)
    await thread.ask("Summarise this", BOOK)
    assert facts_in(thread.prompt) == every
    once = await thread.stored_passages("t")

    for text in ("When is valve 301 serviced?", "And valve 2905?"):
        answer = await thread.ask(text, handoff=RESEARCH)
        assert facts_in(thread.prompt.partition("\n\nQuestion:")[0]) == every
        assert answer.claims[0].passages[0]["origin"] == "file"

    assert await thread.stored_passages("t") < 1.2 * once
    saver = thread.engine.persistence.saver()
    for table, column in (("checkpoints", "checkpoint"), ("writes", "value")):
        holding = f"SELECT count(*) FROM {table} WHERE instr({column}, CAST('Fact 17.2' AS BLOB))"
        assert await saver.conn.execute_fetchall(holding) == [(0,)]


async def test_a_fork_keeps_its_evidence_when_the_original_is_forgotten(thread_with):
    thread = await thread_with()
    await thread.ask("How many inhabitants has Oslo?")
    point = await latest(thread.engine.persistence.saver(), "t")
    await thread.conversation("fork").branch_from("t", Departure(point=point))

    await forget_thread(thread.engine, "t")

    assert await thread.stored_passages("t") == 0
    thread.model.script("Dear HR, Oslo has 717,710 inhabitants [1].")
    answer = await thread.ask("Rewrite that for HR", thread="fork")
    assert [source.title for source in answer.sources] == ["Oslo"]
    assert "717,710" in answer.claims[0].passages[0]["text"]


@pytest.mark.parametrize("handoff", [RESEARCH, {}], ids=["research", "assistant"])
async def test_a_passage_edited_in_history_replaces_what_later_searches_find(thread_with, handoff):
    thread = await thread_with(research_early_draft=False)

    def search_twice(request):
        if request.schema == "Reflection" and "Norway" not in request.text.rpartition("Already")[2]:
            return {"sufficient": False, "queries": ["Norway"]}
        searches = len(re.findall("Found:", request.text))
        again = Call("search", query=["Oslo", "Norway"][searches % 2])
        return researcher(request) or (again if searches < 2 else "It is the capital [1].")

    thread.model.respond = search_twice
    await thread.ask("How large is Oslo", handoff=handoff)
    steps = [step async for step in thread.conversation().history.steps()]
    step = [step for step in steps if step.node in ("search", "act")][-1]
    (field,) = [field for field in step.outputs if "717,710" in str(field.value)]
    fork = thread.conversation("fork")

    await fork.branch_from("t", departure(step, {field.name: "Oslo has 5 inhabitants."}))
    await fork.resume("key")

    assert thread.web.queries.count("Norway") == 2
    assert thread.prompt.count("Oslo has 5 inhabitants") == 1 and "717,710" not in thread.prompt


async def test_the_assistant_summarises_searches_and_opens_a_long_file(thread_with):
    thread = await thread_with(llm_context_tokens=16_000)
    model = thread.model
    model.script(Call("read_source", source="valves.md"))
    model.respond = lambda r: first_and_last(r) if r.schema == "Points" else "It is serviced [1]."
    answer = await thread.ask("Summarise this", BOOK)

    assert "Only the best matches of this file" in model.requests[0].text
    assert facts_in(" ".join(r.text for r in model.requests[1:-1])) == facts_in(BOOK.text)
    assert re.search(r"- Valves\. \[\d+\]$", thread.prompt) and "Fact 29.5" in thread.prompt
    assert "section by section" in " ".join(answer.details)
    assert "only part" not in " ".join(answer.notes)

    model.script(
        Call("search", query="valve 1704", scope="thread"),
        Call("read_source", source="[1]", section="Chapter 21"),
    )
    answer = await thread.ask("And the others?")

    shown = facts_in(thread.prompt)
    assert {"17.4", *(f"21.{p}" for p in range(6))} <= set(shown)
    assert len(shown) == len(set(shown)) and not thread.web.queries
    assert all(len(request.text) < 16_000 * 3.5 for request in model.requests)


async def test_the_assistant_reads_only_links_that_the_thread_has(thread_with):
    thread = await thread_with()
    written = thread.web.add("Bergen", "Bergen was founded in 1070.")
    made_up = thread.web.add("Secret", "Nobody linked to this.")
    calls = [Call("read_source", source=link) for link in (written, made_up)]
    thread.model.script(calls, "Bergen was founded in 1070 [1].")

    answer = await thread.ask(f"What does {written} say")

    assert [source.title for source in answer.sources] == ["Bergen"]
    assert "is not a source in this thread" in thread.prompt
    assert "Nobody linked" not in thread.prompt


async def test_the_assistant_knows_the_documents_and_opens_one_by_its_title(thread_with, tmp_path):
    (folder := tmp_path / "documents").mkdir()
    (folder / "leave.md").write_text("# Leave policy\n\n## Annual\n\nStaff get 27 days.")
    thread = await thread_with(docs_dir=folder)
    wrong = Call("read_source", source="Leave policy", section="Sabbaticals")
    thread.model.script(wrong, Call("read_source", source="leave policy"), "It is 27 days [1].")

    answer = await thread.ask("Tell me about time off")

    assert "Leave policy" in thread.model.requests[0].text
    assert re.search(r'no section "Sabbaticals".*Annual', thread.prompt)
    assert [source.title for source in answer.sources] == ["Leave policy"]


@pytest.mark.parametrize("mode", [{"llm_small": True}, {"llm_provider": "none"}])
async def test_a_long_file_is_searched_with_a_small_model_or_none(thread_with, mode):
    thread = await thread_with(**mode, search_provider="docs")
    await thread.ask("Summarise valves.md.", BOOK, handoff=RESEARCH)

    answer = await thread.ask("Which fact concerns valve 1704?", handoff=RESEARCH)

    assert "1704" in answer.text
    assert all(len(request.text) < 6000 for request in thread.model.requests)


async def test_a_long_file_is_not_preloaded_to_the_brim(thread_with):
    context = (await thread_with()).conversation().context
    book = File("F2", "long.md", "https://files.example/long.md", chapters(400))
    await attach(context.database, "t", book)
    assert len((await for_question("Summarise this.", [book], context))["passages"]) == 10
    assert len((await for_question("Which chapter?", [book], context))["passages"]) == 30


@pytest.mark.parametrize("handoff", [RESEARCH, {}], ids=["research", "assistant"])
async def test_a_follow_up_is_shown_a_document_as_it_now_stands(thread_with, tmp_path, handoff):
    (folder := tmp_path / "docs").mkdir()
    (folder / "abroad.md").write_text("# Abroad\n\nYou may work abroad for 30 days a year.")
    thread = await thread_with(docs_dir=folder)
    thread.model.script(Call("search", query="work abroad"), "You may work abroad for 30 days [1].")
    await thread.ask("How long may I work abroad?")
    thread.model.script("Yes, for 30 days [1].")
    assert not (await thread.ask("And in Spain?")).notes

    (folder / "abroad.md").write_text("# Abroad\n\nYou may work abroad for 10 days a year.")
    answer = await thread.ask("Are 20 days fine?", handoff=handoff)
    assert ("10 days a year" in thread.prompt, "30 days a year" in thread.prompt) == (True, False)
    assert "Abroad no longer has the text that I cited." in answer.notes

    (folder / "abroad.md").unlink()
    thread.model.requests.clear()
    answer = await thread.conversation().again(uuid4().hex)
    assert not any("days a year" in request.text for request in thread.model.requests)
    assert "I can no longer open the copy of Abroad that I cited." in answer.notes


async def test_a_file_that_is_sent_again_can_be_compared_with_its_earlier_version(thread_with):
    thread = await thread_with()
    old, new = (
        File(f"F{fee}", "offer.md", f"https://files.example/{fee}", f"The fee is {fee} euros.")
        for fee in (4350, 3900)
    )
    await thread.ask("What is the fee?", old)
    thread.model.script(
        Call("read_source", source="offer.md (earlier version)"),
        "The fee is 3900 euros [1]. Before, the fee was 4350 euros [2].",
    )
    answer = await thread.ask("What changed?", new)
    assert "offer.md (earlier version)" in thread.model.requests[-2].text
    assert [source.title for source in answer.sources] == ["offer.md", "offer.md (earlier version)"]
    assert not answer.unsupported

    await thread.ask("And now?", File("F3", "offer.md", "https://files.example/3", "It is free."))
    assert "(earlier version): The fee is 4350" not in thread.prompt


async def test_a_follow_up_is_shown_what_was_added_to_a_cited_passage(thread_with, tmp_path):
    (folder := tmp_path / "docs").mkdir()
    (folder / "cars.md").write_text(text := "# Cars\n\nA permit costs 40 euros.")
    thread = await thread_with(docs_dir=folder)
    thread.model.script(Call("search", query="permit"), "A permit costs 40 euros [1].")
    await thread.ask("What does a permit cost?")

    (folder / "cars.md").write_text(f"{text} Update: it is now free.")
    await thread.ask("And for six months?")
    assert "it is now free" in thread.prompt


async def test_the_model_lists_a_folder_and_searches_within_it(thread_with, folder):
    thread = await thread_with(docs_dir=folder)
    thread.model.script(
        Call("list_documents", within="hr"),
        Call("search", query="Are iguanas given a desk in Paraguay?", within="hr", since="2001"),
        "Everyone gets £400 for a desk [1].",
    )

    (source,) = (await thread.ask("Hm?")).sources

    assert (
        "2 documents:\n- documents/hr/equipment.md: Equipment, 20" in thread.model.requests[1].text
    )
    assert "Nothing matches well" in thread.model.requests[2].text
    assert (source.source, source.path) == ("documents", "hr/equipment.md")
