"""Keeps a tool that a service refuses from breaking the calls that offer it."""

import logging
import re
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass, field, replace

from graphs.models.client import Request
from graphs.models.failures import ModelError
from graphs.models.history import with_instruction
from graphs.models.tool_schemas import Declaration, name_of, plainer

log = logging.getLogger(__name__)

Tools = Sequence[Declaration]
IsRefused = Callable[[Tools], Awaitable[bool]]

_BY_POSITION = re.compile(
    r"(?:function_?declarations|tools)[\[.](\d+)(?!\]?\.function_?decl)", re.I
)
_BY_NAME = re.compile(r"schema for (?:function|tool) ['\"`]([\w-]+)", re.IGNORECASE)
_TOO_MANY = re.compile(r"(?:maximum (?:length|number of items is)|at most) (\d+)", re.IGNORECASE)
_MAY_BE_A_TOOL = re.compile(r"schema|grammar|declaration|an invalid argument", re.IGNORECASE)
_HARMLESS = {
    "type": "function",
    "function": {"name": "wait", "parameters": {"type": "object", "properties": {}}},
}


@dataclass
class ToolRefusals:
    """A refused tool is sent in a plainer form. If that is refused too, it is left out."""

    plain: set[str] = field(default_factory=set)
    left_out: dict[str, str] = field(default_factory=dict)
    """The reason for each, by name."""

    def applied(self, request: Request) -> Request:
        tools = [
            plainer(tool) if name_of(tool) in self.plain else tool
            for tool in request.tools
            if name_of(tool) not in self.left_out
        ]
        if len(tools) == len(request.tools):
            return replace(request, tools=tools)
        names = ", ".join(name for name in map(name_of, request.tools) if name in self.left_out)
        notice = f"These tools exist, but you cannot use them. Say so if one is needed: {names}."
        return replace(request, tools=tools, messages=with_instruction(request.messages, notice))

    async def learn(self, sent: Tools, error: ModelError, is_refused: IsRefused) -> bool:
        """Whether the refusal was about some of the tools, which will now be sent otherwise."""
        if error.cause != "refused" or not sent:
            return False
        if surplus := _past_the_limit(sent, error.reason):
            self._leave_out(surplus, error)
            return True
        refused = _named(sent, error.reason)
        may_be_a_tool = _MAY_BE_A_TOOL.search(error.reason)
        if not refused and may_be_a_tool and not await is_refused([_HARMLESS]):
            refused = await _search(sent, is_refused)
        self.plain.update(map(name_of, refused))
        self._leave_out([tool for tool in refused if plainer(tool) == tool], error)
        return bool(refused)

    def _leave_out(self, tools: Tools, error: ModelError) -> None:
        for name in map(name_of, tools):
            log.warning("The tool %s is left out, since it was refused: %s", name, error.detail)
            self.left_out[name] = error.detail


def _past_the_limit(sent: Tools, reason: str) -> Tools:
    """Those with the largest schemas, which Footnote's own tools are not."""
    limit = re.search(r"['`]tools['`]|function declarations", reason) and _TOO_MANY.search(reason)
    return sorted(sent, key=lambda tool: len(str(tool)))[int(limit[1]) :] if limit else []


def _named(sent: Tools, reason: str) -> Tools:
    positions, names = set(map(int, _BY_POSITION.findall(reason))), _BY_NAME.findall(reason)
    return [tool for at, tool in enumerate(sent) if at in positions or name_of(tool) in names]


async def _search(tools: Tools, is_refused: IsRefused) -> Tools:
    """Find the refused tools by halves, for a service that does not name them."""
    if not await is_refused(tools):
        return []
    if not (half := len(tools) // 2):
        return tools
    return [*await _search(tools[:half], is_refused), *await _search(tools[half:], is_refused)]
