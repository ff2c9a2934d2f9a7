"""Reads what the index holds: its sources, their documents and what has changed."""

import json
import re
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from datetime import UTC, date, datetime
from typing import NamedTuple
from urllib.parse import unquote

from graphs.sources.index.analysis import without_suffix
from graphs.sources.index.scope import SCHEME, Within
from graphs.sources.index.storage.database import POSITION_BITS, Transaction, passage_ids
from graphs.text.links import is_web_link

_DOCUMENTS = """
SELECT id, source, path, url, title, author, modified, notice, problem, fingerprint FROM documents
"""
_ROWS = "SELECT id, digest, section, place, anchor, kind, text, words FROM passages"

AddressOf = Callable[[str, str, str], str]
"""Gives the address that passages have, from a document's source, path and link."""


class IndexedDocument(NamedTuple):
    id: int
    source: str
    path: str
    url: str
    title: str
    author: str
    modified: str  # an ISO date, or ""
    notice: str
    problem: str  # why it could not be read
    fingerprint: str  # the same for copies


class StoredPassage(NamedTuple):
    """A row of the table of passages: its id, and then the fields of `PassageRow`."""

    id: int
    digest: int
    section: str
    place: str
    anchor: str
    kind: str
    text: str
    words: str

    @property
    def document(self) -> int:
        return self.id >> POSITION_BITS

    @property
    def position(self) -> int:
        return self.id - (self.document << POSITION_BITS)


class SourceStatus(NamedTuple):
    """A source's size, and how its last sync went."""

    name: str
    number: int = 0
    identity: str | None = None  # of the source that was last listed under this name
    documents: int = 0
    passages: int = 0
    words: int = 0
    revision: int = 0  # rises whenever its passages or vectors change
    tried: int = 0  # when a sync last ended, in seconds since 1970
    synced_seconds: int = 0
    failure: str = ""  # why the last sync did not succeed
    left_out: Sequence[str] = ()  # what its listing had to skip, and why

    @property
    def synced(self) -> datetime | None:
        """The time at which a sync last succeeded."""
        return datetime.fromtimestamp(self.synced_seconds, UTC) if self.synced_seconds else None


@dataclass(frozen=True)
class DocumentChange:
    """A document that a sync changed, moved or removed."""

    number: int  # the same for all that one sync did, and higher for each later one
    url: str  # as its passages had it
    url_now: str  # empty if it was removed


def statuses(db: Transaction) -> dict[str, SourceStatus]:
    rows = db.run(
        "SELECT name, number, identity, documents, passages, words, revision, tried, synced, "
        "failure, left_out FROM sources"
    )
    found = (SourceStatus._make([*fields, json.loads(left_out)]) for *fields, left_out in rows)
    return {status.name: status for status in found}


def skipped(db: Transaction, source: str) -> list[str]:
    """Return, for each document that could not be read, a sentence that names it and says why."""
    sql = "SELECT problem FROM documents WHERE source = ? AND problem != ''"
    return sorted(problem for (problem,) in db.run(sql, source))


def documents_by_id(db: Transaction, ids: Collection[int]) -> dict[int, IndexedDocument]:
    return {row[0]: IndexedDocument(*row) for row in db.run(f"{_DOCUMENTS} WHERE id IN ?", [*ids])}


def rows_by_id(db: Transaction, ids: Collection[int]) -> list[StoredPassage]:
    return [StoredPassage(*row) for row in db.run(f"{_ROWS} WHERE id IN ?", [*ids])]


def rows_of(db: Transaction, document: int) -> list[StoredPassage]:
    """Return a document's passages in reading order."""
    sql = f"{_ROWS} WHERE id > ? AND id <= ? ORDER BY id"
    return [StoredPassage(*row) for row in db.run(sql, *passage_ids(document))]


