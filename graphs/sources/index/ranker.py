"""Puts a search's candidates in order, and says whether any of them answers."""

import math
import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

from graphs.sources.index.analysis import NAME, OPENING, without_suffix, words_of
from graphs.sources.index.candidates import Candidates, WeightedQuery
from graphs.sources.index.storage.database import is_prefix
from graphs.sources.index.storage.reads import IndexedDocument, StoredPassage
from graphs.sources.ranking import (
    combine,
    exact_bonus,
    is_retired,
    literal_pattern,
    literals,
    rarity,
    saturation,
)

_MAX_PASSAGES = 40
_HEADING_WEIGHT = 2
_PAIR = 0.2  # of their mean weight, for two words that stand together as they do in the query
_AS_NAME = 0.65  # of its weight, for a word of the name: as much as for saying it twice
_BESIDE_NAME = 0.3  # what is left of a word's worth in a document that is named for it
_LIFT_BY_ONE, _LIFT_BY_SEVERAL = 0.25, 0.8  # for the best name, by how many words it shares
_LONG_DOCUMENT = 20  # passages
_SAME_PAGE, _SAME_DOCUMENT = 0.85, 0.985  # what is left of a score after each passage from there
_RETIRED, _EARLIER = 0.55, 0.9  # what is left of the score of a retired page, or an old edition
_RIVAL = 0.35  # of a retired passage's score, with which a current one comes before it
_RELATED = 0.3  # the least closeness of a passage that has none of the query's words
_NEAR_BEST = 0.5  # of the best score
_NEAREST = 3  # passages are shown when nothing matches well
_COPY_CHARS = 120  # a shorter line can be true of two things
_COMMON_AMONG = 1000  # in a small source every word looks common, so it counts as part of more

_EDITION = re.compile(r"(?<!\d)(?:19|20)\d\d(?:-\d\d){0,2}(?!\d)|(?<![a-z])v\d+(?:\.\d+)*")


class _Bar(NamedTuple):
    """Thresholds for the measures of a `Ranking`, which passes by reaching any one of them."""

    share: float
    surprise: float
    closeness: float


_STRONG, _FAIR, _FAINT = _Bar(0.65, 1.8, 0.75), _Bar(0.42, 1.3, 0.55), _Bar(0.2, 0.8, 0.4)
# Where meaning can be compared, a few shared words such as "company policy" are not enough.
_FAIR_BY_MEANING = _STRONG._replace(closeness=0.65)


class RankedPassage(NamedTuple):
    row: StoredPassage
    document: IndexedDocument
    strength: float  # its share of the best score, before it was moved down for being out of date


@dataclass(frozen=True)
class Ranking:
    matches: list[RankedPassage]
    share: float = 0  # the largest part of the query's weight that one match holds
    surprise: float = 0  # how far that weight is above what some passage would hold by chance
    closeness: float | None = None  # of the nearest, if they were compared by meaning
    is_exact: bool = False  # a match holds a rare code or phrase of the query

    @property
    def is_strong(self) -> bool:
        """True if the best match very likely bears on the query."""
        return self._reaches(_STRONG)

    @property
    def is_weak(self) -> bool:
        """True if it is likely that no match answers the query."""
        return not self._reaches(_FAIR if self.closeness is None else _FAIR_BY_MEANING)

    def holds(self, share: float) -> bool:
        """Return True if a match has this share of the query's weight, or the ranking is strong."""
        return self.share >= share or self.is_strong

    def best(self) -> list[RankedPassage]:
        """Return the matches that are worth a model's reading."""
        if self.is_weak:
            return self.matches[:_NEAREST] if self._reaches(_FAINT) else []
        # Keywords alone cannot tell what is far off, since an answer in other words scores low.
        least = 0 if self.closeness is None else _NEAR_BEST
        return [match for match in self.matches if match.strength >= least]

    def _reaches(self, bar: _Bar) -> bool:
        by_words = self.share >= bar.share or self.surprise >= bar.surprise
        return self.is_exact or by_words or (self.closeness or 0) >= bar.closeness


