"""Finds the passages in an index that match a query."""

import sqlite3
from collections import Counter
from itertools import accumulate
from typing import Any

from graphs.evidence import Passage
from graphs.search.ranking import rarity
from graphs.search.words import keywords, stem, terms

_MAX_WORDS = 64
_MAX_SCORED = 5_000  # passages; scoring is what makes a query slow
_CANDIDATES, _MAX_DOCUMENTS, _PER_DOCUMENT, _MAX_PASSAGES = 200, 20, 12, 40
_BEST = """
SELECT title, name, section, place, anchor, kind, text
FROM (
    SELECT rowid, bm25(words, 2, 2, 1) AS score FROM words WHERE words MATCH ?
    ORDER BY score LIMIT ?
) AS best
JOIN passages ON passages.id = best.rowid JOIN files USING (name)
ORDER BY kind = 'navigation', score, passages.id
"""


def look_up(db: sqlite3.Connection, query: str, *, min_share: float = 0) -> list[Passage]:
    """The best passages, or none if no passage has `min_share` of the query's weight."""
    words = list({stem(word): word for word in keywords(query)}.values())[:_MAX_WORDS]
    holders = {word: _count(db, word) for word in words}
    present = sorted((word for word in words if holders[word]), key=holders.__getitem__)
    if not present:
        return []
    # Only passages with one of the rarer words are scored, though on all the words.
    running = accumulate(holders[word] for word in present)
    rare = present[: max(1, sum(total <= _MAX_SCORED for total in running))]
    match = _any(present) if rare == present else f"({_any(rare)}) AND ({_any(present)})"

    taken: Counter[str] = Counter()
    passages = []
    for row in db.execute(_BEST, (match, _CANDIDATES)):
        name = row[1]
        if taken[name] < _PER_DOCUMENT and (name in taken or len(taken) < _MAX_DOCUMENTS):
            taken[name] += 1
            passages.append(_passage(*row))
    passages = passages[:_MAX_PASSAGES]
    if min_share and _best_share(db, passages, holders) < min_share:
        return []
    return passages


def whole_document(db: sqlite3.Connection, name: str) -> list[Passage]:
    """Every passage of an indexed file, in reading order."""
    rows = db.execute(
        "SELECT title, name, section, place, anchor, kind, text "
        "FROM passages JOIN files USING (name) WHERE name = ? ORDER BY id",
        (name,),
    )
    return [_passage(*row) for row in rows]


def _passage(
    title: str, name: str, section: str, place: str, anchor: str, kind: Any, text: str
) -> Passage:
    passage = Passage(title=title, url=f"doc:{name}", text=text, origin="document")
    if section:
        passage["section"] = section
    if place:
        passage["place"] = place
    if kind:
        passage["kind"] = kind
    return passage


def _best_share(db: sqlite3.Connection, passages: list[Passage], holders: dict[str, int]) -> float:
    (among,) = db.execute("SELECT max(id) FROM passages").fetchone()
    # In a small folder every word that occurs looks common, so count it as part of a larger one.
    weights = {stem(word): rarity(count, (among or 0) + 1000) for word, count in holders.items()}
    held = (set(terms(f"{p['title']} {p.get('section', '')} {p['text']}")) for p in passages)
    best = max((sum(weights[term] for term in found & weights.keys()) for found in held), default=0)
    return best / sum(weights.values())


def _count(db: sqlite3.Connection, word: str) -> int:
    return int(db.execute("SELECT count(*) FROM words(?)", (_any([word]),)).fetchone()[0])


def _any(words: list[str]) -> str:
    """Quoted, so that no word is an operator. A lone Chinese character matches pairs it opens."""
    return " OR ".join(f'"{w}"*' if len(w) == 1 and w >= "\u3400" else f'"{w}"' for w in words)
