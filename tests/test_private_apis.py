"""Contract tests for what Footnote uses of a library beyond its public API.

Each names the one module that relies on it, which is the one to change if an upgrade fails here.
The model libraries' private methods are tested in `tests/graphs/models/providers`, and the savers'
tables in `tests/bot/store/backend/test_checkpoint_tables.py`.
"""

import io
import sqlite3
import threading
from importlib import import_module
from typing import TypedDict

import pytest
from dotenv.parser import parse_stream
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.config import get_config
from langgraph.graph import START, StateGraph
from langgraph.types import Command, interrupt

from bot.store.backend import sqlite
from graphs import nesting as keys


class State(TypedDict):
    answer: str


async def channels_written(graph, thread):
    saved = await graph.checkpointer.aget_tuple(thread)
    return [channel for _, channel, _ in saved.pending_writes]


async def test_langgraph_uses_the_keys_in_nesting():
    seen = []

    def ask(state):
        seen.append(get_config()["configurable"])
        return {"answer": interrupt("Go on?")}

    builder = StateGraph(State).add_node(ask).add_edge(START, "ask")
    graph, thread = builder.compile(InMemorySaver()), {"configurable": {"thread_id": "t"}}
    values = await graph.ainvoke({"answer": ""}, thread)
    assert values[keys.INTERRUPT][0].value == "Go on?"
    assert await channels_written(graph, thread) == [keys.INTERRUPT]
    paused = (await graph.aget_state(thread)).config
    await graph.ainvoke(Command(resume="yes"), thread)
    writes = (await graph.checkpointer.aget_tuple(paused)).pending_writes
    await graph.ainvoke(None, paused)

    first, resumed, replayed = seen
    assert first[keys.CHECKPOINTER] is graph.checkpointer
    assert not first.get(keys.RESUMING) and resumed[keys.RESUMING]
    assert not resumed.get(keys.REPLAYING) and replayed[keys.REPLAYING]
    assert (keys.RESUME, ["yes"]) in [write[1:] for write in writes]


async def test_langgraph_notes_a_failed_task_in_the_channel_that_nesting_names():
    builder = StateGraph(State).add_node("fail", lambda state: 1 / 0).add_edge(START, "fail")
    graph, thread = builder.compile(InMemorySaver()), {"configurable": {"thread_id": "t"}}
    with pytest.raises(ZeroDivisionError):
        await graph.ainvoke({"answer": ""}, thread)
    assert keys.ERROR in await channels_written(graph, thread)


async def test_aiosqlite_sends_statements_through_the_method_that_store_sqlite_replaces(tmp_path):
    async with sqlite.connect(tmp_path / "a.db") as connection:
        await connection.create_function("thread", 0, threading.get_ident)
        assert await connection.execute_fetchall("SELECT thread()") == [(threading.get_ident(),)]


async def test_store_sqlite_can_roll_back_the_connection_inside_aiosqlite(tmp_path):
    async with sqlite.connect(tmp_path / "a.db") as connection:
        await connection.execute("BEGIN")
        with pytest.raises(sqlite3.OperationalError):
            await connection.execute("SELECT * FROM nowhere")
        assert not connection.in_transaction


def test_huggingface_hub_obeys_the_constant_that_embeddings_hub_sets(monkeypatch):
    from huggingface_hub import constants

    headers = import_module("huggingface_hub.utils._headers")

    monkeypatch.setattr(constants, "HF_HUB_DISABLE_TELEMETRY", True)
    monkeypatch.setattr(
        headers, "detect_agent", lambda: pytest.fail("That would call the public hub.")
    )
    assert "hf_hub/" in headers.build_hf_headers(token=False)["user-agent"]


def test_dotenvs_parser_gives_environment_each_binding_with_its_source():
    good, bad = parse_stream(io.StringIO('A=1\nB="open\n'))
    assert (good.key, good.value, good.error, good.original.string) == ("A", "1", False, "A=1\n")
    assert (bad.error, bad.original.line) == (True, 2)
