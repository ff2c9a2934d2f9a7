"""One MCP server and the session that is kept open to it."""

import asyncio
import logging
import os
import threading
from collections import deque
from collections.abc import AsyncIterator, Callable, Coroutine, Mapping
from contextlib import asynccontextmanager
from typing import Any, TypeVar

from langchain_mcp_adapters.sessions import create_session
from mcp import ClientSession, McpError, StdioServerParameters, stdio_client, types

from graphs.errors import Failure
from graphs.tools.mcp.config import Connection, expanded, secrets_in
from graphs.tools.mcp.faults import ServerDown, why_down

log = logging.getLogger(__name__)

T = TypeVar("T")

STARTING_SECONDS = 300
"""The first `npx` or `uvx` downloads the server before it starts."""
_CONNECTING_SECONDS = 30
_PING_SECONDS = 20
_MOST_PAGES = 100
_SESSION_ENDED = (types.CONNECTION_CLOSED, 32600)  # The second is the SDK's word for a 404.


class Server:
    """Connects on first use, and again when the session has ended. A call is never sent twice."""

    def __init__(self, name: str, connection: Connection, variables: Mapping[str, str]) -> None:
        self.name = name
        self.tools: list[types.Tool] | None = None
        """None until it has answered once."""
        self.on_tools: Callable[[], None] = lambda: None
        self._connection, self._variables = connection, variables
        self._keeper: asyncio.Task[None] | None = None
        self._session: ClientSession | None = None
        self._settled = asyncio.Event()
        self._wake = asyncio.Event()
        self._is_closing = False
        self._calls = 0
        self._reason = ""
        self._stderr: deque[str] = deque(maxlen=40)

    async def connect(self) -> ClientSession:
        """Raises `ServerDown`. If the caller stops waiting, the server goes on starting."""
        if self._keeper and self._is_closing:
            await asyncio.wait([self._keeper])
        if not self._keeper or self._keeper.done():
            self._settled, self._is_closing = asyncio.Event(), False
            self._keeper = asyncio.create_task(self._keep())
        await self._settled.wait()
        if not self._session:
            raise ServerDown(self._reason)
        return self._session

    async def call(self, tool: str, arguments: dict[str, Any]) -> types.CallToolResult:
        session = await self.connect()
        if not await self._is_alive(session):
            if session is self._session:
                await self.close()
            session = await self.connect()
        self._calls += 1
        try:
            return await self._while_open(session.call_tool(tool, arguments))
        except McpError as error:
            if error.error.code in _SESSION_ENDED:
                raise Failure(self._lost_in_call) from None
            raise Failure(self._without_secrets(error.error.message)) from None
        except ServerDown:
            raise Failure(self._lost_in_call) from None
        finally:
            self._calls -= 1

    async def close(self) -> None:
        if not self._keeper:
            return
        if not self._session and not self._is_closing:
            self._keeper.cancel()
        self._is_closing = True
        self._wake.set()
        await asyncio.wait([self._keeper])

    @property
    def _lost_in_call(self) -> str:
        return f"The MCP server {self.name} stopped during the call. It may still have acted."

    async def _is_alive(self, session: ClientSession) -> bool:
        """Asked before a call, since a failure afterwards would not tell whether it ran."""
        try:
            # A server that does one thing at a time answers late while it is busy.
            async with asyncio.timeout(None if self._calls else _PING_SECONDS):
                await self._while_open(session.send_ping())
        except McpError as error:
            return error.error.code not in _SESSION_ENDED
        except Exception:
            return False
        return True

    async def _while_open(self, request: Coroutine[Any, Any, T]) -> T:
        """The SDK leaves a request waiting for ever when its transport fails."""
        assert self._keeper
        asking = asyncio.create_task(request)
        try:
            await asyncio.wait([asking, self._keeper], return_when=asyncio.FIRST_COMPLETED)
            if not asking.done():
                raise ServerDown(self._reason)
            return asking.result()
        finally:
            asking.cancel()

    async def _keep(self) -> None:
        """Owns the session, which must be left by the task that entered it."""
        seconds = STARTING_SECONDS if "command" in self._connection else _CONNECTING_SECONDS
        self._reason = "It was shut down."
        self._stderr.clear()
        try:
            async with self._opened() as session:
                async with asyncio.timeout(seconds):
                    hello = await session.initialize()
                while not self._is_closing:
                    self._wake.clear()
                    async with asyncio.timeout(seconds):
                        self.tools = await _list_tools(session) if hello.capabilities.tools else []
                    self.on_tools()
                    self._session = session
                    self._settled.set()
                    await self._wake.wait()
        except Exception as error:
            said = [self._without_secrets(line) for line in list(self._stderr)]
            self._reason = why_down(error, self._connection, said, seconds)
        finally:
            self._session = None
            self._settled.set()

    @asynccontextmanager
    async def _opened(self) -> AsyncIterator[ClientSession]:
        connection = expanded(self._connection, self._variables)
        options: dict[str, Any] = {"message_handler": self._on_message}
        if "url" in connection:
            remote: Any = connection | {"session_kwargs": options}
            async with create_session(remote) as session:
                yield session
            return
        # The adapter's own stdio session would print the server's complaints and not keep them.
        reading, writing = os.pipe()
        reader = threading.Thread(target=self._read_stderr, args=[reading], daemon=True)
        reader.start()
        try:
            with os.fdopen(writing, "w") as stderr:
                process = stdio_client(StdioServerParameters.model_validate(connection), stderr)
                async with process as streams, ClientSession(*streams, **options) as session:
                    yield session
        finally:
            await asyncio.to_thread(reader.join, 0.5)

    def _read_stderr(self, descriptor: int) -> None:
        with os.fdopen(descriptor, encoding="utf-8", errors="replace") as stderr:
            for line in filter(None, map(str.strip, stderr)):
                log.debug("MCP server %s: %s", self.name, self._without_secrets(line))
                self._stderr.append(line)

    async def _on_message(self, message: object) -> None:
        if isinstance(getattr(message, "root", None), types.ToolListChangedNotification):
            self._wake.set()

    def _without_secrets(self, text: str) -> str:
        for secret in secrets_in(self._connection, self._variables):
            text = text.replace(secret, "…") if len(secret) >= 6 else text
        return text[:2000]


async def _list_tools(session: ClientSession) -> list[types.Tool]:
    tools, cursor = [], None
    for _ in range(_MOST_PAGES):
        page = await session.list_tools(params=types.PaginatedRequestParams(cursor=cursor))
        tools += page.tools
        if not (cursor := page.nextCursor):
            break
    return tools
