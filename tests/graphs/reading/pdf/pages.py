"""Reads the pages that a test draws."""

from graphs.reading.documents import read_document
from graphs.reading.passages import passages_of
from tests.graphs.reading.files import (
    drawn_pdf,
    text,
)

FILLER = "The supplier delivers the goods to the warehouse that the buyer names in each order."


def read(*pages, **more):
    return read_document("a.pdf", drawn_pdf(*pages, **more)).text


def passages(*pages):
    return passages_of(read_document("a.pdf", drawn_pdf(*pages)), "https://x.example/a.pdf", "page")


def row(y, *cells, **style):
    return "".join(text(55 + 100 * i, y, cell, **style) for i, cell in enumerate(cells) if cell)
