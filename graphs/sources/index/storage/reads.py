"""Reads what the index holds: its sources, their documents and what has changed. It blocks."""

import json
import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from datetime import UTC, date, datetime
from typing import Literal, NamedTuple
from urllib.parse import unquote

from graphs.sources.index.analysis import without_suffix
from graphs.sources.index.scope import SCHEME, Within
from graphs.sources.index.storage.database import POSITION_BITS, Transaction, passage_ids
from graphs.text.links import is_web_link

_DOCUMENTS = """
SELECT id, source, path, url, title, author, modified, notice, problem, fingerprint FROM documents
"""
_ROWS = "SELECT id, digest, section, place, anchor, kind, text, words FROM passages"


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
    """A passage's row."""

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


@dataclass(frozen=True)
class SourceStatus:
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
    left_out: list[str] = field(default_factory=list)  # by its listing

    @property
    def synced(self) -> datetime | None:
        """When a sync last succeeded."""
        return datetime.fromtimestamp(self.synced_seconds, UTC) if self.synced_seconds else None


@dataclass(frozen=True)
class DocumentChange:
    """A document that a sync changed, moved or removed."""

    number: int  # the same for all that one sync did, and higher for each later one
    kind: Literal["changed", "moved", "removed"]
    source: str
    path: str
    url: str  # as its passages had it
    url_now: str  # empty if it was removed


def statuses(db: Transaction) -> dict[str, SourceStatus]:
    rows = db.run(
        "SELECT name, number, identity, documents, passages, words, revision, tried, synced, "
        "failure, left_out FROM sources"
    )
    return {row[0]: SourceStatus(*row[:-1], left_out=json.loads(row[-1])) for row in rows}  # type: ignore[misc]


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
    """Return the documents in the order of their paths."""
    place = within.place.strip()
    if not place:
        found = _where(db, sources, "true")
    elif not (found := document_at(db, sources, place) if is_web_link(place) else []):
        found = _called(db, sources, place.removeprefix(SCHEME))
    if within.since or within.until:
        first, last = (within.since or date.min).isoformat(), (within.until or date.max).isoformat()
        found = [each for each in found if first <= each.modified <= last]
    return sorted(found, key=lambda each: (each.source, each.path))


def document_at(db: Transaction, sources: Sequence[str], address: str) -> list[IndexedDocument]:
    """Return the one document at a link or a `doc:` address, if there is one."""
    if is_web_link(address):
        urls = [address, address.partition("#")[0]]
        found = sorted(_where(db, sources, "url IN ?", urls), key=lambda one: one.url != address)
        return (found or _moved_from(db, sources, urls))[:1]
    name = address.removeprefix(SCHEME)
    source, _, path = name.partition("/")
    named = _where(db, [source], "path = ?", path) if source in sources else []
    found = named or _where(db, sources, "path = ?", name)
    return sorted(found, key=lambda each: sources.index(each.source))[:1]


def changes(db: Transaction, after: int) -> list[tuple[DocumentChange, IndexedDocument | None]]:
    """Return each change with the document as it is now. `url_now` is left for the caller."""
    found = []
    for number, kind, source, key, path, url, fingerprint in db.run(
        "SELECT number, kind, source, key, path, url, fingerprint FROM changes WHERE number > ? "
        "ORDER BY number, source, path",
        after,
    ):
        now = _successor(db, source, key, fingerprint)
        if kind == "removed" and now:  # it is back, perhaps elsewhere
            kind = "moved" if now[0].fingerprint == fingerprint else "changed"
        change = DocumentChange(number, kind if now else "removed", source, path, url, "")
        found.append((change, now[0] if now else None))
    return found


def _moved_from(db: Transaction, sources: Sequence[str], urls: list[str]) -> list[IndexedDocument]:
    sql = "SELECT source, key, fingerprint FROM changes WHERE url IN ? AND source IN ?"
    return [now for row in db.run(sql, urls, [*sources]) for now in _successor(db, *row)]


def _successor(db: Transaction, source: str, key: str, fingerprint: str) -> list[IndexedDocument]:
    same = _where(db, [source], "key = ?", key)
    return same or _where(db, [source], "fingerprint = ? AND fingerprint != ''", fingerprint)[:1]


def _called(db: Transaction, sources: Sequence[str], place: str) -> list[IndexedDocument]:
    """Return what has this path from the top, else anywhere in its path, else as its title."""
    if is_web_link(place):  # the address of a folder
        pattern = _escaped(place.rstrip("/")) + "/%"
        return _where(db, sources, "url LIKE ? ESCAPE '\\'", pattern)
    wanted = unquote(place).replace("\\", "/").removeprefix("./").strip("/").casefold()
    near = _where(db, sources, "location LIKE ? ESCAPE '\\'", f"%/{_escaped(wanted)}%")
    fits = {one: _fit(wanted, one.source.casefold(), one.path.casefold()) for one in near}
    if any(best := max(fits.values(), default=())):
        return [one for one in near if fits[one][best.index(True)]]
    return _where(db, sources, "lower(title) = lower(?)", place)


def _fit(wanted: str, source: str, path: str) -> tuple[bool, ...]:
    """Return whether a name fits a document in each of several ways, the surest first."""
    return (
        f"{source}/{path}/".startswith(f"{wanted}/"),
        f"{path}/".startswith(f"{wanted}/"),
        f"/{wanted}/" in f"/{path}/",
        f"/{source}/{without_suffix(path)}".endswith(f"/{wanted}"),
    )


def _where(
    db: Transaction, sources: Sequence[str], condition: str, *values: object
) -> list[IndexedDocument]:
    rows = db.run(f"{_DOCUMENTS} WHERE source IN ? AND {condition}", [*sources], *values)
    return [IndexedDocument(*row) for row in rows]


def _escaped(text: str) -> str:
    return re.sub(r"[%_\\]", r"\\\g<0>", text)
