"""Lists the documents in a folder."""

import os
from dataclasses import dataclass, field
from pathlib import Path

from graphs.reading.formats import is_document, is_generated, suffix_of

_IGNORED_FOLDERS = {"node_modules", "__pycache__", "__MACOSX"}
_IGNORED_FILES = {"thumbs.db", "desktop.ini"}
# What documents are decorated with. Nobody expects these to be searched, or wants them listed.
_ASSETS = {".png", ".jpg", ".jpeg", ".gif", ".svg", ".webp", ".ico", ".woff2"}


@dataclass
class Listing:
    """What was found in a folder. Its fields are keyed by the path within the folder."""

    files: dict[str, tuple[str, str]] = field(default_factory=dict)  # full path, change stamp
    skipped: dict[str, str] = field(default_factory=dict)  # why


def list_folder(root: Path) -> Listing:
    """Everything but hidden files. Raises `OSError` if the folder itself cannot be read."""
    listing = Listing()
    root = root.resolve()
    pending, visited = [(root, "")], set()
    while pending:
        folder, prefix = pending.pop()
        if (real := folder.resolve()) in visited:
            continue
        visited.add(real)
        try:
            with os.scandir(folder) as scan:
                entries = [entry for entry in scan if not _is_ignored(entry.name)]
        except OSError as error:
            if not prefix:
                raise
            listing.skipped[prefix] = cannot_open(prefix, error)
            continue
        for entry in entries:
            name = prefix + os.fsencode(entry.name).decode(errors="backslashreplace")
            try:
                if entry.is_symlink() and (where := _forbidden_target(Path(entry), root)):
                    listing.skipped[name] = f"{name} links {where}. Copy it in."
                elif not entry.is_dir():
                    _add(listing, name, entry)
                else:  # links go last, so that a folder is listed under its own name
                    position = 0 if entry.is_symlink() else len(pending)
                    pending.insert(position, (Path(entry), f"{name}/"))
            except (OSError, RuntimeError) as error:  # the second is a loop of links
                listing.skipped[name] = cannot_open(name, error)
    return listing


def cannot_open(name: str, error: Exception) -> str:
    reason = getattr(error, "strerror", None) or "broken link"
    return f"{name} cannot be opened ({reason}). Check the file and its permissions."


def _forbidden_target(link: Path, root: Path) -> str:
    target = link.resolve(strict=True)
    if not target.is_relative_to(root):
        return "outside the folder"
    is_hidden = any(map(_is_ignored, target.relative_to(root).parts))
    return "to a hidden file or folder" if is_hidden else ""


def _is_ignored(name: str) -> bool:
    is_scratch = name.startswith((".", "~$")) or name.endswith("~")
    return is_scratch or name in _IGNORED_FOLDERS or name.lower() in _IGNORED_FILES


def _add(listing: Listing, name: str, entry: os.DirEntry[str]) -> None:
    if is_document(name) and entry.is_file():
        stat = entry.stat()
        # The change time catches an edit that kept its size and date, and a fixed permission.
        listing.files[name] = (entry.path, f"{stat.st_size} {stat.st_mtime_ns} {stat.st_ctime_ns}")
    elif suffix_of(name) not in _ASSETS and not is_generated(name):
        listing.skipped[name] = (
            f"{name} is not a kind of file that I read. Save it as PDF, docx, HTML or text."
        )
