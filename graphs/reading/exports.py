"""Lists the documents in a zip file, such as an export from Notion or Confluence."""

import io
import re
import zipfile
import zlib
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import PurePosixPath

from graphs.errors import Failure
from graphs.reading.documents import MAX_BYTES, too_large
from graphs.reading.formats import is_document, suffix_of

MAX_FILES = 50_000
MAX_UNPACKED_BYTES = 1_000_000_000

_NOTION_ID = re.compile(r" ([\da-f]{32})(?:_all)?(?=\.\w+$|/)")
_WRAPPER = re.compile(r"^Export-[\da-f-]{36}[^/]*/")
_DECORATION = re.compile(r"(?:^|/)(?:\.|__MACOSX/|styles/site\.css$)")


@dataclass(frozen=True)
class ExportedFile:
    path: str  # within the export, without Notion's ids; no two are alike
    data: bytes  # for `read_document(path, data)`
    url: str = ""  # of the page in Notion
    problem: str = ""  # why it has no data


def exported_files(name: str, data: bytes) -> Iterator[ExportedFile]:
    """Unpack one document at a time. Raise `Failure` if the zip is damaged or past a limit."""
    try:
        yield from _Export(name).files(data)
    except (zipfile.BadZipFile, zlib.error, EOFError, NotImplementedError) as error:
        raise Failure(f"{name} is a damaged zip file. Export or download it again.") from error


class _Export:
    """Keeps count of the files, bytes and paths over all the parts of one export."""

    def __init__(self, name: str) -> None:
        self._name, self._paths = name, set[str]()
        self._files = self._bytes = 0

    def files(self, data: bytes, *, is_part: bool = False) -> Iterator[ExportedFile]:
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            for member in self._wanted(archive, is_part):
                if suffix_of(member.filename) == ".zip":
                    yield from self.files(_unpacked(archive, member), is_part=True)
                    continue
                path = self._path(member.filename)
                page = _NOTION_ID.search(PurePosixPath(member.filename).name)
                url = f"https://www.notion.so/{page[1]}" if page else ""
                if member.file_size > MAX_BYTES:
                    yield ExportedFile(path, b"", url, str(too_large(path)))
                else:
                    yield ExportedFile(path, _unpacked(archive, member), url)

    def _wanted(self, archive: zipfile.ZipFile, is_part: bool) -> list[zipfile.ZipInfo]:
        """Return the members to unpack, once they are known to be within the limits."""
        names = set(archive.namelist())
        if {"entities.xml", "exportDescriptor.properties"} <= names:
            raise Failure(f"{self._name} is Confluence's XML backup. Export the space as HTML.")
        # Notion wraps a large export's parts in one more zip.
        is_wrapper = not is_part and all(suffix_of(name) == ".zip" for name in names)
        members = [
            member
            for member in archive.infolist()
            if _is_content(member, names) and (is_wrapper or is_document(member.filename))
        ]
        self._files += len(members)
        self._bytes += sum(m.file_size for m in members if is_wrapper or m.file_size <= MAX_BYTES)
        if any(member.flag_bits & 1 for member in members):
            raise Failure(f"{self._name} is encrypted. Zip it again without the password.")
        if self._files > MAX_FILES or self._bytes > MAX_UNPACKED_BYTES:
            raise Failure(
                f"{self._name} holds more than {MAX_FILES:,} documents or "
                f"{MAX_UNPACKED_BYTES // 10**6:,} MB. Export it in parts."
            )
        return members

    def _path(self, name: str) -> str:
        """Return a member's path without Notion's ids, unless another already has that path."""
        name = _WRAPPER.sub("", name.lstrip("/"))
        choices = (_NOTION_ID.sub("", name), name, f"{len(self._paths)}/{name}")
        path = next(path for path in choices if path not in self._paths)
        self._paths.add(path)
        return path


def _is_content(member: zipfile.ZipInfo, names: set[str]) -> bool:
    # Notion writes a database twice: as its view shows it, and whole.
    is_view = member.filename.removesuffix(".csv") + "_all.csv" in names
    return not (member.is_dir() or is_view or _DECORATION.search(member.filename))


def _unpacked(archive: zipfile.ZipFile, member: zipfile.ZipInfo) -> bytes:
    with archive.open(member) as stream:
        return stream.read(member.file_size + 1)  # never more than it declared
