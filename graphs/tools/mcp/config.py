"""Reads `MCP_CONFIG`."""

import json
import logging
import re
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from graphs.errors import Failure
from graphs.reading.encoding import decode

log = logging.getLogger(__name__)

_VARIABLE = re.compile(r"\$\{(?:env:)?(\w+)(?::-([^}]*))?\}")
_EXAMPLE = '{"mcpServers": {"NAME": {"command": "…", "args": []}}}, or with "url" for HTTP'
_FIELDS = {
    **dict.fromkeys(("command", "cwd", "url", "serverUrl"), (str, "a string")),
    **dict.fromkeys(("env", "headers"), (dict, "an object")),
    "args": (list, "a list"),
}

Connection = dict[str, Any]


def read_servers(path: Path) -> dict[str, Connection]:
    try:
        document = json.loads(decode(path.expanduser().read_bytes()))
    except OSError as error:
        raise Failure(f"Cannot read MCP_CONFIG ({path}): {error.strerror}.") from None
    except json.JSONDecodeError as error:
        raise Failure(f"MCP_CONFIG is not JSON: {error.msg}, line {error.lineno}.") from None
    servers = isinstance(document, dict) and document.get("mcpServers", document.get("servers"))
    if not isinstance(servers, dict) or not all(isinstance(s, dict) for s in servers.values()):
        raise Failure(f"MCP_CONFIG must have the form {_EXAMPLE}.")
    return {name: _connection(name, s) for name, s in servers.items() if not s.get("disabled")}


def _connection(name: str, server: dict[str, Any]) -> Connection:
    for key, (kind, described) in _FIELDS.items():
        if server.get(key) is not None and not isinstance(server[key], kind):
            raise Failure(f"The server {name} in MCP_CONFIG must have {described} as its {key}.")
    if server.get("command"):
        given = {key: server[key] for key in ("command", "args", "env", "cwd") if server.get(key)}
        return {"transport": "stdio", "args": [], **given}
    if url := server.get("url") or server.get("serverUrl"):
        is_sse = "sse" in (server.get("type"), server.get("transport"))
        transport = "sse" if is_sse else "streamable_http"
        return {"transport": transport, "url": url, "headers": server.get("headers")}
    raise Failure(f"The server {name} in MCP_CONFIG needs a command or a url: {_EXAMPLE}.")


def expanded(connection: Connection, variables: Mapping[str, str]) -> Connection:
    """Fill in each `${NAME}` and `${NAME:-default}`, and write numbers as text."""

    def fill(match: re.Match[str]) -> str:
        if (value := variables.get(match[1]) or match[2]) is not None:
            return value
        problem = f"MCP_CONFIG uses ${{{match[1]}}}, which is not set. Set it in .env."
        if "url" in connection:
            raise Failure(problem)
        log.warning("%s", problem)  # It may be meant for a shell, or the server may not need it.
        return match[0]

    def within(value: Any) -> Any:
        if isinstance(value, dict):
            return {key: within(item) for key, item in value.items() if item is not None}
        if isinstance(value, list):
            return [within(item) for item in value]
        return _VARIABLE.sub(fill, value if isinstance(value, str) else json.dumps(value))

    return dict(within(connection))


def secrets_in(connection: Connection, variables: Mapping[str, str]) -> Iterator[str]:
    """Yield the values that must be cut from a server's own messages before they are shown."""
    for match in _VARIABLE.finditer(json.dumps(connection)):
        yield variables.get(match[1], "")
    for key in ("env", "headers"):
        yield from map(str, (connection.get(key) or {}).values())
