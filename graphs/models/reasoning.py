"""Removes the reasoning that a server left in a reply's text."""

import re
from collections.abc import Iterator

_BLOCKS = {
    **{f"<{tag}>": f"</{tag}>" for tag in ("think", "thinking", "thought", "reasoning")},
    "<seed:think>": "</seed:think>",
    "[think]": "[/think]",
    "◁think▷": "◁/think▷",
    "<|channel>thought": "<channel|>",
    "<|start_thinking|>": "<|end_thinking|>",
    "<|begin_of_thought|>": "<|end_of_thought|>",
    "<|channel|>analysis": "<|channel|>final<|message|>",
}
_AROUND_THE_ANSWER = (
    *("<answer>", "</answer>", "<|start_response|>", "<|end_response|>"),
    *("<|begin_of_solution|>", "<|end_of_solution|>", "<|return|>", "<|end|>"),
)
_MARKERS = (*_BLOCKS, *_BLOCKS.values())
_MARKER = re.compile("|".join(map(re.escape, _MARKERS)), re.IGNORECASE | re.ASCII)
_CODE_OR_MARKER = re.compile(rf"(?s:```.*?```)|`[^`\n]*`|({_MARKER.pattern})", _MARKER.flags)
_WRAPPER = "|".join(map(re.escape, _AROUND_THE_ANSWER))
_WRAPPERS = re.compile(rf"^(?:{_WRAPPER})|(?:{_WRAPPER})$", re.IGNORECASE)
_MARKER_START = re.compile(r"[<\[◁][^<\[◁]*$")
_LONGEST_MARKER = max(map(len, _MARKERS))

# These are served only by their makers, who keep reasoning out of the text.
_CLOSED_FAMILIES = re.compile(r"(?:[\w-]+/)?(?:gpt-\d|o\d|gemini-|claude-)", re.IGNORECASE)


def without_thinking(text: str) -> str:
    """Return the text less its reasoning. A marker in code or mid-sentence stays."""
    text = text.lstrip()
    rest = text[unopened_thought(text) :]
    kept: list[str] = []
    while opening := next(filter(_opens_a_block, _markers(rest)), None):
        kept.append(rest[: opening.start()])
        closer = re.compile(re.escape(_BLOCKS[opening[0].lower()]), re.IGNORECASE)
        closing = closer.search(rest, opening.end())
        rest = rest[closing.end() :].lstrip() if closing else ""
    answer = "".join(kept) + rest
    return text if answer == text else _WRAPPERS.sub("", answer.strip())


def unopened_thought(text: str) -> int:
    """Return the length of leading reasoning of which only the end is marked, or 0.

    Some chat templates open the block themselves, so that the reply starts inside it.
    """
    if text.startswith("analysis") and (end := text.find("assistantfinal")) > 0:
        return end + len("assistantfinal")  # gpt-oss, with its special tokens dropped
    for marker in _markers(text):
        if marker[0].lower() in _BLOCKS:
            break
        before, after = text[: marker.start()], text[marker.end() :]
        if not (before.endswith(" ") and re.match(r" [a-z]|[.,;:)]", after)):
            return marker.end()
    return 0


def may_start_in_thought(model: str) -> bool:
    """Return True unless the model is known to keep reasoning out of its text."""
    return not _CLOSED_FAMILIES.match(model)


def has_marker(text: str) -> bool:
    return bool(_MARKER.search(text) or unopened_thought(text))


def without_half_marker(partial: str) -> str:
    """Return a text that is still arriving, less an ending that may become a marker."""
    tail = _MARKER_START.search(partial, max(len(partial) - _LONGEST_MARKER, 0))
    if tail and any(each.startswith(tail[0].lower()) for each in (*_MARKERS, *_AROUND_THE_ANSWER)):
        return partial[: tail.start()]
    return partial


def _markers(text: str) -> Iterator[re.Match[str]]:
    """Yield the markers that are outside code and outside JSON's strings."""
    if not _MARKER.search(text):
        return
    is_json = text.startswith("{")  # Its strings may quote anything, but never span lines.
    for match in _CODE_OR_MARKER.finditer(text):
        if match[1] and (not is_json or text[match.start() - 1] == "\n"):
            yield match


def _opens_a_block(marker: re.Match[str]) -> bool:
    """Return True for an opening marker at the start of a line or a sentence."""
    before = marker.string[: marker.start()].rstrip(" ")
    return marker[0].lower() in _BLOCKS and before[-1:] in "\n.!?"