def rank(query: WeightedQuery, found: Candidates) -> Ranking:
    """Score by keyword, meaning, name and exact words, then prefer current and varied passages."""
    keyword, held = _keyword_scores(query, found)
    exact = _exact_bonuses(query, found)
    closeness = {
        key: close
        for key, close in found.closeness.items()
        if close >= _RELATED or key in keyword or key in exact
    }
    scores = combine(keyword, closeness)
    factors = _name_factors(query, found)
    rows = [row for row in found.rows if row.id in scores or row.id in exact]
    if not rows:
        return Ranking([])
    scores = {r.id: scores.get(r.id, 0) * factors[r.document] + exact.get(r.id, 0) for r in rows}
    rows = sorted(rows, key=lambda row: (-scores[row.id], row.id))[: 3 * _MAX_PASSAGES]
    placed = _current_first(rows, scores, exact, found)
    ordered = _varied(rows, placed, found)
    # A contents page may score best of all, and must not set the bar for the text it lists.
    best = max((placed[row.id] for row in rows if row.kind != "navigation"), default=0) or 1
    strengths = {row.id: max(scores[row.id], placed[row.id]) / best for row in ordered}

    weights = {
        word: rarity(query.holders[word], query.passages + _COMMON_AMONG) for word in query.weights
    }
    most = max(sum(weights[word] for word in held.get(row.id, ())) for row in ordered)
    return Ranking(
        [RankedPassage(row, found.documents[row.document], strengths[row.id]) for row in ordered],
        share=most / (sum(weights.values()) or 1),
        surprise=most / math.log(query.passages + _COMMON_AMONG),
        closeness=max(closeness.values(), default=0) if found.closeness else None,
        is_exact=max(exact.values(), default=0) >= 1,
    )


def _keyword_scores(
    query: WeightedQuery, found: Candidates
) -> tuple[dict[int, float], dict[int, list[str]]]:
    """Return each passage's BM25 score, in which its document's name counts too, and its words.

    The formula is that of `graphs.sources.ranking`, on the counts that the index keeps.
    """
    needles = {word: f" {word}" if is_prefix(word) else f" {word} " for word in query.weights}
    pairs = {
        f" {first} {second} ": _PAIR * (query.weights[first] + query.weights[second]) / 2
        for first, second in pairwise(words_of(query.text))
        if first in needles and second in needles
    }
    # Tokens that are two words of the query run together, as in a file's name.
    joined = {token for token in query.name_weights if token.lstrip(NAME) not in needles}
    scores, held = {}, {}
    for row in found.rows:
        names, words = found.names[row.document], row.words
        ends_headings = words.find("\n")
        length = words.count(" ") / query.usual_length
        score = sum(weight for pair, weight in pairs.items() if pair in words)
        has = []
        for word, needle in needles.items():
            worth = 0.0
            if times := words.count(needle):
                times += (_HEADING_WEIGHT - 1) * words.count(needle, 0, ends_headings)
                worth = query.weights[word] * saturation(times, length)
            if is_named := NAME + word in names:
                rare = query.name_weights[NAME + word]
                as_if_said = _AS_NAME * query.weights[word] * min(rare, 1)
                worth = max(worth, as_if_said, rare + _BESIDE_NAME * worth)
            if times or is_named:
                score += worth
                has.append(word)
        score += sum(query.name_weights[token] for token in names & joined)
        if score:
            scores[row.id], held[row.id] = score, has
    return scores, held


def _exact_bonuses(query: WeightedQuery, found: Candidates) -> dict[int, float]:
    """Return the bonus of each passage that holds a code, a name or a phrase of the query."""
    bonuses: defaultdict[int, float] = defaultdict(float)
    for literal in literals(query.text):
        holds, words = literal_pattern(literal), words_of(literal)
        named = {key for key, d in found.documents.items() if holds.search(f"{d.path}\n{d.title}")}
        holders = [
            row.id
            for row in found.rows
            if row.document in named
            or (words[0] in row.words and holds.search(f"{row.section}\n{row.text}"))
        ]
        for key in holders:
            bonuses[key] += exact_bonus(len(holders), query.passages)
    return bonuses


def _name_factors(query: WeightedQuery, found: Candidates) -> dict[int, float]:
    """Return what each document's scores are multiplied by for its name.

    One word in common may be chance. Several, such as a firm and a year, say which one is meant.
    That matters in a long document, whose passages do not repeat what it is about.
    """
    weights = {key: sum(query.name_weights[t] for t in own) for key, own in found.names.items()}
    best = max(weights.values(), default=0) or 1
    # The last candidate's position stands in for the length of its document.
    last_positions = {row.document: row.position for row in sorted(found.rows)}
    factors = {}
    for document, last in last_positions.items():
        tokens = found.names[document]
        telling = sum(not t.startswith(OPENING) and query.name_weights[t] > 1 for t in tokens)
        most = _LIFT_BY_SEVERAL if telling > 1 else _LIFT_BY_ONE * telling
        length = min(1, (last - 1) / _LONG_DOCUMENT)
        factors[document] = 1 + most * length * (weights[document] / best) ** 2
    return factors


