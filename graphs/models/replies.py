"""Reduces a provider's reply to plain text and well-formed tool calls."""

import json
import re
import uuid
from collections.abc import Collection

from langchain_core.messages import AIMessage, ToolCall

from graphs.models.failures import BadReply

# Providers want these back with the tool calls that they came with.
_KEPT_WITH_CALLS = ("reasoning_content", "__gemini_function_call_thought_signatures__")
_KEPT_METADATA = ("model_name", "model_provider", "finish_reason")
_BLOCKED = {"content_filter", "safety", "prohibited_content", "recitation", "blocklist", "spii"}
_OPEN, _CLOSE = "<think>", "</think>"
_CALL = "<tool_call>"


def without_thinking(text: str) -> str:
    """Drop leading reasoning. A tag later in the text is something the model is talking about."""
    text = text.lstrip()
    if text.startswith(_OPEN):
        return text.partition(_CLOSE)[2].lstrip()
    # Some chat templates open the block themselves, so that only its end is in the reply.
    thought, closed, rest = text.partition(f"\n{_CLOSE}")
    return rest.lstrip() if closed and _OPEN not in thought else text


def visible(partial: str) -> str:
    """What may be shown of a reply that is still arriving."""
    text = without_thinking(partial)
    hidden = _OPEN.startswith(text) or _CALL.startswith(text[: len(_CALL)])
    return "" if hidden else text


def tidy(raw: AIMessage, tools: Collection[str]) -> AIMessage:
    """Raises `BadReply` if there is neither text nor a readable tool call."""
    text = _storable(without_thinking(raw.text or raw.additional_kwargs.get("refusal") or ""))
    calls = raw.tool_calls
    if tools and not calls and text.startswith(_CALL):
        calls, text = _calls_written_as_text(text), ""
    if raw.invalid_tool_calls or not all(call["name"] for call in calls):
        raise BadReply("junk")
    if not text and not calls:
        raise BadReply("declined" if _was_blocked(raw) else "junk")
    extras, metadata = raw.additional_kwargs, raw.response_metadata
    return AIMessage(
        text,
        # Servers reuse ids, and a graph's state would take the new message for an edit.
        id=str(uuid.uuid4()),
        tool_calls=_with_distinct_ids(calls),
        additional_kwargs={key: extras[key] for key in _KEPT_WITH_CALLS if calls and key in extras},
        response_metadata={key: metadata[key] for key in _KEPT_METADATA if key in metadata},
        usage_metadata=raw.usage_metadata,
    )


def _storable(text: str) -> str:
    """Without NULs and half surrogate pairs, which databases refuse."""
    whole = text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
    return whole.replace("\0", "").strip()


def _was_blocked(raw: AIMessage) -> bool:
    feedback = raw.response_metadata.get("prompt_feedback") or {}
    reason = str(raw.response_metadata.get("finish_reason")).lower()
    return reason in _BLOCKED or bool(feedback.get("block_reason"))


def _calls_written_as_text(text: str) -> list[ToolCall]:
    """Read the calls that a server passed on unparsed, as it does with a wrong chat template."""
    calls = []
    for block in text.split(_CALL)[1:]:
        try:
            written = json.loads(block.partition("</tool_call>")[0])
            calls.append(ToolCall(name=written["name"], args=dict(written["arguments"]), id=None))
        except (ValueError, KeyError, TypeError, RecursionError):
            raise BadReply("junk") from None
    return calls


def _with_distinct_ids(calls: list[ToolCall]) -> list[ToolCall]:
    seen: set[str] = set()
    distinct = []
    for call in calls:
        given = call["id"] or ""
        usable = given not in seen and re.fullmatch(r"\S+", given)
        call_id = given if usable else f"call_{uuid.uuid4().hex[:24]}"
        seen.add(call_id)
        distinct.append(ToolCall(name=call["name"], args=call["args"], id=call_id))
    return distinct
