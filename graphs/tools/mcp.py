"""Tools from the MCP servers that `MCP_CONFIG` names."""

import asyncio
import json
import logging
import re
from collections.abc import AsyncIterator, Collection
from contextlib import asynccontextmanager
from pathlib import Path
from typing import Any

from langchain_core.tools import BaseTool

from graphs.errors import Failure
from graphs.reading.encoding import decode

log = logging.getLogger(__name__)

LISTING_SECONDS = 15
RETRY_SECONDS = 60
_EXAMPLE = '{"mcpServers": {"NAME": {"command": "…", "args": []}}}, or with "url" for HTTP'

Connection = dict[str, Any]


def read_servers(path: Path) -> dict[str, Connection]:
    try:
        document = json.loads(decode(path.expanduser().read_bytes()))
    except OSError as error:
        raise Failure(f"Cannot read MCP_CONFIG ({path}): {error.strerror}.") from None
    except json.JSONDecodeError as error:
        raise Failure(f"MCP_CONFIG is not JSON: {error.msg}, line {error.lineno}.") from None
    servers = (
        document.get("mcpServers", document.get("servers")) if type(document) is dict else None
    )
    if not isinstance(servers, dict) or not all(isinstance(s, dict) for s in servers.values()):
        raise Failure(f"MCP_CONFIG must have the form {_EXAMPLE}.")
    return {name: _connection(name, s) for name, s in servers.items() if not s.get("disabled")}


def _connection(name: str, server: dict[str, Any]) -> Connection:
    if "command" in server:
        given: Connection = {
            key: server[key] for key in ("command", "args", "env", "cwd") if key in server
        }
        return {"transport": "stdio", "args": [], **given}
    if url := server.get("url") or server.get("serverUrl"):
        is_sse = "sse" in (server.get("type"), server.get("transport"))
        transport = "sse" if is_sse else "streamable_http"
        return {"transport": transport, "url": url, "headers": server.get("headers")}
    raise Failure(f"The server {name} in MCP_CONFIG needs a command or a url: {_EXAMPLE}.")


async def list_tools(connection: Connection) -> list[BaseTool]:
    """Each call of these opens its own session, so a server may restart at any time."""
    from langchain_mcp_adapters.tools import load_mcp_tools

    async with asyncio.timeout(LISTING_SECONDS):
        return await load_mcp_tools(None, connection=connection)  # type: ignore[arg-type]


@asynccontextmanager
async def joined(
    path: Path, tools: list[BaseTool], *, safe: Collection[str], reserved: Collection[str]
) -> AsyncIterator[None]:
    """Add the servers' tools to `tools`. A server that is down joins when it comes up."""
    down = read_servers(path)

    async def join() -> None:
        listings = await asyncio.gather(*map(list_tools, down.values()), return_exceptions=True)
        for server, listing in zip(list(down), listings, strict=True):
            if isinstance(listing, BaseException):
                log.warning("MCP server %s is down, so its tools are left out for now", server)
                continue
            del down[server]
            for tool in listing:
                tool.name = _free_name(server, tool.name, {*reserved, *(t.name for t in tools)})
                tool.metadata = {"needs_approval": tool.name not in safe}
                tools.append(tool)

    async def keep_trying() -> None:
        while down:
            await asyncio.sleep(RETRY_SECONDS)
            await join()

    await join()
    trying = asyncio.create_task(keep_trying())
    try:
        yield
    finally:
        trying.cancel()


def _free_name(server: str, name: str, taken: Collection[str]) -> str:
    """A name that every provider accepts, and that hides no other tool."""
    name = re.sub(r"[^A-Za-z0-9_-]", "_", name)[:64]
    while name in taken or not name[:1].isalpha():
        prefix = re.sub(r"[^A-Za-z0-9_]", "_", server).lstrip("0123456789_") or "mcp"
        name = f"{prefix[:20]}_{name}"[:64]
    return name
