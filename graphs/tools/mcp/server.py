"""One MCP server and the session that is kept open to it."""

import asyncio
import logging
from collections import deque
from collections.abc import Callable, Coroutine, Mapping
from contextlib import suppress
from typing import Any, TypeVar

from mcp import Client, MCPError, types
from mcp.client.subscriptions import SubscriptionLost
from mcp.shared.exceptions import ConnectionClosedError, SessionNotFoundError
from mcp.types.version import MODERN_PROTOCOL_VERSIONS

from graphs.errors import Failure
from graphs.tools.mcp.config import Connection, expanded, secrets_in
from graphs.tools.mcp.faults import ServerDown, why_down
from graphs.tools.mcp.transports import over_http, over_stdio

log = logging.getLogger(__name__)

T = TypeVar("T")

STARTING_SECONDS = 300
"""The first `npx` or `uvx` downloads the server before it starts."""
_CONNECTING_SECONDS = 30
_PING_SECONDS = 20
_MOST_PAGES = 100
_RESUBSCRIBE_SECONDS = 30
_SESSION_ENDED = (ConnectionClosedError, SessionNotFoundError, ServerDown)


class Server:
    """Connects on first use, and again when the session has ended. A call is never sent twice."""

    def __init__(self, name: str, connection: Connection, variables: Mapping[str, str]) -> None:
        self.name = name
        self.tools: list[types.Tool] | None = None
        """None until it has answered once."""
        self.on_tools: Callable[[], None] = lambda: None
        self._connection, self._variables = connection, variables
        self._keeper: asyncio.Task[None] | None = None  # runs `_keep`
        self._client: Client | None = None
        self._settled = asyncio.Event()  # the session is open, or has failed to open
        self._wake = asyncio.Event()  # the keeper should list the tools again, or close
        self._is_closing = False
        self._calls = 0  # in flight
        self._reason = ""  # why the last session ended
        self._status = 0  # of the last HTTP request
        self._stderr: deque[str] = deque(maxlen=40)

    async def connect(self) -> Client:
        """Return the open client, or raise `ServerDown`. A start goes on if its caller leaves."""
        if self._keeper and self._is_closing:
            await asyncio.wait([self._keeper])
        if not self._keeper or self._keeper.done():
            self._settled, self._is_closing = asyncio.Event(), False
            self._keeper = asyncio.create_task(self._keep())
        await self._settled.wait()
        if not self._client:
            raise ServerDown(self._reason)
        return self._client

    async def call(self, tool: str, arguments: dict[str, Any]) -> types.CallToolResult:
        client = await self.connect()
        if not await self._is_alive(client):
            if client is self._client:
                await self.close()
            client = await self.connect()
        self._calls += 1
        try:
            return await self._while_open(client.call_tool(tool, arguments))
        except _SESSION_ENDED:
            lost = f"The MCP server {self.name} stopped during the call. It may still have acted."
            raise Failure(lost) from None
        except (MCPError, RuntimeError) as error:  # the second: it wants input that we cannot give
            raise Failure(self._without_secrets(str(error))) from None
        finally:
            self._calls -= 1

    async def close(self) -> None:
        if not self._keeper:
            return
        if not self._client and not self._is_closing:
            self._keeper.cancel()
        self._is_closing = True
        self._wake.set()
        await asyncio.wait([self._keeper])

    async def _is_alive(self, client: Client) -> bool:
        """Ping the server before a call, since a failed call would not tell whether it ran."""
        try:
            # A server that does one thing at a time answers late while it is busy.
            async with asyncio.timeout(None if self._calls else _PING_SECONDS):
                await self._while_open(_ping(client))
        except MCPError as error:
            return not isinstance(error, _SESSION_ENDED)
        except Exception:
            return False
        return True

    async def _while_open(self, request: Coroutine[Any, Any, T]) -> T:
        """Raise `ServerDown` if the transport fails while the request waits."""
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
        """Hold the session, which must be left by the task that entered it."""
        seconds = STARTING_SECONDS if "command" in self._connection else _CONNECTING_SECONDS
        self._reason = "It was shut down."
        self._stderr.clear()
        self._status = 0
        try:
            async with asyncio.timeout(seconds) as handshake, self._new_client() as client:
                handshake.reschedule(None)
                await self._serve(client, seconds)
        except Exception as error:
            said = list(self._stderr)
            self._reason = why_down(error, self._connection, said, self._status, seconds)
        finally:
            self._client = None
            self._settled.set()

    async def _serve(self, client: Client, seconds: float) -> None:
        """Offer the client until it is closed, and list the tools again when they change."""
        subscription = asyncio.create_task(self._subscribe(client))
        try:
            while not self._is_closing:
                self._wake.clear()
                async with asyncio.timeout(seconds):
                    self.tools = await _list_tools(client)
                self.on_tools()
                self._client = client
                self._settled.set()
                await self._wake.wait()
        finally:
            subscription.cancel()

    def _new_client(self) -> Client:
        """Make a client for the current protocol, or else the earlier one that the server knows."""
        connection = expanded(self._connection, self._variables)
        return Client(
            over_http(connection, self._on_status)
            if "url" in connection
            else over_stdio(connection, self._on_stderr),
            mode="legacy" if connection["transport"] == "sse" else "auto",
            message_handler=self._on_message,
            validate_tool_results=False,  # by then the tool has acted, and its result is wanted
            cache=None,
        )

    async def _subscribe(self, client: Client) -> None:
        """Listen for changed tools. A current server tells of them only when it is asked to."""
        tools = client.server_capabilities.tools
        while client.protocol_version in MODERN_PROTOCOL_VERSIONS and tools and tools.list_changed:
            with suppress(MCPError, SubscriptionLost):
                async with client.listen(tools_list_changed=True) as changes:
                    self._wake.set()  # they may have changed while nobody listened
                    async for _ in changes:
                        self._wake.set()
            await asyncio.sleep(_RESUBSCRIBE_SECONDS)

    async def _on_message(self, message: object) -> None:
        if isinstance(message, types.ToolListChangedNotification):
            self._wake.set()

    def _on_status(self, status: int) -> None:
        self._status = status

    def _on_stderr(self, line: str) -> None:
        self._stderr.append(said := self._without_secrets(line))
        log.debug("MCP server %s: %s", self.name, said)

    def _without_secrets(self, text: str) -> str:
        for secret in secrets_in(self._connection, self._variables):
            text = text.replace(secret, "…") if len(secret) >= 6 else text
        return text[:2000]


async def _ping(client: Client) -> None:
    if client.protocol_version in MODERN_PROTOCOL_VERSIONS:  # which have no ping
        await client.session.send_discover(client.protocol_version)
    else:
        await client.session.send_ping()


async def _list_tools(client: Client) -> list[types.Tool]:
    if not client.server_capabilities.tools:
        return []
    tools, cursor = [], None
    for _ in range(_MOST_PAGES):
        page = await client.list_tools(cursor=cursor)
        tools += page.tools
        if not (cursor := page.next_cursor):
            break
    return tools
