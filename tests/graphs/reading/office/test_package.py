import io
import zipfile

import pytest

from graphs.errors import Failure
from graphs.reading.documents import read_document, read_page
from graphs.reading.office import package
from tests.graphs.reading.files import (
    office_files,
    run,
    saved,
    shown,
    word,
    workbook,
    zipped,
)


def test_a_strict_word_file_is_read():
    with zipfile.ZipFile(io.BytesIO(word(run("Ferries")))) as usual:
        parts = {name: usual.read(name) for name in usual.namelist()}
    for kind in (b"officeDocument", b"wordprocessingml"):
        old, new = b"schemas.openxmlformats.org/%b/2006" % kind, b"purl.oclc.org/ooxml/%b" % kind
        parts = {name: part.replace(old, new) for name, part in parts.items()}
    assert shown("a.docx", zipped(parts)) == "Ferries"


def test_an_office_file_is_known_by_its_content():
    for data in office_files("The launch is in May.").values():
        assert "launch is in May" in read_page("download", data, "application/octet-stream", 5).text


def test_files_past_a_limit_or_in_another_format_are_refused_with_the_cause(monkeypatch):
    data = saved(workbook([[1, 2, 3]]))
    with zipfile.ZipFile(padded := io.BytesIO(data), "a", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("xl/more.xml", " " * 200_000)
    monkeypatch.setattr(package, "MAX_XML_BYTES", 100_000)
    monkeypatch.setattr("graphs.reading.sheets.sheet.MAX_CELLS", 2)
    for content, cause in [
        (padded.getvalue(), "unpacks to more than"),
        (data, "more than 2 cells"),
        (data[:-40], "is damaged"),
        (b"\xd0\xcf\x11\xe0" + bytes(99), "old Office format"),
        (b"\xd0\xcf\x11\xe0" + "EncryptedPackage".encode("utf-16-le"), "is encrypted"),
        (b"Sign in first", "not an Office file"),
    ]:
        with pytest.raises(Failure, match=cause):
            read_document("a.xlsx", content)
