"""Finds the passages that may match a query, for `ranker` to put in order.

The database is asked only which passages hold a token, and only for tokens that few hold. Common
words count once the likeliest passages have been loaded. The documents whose names match best are
searched apart, with every word.
"""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import accumulate, pairwise
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from graphs.sources.index.analysis import NAME, OPENING, STRESSED, words_of
from graphs.sources.index.storage import reads
from graphs.sources.index.storage.database import (
    POSITION_BITS,
    Ids,
    IndexPart,
    Transaction,
    is_prefix,
)
from graphs.sources.index.storage.reads import IndexedDocument, SourceStatus, StoredPassage
from graphs.sources.index.vectors import QueryVector, stored_vectors
from graphs.sources.ranking import literals, rarity
from graphs.text.terms import keywords, stem

_OPENING_WEIGHT = 0.25  # of a word in a document's first lines, beside one in its name
_STRESS_WEIGHT = 0.5  # what a word gains by standing in a heading, or more than once
_MAX_WORDS = 48
# How many ids are read for a query's rare words, for a word of a name, and for common words.
_MAX_HOLDERS, _MAX_NAMED, _MAX_TOGETHER = 20_000, 5_000, 1_000
_BY_KEYWORD, _BY_MEANING, _BY_LITERAL = 150, 60, 300  # candidates
_NAMED_DOCUMENTS = 6  # the first passages of these are candidates too
_NEARLY_AS_NAMED = 0.6  # of the best name's score, with which a document is searched apart


@dataclass(frozen=True)
class WeightedQuery:
    text: str
    weights: dict[str, float]  # of each word among passages, the rarest first
    holders: dict[str, int]  # how many rows have each word, and each token of `name_weights`
    name_weights: dict[str, float]  # of each token of a name or an opening, among documents
    passages: int  # in the sources that are searched
    usual_length: float  # of a passage, in words


@dataclass
class Candidates:
    rows: list[StoredPassage]
    documents: dict[int, IndexedDocument]
    names: dict[int, set[str]]  # the tokens of each document's name and opening that the query has
    closeness: dict[int, float] = field(default_factory=dict)  # by id, of those that have a vector
    damaged: set[int] = field(default_factory=set)  # documents that have lost a vector


class _Scores(NamedTuple):
    ids: Ids  # in rising order
    values: NDArray[np.float64]

    @classmethod
    def summed(cls, postings: Sequence[Ids], weights: Sequence[float]) -> "_Scores":
        """Give each id the weights of all the lists that it stands in."""
        every = np.concatenate([np.zeros(0, np.int64), *postings])
        ids, places = np.unique(every, return_inverse=True)
        each = np.repeat(np.array(weights, dtype=float), [len(listed) for listed in postings])
        return cls(ids, np.bincount(places, each, len(ids)).astype(float))

    def of(self, wanted: Ids) -> NDArray[np.float64]:
        """Return the scores of these ids, with 0 for each that has none."""
        if not len(self.ids):
            return np.zeros(len(wanted))
        places = np.minimum(np.searchsorted(self.ids, wanted), len(self.ids) - 1)
        return np.where(self.ids[places] == wanted, self.values[places], 0)

    def best(self, count: int) -> Ids:
        """Return the ids with the highest scores. Of equals, the last written come first."""
        return self.ids[np.argsort(self.values, kind="stable")[::-1][:count]]


def weigh(db: Transaction, text: str, sources: Sequence[SourceStatus]) -> WeightedQuery:
    """Return a query with the weights that its words have in these sources."""
    words = list(dict.fromkeys(words_of(text)))[:_MAX_WORDS]
    joined = [stem(a + b) for a, b in pairwise(keywords(text)[:_MAX_WORDS])]  # as in a file's name
    names = [*(NAME + word for word in [*words, *joined]), *(OPENING + word for word in words)]
    numbers = [source.number for source in sources]
    counts = Counter[str]()
    for term, count in db.run(
        "SELECT term, holders FROM terms WHERE term IN ? AND source IN ?", words + names, numbers
    ):
        counts[term] += count
    for word in filter(is_prefix, words):
        counts[word] = len(db.postings([[word]], IndexPart(numbers), _MAX_NAMED)[0])
    passages = sum(source.passages for source in sources)
    documents = sum(source.documents for source in sources)
    name_weights = {}
    for token in (token for token in names if token in counts):
        if token.startswith(OPENING):
            count = counts[token] + counts[NAME + token.removeprefix(OPENING)]
            name_weights[token] = _OPENING_WEIGHT * rarity(min(count, documents), documents)
        elif counts[token] <= _MAX_NAMED:
            name_weights[token] = rarity(min(counts[token], documents), documents)
    words.sort(key=lambda word: counts[word])
    return WeightedQuery(
        text,
        {word: rarity(min(counts[word], passages), passages) for word in words},
        {token: counts[token] for token in [*words, *name_weights]},
        name_weights,
        passages,
        sum(source.words for source in sources) / (passages or 1) or 1,
    )


