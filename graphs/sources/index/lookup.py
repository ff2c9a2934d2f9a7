"""Finds the passages in an index that match a query. Everything here blocks."""

import json
import sqlite3
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Mapping
from itertools import accumulate
from typing import Any

from graphs.evidence import Passage
from graphs.sources.exact import literals, pattern
from graphs.sources.hybrid import combine, exact_bonus, with_headings
from graphs.sources.ranking import rarity
from graphs.sources.words import keywords, segment, stem, terms

Nearest = Callable[[Collection[int]], Mapping[int, float]]
"""Gives the closeness to the query of the nearest passages, and of those with the given ids."""

_MAX_WORDS = 64
_MAX_SCORED = 5_000  # passages; scoring is what makes a query slow
_CANDIDATES, _MAX_DOCUMENTS, _PER_DOCUMENT, _MAX_PASSAGES = 300, 20, 12, 40
_RELATED = 0.3  # the least closeness of a passage that has none of the query's words
_ON_TOPIC = 0.75  # a passage this close makes up for a low share of the query's words
_STRONG = 0.6  # of the best score; benchmarks.faq finds an answer as often above it as in all
_PASSAGES = """
SELECT id, title, name, section, place, anchor, kind, text FROM passages JOIN files USING (name)
"""


def look_up(
    db: sqlite3.Connection,
    query: str,
    *,
    min_share: float = 0,
    nearest: Nearest | None = None,
    strong_only: bool = False,
) -> list[Passage]:
    """The best passages, or none if none has `min_share` of the query's weight or is close.

    `strong_only` leaves out what is far below the best. Keywords alone cannot tell, since an
    answer in other words scores low.
    """
    among, holders = _size(db), _holders(db, query)
    keyword = _by_keyword(db, holders)
    exact = _by_literal(db, query, among)
    matched = keyword.keys() | exact.keys()
    closeness = {
        number: close
        for number, close in (nearest(matched) if nearest else {}).items()
        if close >= _RELATED or number in matched
    }
    scores = Counter(combine(keyword, closeness))
    least = _STRONG * max(scores.values(), default=0) if strong_only and closeness else 0
    scores.update(exact)
    found = _passages(db, sorted(scores, key=lambda n: (-scores[n], n))[:_CANDIDATES])
    order = sorted(found, key=lambda n: (found[n].get("kind") == "navigation", -scores[n], n))
    # A contents page may score best of all, and must not set the bar for the text it lists.
    least = min([least, *(_STRONG * scores[number] for number in order[:1])])
    passages = _varied(found[number] for number in order if not least or scores[number] >= least)
    is_close = max(closeness.values(), default=0) >= _ON_TOPIC
    if min_share and not is_close and _best_share(passages, holders, among) < min_share:
        return []
    return passages


def whole_document(db: sqlite3.Connection, name: str) -> list[Passage]:
    """Every passage of an indexed file, in reading order."""
    rows = db.execute(f"{_PASSAGES} WHERE name = ? ORDER BY id", (name,))
    return [_passage(*row) for _, *row in rows]


def rarities(db: sqlite3.Connection, query: str) -> dict[str, float]:
    """The weight of each of a query's stems among all the passages."""
    among = _size(db)
    return {stem(word): rarity(count, among) for word, count in _holders(db, query).items()}


def _size(db: sqlite3.Connection) -> int:
    return int(db.execute("SELECT count(*) FROM passages").fetchone()[0])


def _holders(db: sqlite3.Connection, query: str) -> dict[str, int]:
    """How many passages hold each word."""
    words = list({stem(word): word for word in keywords(query)}.values())[:_MAX_WORDS]
    return {word: _count(db, _any([word])) for word in words}


def _by_keyword(db: sqlite3.Connection, holders: dict[str, int]) -> dict[int, float]:
    present = sorted((word for word in holders if holders[word]), key=holders.__getitem__)
    if not present:
        return {}
    # Only passages with one of the rarer words are scored, though on all the words.
    running = accumulate(holders[word] for word in present)
    rare = present[: max(1, sum(total <= _MAX_SCORED for total in running))]
    common = present[len(rare) :]
    scores = _bm25(db, _any(rare))
    return scores | _bm25(db, f"({_any(rare)}) AND ({_any(common)})") if common else scores


def _by_literal(db: sqlite3.Connection, query: str, among: int) -> dict[int, float]:
    """The bonus of each passage that holds a code, a name or a quoted phrase of the query."""
    bonuses: dict[int, float] = {}
    for literal in literals(query):
        phrase = '"{}"'.format(segment(literal).replace('"', " ").replace("\0", " "))
        if (count := _count(db, phrase)) > _MAX_SCORED:
            continue
        holds, candidates = pattern(literal), _passages(db, _bm25(db, phrase))
        holders = [n for n, passage in candidates.items() if holds.search(with_headings(passage))]
        bonus = exact_bonus(len(holders) if count <= _CANDIDATES else count, among)
        for number in holders:
            bonuses[number] = bonuses.get(number, 0) + bonus
    return bonuses


def _bm25(db: sqlite3.Connection, match: str) -> dict[int, float]:
    return dict(
        db.execute(
            "SELECT rowid, -bm25(words, 2, 2, 1) AS score FROM words WHERE words MATCH ? "
            "ORDER BY score DESC LIMIT ?",
            (match, _CANDIDATES),
        )
    )


def _passages(db: sqlite3.Connection, ids: Iterable[int]) -> dict[int, Passage]:
    listed = json.dumps(list(ids))
    rows = db.execute(f"{_PASSAGES} WHERE id IN (SELECT value FROM json_each(?))", (listed,))
    return {number: _passage(*row) for number, *row in rows}


def _passage(
    title: str, name: str, section: str, place: str, anchor: str, kind: Any, text: str
) -> Passage:
    passage = Passage(title=title, url=f"doc:{name}", text=text, origin="document")
    if section:
        passage["section"] = section
    if place:
        passage["place"] = place
    if anchor:
        passage["link"] = f"#{anchor}"  # `DocumentLinks` completes it, or takes it out
    if kind:
        passage["kind"] = kind
    return passage


def _varied(ranked: Iterable[Passage]) -> list[Passage]:
    """The first passages, with no one document filling the list."""
    taken: Counter[str] = Counter()
    passages = []
    for passage in ranked:
        url = passage["url"]
        if taken[url] < _PER_DOCUMENT and (url in taken or len(taken) < _MAX_DOCUMENTS):
            taken[url] += 1
            passages.append(passage)
    return passages[:_MAX_PASSAGES]


def _best_share(passages: list[Passage], holders: dict[str, int], among: int) -> float:
    # In a small folder every word that occurs looks common, so count it as part of a larger one.
    weights = {stem(word): rarity(count, among + 1000) for word, count in holders.items()}
    held = (set(terms(with_headings(passage))) for passage in passages)
    best = max((sum(weights[term] for term in found & weights.keys()) for found in held), default=0)
    return best / (sum(weights.values()) or 1)


def _count(db: sqlite3.Connection, match: str) -> int:
    return int(db.execute("SELECT count(*) FROM words(?)", (match,)).fetchone()[0])


def _any(words: list[str]) -> str:
    """Quoted, so that no word is an operator. A lone Chinese character matches pairs it opens."""
    return " OR ".join(f'"{w}"*' if len(w) == 1 and w >= "\u3400" else f'"{w}"' for w in words)
