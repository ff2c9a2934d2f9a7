"""Reduces a provider's reply to plain text and well-formed tool calls."""

import json
import re
import uuid

from langchain_core.messages import AIMessage, AIMessageChunk, ToolCall

from graphs.models.cutoffs import Cutoff, cutoff_of
from graphs.models.failures import BadReply, Cause
from graphs.models.providers import passback
from graphs.models.reasoning import has_marker, without_half_marker, without_thinking
from graphs.text.unicode import storable

# Providers want these back with the tool calls that they came with.
_KEPT_WITH_CALLS = ("reasoning_content", "__gemini_function_call_thought_signatures__")
_KEPT_METADATA = ("model_name", "model_provider", "finish_reason", "incomplete_details")
_CALL = "<tool_call>"
_UNUSABLE: dict[Cutoff, Cause] = {
    "length": "cut_off",
    "filter": "declined",
    "recitation": "declined",
    "fault": "junk",
}


def visible(partial: str, *, starts_in_thought: bool = False) -> str:
    """Return what may be shown of a reply that is still arriving."""
    if starts_in_thought and not has_marker(partial):
        return ""
    text = without_thinking(without_half_marker(partial))
    return "" if _CALL.startswith(text[: len(_CALL)]) else text


def tidy(raw: AIMessage, model: str, *, has_tools: bool) -> AIMessage:
    """Return the reply to store. Raises `BadReply` if it has no text and no whole tool call."""
    text = storable(without_thinking(raw.text or _refusal_in(raw))).strip()
    calls, cutoff = raw.tool_calls, cutoff_of(raw)
    has_written_calls = has_tools and not calls and text.startswith(_CALL)
    if cutoff and (calls or raw.invalid_tool_calls or has_written_calls or not text):
        # Arguments that parse may still be only some of those that the model meant.
        raise BadReply(_UNUSABLE[cutoff])
    if has_written_calls:
        calls, text = _calls_written_as_text(text), ""
    if raw.invalid_tool_calls or _has_half_a_call(raw) or not all(call["name"] for call in calls):
        raise BadReply("junk")
    if not text and not calls:
        feedback = raw.response_metadata.get("prompt_feedback") or {}
        raise BadReply("declined" if feedback.get("block_reason") else "junk")
    extras, metadata = raw.additional_kwargs, raw.response_metadata
    kept = {key: extras[key] for key in _KEPT_WITH_CALLS if key in extras}
    return AIMessage(
        text,
        # Servers reuse ids, and a graph's state would take the new message for an edit.
        id=str(uuid.uuid4()),
        tool_calls=_with_distinct_ids(calls),
        additional_kwargs=(kept | passback.to_store(raw, model)) if calls else {},
        response_metadata={key: metadata[key] for key in _KEPT_METADATA if key in metadata},
        usage_metadata=raw.usage_metadata,
    )


def _refusal_in(raw: AIMessage) -> str:
    """Return the words of a model's refusal, which OpenAI sends apart from the text."""
    holders = [raw.additional_kwargs, *(block for block in raw.content if isinstance(block, dict))]
    return "".join(holder.get("refusal") or "" for holder in holders)


def _has_half_a_call(raw: AIMessage) -> bool:
    """Return True if a streamed call's arguments broke off.

    LangChain closes their brackets, so that 25 would pass for 2500.
    """
    try:
        for chunk in raw.tool_call_chunks if isinstance(raw, AIMessageChunk) else ():
            json.loads(chunk["args"] or "{}", strict=False)
    except ValueError:
        return True
    return False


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
        is_usable = given not in seen and re.fullmatch(r"\S+", given)
        call_id = given if is_usable else f"call_{uuid.uuid4().hex[:24]}"
        seen.add(call_id)
        distinct.append(ToolCall(name=call["name"], args=call["args"], id=call_id))
    return distinct
