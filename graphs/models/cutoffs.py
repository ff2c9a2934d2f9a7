"""Replies that a service ended early: telling why, marking them, and joining a continuation."""

import re
from typing import Literal

from langchain_core.messages import AIMessage, BaseMessage, HumanMessage

Cutoff = Literal["length", "filter", "recitation", "fault"]

MAX_REPLY_TOKENS = 16_000
MAX_REPLY_CHARS = 4 * MAX_REPLY_TOKENS

_FINISH_REASONS: dict[Cutoff, str] = {
    "length": r"length|max_(output_)?tokens|context_window",
    "recitation": r"recitation",
    "filter": r"filter|safety|prohibited|blocklist|spii|language|guardrail|sensitive|refusal",
    "fault": r"error|abort|insufficient|malformed|unexpected|too_many|enforcement|^other",
}
_EXPLANATIONS: dict[Cutoff, str] = {
    "length": "the model reached its length limit",
    "filter": "the provider's content filter stopped the reply",
    "recitation": "the provider stopped the reply for repeating published text",
    "fault": "the provider ended the reply early",
}
_ANCHOR_CHARS = 40
_LEAST_OVERLAP = 8


def cutoff_of(reply: AIMessage) -> Cutoff | None:
    """Return why the service ended the reply, or None if the model finished it."""
    metadata = reply.response_metadata
    incomplete = metadata.get("incomplete_details") or {}  # as the Responses API puts it
    reason = str(incomplete.get("reason") or metadata.get("finish_reason")).lower()
    return next((cut for cut, words in _FINISH_REASONS.items() if re.search(words, reason)), None)


def marked(text: str, cutoff: Cutoff) -> str:
    """Return the text with a mark in its unfinished sentence, to be seen wherever that is."""
    return f"{text} (cut off here: {_EXPLANATIONS[cutoff]})"


def cutoff_note(text: str) -> str:
    """Return small print for a text that `marked` made, or else "".

    The mark itself may be edited or left out later.
    """
    cutoff = next((each for each in _EXPLANATIONS if marked("", each) in text), None)
    return f"This answer was cut off: {_EXPLANATIONS[cutoff]}." if cutoff else ""


def asking_for_the_rest(text: str) -> list[BaseMessage]:
    """Return the messages that ask a model to go on after `text`.

    The words that it repeats show where to join, even in the middle of a number.
    """
    last_words = text[-_ANCHOR_CHARS:]
    return [
        AIMessage(text),
        HumanMessage(
            "Your reply was cut off. Write the rest of it and nothing else, with no tool call. "
            f"Start by repeating exactly its last characters, which were: {last_words}"
        ),
    ]


def spliced(text: str, rest: str) -> str:
    """Return `text` with its continuation. What the continuation repeats is kept once."""
    if not rest or rest in text:
        return text
    _, anchor, new = rest.partition(text[-_ANCHOR_CHARS:])
    if anchor and text.endswith(rest[: len(rest) - len(new)]):
        return text + new
    for size in range(min(len(text), _ANCHOR_CHARS), 0, -1):
        is_whole_words = text[-size - 1 : -size].isspace() and not rest[size : size + 1].isalnum()
        if rest.startswith(text[-size:]) and (size >= _LEAST_OVERLAP or is_whole_words):
            return text + rest[size:]
    if anchor:
        return text + new
    return text + rest if rest[0] in ".,;:!?)" else f"{text} {rest}"
