"""`langgraph dev`, driven through its SDK."""

import asyncio
import shutil
import sys
from contextlib import suppress
from pathlib import Path

import httpx
import pytest
from langgraph_sdk import get_client

from tests.bot.worker import environment
from tests.servers.postgres import free_port

PLAN = {"question": "Make me a 10 km plan"}
INPUTS = {
    "assistant": {"messages": [{"role": "user", "content": "6*7"}]},
    "research": {"question": "How does Footnote check citations?", "effort": "deep"},
    "coach": PLAN,
    "planner": PLAN,
}


@pytest.fixture
async def studio(tmp_path, unavailable):
    if not (program := shutil.which("langgraph", path=Path(sys.executable).parent)):
        unavailable("the extra `studio` is not installed")
    shutil.copy(Path(__file__).parents[2] / "langgraph.json", tmp_path)
    settings = {"llm_provider": "none", "approve_tools": "calculate"}
    quiet = {"langgraph_cli_no_analytics": 1, "langgraph_no_version_check": "true"}
    options = [
        "--no-browser",
        "--no-reload",
        "--allow-blocking",
        "--port",
        str(port := free_port()),
    ]
    process = await asyncio.create_subprocess_exec(
        program, "dev", *options, env=environment(settings | quiet)
    )
    client = get_client(url=f"http://127.0.0.1:{port}")
    while process.returncode is None:
        with suppress(httpx.TransportError):
            await client.assistants.search()
            break
        await asyncio.sleep(0.2)
    yield client
    process.kill()
    await process.wait()


async def test_each_graph_runs_pauses_and_forks(studio):
    async def exercise(name):
        thread = (await studio.threads.create())["thread_id"]
        assert "__interrupt__" in await studio.runs.wait(thread, name, input=INPUTS[name])
        first = (await studio.threads.get_history(thread, limit=50))[-2]
        ended = await studio.runs.wait(thread, name, command={"resume": {"choice": "approve"}})
        assert "__interrupt__" not in ended

        edit = (
            {"messages": [{"role": "user", "content": "6*8"}]}
            if name == "assistant"
            else {"question": "Make a 5 km plan"}
        )
        fork = await studio.threads.update_state(
            thread, edit, checkpoint=first["checkpoint"], as_node="__start__"
        )
        forked = await studio.runs.wait(thread, name, checkpoint=fork["checkpoint"])
        assert ("6*8" if name == "assistant" else "5 km") in str(forked["__interrupt__"])
        assert (await studio.assistants.get_graph(name))["nodes"]
        return str(ended)

    results = await asyncio.gather(*map(exercise, INPUTS))
    assert [
        words in text
        for words, text in zip(["42", "citations", "Saved", "Saved"], results, strict=True)
    ] == [True] * 4
