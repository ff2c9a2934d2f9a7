"""A Word file's tables as grids. A page is narrow, so a note takes one added column."""

import copy
import io
import re
from collections.abc import Iterator, Mapping
from typing import Any

import docx
from docx.shared import Pt
from docx.text.paragraph import Paragraph

from graphs.export.office import add_link, word_element, xml_text
from graphs.reading.office.package import as_transitional
from graphs.reading.office.word_styles import W
from graphs.rows.questionnaire.grid import Edits, Grid, Note, Place, padded

_NEW_SHARE = 0.28  # of the table's width, for each added column
_NOTE_HEADING = "Answer status and sources"  # a form may have an "Answer status" of its own
_NOTE_SIZE = Pt(8)
_BOX = re.compile(r"([☐☒☑])\s*([^☐☒☑\n]*)")
_BOX_AFTER = re.compile(r"([^☐☒☑\n]*)([☐☒☑])")
_CHECKED = "{http://schemas.microsoft.com/office/word/2010/wordml}checked"


def read(name: str, data: bytes) -> list[Grid]:
    document = docx.Document(io.BytesIO(as_transitional(data)))
    return [_grid(title, table) for title, table in _tables(document).items()]


def write(data: bytes, edits: Mapping[str, Edits]) -> bytes:
    document = docx.Document(io.BytesIO(as_transitional(data)))
    tables = _tables(document)
    for name, changes in edits.items():
        for _ in range(changes.width, changes.notes_column + 1):
            _add_column(tables[name], changes)
        cells = _cells(tables[name])
        for place, text in changes.cells.items():
            _write_answer(cells[place], text)
        for row in changes.header_rows:
            _write_text(cells[row, changes.notes_column], _NOTE_HEADING)
        for row, note in changes.notes.items():
            _write_note(cells[row, changes.notes_column], note, document)
    document.save(filled := io.BytesIO())
    return filled.getvalue()


def _tables(document: Any) -> dict[str, Any]:
    return {f"Table {n}": table for n, table in enumerate(document.element.iter(W + "tbl"), 1)}


def _own(parent: Any, tag: str) -> list[Any]:
    """Return the parent's rows, cells or paragraphs, but not those of a table inside it."""
    return [e for e in parent.iter(W + tag) if next(e.iterancestors(parent.tag)) is parent]


def _number(element: Any, path: str, default: int) -> int:
    return int(next(iter(element.xpath(f"{path}/@w:val")), default))


def _cells(table: Any) -> dict[Place, Any]:
    """Return the cell at each place. One that spans columns is there several times."""
    cells = {}
    for number, row in enumerate(_own(table, "tr")):
        column = _number(row, "w:trPr/w:gridBefore", 0)
        for cell in _own(row, "tc"):
            for _ in range(min(_number(cell, "w:tcPr/w:gridSpan", 1), 63)):
                cells[number, column] = cell
                column += 1
    return cells


def _grid(name: str, table: Any) -> Grid:
    cells = _cells(table)
    choices: dict[Place, tuple[str, ...]] = {}
    grid = Grid(name, [[] for _ in _own(table, "tr")], lambda place: choices.get(place, ()))
    grid.note_headings = (_NOTE_HEADING,)
    grid.rows = padded(grid.rows, max((column + 1 for _, column in cells), default=0))
    for (row, column), cell in cells.items():
        if cell is cells.get((row, column - 1)):
            grid.merged_from[row, column] = grid.origin((row, column - 1))
        elif row and cell.xpath("w:tcPr/w:vMerge[not(@w:val='restart')]"):
            grid.merged_from[row, column] = grid.origin((row - 1, column))
        else:
            grid.rows[row][column], choices[row, column] = _answer_and_choices(cell)
            runs = cell.xpath(".//w:r[w:t]")
            if runs and all(run.xpath("w:rPr/w:b[not(@w:val='0')]") for run in runs):
                grid.bold.add((row, column))
    for row, texts in enumerate(grid.rows):  # a short row has no cell there to write in
        missing = [column for column in range(len(texts)) if (row, column) not in cells]
        grid.merged_from |= {(row, column): (row, 0) for column in missing if column}
    above = (e for e in table.itersiblings(preceding=True) if e.tag == W + "tbl" or _words(e))
    if (title := next(above, None)) is not None and title.tag == W + "p":
        grid.title = _words(title)
    return grid


def _words(paragraph: Any) -> str:
    signs = ((e.text or "") if e.tag == W + "t" else " " for e in _text_elements(paragraph))
    return "".join(signs).strip()


def _text_elements(paragraph: Any) -> Iterator[Any]:
    for each in paragraph.iter(W + "t", W + "br", W + "tab"):
        controls = each.iterancestors(W + "sdt")
        if all(control.find(f"{W}sdtPr/{W}showingPlcHdr") is None for control in controls):
            yield each


def _control(cell: Any) -> Any:
    """Return the content control that is in the cell or around it, or None."""
    around = cell.getparent().getparent()
    return around if around.tag == W + "sdt" else cell.find(f".//{W}sdt")


