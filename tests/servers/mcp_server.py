"""A real MCP server: on standard input, or over HTTP on the port that it is given.

DELAY makes it start slowly, and TOKEN makes it refuse HTTP requests without that bearer token.
"""

import os
import sys
import time

import uvicorn
from mcp.server.mcpserver import Context, Image, MCPServer
from starlette.responses import Response

server = MCPServer("tickets", log_level="ERROR")
closed = []


@server.tool()
def close_ticket(number: int) -> str:
    """Close a ticket."""
    closed.append(number)
    return f"Closed ticket {number}."


@server.tool()
def search(words: str) -> str:
    """Find tickets."""
    return f"Ticket 7 mentions {words}."


@server.tool()
def query(config: str = "") -> str:
    """Say which server this is, and what it has closed."""
    return f"{os.environ.get('NAME', 'tickets')} closed {closed}{config}"


@server.tool()
def export() -> str:
    """Return three megabytes."""
    return "x" * 3_000_000


@server.tool()
def chart() -> Image:
    """Draw the tickets."""
    return Image(data=b"\x89PNG", format="png")


@server.tool()
def crash() -> str:
    """End in the middle of a call."""
    os._exit(1)


@server.tool()
async def upgrade(context: Context) -> str:
    """Gain a tool."""
    server.add_tool(lambda: "Reopened.", "reopen")
    await context.notify_tools_changed()
    return "Upgraded."


def guarded(app, token):
    async def guard(scope, receive, send):
        sent = dict(scope.get("headers", ())).get(b"authorization")
        is_refused = scope["type"] == "http" and token and sent != f"Bearer {token}".encode()
        await (Response(status_code=401) if is_refused else app)(scope, receive, send)

    return guard


if __name__ == "__main__":
    time.sleep(float(os.environ.get("DELAY", 0)))
    if sys.argv[1:]:
        app = guarded(server.streamable_http_app(), os.environ.get("TOKEN"))
        uvicorn.run(app, host="127.0.0.1", port=int(sys.argv[1]), log_level="error")
    else:
        server.run()
