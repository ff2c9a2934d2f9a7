"""The SDK's transports, made to keep what a server says when it fails."""

import asyncio
import os
import threading
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from typing import Any

import httpx2
from mcp import StdioServerParameters, stdio_client
from mcp.client.sse import sse_client
from mcp.client.streamable_http import streamable_http_client

from graphs.tools.mcp.config import Connection

_TIMEOUT = httpx2.Timeout(30, read=300)
_MAX_EVENT_BYTES = 32_000_000  # a whole result, with its files, is one event


@asynccontextmanager
async def over_stdio(
    connection: Connection, on_stderr: Callable[[str], None]
) -> AsyncIterator[Any]:
    """Start the server's command, and pass on each line of its standard error."""
    reading, writing = os.pipe()

    def read() -> None:
        with os.fdopen(reading, encoding="utf-8", errors="replace") as stderr:
            for line in filter(None, map(str.strip, stderr)):
                on_stderr(line)

    reader = threading.Thread(target=read, daemon=True)
    reader.start()
    try:
        with os.fdopen(writing, "w") as stderr:
            parameters = StdioServerParameters.model_validate(connection)
            async with stdio_client(parameters, stderr) as streams:
                yield streams
    finally:
        await asyncio.to_thread(reader.join, 0.5)


@asynccontextmanager
async def over_http(connection: Connection, on_status: Callable[[int], None]) -> AsyncIterator[Any]:
    """Reach the server's URL, and pass on the status of each request, which the SDK hides."""
    url, headers = connection["url"], connection.get("headers")
    if connection["transport"] == "sse":
        async with sse_client(url, headers, max_sse_event_size=_MAX_EVENT_BYTES) as streams:
            yield streams
        return

    async def note(response: httpx2.Response) -> None:
        if response.request.method == "POST":
            on_status(response.status_code)

    client = httpx2.AsyncClient(headers=headers, timeout=_TIMEOUT, event_hooks={"response": [note]})
    transport = streamable_http_client(url, http_client=client, max_sse_event_size=_MAX_EVENT_BYTES)
    async with client, transport as streams:
        yield streams
