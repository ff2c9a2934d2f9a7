"""Turns an attached file's bytes into text. Worker processes import this, so it stays light."""

import unicodedata
from contextlib import suppress
from dataclasses import dataclass

from graphs.errors import Failure
from graphs.reading.documents import read_document
from graphs.reading.encoding import decode
from graphs.tables import read_table


@dataclass(frozen=True)
class File:
    id: str
    name: str
    url: str
    text: str
    layout: str = ""  # its columns, if it is a table


def read_file(id: str, name: str, url: str, data: bytes) -> File:
    """Raises `Failure` with the cause. It blocks, so call it in a worker."""
    if name.lower().endswith((".csv", ".tsv")):
        text = unicodedata.normalize("NFC", decode(data)).replace("\0", "")
        return File(id, name, url, text, read_table(text).describe())
    text, layout = read_document(name, data).text.replace("\0", ""), ""
    if not text.strip():
        raise Failure(f"{name} has no text in it.")
    if name.lower().endswith(".txt") and "\t" in text.partition("\n")[0]:
        with suppress(Failure):  # Excel's "Unicode text"
            layout = read_table(text).describe()
    return File(id, name, url, text, layout)
