"""A real MCP server: on standard input, or over HTTP on the port that it is given."""

import sys

from mcp.server.fastmcp import FastMCP

server = FastMCP("tickets", log_level="ERROR", port=int(sys.argv[1]) if sys.argv[1:] else 0)


@server.tool()
def close_ticket(number: int) -> str:
    """Close a ticket."""
    return f"Closed ticket {number}."


@server.tool()
def search(words: str) -> str:
    """Find tickets."""
    return f"Ticket 7 mentions {words}."


if __name__ == "__main__":
    server.run("streamable-http" if sys.argv[1:] else "stdio")