def find_candidates(
    db: Transaction, query: WeightedQuery, part: IndexPart, vector: QueryVector | None
) -> Candidates:
    """Load the likeliest passages by their document's name, keywords, meaning and exact words."""
    by_name = _score_names(db, query, part)
    named = by_name.best(_NAMED_DOCUMENTS)
    least = _NEARLY_AS_NAMED * by_name.values.max(initial=0)
    favoured = named[by_name.of(named) >= least].tolist()
    parts = [part, IndexPart(part.sources, favoured)] if favoured and not part.is_few else [part]

    ids = {(document << POSITION_BITS) + 1 for document in named.tolist()}
    for each in parts:
        ids.update(_best_by_keyword(db, query, each, by_name).tolist())
        if vector:
            centred = vector.values - vector.scale.centre
            ids.update(db.nearest(centred, vector.model, each, _BY_MEANING).tolist())
    groups = [words for literal in literals(query.text) if (words := words_of(literal))]
    for holders in db.postings(groups, part, _BY_LITERAL):
        ids.update(holders.tolist())
    found = _load(db, query, ids)
    if vector:
        _add_closeness(db, found, vector)
    return found


def _score_names(db: Transaction, query: WeightedQuery, part: IndexPart) -> _Scores:
    """Score documents by the words that their names and openings share with the query."""
    tokens = _affordable(sorted(query.name_weights, key=lambda token: query.holders[token]), query)
    postings = db.postings([[token] for token in tokens], part, _MAX_NAMED)
    documents = [ids >> POSITION_BITS for ids in postings]
    return _Scores.summed(documents, [query.name_weights[token] for token in tokens])


def _best_by_keyword(
    db: Transaction, query: WeightedQuery, part: IndexPart, by_name: _Scores
) -> Ids:
    """Return the passages that score best on the words that they have and their document's name."""
    present = [word for word in query.weights if query.holders[word]]
    rare = present if part.is_few else _affordable(present, query)
    tokens = [*rare, *(word + STRESSED for word in rare)]
    postings = db.postings([[token] for token in tokens], part, _MAX_HOLDERS)
    weights = [query.weights[word] for word in rare]
    weights += [_STRESS_WEIGHT * weight for weight in weights]
    if common := present[len(rare) :]:
        groups = _groups_with_common_words(rare, common)
        postings += db.postings(groups, part, _MAX_TOGETHER)
        weights += [query.weights[common[0]]] * len(groups)
    ids, scores = _Scores.summed(postings, weights)
    return _Scores(ids, scores + by_name.of(ids >> POSITION_BITS)).best(_BY_KEYWORD)


def _groups_with_common_words(rare: list[str], common: list[str]) -> list[tuple[str, ...]]:
    """Return groups of tokens that few passages have all of, though many have some of them."""
    groups = [(*rare, *common[:count]) for count in (1, 2, 3)]
    if rare:
        groups += [(rare[0], word) for word in common[:2]]
    else:
        groups.append(tuple(word + STRESSED for word in common[:2]))
    return list(dict.fromkeys(groups))


def _affordable(rarest_first: list[str], query: WeightedQuery) -> list[str]:
    """Return as many of the tokens as have `_MAX_HOLDERS` holders between them."""
    totals = accumulate(query.holders[token] for token in rarest_first)
    return rarest_first[: sum(total <= _MAX_HOLDERS for total in totals)]


def _load(db: Transaction, query: WeightedQuery, ids: set[int]) -> Candidates:
    documents = reads.documents_by_id(db, {each >> POSITION_BITS for each in ids})
    rows = reads.rows_by_id(db, ids | {each << POSITION_BITS for each in documents})
    names = {
        row.document: query.name_weights.keys() & row.words.split()
        for row in rows
        if row.position == 0
    }
    # On Postgres, a sync may have replaced a document between these two statements.
    passages = [row for row in rows if row.position and row.document in names]
    return Candidates(passages, documents, names)


def _add_closeness(db: Transaction, found: Candidates, vector: QueryVector) -> None:
    """Fill in `closeness` and `damaged`."""
    stored = stored_vectors(db, vector.model, {row.digest for row in found.rows})
    packed = {row.id: stored[row.digest] for row in found.rows if row.digest in stored}
    if packed:
        found.closeness = vector.scale.closeness(vector.values, packed)
        # A passage that is not worth a vector is near to nothing.
        found.closeness |= {row.id: 0 for row in found.rows if not row.digest}
    if lacking := {row.document for row in found.rows if row.digest and row.id not in packed}:
        sql = "SELECT id FROM documents WHERE id IN ? AND embedded = ?"
        found.damaged = {document for (document,) in db.run(sql, [*lacking], vector.model)}