def _answer_and_choices(cell: Any) -> tuple[str, tuple[str, ...]]:
    """Return what a cell says, and the choices of its drop-down or its tick boxes."""
    text = "\n".join(filter(None, map(_words, _own(cell, "p"))))
    if (control := _control(cell)) is not None and (
        items := [item for item in control.iter(W + "listItem") if item.get(W + "value") != ""]
    ):
        return text, tuple(item.get(W + "displayText") or item.get(W + "value") for item in items)
    if entries := cell.xpath(".//w:ddList/w:listEntry/@w:val"):  # an older form's drop-down
        chosen = _number(cell, ".//w:ddList/w:result", -1)
        return entries[chosen].strip() if chosen >= 0 else "", tuple(map(str, entries))
    boxes = _BOX.findall(text)
    if not _BOX.match(text):  # "Yes ☐ No ☐"
        boxes = [pair[::-1] for pair in _BOX_AFTER.findall(text)] if text[-1:] in "☐☒☑" else []
    if len(boxes) > 1:
        ticked = ", ".join(label.strip() for box, label in boxes if box != "☐")
        return ticked, tuple(label.strip() for _, label in boxes)
    return text, ()


def _write_answer(cell: Any, text: str) -> None:
    """Choose from the cell's drop-down, tick its box, or write in it."""
    choices, control = _answer_and_choices(cell)[1], _control(cell)
    if (field := cell.find(f".//{W}ddList")) is not None:
        field[:] = [each for each in field if each.tag != W + "result"]
        if text:
            field.insert(0, word_element("result", val=choices.index(text)))
    elif text in ("☐", "☒") and len(_BOX.findall(_answer_and_choices(cell)[0])) == 1:
        _tick(cell, [text == "☒"])
    elif choices and (control is None or control.find(f".//{W}listItem") is None):
        _tick(cell, [choice == text for choice in choices])
    elif control is not None:
        for mark in control.findall(f"{W}sdtPr/{W}showingPlcHdr"):
            mark.getparent().remove(mark)
            for style in list(control.find(W + "sdtContent").iter(W + "rStyle", W + "color")):
                style.getparent().remove(style)  # the placeholder's grey
        for binding in control.findall(f"{W}sdtPr/{W}dataBinding"):
            binding.getparent().remove(binding)  # or Word would put the old value back
        _write_text(control.find(W + "sdtContent"), text)
    else:
        _write_text(cell, text)


def _tick(cell: Any, ticks: list[bool]) -> None:
    signs = iter(ticks)
    for each in cell.iter(W + "t"):
        each.text = re.sub("[☐☒☑]", lambda _: "☒" if next(signs) else "☐", each.text or "")
    for box, is_ticked in zip(cell.iter(_CHECKED), ticks, strict=False):
        box.set(_CHECKED.replace("checked", "val"), str(int(is_ticked)))


def _write_text(holder: Any, text: str) -> None:
    """Replace the words, in the format of those that were there or of the empty paragraph."""
    runs = [run for run in holder.iter(W + "r") if run.find(W + "t") is not None]
    if not runs:
        paragraph = next(holder.iter(W + "p"), holder)
        paragraph.append(run := word_element("r"))
        run.extend(copy.deepcopy(each) for each in paragraph.findall(f"{W}pPr/{W}rPr"))
        runs = [run]
    for run in runs[1:]:
        run.getparent().remove(run)
    runs[0].text = xml_text(text)


def _write_note(cell: Any, note: Note, document: Any) -> None:
    cell.clear_content()

    def paragraph() -> Paragraph:
        added = Paragraph(cell.add_p(), document)
        added.paragraph_format.space_after = Pt(2)
        return added

    runs = [paragraph().add_run(xml_text(note.status))]
    runs[0].bold = ":" not in note.status
    for source, link in dict.fromkeys((each.source, each.link) for each in note.references):
        runs.append(add_link(paragraph(), source or link, link))
    for quote in dict.fromkeys(each.quote for each in note.references if each.quote):
        runs.append(paragraph().add_run(xml_text(f"“{quote}”")))
        runs[-1].italic = True
    for run in runs:
        run.font.size = _NOTE_SIZE


def _add_column(table: Any, edits: Edits) -> None:
    """Add a column on the right. The others narrow, so that the table still fits its page."""
    sizes = [size for row in _own(table, "tr") for size in row.xpath("w:tc/w:tcPr/w:tcW")]
    columns = table.xpath("w:tblGrid/w:gridCol")
    added = round(_NEW_SHARE * (sum(float(c.get(W + "w", 0)) for c in columns) or 9000))
    for size in [*columns, *sizes]:
        if size.get(W + "w", "").isdecimal():
            size.set(W + "w", str(round(int(size.get(W + "w")) * (1 - _NEW_SHARE))))
    table.tblGrid.append(word_element("gridCol", w=added))

    cells = _cells(table)
    width = max(column for _, column in cells) + 1
    for number, row in enumerate(_own(table, "tr")):
        last = _own(row, "tc")[-1]
        if (number, width - 1) not in cells:
            if number not in edits.format_columns:
                continue
            last.grid_span += width - 1 - max(c for r, c in cells if r == number)
            for gap in row.xpath("w:trPr/w:gridAfter | w:trPr/w:wAfter"):
                gap.getparent().remove(gap)
        if number not in edits.format_columns and len(_own(row, "tc")) == 1 and width > 1:
            last.grid_span += 1  # a section's title goes on across
        else:
            row.append(
                _empty_like(cells.get((number, edits.format_columns.get(number, -1)), last), added)
            )


def _empty_like(pattern: Any, width: int) -> Any:
    cell = word_element("tc")
    cell.get_or_add_tcPr().append(word_element("tcW", w=width, type="dxa"))
    cell.tcPr.extend(map(copy.deepcopy, pattern.xpath("w:tcPr/w:tcBorders | w:tcPr/w:shd")))
    run = cell.add_p().add_r()
    run.extend(map(copy.deepcopy, pattern.xpath("(.//w:r[w:t])[1]/w:rPr")))
    run.add_t("")
    return cell
