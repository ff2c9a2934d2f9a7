"""Writes documents into the index and takes them out, and logs what changed."""

import json
import time
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple

from graphs.sources.connectors.contract import Entry
from graphs.sources.index.analysis import Analysis, tokens_of
from graphs.sources.index.storage.database import DOCUMENT_BITS, Transaction, passage_ids

_CHANGES_KEPT_MS = 90 * 86_400_000


class KnownDocument(NamedTuple):
    """What a sync needs to know of a stored document."""

    id: int
    stamp: str  # of its entry in the listing
    fingerprint: str  # of its bytes
    path: str
    listed_title: str


@dataclass(frozen=True)
class DocumentUpdate:
    """A document that was fetched."""

    entry: Entry
    stamp: str
    fingerprint: str
    analysis: Analysis | None  # None if only its address, author or date has changed
    is_local: bool  # so its listed date is only that of a file


def known_documents(
    db: Transaction, source: str, key: str | None = None
) -> dict[str, KnownDocument]:
    """Return a source's documents by the ids of their entries, or only the one with `key`."""
    sql = "SELECT key, id, stamp, fingerprint, path, listed_title FROM documents WHERE source = ?"
    rows = db.run(sql, source) if key is None else db.run(f"{sql} AND key = ?", source, key)
    return {key: KnownDocument(*rest) for key, *rest in rows}


def save(db: Transaction, source: str, updates: Sequence[DocumentUpdate]) -> None:
    """Add or replace documents. Their changes are logged, but not yet published."""
    number = _register(db, source)
    holders: Counter[str] = Counter()
    for update in updates:
        entry, analysis = update.entry, update.analysis
        old = known_documents(db, source, entry.id).get(entry.id)
        if analysis:
            if old:
                _log(db, "changed", "id = ?", old.id)
                _delete(db, source, old.id, holders)
            _insert(db, source, number, update, analysis)
            holders.update(analysis.holders)
        elif old:
            _log(db, "changed", "id = ? AND url != ?", old.id, entry.url)
        _describe(db, source, update)
    _count_terms(db, number, holders)


def remove(db: Transaction, source: str, documents: Iterable[int]) -> None:
    """Delete documents. Their removal is logged, but not yet published."""
    holders: Counter[str] = Counter()
    for document in documents:
        _log(db, "removed", "id = ?", document)
        _delete(db, source, document, holders)
    _count_terms(db, _register(db, source), holders)


def save_one(db: Transaction, source: str, update: DocumentUpdate) -> None:
    """Add or replace a document outside a sync, and publish that at once."""
    save(db, source, [update])
    _publish(db, source, "key = ?", update.entry.id)


def remove_one(db: Transaction, source: str, key: str) -> None:
    """Delete a document outside a sync, and publish that at once."""
    remove(db, source, [known.id for known in known_documents(db, source, key).values()])
    _publish(db, source, "key = ?", key)


def note_listing(db: Transaction, source: str, identity: str, left_out: Sequence[str]) -> None:
    """Record that the source holds nothing but what a complete listing named."""
    _register(db, source)
    sql = "UPDATE sources SET identity = ?, left_out = ? WHERE name = ?"
    db.run(sql, identity, json.dumps(left_out), source)


def note_end(db: Transaction, source: str, failure: str) -> None:
    """Record how a sync ended, and publish its changes."""
    now = int(time.time())
    _register(db, source)
    db.run("UPDATE sources SET tried = ?, failure = ? WHERE name = ?", now, failure, source)
    if not failure:
        db.run("UPDATE sources SET synced = ? WHERE name = ?", now, source)
    # After a fault, what looks removed may have moved to where it could not be read yet.
    _publish(db, source, "kind != 'removed'" if failure else "true")


def drop_source(db: Transaction, source: str) -> None:
    remove(db, source, [known.id for known in known_documents(db, source).values()])
    db.run("DELETE FROM changes WHERE source = ?", source)
    db.run("UPDATE sources SET identity = NULL, synced = 0 WHERE name = ?", source)


