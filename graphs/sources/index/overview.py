"""Says briefly what an index's documents cover, for a model's prompt. It blocks."""

import sqlite3
from collections import defaultdict
from collections.abc import Sequence

from graphs.evidence import SEPARATOR
from graphs.sources.index.document_links import DocumentLinks
from graphs.text import counted

MAX_CHARS = 2500
_LISTED_DOCUMENTS, _LISTED_FOLDERS = 60, 20
_TITLE_CHARS = 70


def overview(db: sqlite3.Connection, links: DocumentLinks) -> str:
    """Each document with its headings if that fits, else titles from across each folder."""
    titles = dict(db.execute("SELECT name, title FROM files WHERE problem = '' ORDER BY name"))
    if not titles:
        return ""
    opening = f"{counted(len(titles), 'document')}:"
    if len(titles) <= _LISTED_DOCUMENTS:
        headings = {name: _headings(db, name, title) for name, title in titles.items()}
        for most in (8, 4, 2, 0):
            lines = [
                _line(f"{title[:_TITLE_CHARS]} ({links.address(name)})", headings[name], most)
                for name, title in titles.items()
            ]
            if len(text := "\n".join([opening, *lines])) <= MAX_CHARS:
                return text
    return "\n".join([opening, *_folders(titles, MAX_CHARS - len(opening))])[:MAX_CHARS]


def _headings(db: sqlite3.Connection, name: str, title: str) -> list[str]:
    """A document's outermost headings, below its title."""
    rows = db.execute("SELECT section FROM passages WHERE name = ? ORDER BY id", (name,))
    paths = ([h for h in section.split(SEPARATOR) if h and h != title] for (section,) in rows)
    return list(dict.fromkeys(path[0][:_TITLE_CHARS] for path in paths if path))


def _folders(titles: dict[str, str], room: int) -> list[str]:
    folders: dict[str, list[str]] = defaultdict(list)
    for name, title in titles.items():
        folder = f"{name.partition('/')[0][:_TITLE_CHARS]}/" if "/" in name else "Top level"
        folders[folder].append(title[:_TITLE_CHARS])
    largest = sorted(folders, key=lambda folder: -len(folders[folder]))[:_LISTED_FOLDERS]
    lines = []
    if others := len(folders) - len(largest):
        lines.append(f"- {counted(others, 'smaller folder')}")
    # The smallest first, so that what they leave of their share goes to the larger ones.
    for left, folder in reversed(list(enumerate(largest, 1))):
        share = (room - sum(len(line) + 1 for line in lines)) // left
        subject = f"{folder} ({len(folders[folder]):,})"
        options = (_line(subject, folders[folder], most) for most in range(80, 0, -1))
        lines.append(next((line for line in options if len(line) < share), f"- {subject}"))
    return lines[::-1]


def _line(subject: str, parts: Sequence[str], most: int) -> str:
    """`subject` and up to `most` of its parts, taken evenly from first to last."""
    count = min(most, len(parts))
    shown = [parts[number * len(parts) // count] for number in range(count)]
    more = "; …" if count < len(parts) else ""
    return f"- {subject}: {'; '.join(shown)}{more}" if shown else f"- {subject}"
