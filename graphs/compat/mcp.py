"""Listing an MCP server's tools without keeping a session to it."""

import asyncio

from langchain_core.tools import BaseTool

from graphs.tools import mcp
from graphs.tools.mcp_client.config import Connection


async def list_tools(connection: Connection) -> list[BaseTool]:
    """Each call of these opens its own session, so a server may restart at any time."""
    from langchain_mcp_adapters.tools import load_mcp_tools

    async with asyncio.timeout(mcp.LISTING_SECONDS):
        return await load_mcp_tools(None, connection=connection)  # type: ignore[arg-type]