def _current_first(
    rows: Sequence[StoredPassage],
    scores: Mapping[int, float],
    exact: Collection[int],
    found: Candidates,
) -> dict[int, float]:
    """Return the scores by which `rows`, the best first, are placed.

    A retired page often has the asker's very words. It still comes after the page that its notice
    names, or else after the best current page that bears on the query.
    """
    factors = _age_factors({found.documents[row.document] for row in rows}, found)
    placed = {row.id: scores[row.id] * factors[row.document] for row in rows}
    best_row: dict[IndexedDocument, int] = {}
    for row in rows:
        if row.kind != "navigation":
            best_row.setdefault(found.documents[row.document], row.id)
    current = {page: key for page, key in best_row.items() if factors[page.id] != _RETIRED}
    for old, old_row in best_row.items():
        if old in current or old_row in exact:
            continue
        named = [key for page, key in current.items() if _points_to(old, page)]
        rivals = [key for key in current.values() if scores[key] >= _RIVAL * scores[old_row]]
        if successors := named or rivals:
            placed[successors[0]] = max(placed[successors[0]], placed[old_row] * 1.01)
    return placed


def _points_to(old: IndexedDocument, other: IndexedDocument) -> bool:
    """Return whether a notice has another document's file name, link, or title of several words."""
    file = other.path.rpartition("/")[2]
    names = [file if "." in file else "", other.url, other.title if " " in other.title else ""]
    own = f"{old.path} {old.url} {old.title}"
    return any(name not in own and literal_pattern(name).search(old.notice) for name in names)


def _age_factors(documents: Iterable[IndexedDocument], found: Candidates) -> dict[int, float]:
    """Return what is left of each document's scores for being retired, or an earlier edition."""
    factors: dict[int, float] = {}
    series: defaultdict[object, dict[int, list[int]]] = defaultdict(dict)  # each member's edition
    for document in documents:
        is_old = is_retired(document.path, document.title, document.notice)
        factors[document.id] = _RETIRED if is_old else 1
        path, title = without_suffix(document.path).lower(), document.title.lower()
        if editions := " ".join(_EDITION.findall(path)):
            # An edition that the query names gives way only to another that it names.
            is_named = any(NAME + word in found.names[document.id] for word in words_of(editions))
            series[_EDITION.sub("", path), is_named][document.id] = _numbers(editions)
        elif not document.path.endswith(document.title):  # not every README.md is one document
            series[title][document.id] = _numbers(document.modified)
    for members in series.values():
        latest = max((edition for key, edition in members.items() if factors[key] == 1), default=[])
        for key, edition in members.items():
            if edition < latest:
                factors[key] = min(factors[key], _EARLIER)
    return factors


def _numbers(text: str) -> list[int]:
    return [int(number) for number in re.findall(r"\d+", text)]


def _varied(
    rows: Iterable[StoredPassage], scores: Mapping[int, float], found: Candidates
) -> list[StoredPassage]:
    """Return the best passages, each text once, with no one page filling the list."""

    def place(row: StoredPassage) -> tuple[float, int, str, int]:
        path = found.documents[row.document].path  # of copies, the plainest name is the original
        return -round(scores[row.id], 6), len(path), path, row.id

    seen: set[tuple[str, str]] = set()
    taken: Counter[object] = Counter()
    varied: list[tuple[bool, float, int, StoredPassage]] = []
    for row in sorted(rows, key=place):
        copies = _copy_keys(row, found.documents[row.document])
        if seen.isdisjoint(copies):
            seen |= copies
            page = (row.document, row.place or row.id)
            left = _SAME_PAGE ** taken[page] * _SAME_DOCUMENT ** taken[row.document]
            varied.append((row.kind == "navigation", -scores[row.id] * left, len(varied), row))
            taken.update([page, row.document])
    return [row for *_, row in sorted(varied)[:_MAX_PASSAGES]]


def _copy_keys(row: StoredPassage, document: IndexedDocument) -> set[tuple[str, str]]:
    """Return keys of which a passage shares at least one with each of its copies."""
    text = " ".join(re.findall(r"\w+", row.text.casefold()))
    if len(text) >= _COPY_CHARS:
        return {(text, "")}
    keys = {(text, f"{document.fingerprint} {row.section}")}
    if document.notice:  # a copy that was saved again has other bytes, but opens the same
        keys.add((text, f"{document.title} {document.notice} {row.section}"))
    return keys
