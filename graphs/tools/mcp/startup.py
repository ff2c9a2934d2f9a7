"""Starts the MCP servers that `MCP_CONFIG` names, and offers their tools while Footnote runs."""

import asyncio
import logging
from collections.abc import AsyncIterator, Collection, Mapping
from contextlib import asynccontextmanager
from pathlib import Path
from typing import TYPE_CHECKING

from langchain_core.tools import BaseTool
from tenacity import AsyncRetrying, RetryCallState, retry_if_exception_type, wait_fixed

from graphs.tools.mcp.config import read_servers
from graphs.tools.mcp.faults import ServerDown
from graphs.tools.mcp.names import ToolNames

if TYPE_CHECKING:
    from graphs.tools.mcp.server import Server
    from graphs.tools.mcp.toolbox import Toolbox

log = logging.getLogger(__name__)

LISTING_SECONDS = 15
"""How long Footnote's own start waits for the servers. A slower one joins when it is ready."""
RETRY_SECONDS = 60


@asynccontextmanager
async def joined(
    path: Path,
    tools: list[BaseTool],
    *,
    safe: Collection[str],
    reserved: Collection[str],
    audience: str,
    variables: Mapping[str, str],
    names_file: Path,
) -> AsyncIterator["Toolbox"]:
    """Keep the servers' tools in `tools`. A server that is down joins when it comes up."""
    # The SDK takes a while to import, and most installations have no server.
    from graphs.tools.mcp.server import Server
    from graphs.tools.mcp.toolbox import Toolbox

    servers = [Server(name, entry, variables) for name, entry in read_servers(path).items()]
    taken = {*reserved, *(tool.name for tool in tools)}
    names = ToolNames([server.name for server in servers], taken, names_file)
    toolbox = Toolbox(servers, names, safe, tools, audience)
    tried = {server: asyncio.Event() for server in servers}
    joining = [asyncio.create_task(_join(server, tried[server])) for server in servers]
    try:
        await _wait_for_first_tries(tried)
        # Only now, so that names go to servers in the file's order and not to the quickest.
        toolbox.update()
        for server in servers:
            server.on_tools = toolbox.update
        yield toolbox
    finally:
        for task in joining:
            task.cancel()
        await asyncio.gather(*(server.close() for server in servers))


async def _join(server: "Server", tried: asyncio.Event) -> None:
    """Connect to a server, however long it is down. `tried` is set after the first attempt."""
    warned: set[str] = set()

    def warn(state: RetryCallState) -> None:
        reason = str(state.outcome and state.outcome.exception())
        if reason not in warned:
            log.warning("MCP server %s is down, so its tools are left out. %s", server.name, reason)
        warned.add(reason)
        tried.set()

    when_down = retry_if_exception_type(ServerDown)
    retrying = AsyncRetrying(retry=when_down, wait=wait_fixed(RETRY_SECONDS), before_sleep=warn)
    await retrying(server.connect)
    tried.set()


async def _wait_for_first_tries(tried: Mapping["Server", asyncio.Event]) -> None:
    try:
        async with asyncio.timeout(LISTING_SECONDS):
            for event in tried.values():
                await event.wait()
    except TimeoutError:
        slow = ", ".join(server.name for server, event in tried.items() if not event.is_set())
        log.warning("Going on without these MCP servers until they have started: %s", slow)
