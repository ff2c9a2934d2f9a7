"""Keeps a full-text index of a folder, in SQLite. Everything here blocks."""

import hashlib
import logging
import os
import sqlite3
import threading
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from filelock import FileLock, Timeout

from graphs.errors import Failure
from graphs.evidence import Passage
from graphs.reading.documents import MAX_BYTES, read_document, too_large
from graphs.reading.passages import passages_of
from graphs.search.folder import cannot_open, list_folder
from graphs.search.words import segment

log = logging.getLogger(__name__)

# Raise it when the schema, the readers or `segment` change. The index is then built afresh.
_VERSION = 2
_SCHEMA = """
PRAGMA journal_mode = WAL;
CREATE TABLE IF NOT EXISTS files (
    name TEXT PRIMARY KEY, stamp TEXT NOT NULL, title TEXT NOT NULL, problem TEXT NOT NULL
);
CREATE TABLE IF NOT EXISTS passages (
    id INTEGER PRIMARY KEY, name TEXT NOT NULL, section TEXT NOT NULL, place TEXT NOT NULL,
    anchor TEXT NOT NULL, kind TEXT NOT NULL, text TEXT NOT NULL
);
CREATE INDEX IF NOT EXISTS passages_by_name ON passages (name);
CREATE VIRTUAL TABLE IF NOT EXISTS words USING fts5 (
    title, section, text, content = '', tokenize = "porter unicode61 categories 'L* N* Mc Mn'"
);
"""
_COMMIT_SECONDS = 1


@dataclass(frozen=True)
class Contents:
    documents: int
    skipped: dict[str, str]  # for each file, a sentence that names it and says why
    reread: int  # files that were new or had changed


class Index:
    def __init__(self, folder: Path, data_dir: Path) -> None:
        self.folder = folder
        digest = hashlib.sha256(os.fsencode(folder.resolve())).hexdigest()[:12]
        self.path = data_dir / "index" / f"{digest}-{_VERSION}.sqlite"
        self.stopping = threading.Event()

    @contextmanager
    def connect(self) -> Iterator[sqlite3.Connection]:
        with closing(sqlite3.connect(self.path, timeout=30)) as db:
            db.execute("PRAGMA synchronous = NORMAL")
            yield db

    def refresh(self, *, rebuild: bool = False) -> Contents:
        """Reads what changed. Processes take turns, so the second finds nothing left to do."""
        self.path.parent.mkdir(parents=True, exist_ok=True)
        while not self.stopping.is_set():
            with suppress(Timeout), FileLock(self.path.with_suffix(".lock"), timeout=0.2):
                if rebuild:
                    for ending in ("", "-wal", "-shm"):
                        Path(f"{self.path}{ending}").unlink(missing_ok=True)
                return self._update()
        return Contents(0, {}, 0)

    def _update(self) -> Contents:
        try:
            listing = list_folder(self.folder)
        except OSError as error:
            raise Failure(
                f"The documents folder cannot be opened ({error.strerror}). Check DOCS_DIR."
            ) from error
        with self.connect() as db:
            db.executescript(_SCHEMA)
            known = dict(db.execute("SELECT name, stamp FROM files"))
            for name in known.keys() - listing.files.keys():
                _remove(db, name)
            reread, committed = 0, time.monotonic()
            for name, (path, stamp) in sorted(listing.files.items()):
                if known.get(name) == stamp or self.stopping.is_set():
                    continue
                if name in known:
                    _remove(db, name)
                _add(db, name, Path(path), stamp)
                reread += 1
                if time.monotonic() > committed + _COMMIT_SECONDS:
                    db.commit()
                    committed = time.monotonic()
            db.commit()
            unread = dict(db.execute("SELECT name, problem FROM files WHERE problem != ''"))
        skipped = dict(sorted((listing.skipped | unread).items()))
        return Contents(len(listing.files) - len(unread), skipped, reread)


def _add(db: sqlite3.Connection, name: str, path: Path, stamp: str) -> None:
    title, problem = "", ""
    passages: list[Passage] = []
    try:
        if path.stat().st_size > MAX_BYTES:
            raise too_large(name)
        document = read_document(name, path.read_bytes())
        # Only the anchors of the links are kept, so that DOCS_URL can change without a rebuild.
        title, passages = document.title, passages_of(document, "https://docs.invalid/", "document")
    except Failure as failure:
        problem = str(failure)
    except OSError as error:
        problem = cannot_open(name, error)
    except Exception:  # one strange file must not cost the rest
        log.exception("Could not parse %s", name)
        problem = f"{name} could not be parsed. Save it again, or in another format."
    db.execute("INSERT INTO files VALUES (?, ?, ?, ?)", (name, stamp, title, problem))
    db.executemany(
        "INSERT INTO passages VALUES (NULL, ?, ?, ?, ?, ?, ?)",
        [
            (
                name,
                passage.get("section", ""),
                passage.get("place", ""),
                passage.get("link", "").partition("#")[2],
                passage.get("kind", ""),
                passage["text"],
            )
            for passage in passages
        ],
    )
    db.executemany(
        "INSERT INTO words (rowid, title, section, text) VALUES (?, ?, ?, ?)", _words(db, name)
    )


def _remove(db: sqlite3.Connection, name: str) -> None:
    # A table with no content of its own must be told which words to forget.
    db.executemany(
        "INSERT INTO words (words, rowid, title, section, text) VALUES ('delete', ?, ?, ?, ?)",
        _words(db, name),
    )
    db.execute("DELETE FROM passages WHERE name = ?", (name,))
    db.execute("DELETE FROM files WHERE name = ?", (name,))


def _words(db: sqlite3.Connection, name: str) -> list[tuple[int, str, str, str]]:
    rows = db.execute(
        "SELECT id, title, section, text FROM passages JOIN files USING (name) WHERE name = ?",
        (name,),
    )
    return [
        (number, segment(title), segment(section), segment(text))
        for number, title, section, text in rows
    ]
