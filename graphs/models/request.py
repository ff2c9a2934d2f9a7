"""A request to a model, with its conversation in the shape that every provider accepts."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from langchain_core.messages import AIMessage, BaseMessage, HumanMessage, SystemMessage, ToolMessage
from pydantic import BaseModel

UNREADABLE = "The model's reply could not be read."
_NO_RESULT = "This call was interrupted and has no result."


@dataclass(frozen=True)
class ModelRequest:
    messages: Sequence[BaseMessage]
    tools: Sequence[dict[str, Any]] = ()
    schema: type[BaseModel] | None = None
    max_tokens: int | None = None


def tagged_prompt(instructions: str, closing: str = "", /, **parts: str) -> list[BaseMessage]:
    """Return a prompt in which each part that has any text stands between tags of its name."""
    tagged = [f"<{name}>\n{text}\n</{name}>" for name, text in parts.items() if text]
    text = "\n\n".join([*tagged, closing] if closing else tagged)
    return [SystemMessage(instructions), HumanMessage(text)]


def well_formed(messages: Sequence[BaseMessage], no_result: str = _NO_RESULT) -> list[BaseMessage]:
    """Follow each tool call with exactly one result, and drop empty turns.

    Stop, a fork or a trimmed history can part a call from its result, which is a 400 everywhere.
    """
    shaped: list[BaseMessage] = []
    waiting: list[str] = []
    for message in messages:
        if isinstance(message, ToolMessage):
            if message.tool_call_id in waiting:
                waiting.remove(message.tool_call_id)
                shaped.append(message)
            continue
        shaped += [ToolMessage(no_result, tool_call_id=call_id) for call_id in waiting]
        calls = message.tool_calls if isinstance(message, AIMessage) else []
        waiting = [call["id"] or "" for call in calls]
        if message.content or calls:
            shaped.append(message)
    return shaped + [ToolMessage(no_result, tool_call_id=call_id) for call_id in waiting]


def with_instruction(messages: Sequence[BaseMessage], instruction: str) -> list[BaseMessage]:
    """Return the messages with more in the system message. Many chat templates allow only one."""
    if messages and isinstance(messages[0], SystemMessage):
        return [SystemMessage(f"{messages[0].text}\n\n{instruction}"), *messages[1:]]
    return [SystemMessage(instruction), *messages]
