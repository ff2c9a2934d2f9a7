"""Builds the PDF and Office files that tests read."""

import io
import struct
import zipfile

import docx
import openpyxl
import pptx
from docx.oxml import parse_xml
from docx.oxml.ns import nsdecls
from pypdf import PdfWriter
from pypdf.generic import (
    ArrayObject,
    DecodedStreamObject,
    DictionaryObject,
    NameObject,
    NumberObject,
    TextStringObject,
)

from graphs.reading.documents import read_document
from graphs.reading.passages import passages_of

URL = "https://x.example/form"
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


def outlook_message(strings):
    """A .msg file with these string properties, by id, in one sector of small streams."""
    end, free = 0xFFFFFFFE, 0xFFFFFFFF
    streams = {f"__substg1.0_{id:04X}001F": s.encode("utf-16-le") for id, s in strings.items()}
    listed = b"".join(struct.pack("<HHIQ", 0x1F, id, 6, 0) for id in strings)
    streams["__properties_version1.0"] = bytes(32) + listed

    def entry(name, kind, right, child, start, size):
        name = f"{name}\0".encode("utf-16-le")
        fields = (name, len(name), kind, 1, free, right, child, start, size)
        return struct.pack("<64sHBBIII36xIQ", *fields)

    def table(*values):
        return struct.pack("<128I", *values, *[free] * (128 - len(values)))

    entries, chain, packed = [], [], b""
    for number, (name, data) in enumerate(streams.items(), 1):
        right, sectors = number + 1 if number < len(streams) else free, -(-len(data) // 64)
        entries.append(entry(name, 2, right, free, len(chain), len(data)))
        chain += [*range(len(chain) + 1, len(chain) + sectors), end]
        packed += data.ljust(64 * sectors, b"\0")
    directory = b"".join([entry("Root Entry", 5, free, 1, 4, 512), *entries]).ljust(1024, b"\0")
    sizes = (0x3E, 3, 0xFFFE, 9, 6, 0, 1, 2, 0, 4096, 1, 1, end, 0, 0, *[free] * 108)
    header = bytes.fromhex("d0cf11e0a1b11ae1") + struct.pack("<16x5H6x118I", *sizes)
    sectors = table(0xFFFFFFFD, end, 3, end, end) + table(*chain) + directory
    return header + sectors + packed.ljust(512, b"\0")


def zipped(files):
    with zipfile.ZipFile(stream := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, data in files.items():
            archive.writestr(name, data)
    return stream.getvalue()


def shown(name, source):
    return read_document(name, source.encode() if isinstance(source, str) else source).text


def word(xml):
    document = docx.Document()
    document.part.rels.add_relationship("link", URL, "rId99", is_external=True)
    document.element.body.insert(0, parse_xml(f"<w:p {nsdecls('w', 'm', 'r')}>{xml}</w:p>"))
    return saved(document)


def saved_passages(name, file):
    return passages_of(read_document(name, saved(file)), "", "file")


def run(text, style=""):
    return f'<w:r><w:rPr>{style}</w:rPr><w:t xml:space="preserve">{text}</w:t></w:r>'
