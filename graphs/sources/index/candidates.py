"""Finds the passages that may match a query, for `scoring` to put in order. It blocks.

The database is asked only which passages hold a token, and only for tokens that few hold. Common
words count once the likeliest passages have been loaded. The documents whose names match best are
searched apart, with every word.
"""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from itertools import accumulate, pairwise

import numpy as np
from numpy.typing import NDArray

from graphs.sources.index.analysis import NAME, OPENING, STRESSED, words_of
from graphs.sources.index.embeddings.matrix import unpack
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

OPENING_WEIGHT = 0.25  # of a word in a document's first lines, beside one in its name

_MAX_WORDS = 48
_MAX_HOLDERS, _MAX_NAMED = 20_000, 5_000  # the ids read for a query, and for a word of a name
_BY_KEYWORD, _BY_MEANING, _BY_LITERAL = 150, 60, 300
_NAMED_DOCUMENTS, _NEARLY_AS_NAMED = 6, 0.6
_STRESS = 0.5

Scores = tuple[Ids, NDArray[np.float64]]
"""Ids in rising order, and the score of each."""


@dataclass(frozen=True)
class WeightedQuery:
    text: str
    weights: dict[str, float]  # of each word among passages, the rarest first
    holders: dict[str, int]
    name_weights: dict[str, float]  # of each token among documents
    passages: int  # in the sources that are searched
    usual_length: float


@dataclass
class Candidates:
    rows: list[StoredPassage]
    documents: dict[int, IndexedDocument]
    names: dict[int, set[str]]  # the tokens of each document's name and opening that the query has
    closeness: dict[int, float] = field(default_factory=dict)  # by id, of those that have a vector
    damaged: set[int] = field(default_factory=set)  # documents that have lost a vector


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
        counts[word] = len(db.holders([[word]], IndexPart(numbers), _MAX_NAMED)[0])
    passages, documents = (sum(s.passages for s in sources), sum(s.documents for s in sources))
    name_weights = {}
    for token in filter(counts.__contains__, names):
        if token.startswith(OPENING):
            count = counts[token] + counts[NAME + token.removeprefix(OPENING)]
            name_weights[token] = OPENING_WEIGHT * rarity(min(count, documents), documents)
        elif counts[token] <= _MAX_NAMED:
            name_weights[token] = rarity(min(counts[token], documents), documents)
    words.sort(key=counts.__getitem__)
    return WeightedQuery(
        text,
        {word: rarity(min(counts[word], passages), passages) for word in words},
        {token: counts[token] for token in [*words, *name_weights]},
        name_weights,
        passages,
        sum(source.words for source in sources) / (passages or 1) or 1,
    )


def look_up(
    db: Transaction, query: WeightedQuery, reach: IndexPart, meaning: QueryVector | None
) -> Candidates:
    by_name = _by_name(db, query, reach)
    named = _best(*by_name, _NAMED_DOCUMENTS)
    least = _NEARLY_AS_NAMED * by_name[1].max(initial=0)
    favoured = [document for document in named if _at(by_name, np.array([document]))[0] >= least]
    reaches = [reach]
    if favoured and not reach.is_few:
        reaches.append(IndexPart(reach.sources, favoured))

    ids = {(document << POSITION_BITS) + 1 for document in named}
    for part in reaches:
        ids.update(_by_keyword(db, query, part, by_name))
        if meaning:
            centred = meaning.vector - meaning.scale.centre
            ids.update(db.nearest(centred, meaning.model, part, _BY_MEANING).tolist())
    groups = [words for literal in literals(query.text) if (words := words_of(literal))]
    for holders in db.holders(groups, reach, _BY_LITERAL):
        ids.update(holders.tolist())
    found = _load(db, query, ids)
    if meaning:
        _compare(db, found, meaning)
    return found