def _publish(db: Transaction, source: str, condition: str, *values: object) -> None:
    """Number a source's new changes that meet `condition`, so that `reads.changes` returns them.

    The numbers follow the clock, so they still rise after the index is built again.
    """
    ((last,),) = db.run("SELECT coalesce(max(number), 0) FROM changes")
    number = max(last + 1, time.time_ns() // 10**6)
    sql = f"UPDATE changes SET number = ? WHERE number IS NULL AND source = ? AND {condition}"
    db.run(sql, number, source, *values)
    db.run("DELETE FROM changes WHERE number < ?", number - _CHANGES_KEPT_MS)


def _register(db: Transaction, source: str) -> int:
    """Return a source's number, after adding its row if it is new."""
    db.run(
        "INSERT INTO sources (name, number) SELECT ?, coalesce(max(number), 0) + 1 FROM sources "
        "WHERE true ON CONFLICT (name) DO NOTHING",
        source,
    )
    return int(db.run("SELECT number FROM sources WHERE name = ?", source)[0][0])


def _insert(
    db: Transaction, source: str, number: int, update: DocumentUpdate, analysis: Analysis
) -> None:
    entry, rows = update.entry, analysis.rows
    ((count,),) = db.run(
        "UPDATE sources SET last_document = last_document + 1 WHERE name = ? "
        "RETURNING last_document",
        source,
    )
    document = number << DOCUMENT_BITS | count
    columns = {
        "id": document,
        "source": source,
        "key": entry.id,
        "fingerprint": update.fingerprint,
        "path": entry.path,
        "location": f"/{source}/{entry.path}/".casefold(),
        "title": analysis.title,
        "listed_title": entry.title,
        "own_author": analysis.author,
        "own_modified": analysis.modified,
        "notice": analysis.notice,
        "problem": analysis.problem,
    } | dict.fromkeys(["stamp", "url", "author", "modified"], "")  # `_describe` sets these
    marks = ", ".join("?" * len(columns))
    db.run(f"INSERT INTO documents ({', '.join(columns)}) VALUES ({marks})", *columns.values())
    first, _ = passage_ids(document)
    numbered = [(at, *row) for at, row in enumerate(rows, first)]
    db.run_many("INSERT INTO passages VALUES (?, ?, ?, ?, ?, ?, ?, ?)", numbered)
    db.add_tokens(list(enumerate(analysis.tokens, first)))
    _tally(db, source, [row.words for row in rows], 1)


def _describe(db: Transaction, source: str, update: DocumentUpdate) -> None:
    """Store what a listing says of a document.

    A service knows the author and date better than the document does, and a folder less well.
    """
    entry = update.entry
    if update.is_local:
        author, modified = "NULLIF(own_author, ''), ?", "NULLIF(own_modified, ''), ?"
    else:
        author, modified = "NULLIF(?, ''), own_author", "NULLIF(?, ''), own_modified"
    db.run(
        f"UPDATE documents SET stamp = ?, url = ?, author = coalesce({author}), "
        f"modified = coalesce({modified}) WHERE source = ? AND key = ?",
        update.stamp,
        entry.url,
        entry.author,
        entry.modified.date().isoformat() if entry.modified else "",
        source,
        entry.id,
    )


def _delete(db: Transaction, source: str, document: int, holders: Counter[str]) -> None:
    """Delete a document's rows, and subtract its terms from `holders`."""
    ids = passage_ids(document)
    rows = db.run("SELECT id, words FROM passages WHERE id BETWEEN ? AND ? ORDER BY id", *ids)
    tokens = []
    for number, words in rows:
        terms, joined = tokens_of(words)
        holders.subtract(terms)
        tokens.append((number, joined))
    db.forget(document, tokens)
    db.run("DELETE FROM passages WHERE id BETWEEN ? AND ?", *ids)
    db.run("DELETE FROM documents WHERE id = ?", document)
    _tally(db, source, [words for _, words in rows], -1)


def _tally(db: Transaction, source: str, row_words: Sequence[str], sign: Literal[1, -1]) -> None:
    """Add a document to its source's totals, or subtract it."""
    passages = row_words[1:]  # the first row is its name
    db.run(
        "UPDATE sources SET documents = documents + ?, passages = passages + ?, words = words + ?, "
        "revision = revision + 1 WHERE name = ?",
        sign if passages else 0,
        sign * len(passages),
        sign * sum(words.count(" ") for words in passages),
        source,
    )


def _count_terms(db: Transaction, source: int, holders: Counter[str]) -> None:
    """Update how many passages hold each term, which neither database can count quickly."""
    db.run_many(
        "INSERT INTO terms VALUES (?, ?, ?) ON CONFLICT (term, source) "
        "DO UPDATE SET holders = terms.holders + excluded.holders",
        [(term, source, change) for term, change in sorted(holders.items()) if change],
    )
    if fewer := [term for term, change in holders.items() if change < 0]:
        unheld = "DELETE FROM terms WHERE term IN ? AND source = ? AND holders <= 0 RETURNING 1"
        if db.run(unheld, fewer, source):
            db.request_scrub()


def _log(
    db: Transaction, kind: Literal["changed", "removed"], condition: str, *values: object
) -> None:
    """Log a change to the documents that meet `condition`, unless they were never readable."""
    db.run(
        "INSERT INTO changes SELECT NULL, source, key, path, url, fingerprint, ? FROM documents "
        f"WHERE {condition} AND (problem = '' OR key IN "
        "(SELECT key FROM changes WHERE changes.source = documents.source))",
        kind,
        *values,
    )
