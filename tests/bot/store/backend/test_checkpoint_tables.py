"""The contract test for what `checkpoint_tables` knows of the tables of LangGraph's savers."""

from typing import TypedDict

from langgraph.graph import START, StateGraph

from bot.settings import Settings
from bot.store.backend.checkpoint_tables import rewrite_checkpoints, stored_threads
from bot.store.backend.checkpoints import open_persistence
from bot.store.backend.database import open_database


class State(TypedDict):
    plain: str
    listed: list[str]  # Postgres keeps these in another table than plain strings


def redacted(value):
    if isinstance(value, dict):
        return {key: redacted(each) for key, each in value.items()}
    if isinstance(value, list):
        return [redacted(each) for each in value]
    return "gone" if value == "secret" else value


async def test_a_rewrite_reaches_every_value_of_one_thread_and_no_other(storage, tmp_path):
    settings = Settings(data_dir=tmp_path, **storage)
    async with (
        open_database(settings) as database,
        open_persistence(settings) as persistence,
    ):
        saver = persistence.saver()
        builder = StateGraph(State).add_node("echo", lambda state: state).add_edge(START, "echo")
        threads = {name: {"configurable": {"thread_id": name}} for name in ("one", "other")}
        for config in threads.values():
            await builder.compile(saver).ainvoke({"plain": "secret", "listed": ["secret"]}, config)
        before = {
            name: str([each async for each in saver.alist(threads[name])]) for name in threads
        }

        await rewrite_checkpoints(saver, database, "one", redacted)

        after = {name: str([each async for each in saver.alist(threads[name])]) for name in threads}
        assert "secret" in before["one"]
        assert after == {"one": before["one"].replace("secret", "gone"), "other": before["other"]}
        if not storage:
            assert sorted(await stored_threads(saver)) == ["one", "other"]
