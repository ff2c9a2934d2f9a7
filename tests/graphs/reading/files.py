"""Builds the PDF and Office files that tests read."""

import io

import docx
import openpyxl
import pptx
from pypdf import PdfWriter
from pypdf.generic import (
    ArrayObject,
    DecodedStreamObject,
    DictionaryObject,
    NameObject,
    NumberObject,
    TextStringObject,
)

FONTS = {"plain": "/Helvetica", "bold": "/Helvetica-Bold", "mono": "/Courier"}


def text(x, y, *pieces, size=10, font="plain", state=""):
    """Draws a line. `y` runs down from the top, and a piece in a list is raised."""
    shown = ""
    for piece in pieces:
        scale, rise, words = (0.6, 0.4, piece[0]) if isinstance(piece, list) else (1, 0, piece)
        shown += f"/{font} {size * scale} Tf {size * rise} Ts <{words.encode('cp1252').hex()}> Tj "
    return f"q {state} BT {x} {792 - y} Td {shown}ET Q\n"


def lines(x, y, *rows, **style):
    return "".join(text(x, y + 12 * index, row, **style) for index, row in enumerate(rows))


def rule(x0, y0, x1, y1):
    return f"{x0} {792 - y0} m {x1} {792 - y1} l S\n"


def drawn_pdf(*pages, annotations=()):
    writer = PdfWriter()
    fonts = {
        name: {
            "Type": "/Font",
            "Subtype": "/Type1",
            "BaseFont": base,
            "Encoding": "/WinAnsiEncoding",
        }
        for name, base in FONTS.items()
    }
    for drawing in pages:
        content = DecodedStreamObject()
        content.set_data(drawing.encode())
        page = writer.add_blank_page(612, 792)
        page[NameObject("/Resources")] = _object({"Font": fonts})
        page.replace_contents(content)
    added = [
        writer.add_annotation(0, _object(entries)).indirect_reference for entries in annotations
    ]
    if added:
        form = DictionaryObject({NameObject("/Fields"): ArrayObject(added)})
        writer.root_object[NameObject("/AcroForm")] = form
    writer.write(stream := io.BytesIO())
    return stream.getvalue()


def _object(value):
    if isinstance(value, dict):
        return DictionaryObject({NameObject(f"/{k}"): _object(v) for k, v in value.items()})
    if isinstance(value, list):
        return ArrayObject(map(_object, value))
    if isinstance(value, int):
        return NumberObject(value)
    return NameObject(value) if value.startswith("/") else TextStringObject(value)


def saved(document):
    document.save(stream := io.BytesIO())
    return stream.getvalue()


def workbook(rows, title="Costs"):
    book = openpyxl.Workbook()
    book.active.title = title
    for row in rows:
        book.active.append(row)
    return book


def office_files(sentence):
    """A file of each Office format that says `sentence`, by name."""
    document = docx.Document()
    document.add_paragraph(sentence)
    deck = pptx.Presentation()
    deck.slides.add_slide(deck.slide_layouts[1]).placeholders[1].text = sentence
    files = {"plan.docx": document, "plan.pptx": deck, "plan.xlsx": workbook([[sentence]])}
    return {name: saved(file) for name, file in files.items()}
