"""What each MCP tool is called, and which of them `MCP_SAFE_TOOLS` means."""

import json
import logging
import re
from collections.abc import Collection, Sequence
from pathlib import Path
from uuid import uuid4

from pydantic import TypeAdapter

log = logging.getLogger(__name__)

Given = dict[str, dict[str, str]]  # by server, the name that the model uses for each of its tools


class ToolNames:
    """A tool keeps its name across restarts, so an approval reaches the server it was meant for."""

    def __init__(self, servers: Sequence[str], reserved: Collection[str], file: Path) -> None:
        self._servers, self._reserved, self._file = servers, reserved, file
        self._given: Given = {s: names for s, names in _read(file).items() if s in servers}

    def assign(self, server: str, tools: Sequence[str]) -> dict[str, str]:
        """Name a server's tools. A name that is taken gets the server's name in front."""
        before = self._given.get(server)
        names = {tool: name for tool, name in (before or {}).items() if name not in self._reserved}
        self._given[server] = names
        taken = {*self._reserved, *(n for given in self._given.values() for n in given.values())}
        for tool in tools:
            if tool not in names:
                names[tool] = _free_name(server, tool, taken)
                taken.add(names[tool])
        if names != before:
            self._save()
        return names

    def meant_by(self, entry: str) -> tuple[str, str] | None:
        """Return the server and tool that an entry of `MCP_SAFE_TOOLS` means, if that is sure.

        A bare name is the tool of the first server that offers it. While the tools of an earlier
        server have never been seen, it stands for none.
        """
        for server in self._servers:
            forms = (f"{server}:", f"{_prefix(server)}:", f"{_prefix(server)}_")
            if form := next((form for form in forms if entry.startswith(form)), None):
                if server not in self._given:
                    return None
                if tool := self._tool_of(server, entry.removeprefix(form)):
                    return server, tool
        for server in self._servers:
            if server not in self._given or entry in self._reserved:
                return None
            if tool := self._tool_of(server, entry):
                return server, tool
        return None

    def _tool_of(self, server: str, name: str) -> str | None:
        tools = self._given[server]
        return name if name in tools else next((t for t in tools if _legal(t) == name), None)

    def _save(self) -> None:
        draft = self._file.with_suffix(f".{uuid4().hex}")
        try:
            draft.parent.mkdir(parents=True, exist_ok=True)
            draft.write_text(json.dumps(self._given, indent=1))
            draft.replace(self._file)
        except OSError as error:
            log.warning("The names of MCP tools could not be saved: %s", error)


def _read(file: Path) -> Given:
    try:
        return TypeAdapter(Given).validate_json(file.read_bytes())
    except (OSError, ValueError):
        return {}


def _legal(name: str) -> str:
    return re.sub(r"[^A-Za-z0-9_-]", "_", name)[:64]


def _prefix(server: str) -> str:
    return (re.sub(r"[^A-Za-z0-9_]", "_", server).lstrip("0123456789_") or "mcp")[:20]


def _free_name(server: str, tool: str, taken: Collection[str]) -> str:
    """Return a name that every provider accepts, and that hides no other tool."""
    name = _legal(tool)
    if name not in taken and name[:1].isalpha():
        return name
    name = f"{_prefix(server)}_{name}"
    numbered = (f"{name[:58]}_{number}" for number in range(2, len(taken) + 3))
    return next(each for each in (name[:64], *numbered) if each not in taken)
