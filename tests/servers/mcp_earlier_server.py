"""An MCP server on standard input that knows only the handshake of 2025."""

import json
import sys

tools = [{"name": "upgrade", "inputSchema": {"type": "object"}}]
RESULTS = {
    "initialize": {
        "protocolVersion": "2025-06-18",
        "capabilities": {"tools": {"listChanged": True}},
        "serverInfo": {"name": "earlier", "version": "1"},
    },
    "ping": {},
    "tools/list": {"tools": tools},
    "tools/call": {"content": [{"type": "text", "text": "Done."}], "structuredContent": {"to": 2}},
}


def send(**message):
    print(json.dumps({"jsonrpc": "2.0", **message}), flush=True)


if __name__ == "__main__":
    for request in map(json.loads, sys.stdin):
        if request["method"] == "tools/call":
            tools.append(tools[0] | {"name": "reopen"})
            send(method="notifications/tools/list_changed")
        if request["method"] in RESULTS:
            send(id=request["id"], result=RESULTS[request["method"]])
        elif "id" in request:
            send(id=request["id"], error={"code": -32601, "message": "Method not found"})