def documents_within(
    db: Transaction, sources: Sequence[str], within: Within
) -> list[IndexedDocument]:
    """Return the documents that `within` names, in the order of their paths."""
    place = within.place.strip()
    if not place:
        found = _where(db, sources, "true")
    elif not is_web_link(place):
        found = _named(db, sources, place.removeprefix(SCHEME))
    elif document := document_at(db, sources, place):
        found = [document]
    else:  # the address of a folder
        found = _where(db, sources, "url LIKE ? ESCAPE '\\'", _escaped(place.rstrip("/")) + "/%")
    if within.since or within.until:
        first, last = (within.since or date.min).isoformat(), (within.until or date.max).isoformat()
        found = [each for each in found if first <= each.modified <= last]
    return sorted(found, key=lambda each: (each.source, each.path))


def document_at(db: Transaction, sources: Sequence[str], address: str) -> IndexedDocument | None:
    """Return the document at a link or a `doc:` address. A link finds it even after a move."""
    if is_web_link(address):
        urls = [address, address.partition("#")[0]]
        if found := _where(db, sources, "url IN ?", urls):
            return min(found, key=lambda document: document.url != address)
        sql = "SELECT source, key, fingerprint FROM changes WHERE url IN ? AND source IN ?"
        successors = (_successor(db, *row) for row in db.run(sql, urls, [*sources]))
        return next(filter(None, successors), None)
    name = address.removeprefix(SCHEME)
    source, _, path = name.partition("/")
    in_source = _where(db, [source], "path = ?", path) if source in sources else []
    found = in_source or _where(db, sources, "path = ?", name)
    return min(found, key=lambda document: sources.index(document.source), default=None)


def changes(db: Transaction, after: int, address_of: AddressOf) -> list[DocumentChange]:
    """Return the published changes whose number is above `after`, oldest first."""
    found = []
    for number, source, key, path, url, fingerprint in db.run(
        "SELECT number, source, key, path, url, fingerprint FROM changes WHERE number > ? "
        "ORDER BY number, source, path",
        after,
    ):
        now = _successor(db, source, key, fingerprint)
        url_now = address_of(source, now.path, now.url) if now else ""
        found.append(DocumentChange(number, address_of(source, path, url), url_now))
    return found


def _successor(db: Transaction, source: str, key: str, fingerprint: str) -> IndexedDocument | None:
    """Return the document that has this key now, or else one that has the same bytes."""
    found = _where(db, [source], "key = ?", key)
    found = found or _where(db, [source], "fingerprint = ? AND fingerprint != ''", fingerprint)
    return found[0] if found else None


def _named(db: Transaction, sources: Sequence[str], name: str) -> list[IndexedDocument]:
    """Return the documents whose paths `name` fits best, or else those with it as their title."""
    wanted = unquote(name).replace("\\", "/").removeprefix("./").strip("/").casefold()
    near = _where(db, sources, "location LIKE ? ESCAPE '\\'", f"%/{_escaped(wanted)}%")
    fits = {document: _fit(wanted, document) for document in near}
    if best := max(fits.values(), default=0):
        return [document for document in near if fits[document] == best]
    return _where(db, sources, "lower(title) = lower(?)", name)


def _fit(wanted: str, document: IndexedDocument) -> int:
    """Return how surely a name means this document or a folder above it, or 0 if it does not."""
    source, path = document.source.casefold(), document.path.casefold()
    if f"{source}/{path}/".startswith(f"{wanted}/"):
        return 4
    if f"{path}/".startswith(f"{wanted}/"):
        return 3
    if f"/{wanted}/" in f"/{path}/":
        return 2
    return 1 if f"/{source}/{without_suffix(path)}".endswith(f"/{wanted}") else 0


def _where(
    db: Transaction, sources: Sequence[str], condition: str, *values: object
) -> list[IndexedDocument]:
    rows = db.run(f"{_DOCUMENTS} WHERE source IN ? AND {condition}", [*sources], *values)
    return [IndexedDocument(*row) for row in rows]


def _escaped(text: str) -> str:
    """Return text in which LIKE sees no wildcard."""
    return re.sub(r"[%_\\]", r"\\\g<0>", text)
