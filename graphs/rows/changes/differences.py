"""Each difference between two versions, in words and with the passages that show it.

A worker runs this, so it imports nothing that needs a `Context`, which takes a second to load.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import NamedTuple

from typing_extensions import TypedDict

from graphs.check.markup import literal
from graphs.evidence import Passage
from graphs.rows.changes.alignment import Kind, Pair, Piece, align, word_edits
from graphs.rows.changes.clauses import Clause, clauses_of, matched_up
from graphs.text.phrases import shorten
from graphs.text.rows import markdown_table

_OPENING_CHARS, _EDIT_CHARS, _MOST_EDITS = 140, 60, 3
_CONTEXT_WORDS = 3
_MARKS = {"both": "{}", "old": "[-{}-]", "new": "{{+{}+}}"}


@dataclass(frozen=True)
class Version:
    name: str
    source: Passage  # its title, address, origin and audience, which each of its passages takes
    content: str | Sequence[Passage]


class Difference(TypedDict):
    kind: Kind
    name: str  # such as "Clause 6 (b)"
    brief: str  # one line of Markdown
    marked: str  # the whole clause for a model, with [-old words-] and {+new words+}
    numbers: list[int]  # of its passages; past the most that can be cited, it has none


class Comparison(NamedTuple):
    changes: list[Difference]
    passages: list[Passage]
    redline: bytes
    shared: float  # the part of the shorter version that has a counterpart


def compare(old: Version, new: Version, now: datetime, most_passages: int) -> Comparison:
    """Return every difference, and the redline. It blocks, so call it in a worker."""
    from graphs.rows.changes.redline import redline  # only the worker loads Word's library

    before, after = matched_up(clauses_of(old.content), clauses_of(new.content))
    pairs = align(before, after)
    changes, passages = [], list[Passage]()
    for pair in pairs:
        if pair.kind == "same" or pair.has_left:
            continue
        sides = [(old, pair.old, "earlier"), (new, pair.new, "later")]
        own = [_passage(version, clause, age, pair) for version, clause, age in sides if clause]
        own = own if len(passages) + len(own) <= most_passages else []
        changes.append(_change(pair, list(range(len(passages) + 1, len(passages) + len(own) + 1))))
        passages += own
    kept = sum(len(pair.new.text) for pair in pairs if pair.old and pair.new and not pair.has_left)
    shortest = min(sum(len(clause.text) for clause in each) for each in (before, after))
    file = redline(pairs, f"Changes from {old.name} to {new.name}", now) if changes else b""
    return Comparison(changes, passages, file, kept / (shortest or 1))


def _passage(version: Version, clause: Clause, age: str, pair: Pair) -> Passage:
    """Return a clause as a passage. Its section says if it is new, which no quote can show."""
    facts = {"added": "only in the later version", "removed": "only in the earlier version"}
    fact = facts.get(pair.kind) or f"{age} version{', moved' if pair.is_moved else ''}"
    passage: Passage = {
        **version.source,
        "text": clause.text,
        "section": f"{shorten(clause.name, 80) or 'Opening'} ({fact})",
    }
    if clause.cells:
        passage["text"], passage["kind"] = markdown_table(clause.headings, [clause.cells]), "table"
    if clause.place:
        passage["place"] = clause.place
    if clause.link:
        passage["link"] = clause.link
    return passage


def _change(pair: Pair, numbers: list[int]) -> Difference:
    clause = pair.new or pair.old
    assert clause
    old, new = ((" | ".join(c.cells) or c.text) if c else "" for c in (pair.old, pair.new))
    pieces = word_edits(old, new)
    marked = "".join(_MARKS[piece.side].format(piece.text) for piece in pieces)
    if clause.cells:
        marked = f"(a row under {' | '.join(clause.headings)}) {marked}"
    if pair.old and pair.new and pair.is_reworded:
        brief = _edits(pieces)
    else:
        brief = f"“{literal(shorten(new or old, _OPENING_CHARS))}”"
    if pair.old and pair.new and pair.kind != "changed" and pair.old.name not in ("", clause.name):
        brief = f"it was {literal(shorten(pair.old.name, 80))}. {brief}"
    name = shorten(clause.name, 80) or clause.place.capitalize()
    return Difference(kind=pair.kind, name=name, brief=brief, marked=marked, numbers=numbers)


def _edits(pieces: list[Piece]) -> str:
    """Show the first few edits, with the old words struck out and the new ones in bold."""
    parts, edits = [], 0
    for index, (side, text) in enumerate(pieces):
        words = text.split()
        if side != "both":
            mark = "~~" if side == "old" else "**"
            if words:
                parts.append(mark + literal(shorten(text.strip(), _EDIT_CHARS)) + mark)
            continue
        edits += 1 if index else 0  # unchanged text ends an edit, unless it opens the clause
        head = words[:_CONTEXT_WORDS] if index else []
        if edits == _MOST_EDITS and index < len(pieces) - 1:
            return " ".join([*parts, literal(" ".join(head)), "… (and more)"])
        tail = words[-_CONTEXT_WORDS:] if index < len(pieces) - 1 else []
        kept = words if len(words) <= len(head + tail) + 1 else [*head, "…", *tail]
        shown = literal(shorten(" ".join(kept), 2 * _EDIT_CHARS))
        if parts and text[0] in ",.;:)":
            parts[-1] += shown
        else:
            parts.append(shown)
    return " ".join(filter(None, parts))
