"""Says briefly what an index's documents cover, for a model's prompt."""

from collections import defaultdict
from collections.abc import Sequence

from graphs.evidence import SEPARATOR
from graphs.sources.index.scope import ANYWHERE
from graphs.sources.index.storage.database import Transaction, passage_ids
from graphs.sources.index.storage.reads import AddressOf, IndexedDocument, documents_within
from graphs.text.phrases import counted

MAX_CHARS = 2500
_LISTED_DOCUMENTS, _LISTED_FOLDERS = 60, 20
_TITLE_CHARS = 70


def overview(db: Transaction, sources: Sequence[str], address_of: AddressOf) -> str:
    """Return each document with its headings if that fits, or else titles from each folder."""
    documents = [each for each in documents_within(db, sources, ANYWHERE) if not each.problem]
    if not documents:
        return ""
    opening = f"{counted(len(documents), 'document')}:"
    if len(documents) <= _LISTED_DOCUMENTS:
        headings = {}
        for each in documents:
            address = address_of(each.source, each.path, "")
            headings[f"{each.title[:_TITLE_CHARS]} ({address})"] = _headings(db, each)
        for most in (8, 4, 2, 0):
            lines = [_line(subject, parts, most) for subject, parts in headings.items()]
            if len(text := "\n".join([opening, *lines])) <= MAX_CHARS:
                return text
    return "\n".join([opening, *_folders(documents, MAX_CHARS - len(opening))])[:MAX_CHARS]


def _headings(db: Transaction, document: IndexedDocument) -> list[str]:
    """Return a document's outermost headings, below its title."""
    sql = "SELECT section FROM passages WHERE id BETWEEN ? AND ? GROUP BY section ORDER BY min(id)"
    sections = (section.split(SEPARATOR) for (section,) in db.run(sql, *passage_ids(document.id)))
    paths = ([each for each in section if each and each != document.title] for section in sections)
    return list(dict.fromkeys(path[0][:_TITLE_CHARS] for path in paths if path))


def _folders(documents: Sequence[IndexedDocument], room: int) -> list[str]:
    """Return a line of titles for each of the largest folders, in `room` characters in all."""
    folders: dict[str, list[str]] = defaultdict(list)
    for each in documents:
        top = f"{each.path.partition('/')[0][:_TITLE_CHARS]}/" if "/" in each.path else ""
        folders[f"{each.source}/{top}"].append(each.title[:_TITLE_CHARS])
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
    """Return `subject` and up to `most` of its parts, taken evenly from first to last."""
    count = min(most, len(parts))
    shown = [parts[number * len(parts) // count] for number in range(count)]
    more = "; …" if count < len(parts) else ""
    return f"- {subject}: {'; '.join(shown)}{more}" if shown else f"- {subject}"
