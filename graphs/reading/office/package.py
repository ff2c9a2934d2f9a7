"""Tells an Office file's format from its content, and limits what it may unpack to."""

import io
import re
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Literal

from graphs.errors import Failure

MAX_UNPACKED_BYTES = 300_000_000
MAX_XML_BYTES = 60_000_000  # parsed, XML takes ten times its size; pictures are only carried
MAX_PARTS = 10_000

Format = Literal["docx", "pptx", "odt", "msg"]

_FOLDERS: dict[str, Format] = {"word": "docx", "ppt": "pptx"}
_OLD_OR_ENCRYPTED = b"\xd0\xcf\x11\xe0"
_STRICT = re.compile(rb"http://purl\.oclc\.org/ooxml/(\w+)/")
_TRANSITIONAL = rb"http://schemas.openxmlformats.org/\1/2006/"
_CHUNK_BYTES = 1_000_000


def office_format(name: str, data: bytes) -> Format | None:
    """Return the format, whatever the name says. Raise `Failure` if it is old or past a limit."""
    if data.startswith(_OLD_OR_ENCRYPTED):
        if "__properties_version1.0".encode("utf-16-le") in data:
            return "msg"
        if "EncryptedPackage".encode("utf-16-le") in data:
            raise Failure(f"{name} is encrypted. Save a copy without the password.")
        raise Failure(f"{name} is in an old Office format. Save it as .docx, .pptx or .xlsx.")
    if not data.startswith(b"PK\x03\x04"):
        return None
    with damage_reported(name), zipfile.ZipFile(io.BytesIO(data)) as package:
        parts = package.infolist()
        folders = {part.filename.partition("/")[0] for part in parts}
        found = next((kind for folder, kind in _FOLDERS.items() if folder in folders), None)
        if "mimetype" in folders and b"opendocument.text" in package.open("mimetype").read(99):
            found = "odt"
        elif "[Content_Types].xml" not in folders or not found:
            return None
        check_size(name, parts)
        # A part that is larger than it says fails its checksum here, a piece at a time.
        for part in parts:
            with package.open(part) as stream:
                while stream.read(_CHUNK_BYTES):
                    pass
    return found


def workbook_format(data: bytes) -> str:
    """Return "xlsx", "xls" or "ods", whatever the name says, or else nothing."""
    if data.startswith(b"PK\x03\x04"):
        if b"vnd.oasis.opendocument.spreadsheet" in data[:200]:
            return "ods"
        with suppress(zipfile.BadZipFile), zipfile.ZipFile(io.BytesIO(data)) as package:
            return "xlsx" if "xl/workbook.xml" in package.NameToInfo else ""
    elif data.startswith(_OLD_OR_ENCRYPTED):
        streams = ("Workbook\0", "WordDocument", "PowerPoint Document", "__properties_version")
        has_workbook, *has_others = (stream.encode("utf-16-le") in data for stream in streams)
        return "xls" if has_workbook and not any(has_others) else ""
    return ""


def as_transitional(data: bytes) -> bytes:
    """Rewrite a file that was saved as Strict Open XML with the namespaces that libraries know."""
    with zipfile.ZipFile(io.BytesIO(data)) as strict:
        if b"purl.oclc.org" not in strict.read("_rels/.rels"):
            return data
        with zipfile.ZipFile(copy := io.BytesIO(), "w") as package:
            for name in strict.namelist():
                part = strict.read(name)
                is_xml = name.endswith((".xml", ".rels"))
                package.writestr(name, _STRICT.sub(_TRANSITIONAL, part) if is_xml else part)
    return copy.getvalue()


@contextmanager
def damage_reported(name: str) -> Iterator[None]:
    """Turn whatever a library raises on a damaged file into a `Failure` that names the file."""
    try:
        yield
    except (Failure, MemoryError):
        raise
    except Exception as error:  # a damaged file makes these libraries raise almost anything
        raise Failure(
            f"{name} is damaged or has macros. Save it again as .docx, .pptx or .xlsx."
        ) from error


def check_size(name: str, parts: list[zipfile.ZipInfo]) -> None:
    """Raise `Failure` if the parts are too many or too large. Worksheets have their own limit."""
    parsed = (part for part in parts if not part.filename.startswith("xl/worksheets/sheet"))
    xml = sum(part.file_size for part in parsed if part.filename.endswith((".xml", ".rels")))
    if len(parts) > MAX_PARTS:
        problem = f"has more than {MAX_PARTS:,} parts"
    elif xml > MAX_XML_BYTES:
        problem = f"unpacks to more than {MAX_XML_BYTES // 10**6} MB of text and formatting"
    elif sum(part.file_size for part in parts) > MAX_UNPACKED_BYTES:
        problem = f"unpacks to more than {MAX_UNPACKED_BYTES // 10**6} MB"
    else:
        return
    raise Failure(f"{name} {problem}. Split it into smaller files.")
