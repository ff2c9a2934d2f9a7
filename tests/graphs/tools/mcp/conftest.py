import asyncio
import json
import os
from contextlib import AsyncExitStack

import pytest

from graphs.evidence import MEMBERS
from graphs.tools.mcp import startup as mcp


class Joined:
    def __init__(self, tools, toolbox):
        self.tools, self.toolbox = tools, toolbox

    def __getitem__(self, name):
        return next((tool for tool in self.tools if tool.name == name), None)

    async def call(self, name, /, **args):
        return await self[name].ainvoke(
            {"type": "tool_call", "id": "1", "name": name, "args": args}
        )

    async def until_offered(self, name):
        async with asyncio.timeout(60):
            while not self[name]:  # noqa: ASYNC110 (the list has no event)
                await asyncio.sleep(0.02)


@pytest.fixture
async def join(tmp_path, monkeypatch):
    """Joins the servers given, as one start of Footnote does."""
    monkeypatch.setattr(mcp, "LISTING_SECONDS", 60)
    async with AsyncExitStack() as stack:

        async def join(servers, safe=(), **variables):
            (config := tmp_path / "mcp.json").write_text(json.dumps({"mcpServers": servers}))
            joining = mcp.joined(
                config,
                tools := [],
                safe=safe,
                reserved=["search"],
                audience=MEMBERS,
                variables=variables,
                names_file=tmp_path / "names.json",
            )
            return Joined(tools, await stack.enter_async_context(joining))

        yield join


@pytest.fixture
async def listen():
    """Starts a command, and waits until it listens on `port`."""
    processes = []

    async def listen(port, *command, **environment):
        environment = {"PATH": os.environ["PATH"], **environment}
        processes.append(await asyncio.create_subprocess_exec(*command, env=environment))
        while processes[-1].returncode is None:
            try:
                (await asyncio.open_connection("127.0.0.1", port))[1].close()
                return processes[-1]
            except OSError:
                await asyncio.sleep(0.05)
        raise AssertionError(f"{command} ended")

    yield listen
    for process in processes:
        if process.returncode is None:
            process.kill()
        await process.wait()
