import pytest

from graphs.errors import Failure
from graphs.reading import exports
from tests.graphs.reading.files import (
    zipped,
)


def test_an_export_lists_each_document_once():
    a, b = "a" * 32, "b" * 32
    names = [f"Wiki {a}.md", f"Wiki {b}.md", f"Wiki {a}/Tasks {b}.csv", "Wiki/logo.png"]
    part = zipped(dict.fromkeys([*names, f"Wiki {a}/Tasks {b}_all.csv", "__MACOSX/a.md"], "Text"))
    found = list(exports.exported_files("a.zip", zipped({"Part-1.zip": part})))
    assert [file.path for file in found] == ["Wiki.md", f"Wiki {b}.md", "Wiki/Tasks.csv"]
    assert (found[0].data, found[0].url) == (b"Text", f"https://www.notion.so/{a}")


def test_an_export_that_cannot_be_read_is_refused_with_the_cause(monkeypatch):
    monkeypatch.setattr(exports, "MAX_UNPACKED_BYTES", 1000)
    for data, cause in [
        (zipped({"a.md": " " * 2000}), "Export it in parts"),
        (zipped({"entities.xml": "", "exportDescriptor.properties": ""}), "as HTML"),
        (b"PK and no more", "damaged"),
    ]:
        with pytest.raises(Failure, match=cause):
            list(exports.exported_files("a.zip", data))
