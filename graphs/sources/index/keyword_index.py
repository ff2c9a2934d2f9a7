"""Keeps a full-text index of a folder, in SQLite. Everything here blocks."""

import hashlib
import logging
import os
import sqlite3
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from urllib.parse import quote

from filelock import FileLock, Timeout

from graphs.errors import Failure
from graphs.evidence import Passage
from graphs.reading.documents import MAX_BYTES, read_for_index, too_large
from graphs.reading.passages import passages_of
from graphs.reading.workers import Stopped, in_worker_sync
from graphs.sources.index.folder import cannot_open, list_folder
from graphs.sources.index.gist import digest, gist
from graphs.sources.words import segment

log = logging.getLogger(__name__)

# Raise it when the schema, the readers or `segment` change. The index is then built afresh.
_VERSION = 7
_SCHEMA = """
PRAGMA journal_mode = WAL;
CREATE TABLE IF NOT EXISTS files (
    name TEXT PRIMARY KEY, stamp TEXT NOT NULL, title TEXT NOT NULL, problem TEXT NOT NULL
);
CREATE TABLE IF NOT EXISTS passages (
    id INTEGER PRIMARY KEY AUTOINCREMENT,  -- never used twice, since vectors in memory go by it
    name TEXT NOT NULL, digest BLOB NOT NULL, section TEXT NOT NULL, place TEXT NOT NULL,
    anchor TEXT NOT NULL, kind TEXT NOT NULL, text TEXT NOT NULL
);
CREATE TABLE IF NOT EXISTS vectors (
    model TEXT NOT NULL, digest BLOB NOT NULL, vector BLOB NOT NULL, PRIMARY KEY (digest, model)
);
CREATE INDEX IF NOT EXISTS passages_by_name ON passages (name);
CREATE VIRTUAL TABLE IF NOT EXISTS words USING fts5 (
    title, section, text, content = '', tokenize = "porter unicode61 categories 'L* N* Mc Mn'"
);
"""
_COMMIT_SECONDS = 1
_PARSE_SECONDS = 600  # for one file

Progress = Callable[[int, int], None]
"""Is told how many things are done, and of how many."""


def no_progress(done: int, total: int) -> None:
    """The `Progress` that shows nothing."""


@dataclass(frozen=True)
class Contents:
    documents: int
    skipped: dict[str, str]  # for each file, a sentence that names it and says why
    reread: int  # files that were new or had changed
    passages: int = 0
    revision: tuple[int, ...] = ()  # differs once any process has changed the passages


class Index:
    def __init__(self, folder: Path, data_dir: Path) -> None:
        self.folder = folder
        self._key = hashlib.sha256(os.fsencode(folder.resolve())).hexdigest()[:12]
        self.path = data_dir / "index" / f"{self._key}-{_VERSION}.sqlite"
        self.stopping = threading.Event()

    @contextmanager
    def connect(self) -> Iterator[sqlite3.Connection]:
        with closing(sqlite3.connect(self.path, timeout=30)) as db:
            db.execute("PRAGMA synchronous = NORMAL")
            yield db

    def refresh(self, *, rebuild: bool = False, progress: Progress = no_progress) -> Contents:
        """Reads what changed. Processes take turns, so the second finds nothing left to do."""
        self.path.parent.mkdir(parents=True, exist_ok=True)
        while not self.stopping.is_set():
            with suppress(Timeout, Stopped), FileLock(self.path.with_suffix(".lock"), timeout=0.2):
                if rebuild or not self.path.exists():
                    self._delete_files()
                return self._update(progress)
        return Contents(0, {}, 0)

    def _delete_files(self) -> None:
        """Deletes this folder's index, and those that earlier versions made of it."""
        for version in range(1, _VERSION + 1):
            for ending in ("", "-wal", "-shm"):
                self.path.with_name(f"{self._key}-{version}.sqlite{ending}").unlink(missing_ok=True)
            if version < _VERSION:
                self.path.with_name(f"{self._key}-{version}.lock").unlink(missing_ok=True)

    def _update(self, progress: Progress) -> Contents:
        try:
            listing = list_folder(self.folder)
        except OSError as error:
            raise Failure(
                f"The documents folder cannot be opened ({error.strerror}). Check DOCS_DIR."
            ) from error
        with self.connect() as db:
            db.executescript(_SCHEMA)
            known = dict(db.execute("SELECT name, stamp FROM files"))
            with db:
                for name in known.keys() - listing.files.keys():
                    _remove(db, name)
            changed = sorted(n for n, (_, stamp) in listing.files.items() if known.get(n) != stamp)
            # Written in bursts, so that the database is not locked while a file is parsed.
            waiting, written = [], time.monotonic()
            for done, name in enumerate(changed, 1):
                progress(done - 1, len(changed))
                path, stamp = listing.files[name]
                waiting.append((name, stamp, *self._read(name, Path(path))))
                if done == len(changed) or time.monotonic() > written + _COMMIT_SECONDS:
                    with db:
                        for file in waiting:
                            _replace(db, *file)
                    waiting, written = [], time.monotonic()
            progress(len(changed), len(changed))
            unread = dict(db.execute("SELECT name, problem FROM files WHERE problem != ''"))
            (passages,) = db.execute("SELECT count(*) FROM passages").fetchone()
            (last,) = db.execute("SELECT coalesce(max(id), 0) FROM passages").fetchone()
        skipped = dict(sorted((listing.skipped | unread).items()))
        documents = len(listing.files) - len(unread)
        revision = (self.path.stat().st_ino, passages, last)
        return Contents(documents, skipped, len(changed), passages, revision)

    def _read(self, name: str, path: Path) -> tuple[list[Passage], str]:
        """A file's passages, or why it has none."""
        parse = partial(in_worker_sync, seconds=_PARSE_SECONDS, name=name, stop=self.stopping)
        try:
            if path.stat().st_size > MAX_BYTES:
                raise too_large(name)
            document = parse(read_for_index, name, path.read_bytes())
            # Only the anchors of the links are kept, so that DOCS_URL can change without a rebuild.
            return parse(
                passages_of, document, f"https://docs.invalid/{quote(name)}", "document"
            ), ""
        except Stopped:
            raise
        except Failure as failure:
            return [], str(failure)
        except OSError as error:
            return [], cannot_open(name, error)
        except Exception:  # one strange file must not cost the rest
            log.exception("Could not parse %s", name)
            return [], f"{name} could not be parsed. Save it again, or in another format."


def _replace(
    db: sqlite3.Connection, name: str, stamp: str, passages: list[Passage], problem: str
) -> None:
    _remove(db, name)
    title = passages[0]["title"] if passages else name
    db.execute("INSERT INTO files VALUES (?, ?, ?, ?)", (name, stamp, title, problem))
    db.executemany(
        "INSERT INTO passages VALUES (NULL, ?, ?, ?, ?, ?, ?, ?)",
        [
            (
                name,
                digest(gist(title, passage.get("section", ""), passage["text"])),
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