def _by_name(db: Transaction, query: WeightedQuery, reach: IndexPart) -> Scores:
    tokens = sorted(query.name_weights, key=query.holders.__getitem__)
    tokens = _affordable(tokens, query)
    lists = db.holders([[token] for token in tokens], reach, _MAX_NAMED)
    return _summed([ids >> POSITION_BITS for ids in lists], (query.name_weights[t] for t in tokens))


def _by_keyword(
    db: Transaction, query: WeightedQuery, reach: IndexPart, by_name: Scores
) -> list[int]:
    present = [word for word in query.weights if query.holders[word]]
    rare = present if reach.is_few else _affordable(present, query)
    groups = [([word], query.weights[word]) for word in rare]
    groups += [([word + STRESSED], _STRESS * query.weights[word]) for word in rare]
    if common := present[len(rare) :]:
        # Together, even common words are held by few.
        together = [present[:count] for count in range(len(rare) + 1, len(rare) + 4)]
        together += [[present[0], word] for word in common[:2] if rare]
        together += [] if rare else [[word + STRESSED for word in common[:2]]]
        distinct = dict.fromkeys(map(tuple, together))
        groups += [(list(words), query.weights[common[0]]) for words in distinct]
    singles = 2 * len(rare)
    lists = db.holders([group for group, _ in groups[:singles]], reach, _MAX_HOLDERS)
    lists += db.holders([group for group, _ in groups[singles:]], reach, _MAX_NAMED // 5)
    ids, scores = _summed(lists, (weight for _, weight in groups))
    return _best(ids, scores + _at(by_name, ids >> POSITION_BITS), _BY_KEYWORD)


def _affordable(rarest_first: list[str], query: WeightedQuery) -> list[str]:
    totals = accumulate(query.holders[token] for token in rarest_first)
    return rarest_first[: sum(total <= _MAX_HOLDERS for total in totals)]


def _summed(lists: Sequence[Ids], weights: Iterable[float]) -> Scores:
    every = np.concatenate([np.zeros(0, np.int64), *lists])
    ids, places = np.unique(every, return_inverse=True)
    each = np.repeat(np.array(list(weights), dtype=float), [len(ids) for ids in lists])
    return ids, np.bincount(places, each, len(ids)).astype(float)


def _at(scores: Scores, wanted: Ids) -> NDArray[np.float64]:
    ids, values = scores
    if not len(ids):
        return np.zeros(len(wanted))
    places = np.minimum(np.searchsorted(ids, wanted), len(ids) - 1)
    return np.where(ids[places] == wanted, values[places], 0)


def _best(ids: Ids, scores: NDArray[np.float64], count: int) -> list[int]:
    """Of equals, those that were written last come first."""
    return list(ids[np.argsort(scores, kind="stable")[::-1][:count]].tolist())


def _load(db: Transaction, query: WeightedQuery, ids: set[int]) -> Candidates:
    documents = reads.documents_by_id(db, {each >> POSITION_BITS for each in ids})
    found = Candidates([], documents, {})
    for row in reads.rows_by_id(db, ids | {each << POSITION_BITS for each in documents}):
        if not row.position:
            found.names[row.document] = query.name_weights.keys() & row.words.split()
        else:
            found.rows.append(row)
    # On Postgres, a sync may have replaced a document between two of these statements.
    found.rows = [row for row in found.rows if row.document in found.names]
    return found


def _compare(db: Transaction, found: Candidates, meaning: QueryVector) -> None:
    packed = stored_vectors(db, meaning.model, {row.digest for row in found.rows})
    if rows := [row for row in found.rows if row.digest in packed]:
        cosines = unpack([packed[row.digest] for row in rows]) @ meaning.vector
        closeness = meaning.scale.closeness(cosines).tolist()
        found.closeness = {row.id: close for row, close in zip(rows, closeness, strict=True)}
    found.closeness |= {row.id: 0 for row in found.rows if not row.digest and rows}
    if lacking := {row.document for row in found.rows if row.digest and row.digest not in packed}:
        sql = "SELECT id FROM documents WHERE id IN ? AND embedded = ?"
        found.damaged = {document for (document,) in db.run(sql, [*lacking], meaning.model)}
