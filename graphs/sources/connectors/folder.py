"""A folder on this machine. A zip file in it, such as a Notion export, counts as a folder."""

import asyncio
import hashlib
import json
import os
import shutil
import tempfile
import zlib
from collections.abc import AsyncGenerator, Iterator
from dataclasses import replace
from datetime import UTC, datetime
from pathlib import Path
from urllib.parse import quote

from graphs.errors import Failure
from graphs.reading.exports import MAX_UNPACKED_BYTES, exported_files
from graphs.reading.formats import is_code, is_generated, suffix_of
from graphs.settings.field_types import BaseUrl
from graphs.sources.connectors.contract import Connector, Entry, Options, Unavailable

_IGNORED = {"node_modules", "__pycache__", "__macosx", "thumbs.db", "desktop.ini"}
# What documents are decorated with. Nobody expects these to be searched, or wants them listed.
_ASSETS = {".png", ".jpg", ".jpeg", ".gif", ".svg", ".webp", ".ico", ".woff2"}
_MANIFEST = "files.json"


class FolderOptions(Options):
    path: Path
    url: BaseUrl | None = None  # where the folder is served, so that citations link to it


class Folder(Connector[FolderOptions]):
    """Lists everything but hidden files."""

    name = "folder"
    options_type = FolderOptions
    sync_seconds = 15
    is_local = True

    _files: dict[str, Path]  # where the bytes of each listed entry are, by its id

    async def entries(self) -> AsyncGenerator[Entry, None]:
        for entry in await asyncio.to_thread(self._list):
            yield entry

    async def fetch(self, entry: Entry) -> bytes:
        try:
            return await asyncio.to_thread(self._files[entry.id].read_bytes)
        except OSError as error:  # only the next listing can tell whether it was deleted
            raise Unavailable(_cannot_open(entry.path, error)) from error

    async def check(self) -> str:
        is_empty = not await asyncio.to_thread(self._list)
        return "It is empty." if is_empty else "It can be read."

    def _list(self) -> list[Entry]:
        self._files = {}
        entries: list[Entry] = []
        try:
            for name, file in self._walk(self.options.path.resolve()):
                entries += self._entries_of(name, file)
        except OSError as error:
            raise Unavailable(
                f"The folder cannot be read ({error.strerror}). Check its path, and that it is "
                "mounted."
            ) from error
        in_use = {file.parent for file in self._files.values()}
        for unpacked in set(self.cache.glob("zip-*")) - in_use:
            shutil.rmtree(unpacked, ignore_errors=True)
        return entries

    def _walk(self, root: Path) -> Iterator[tuple[str, Path]]:
        """Yield each file's path from the root, and where it is."""
        pending, visited = [(root, "")], set()
        while pending:
            folder, prefix = pending.pop()
            if (real := folder.resolve()) in visited:
                continue
            visited.add(real)
            with os.scandir(folder) as scan:
                items = sorted((i for i in scan if not _is_ignored(i.name)), key=lambda i: i.name)
            for item in items:
                name = prefix + os.fsencode(item.name).decode(errors="backslashreplace")
                if problem := _obstacle(name, item, root):
                    self.problems.append(problem)
                elif item.is_dir():  # links go last, so that a folder is listed under its own name
                    position = 0 if item.is_symlink() else len(pending)
                    pending.insert(position, (Path(item), f"{name}/"))
                elif item.is_file() and suffix_of(name) not in _ASSETS and not is_generated(name):
                    yield name, Path(item)

    def _entries_of(self, name: str, file: Path) -> list[Entry]:
        stat = file.stat()
        if is_code(name) and not stat.st_size:
            return []  # such as __init__.py, which nobody wants named as skipped
        entry = Entry(
            id=name,
            path=name,
            # The change time catches an edit that kept its size and date.
            version=f"{stat.st_size} {stat.st_mtime_ns} {stat.st_ctime_ns}",
            url=f"{self.options.url}/{quote(name)}" if self.options.url else "",
            modified=datetime.fromtimestamp(stat.st_mtime, UTC),
            size=stat.st_size,
        )
        if suffix_of(name) == ".zip":
            return self._members(entry, file)
        self._files[name] = file
        return [entry]

    def _members(self, archive: Entry, file: Path) -> list[Entry]:
        """Return the entries of a zip file, which is unpacked into the cache once a version."""
        key = hashlib.sha256(f"{archive.id} {archive.version}".encode()).hexdigest()[:16]
        folder = self.cache / f"zip-{key}"
        if not (folder / _MANIFEST).exists():
            _unpack(archive.path, file, folder)
        self._files[archive.id] = folder / _MANIFEST  # so that one with no members is kept too
        members, problems = json.loads((folder / _MANIFEST).read_bytes())
        self.problems += problems
        entries = []
        for number, (path, checksum, size, url) in enumerate(members):
            name = f"{archive.path}/{path}"
            self._files[name] = folder / str(number)
            entries.append(
                replace(archive, id=name, path=name, version=str(checksum), url=url, size=size)
            )
        return entries


def _unpack(name: str, file: Path, folder: Path) -> None:
    """Write each document under a number, so that no name in the zip becomes a path here."""
    members: list[tuple[str, int, int, str]] = []
    problems = []
    folder.mkdir(parents=True, exist_ok=True)
    try:
        if file.stat().st_size > MAX_UNPACKED_BYTES:
            limit = MAX_UNPACKED_BYTES // 10**6
            raise Failure(f"{name} is larger than {limit:,} MB. Export it in parts.")
        for member in exported_files(name, file.read_bytes()):
            if member.problem:
                problems.append(member.problem)
            else:
                (folder / str(len(members))).write_bytes(member.data)
                members.append((member.path, zlib.crc32(member.data), len(member.data), member.url))
    except Failure as failure:
        members, problems = [], [str(failure)]
    with tempfile.NamedTemporaryFile("w", dir=folder, delete=False) as manifest:
        json.dump([members, problems], manifest)
    Path(manifest.name).replace(folder / _MANIFEST)


def _obstacle(name: str, item: os.DirEntry[str], root: Path) -> str:
    """Return why a file or folder may not be read, or ""."""
    if item.is_symlink():
        try:
            target = Path(item).resolve(strict=True)
        except (OSError, RuntimeError) as error:  # the second is a loop of links
            return _cannot_open(name, error)
        if not target.is_relative_to(root):
            return f"{name} links outside the folder. Copy it in."
        if any(map(_is_ignored, target.relative_to(root).parts)):
            return f"{name} links to a hidden file or folder. Copy it in."
    if not os.access(item, os.R_OK | os.X_OK if item.is_dir() else os.R_OK):
        Path(item).lstat()  # raises if the folder has gone, which is not a want of permission
        return _cannot_open(name, PermissionError(0, "Permission denied"))
    return ""


def _cannot_open(name: str, error: Exception) -> str:
    reason = getattr(error, "strerror", None) or "broken link"
    return f"{name} cannot be opened ({reason}). Check the file and its permissions."


def _is_ignored(name: str) -> bool:
    return name.startswith((".", "~$")) or name.endswith("~") or name.lower() in _IGNORED
