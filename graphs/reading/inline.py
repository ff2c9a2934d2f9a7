"""Writes struck, raised and lowered text so that it keeps its meaning as plain text."""

import re
from collections.abc import Iterable
from itertools import groupby
from typing import Literal, NamedTuple
from urllib.parse import quote

from graphs.reading.layout import REDACTED
from graphs.text.sentences import split_sentences

Shift = Literal["", "raised", "lowered", "note"]

_RAISED = str.maketrans("0123456789-−–+", "⁰¹²³⁴⁵⁶⁷⁸⁹⁻⁻⁻⁺")
_LOWERED = str.maketrans("0123456789-−–+", "₀₁₂₃₄₅₆₇₈₉₋₋₋₊")
_SIGNED = re.compile(r"[-−–+]?\d+|\d*[-−–+]")
_NOTE_MARK = re.compile(r"[\[(]?(\d{1,3}(?: ?[,–-] ?\d{1,3})*|[a-h])[\])]?")
_ORDINAL = re.compile(r"st|nd|rd|th|e|er|re|ème|o|a|º|ª|TM|SM|\W+")
_ADDRESS = re.compile(r"(?:https?://(?:www\.)?|mailto:)(.{1,600})", re.IGNORECASE)
_ENDS_AN_ADDRESS = re.compile(r"[\s<>()\[\]\"`|]")
_COLOUR = re.compile(r"[\da-fA-F]{6}")
_PRICE = re.compile(r"[$€£] ?\d[\d,]*\Z")
_NUMBER = re.compile(r"(?:\d|[(+−*/=-] ?[\d.]+\))\Z")
_YEAR_OR_SUM = re.compile(r"(?<![\d.,])(?:19|20)\d\d\)?\Z|[$€£¥] ?[\d.,]+\)?\Z|,\d{3}\)?\Z")
_UNIT_OR_VARIABLE = re.compile(
    r"(?:(?<![^\W\d])(?:π?[^\W\d]|[kcmdnµμ]m|ft|in|yd|mi|mc|sin|cos|tan|log)|[^\w\s] ?\w\))\Z"
)
_OPERATOR_BEFORE = re.compile(r"[=×·*+−] ?[\d.,]+\Z")
_FORMULA_AFTER = re.compile(r" ?[=×·*+−/⁄]|[b-z]\b")  # an operator, or the next variable


class TextRun(NamedTuple):
    """Text in one style."""

    text: str
    struck: bool = False
    shift: Shift = ""


def join_runs(runs: Iterable[TextRun]) -> str:
    """Return runs as text such as `~~90~~ 65`, `10⁶`, `CO₂` and `1987 [note 2]`.

    Digits in different styles never run together into one number.
    """
    merged = [
        TextRun("".join(run.text for run in same), *style)
        for style, same in groupby((run for run in runs if run.text), key=lambda run: run[1:])
    ]
    written: list[TextRun] = []
    for index, run in enumerate(merged):
        if run.shift and run.text.strip():
            before = merged[index - 1].text[-24:] if index else ""
            after = merged[index + 1].text[:2] if index + 1 < len(merged) else ""
            gap = " " if run.text[-1].isspace() else ""
            run = TextRun(_shifted(run.text.strip(), run.shift, before, after) + gap, run.struck)
        written.append(run)
    parts = [
        (struck, "".join(run.text for run in same))
        for struck, same in groupby(written, key=lambda run: run.struck)
    ]
    return "".join(
        _struck_between(parts, index) if struck else text
        for index, (struck, text) in enumerate(parts)
    )


def raised(text: str) -> str:
    return text.translate(_RAISED) if _SIGNED.fullmatch(text) else _spelled("^", text)


def lowered(text: str) -> str:
    return text.translate(_LOWERED) if _SIGNED.fullmatch(text) else _spelled("_", text)


def is_blacked_out(ink: str, ground: str) -> bool:
    """Return True if text of colour `ink` is lost on a dark `ground`. Both are like `1F1F1F`."""
    if not (_COLOUR.fullmatch(ink) and _COLOUR.fullmatch(ground)):
        return False
    pairs = list(zip(bytes.fromhex(ink), bytes.fromhex(ground), strict=True))
    return all(abs(a - b) < 32 for a, b in pairs) and min(b for _, b in pairs) < 160


def link_after(label: str, address: str) -> str:
    """Return what follows a link's words: its address in brackets, unless the words give it."""
    address = address.strip()
    if not (found := _ADDRESS.fullmatch(address)) or not label.strip() or REDACTED in label:
        return ""
    if found[1].rstrip("/").lower() in "".join(label.lower().split()):
        return ""
    return f" ({_ENDS_AN_ADDRESS.sub(lambda sign: quote(sign[0]), address)})"


def note_mark(label: object) -> str:
    return f"[note {label}]"


def strike(text: str) -> str:
    """Mark text as struck out, a sentence at a time, since a passage may end between two."""
    return "\n".join(
        " ".join(f"~~{sentence}~~" for sentence in split_sentences(line))
        for line in text.split("\n")
    )


def _struck_between(parts: list[tuple[bool, str]], index: int) -> str:
    """Strike one of the parts, with spaces where it would touch its neighbours."""
    text = parts[index][1]
    if not text.strip():
        return text
    before = parts[index - 1][1][-1:] if index else ""
    after = parts[index + 1][1][:1] if index + 1 < len(parts) else ""
    left = " " if before.strip() and (before.isalnum() or text[0].isspace()) else ""
    right = " " if after.strip() and (after not in ".,;:!?)" or text[-1].isspace()) else ""
    return left + strike(text) + right


def _shifted(text: str, shift: Shift, before: str, after: str) -> str:
    """Write raised or lowered text as a power, an index, an ordinal or a footnote's mark."""
    if shift == "lowered":
        return lowered(text)
    if shift == "raised":
        if re.fullmatch(r"\d\d", text) and _PRICE.search(before):  # the cents of $19⁹⁹
            return f".{text}"
        if _ORDINAL.fullmatch(text) and not _SIGNED.fullmatch(text):
            return text
    mark = _NOTE_MARK.fullmatch(text)
    if shift == "note" or (mark and (text[0] in "[(" or not _is_power(before, after))):
        label = note_mark(mark[1] if mark else text.strip("[]"))
        left = " " if before[-1:].strip() else ""
        right = " " if after[:1].isalnum() else ""
        return left + label + right
    return raised(text)


def _is_power(before: str, after: str) -> bool:
    """Return True if a raised number between these texts is a power, and no footnote's mark."""
    if not before[-1:].strip() or _FORMULA_AFTER.match(after):
        return True  # an isotope, a fraction or a formula
    if _NUMBER.search(before):
        return not _YEAR_OR_SUM.search(before) or bool(_OPERATOR_BEFORE.search(before))
    return bool(_UNIT_OR_VARIABLE.search(before))


def _spelled(sign: str, text: str) -> str:
    """Write what has no small digits as `^n` or `_(n+1)`."""
    return f"{sign}({text})" if len(text) > 1 else text and sign + text
