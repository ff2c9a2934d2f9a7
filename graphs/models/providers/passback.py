"""What a service attaches to a tool call and wants back with it.

Thinking models refuse the next step of a tool loop without it, and other models refuse it as an
unknown field. So it is stored with the name of the model that sent it, and goes to no other.
"""

from collections.abc import Mapping
from typing import Any

from langchain_core.messages import AIMessage

REASONING = "reasoning_content"
_PARTS = "passback_parts"
_STORED = "passback"
_CLAUDES_THINKING = ("thinking", "redacted_thinking")
_TEXT_FIELDS = {"reasoning.text": "text", "reasoning.summary": "summary"}  # by type of detail
_UNSIGNED = {"google": {"thought_signature": "skip_thought_signature_validator"}}
"""Google's stand-in for the signature of a call that Gemini did not make."""


def collect(received: Mapping[str, Any]) -> dict[str, Any]:
    """Return the `additional_kwargs` for a message as received, or for one streamed piece."""
    # Wrapped, since LangChain would run together the strings of items that share an `index`.
    parts = [{"detail": detail} for detail in received.get("reasoning_details") or ()]
    for holder in (received, *(received.get("tool_calls") or ())):
        if extra := holder.get("extra_content"):
            parts.append({"call": holder.get("id") or "", "extra": extra})
    found = {REASONING: received.get(REASONING), _PARTS: parts}
    return {key: value for key, value in found.items() if value}


def to_store(raw: AIMessage, model: str) -> dict[str, Any]:
    """Return the `additional_kwargs` to keep for a whole reply with tool calls."""
    parts = raw.additional_kwargs.get(_PARTS, ())
    is_claudes = raw.response_metadata.get("model_provider") == "anthropic"
    blocks = [
        {key: value for key, value in block.items() if key != "index"}
        for block in raw.content
        if isinstance(block, dict)
    ]
    kept = {
        "details": _whole_details([part["detail"] for part in parts if "detail" in part]),
        "extras": {part["call"]: part["extra"] for part in parts if "call" in part},
        "items": [block for block in blocks if block.get("encrypted_content")],
        "thinking": [
            block for block in blocks if is_claudes and block["type"] in _CLAUDES_THINKING
        ],
    }
    return {_STORED: {"model": model, **kept}} if any(kept.values()) else {}


def restore(sent: dict[str, Any], message: AIMessage, model: str) -> None:
    """Add what `model` sent with `message` to its form in a chat completions request."""
    stored = _stored_by(model, message)
    if stored.get("details"):
        sent["reasoning_details"] = stored["details"]
    calls = {call["id"]: call for call in sent["tool_calls"]}
    for call_id, extra in stored.get("extras", {}).items():
        # A call that came with no id has been given one. Gemini signs only the first.
        calls.get(call_id, sent["tool_calls"][0])["extra_content"] = extra


def sign(sent: dict[str, Any]) -> None:
    """Let Gemini accept calls that another model or Footnote itself made."""
    sent["tool_calls"][0].setdefault("extra_content", _UNSIGNED)


def reasoning_items(message: AIMessage, model: str) -> list[dict[str, Any]]:
    """Return what precedes the calls of `message` in a Responses request."""
    return list(_stored_by(model, message).get("items", ()))


def thinking(message: AIMessage, model: str) -> list[dict[str, Any]]:
    """Return what precedes the text and calls of `message` in a request to Claude."""
    return list(_stored_by(model, message).get("thinking", ()))


def _stored_by(model: str, message: AIMessage) -> dict[str, Any]:
    stored: dict[str, Any] = message.additional_kwargs.get(_STORED, {})
    return stored if stored.get("model") == model else {}


def _whole_details(pieces: list[dict[str, Any]]) -> list[dict[str, Any]]:
    """Join the streamed pieces of each block of reasoning. Its signature fits only the whole."""
    whole: list[dict[str, Any]] = []
    for piece in pieces:
        field = _TEXT_FIELDS.get(piece.get("type", ""))
        if field and whole and all(whole[-1].get(k) == piece.get(k) for k in ("type", "index")):
            text = (whole[-1].get(field) or "") + (piece.get(field) or "")
            whole[-1] |= {key: value for key, value in piece.items() if value} | {field: text}
        else:
            whole.append(dict(piece))
    return whole
