"""The tools of all the MCP servers, as LangChain tools."""

import asyncio
import logging
from collections.abc import Collection, Iterator, Sequence
from typing import Any

from langchain_core.tools import BaseTool, ToolException
from mcp import types

from graphs.errors import Failure
from graphs.models.tools import declaration
from graphs.sources.store import ToolResult
from graphs.tools.mcp.faults import ServerDown
from graphs.tools.mcp.names import ToolNames
from graphs.tools.mcp.results import read_result
from graphs.tools.mcp.server import Server

log = logging.getLogger(__name__)


class McpTool(BaseTool):
    server: Server
    remote_name: str

    # `StructuredTool` would keep an argument called `config` for itself.
    async def _arun(self, /, *_: Any, **arguments: Any) -> tuple[str, ToolResult]:
        try:
            returned = await self.server.call(self.remote_name, arguments)
        except ServerDown as down:
            problem = f"{self.name} failed, since the MCP server {self.server.name} is down."
            raise ToolException(f"{problem} {down}") from None
        except Failure as failure:
            raise ToolException(f"{self.name} failed. {failure}") from None
        result = await asyncio.to_thread(read_result, self.name, returned)
        if returned.is_error:
            raise ToolException(result.text)
        return result.text, ToolResult(attachments=[file.stored() for file in result.files])

    def _run(self, *_: Any, **__: Any) -> None:
        raise NotImplementedError("An MCP tool runs only through `ainvoke`.")


class Toolbox:
    """Keeps the servers' tools in `tools`, as servers come up or change what they offer."""

    def __init__(
        self,
        servers: Sequence[Server],
        names: ToolNames,
        safe: Collection[str],
        tools: list[BaseTool],
        audience: str,
    ) -> None:
        self.servers, self.names = servers, names
        self.left_out: dict[str, str] = {}
        """The reason for each tool that cannot be offered, by name."""
        self._safe, self._tools, self._audience = safe, tools, audience

    def tools_of(self, server: Server) -> list[McpTool]:
        return [t for t in self._tools if isinstance(t, McpTool) and t.server is server]

    def update(self) -> None:
        """Offer the tools that the servers have now, in place of those offered before."""
        # Names come first, since what a safe entry means depends on every server's tools.
        names = {
            server.name: self.names.assign(server.name, [tool.name for tool in server.tools])
            for server in self.servers
            if server.tools is not None
        }
        safe = set(map(self.names.meant_by, self._safe))
        offered = [
            t for s in self.servers for t in self._usable_tools(s, names.get(s.name, {}), safe)
        ]
        self._tools[:] = [*(t for t in self._tools if not isinstance(t, McpTool)), *offered]

    def _usable_tools(
        self, server: Server, names: dict[str, str], safe: Collection[object]
    ) -> Iterator[McpTool]:
        for remote in {tool.name: tool for tool in server.tools or ()}.values():
            tool = McpTool(
                name=names[remote.name],
                description=remote.description or remote.title or "",
                args_schema={"properties": {}} | remote.input_schema,
                response_format="content_and_artifact",
                handle_tool_error=True,
                metadata={
                    "needs_approval": (server.name, remote.name) not in safe,
                    "audience": self._audience,
                },
                tags=["remote"],
                server=server,
                remote_name=remote.name,
            )
            if not (fault := _fault_in(tool, remote)):
                yield tool
            elif tool.name not in self.left_out:
                log.warning("The MCP tool %s is left out. %s", tool.name, fault)
                self.left_out[tool.name] = fault


def _fault_in(tool: McpTool, remote: types.Tool) -> str:
    """Say why a tool cannot be offered, or return an empty string."""
    if remote.execution and remote.execution.task_support == "required":
        return "It runs only as a background task, which Footnote does not support."
    try:
        declaration(tool)
    except Exception as error:  # An outside schema can be malformed in any way.
        return f"Its schema is faulty: {error}"
    return ""
