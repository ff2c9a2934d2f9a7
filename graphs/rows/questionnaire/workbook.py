"""A workbook's sheets as grids.

Answers are patched into the sheets' XML and every other part is copied, since saving with a
library drops charts, images, newer validations and the results of formulas.
"""

import copy
import io
import posixpath
import re
import textwrap
import zipfile
from collections.abc import Mapping
from typing import Any

from lxml import etree
from openpyxl.styles.numbers import BUILTIN_FORMATS
from openpyxl.utils.cell import coordinate_to_tuple

from graphs.export.office import cell_text, is_web_address
from graphs.reading.office.package import as_transitional
from graphs.reading.office.sheets import open_workbook
from graphs.reading.sheets.number_formats import shown
from graphs.reading.sheets.sheet import Sheet, address
from graphs.reading.sheets.xlsx import part_tree, related_parts, relation_id
from graphs.reading.sheets.xlsx_markup import Markup
from graphs.rows.questionnaire.choices import ChoiceLists
from graphs.rows.questionnaire.grid import Edits, Grid, Place, padded

_S = "{http://schemas.openxmlformats.org/spreadsheetml/2006/main}"
_OFFICE = "http://schemas.openxmlformats.org/officeDocument/2006/relationships"
_PACKAGE = "http://schemas.openxmlformats.org/package/2006/relationships"
_WORKBOOK = "xl/workbook.xml"
_NEW_WIDTHS = (40, 20, 28, 28, 60)  # of an added answer column, and of the notes
_LINE_POINTS, _MOST_POINTS = 15, 409  # of a row's height
_NUMBER = re.compile(r"(0|-?[1-9]\d{0,10})(\.\d{0,3}[1-9])?")  # only if it would look the same
_LITERAL = re.compile(r'"[^"]*"|\[[^]]*]|\\.')  # in a number format
# Excel refuses a file whose elements are out of order. These come before the one that we add.
_BEFORE_LINKS = (
    "sheetData sheetCalcPr sheetProtection protectedRanges scenarios autoFilter sortState"
    " dataConsolidate customSheetViews mergeCells phoneticPr conditionalFormatting dataValidations"
)
_BEFORE_COLUMNS = "sheetPr dimension sheetViews sheetFormatPr"
_BEFORE_CALCULATION = "sheets functionGroups externalReferences definedNames"


def read(name: str, data: bytes) -> list[Grid]:
    sheets = open_workbook(name, data)
    with zipfile.ZipFile(io.BytesIO(data)) as package:
        parts = _sheet_parts(package)
        lists, grids = ChoiceLists(data, package, parts), list(map(_grid, sheets))
        for grid in grids:
            outline = Markup(package.read(parts[grid.name])).outline()
            grid.choices = lists.of_sheet(grid.name, outline)
    return grids


def write(data: bytes, edits: Mapping[str, Edits]) -> bytes:
    with zipfile.ZipFile(io.BytesIO(as_transitional(data))) as package:
        parts, trees = _sheet_parts(package), {_WORKBOOK: part_tree(package, _WORKBOOK)}
        # Formulas keep their results, but those that count the answers must be worked out anew.
        _child(trees[_WORKBOOK], "calcPr", _BEFORE_CALCULATION).set("fullCalcOnLoad", "1")
        styles = part_tree(package, "xl/styles.xml")
        for name, changes in edits.items():
            folder, file = posixpath.split(parts[name])
            sheet = trees[parts[name]] = part_tree(package, parts[name])
            _write_cells(sheet, changes, _number_formats(styles))
            _widen(sheet, changes)
            _heighten(sheet, changes, styles)
            links_part = f"{folder}/_rels/{file}.rels"
            links = part_tree(package, links_part)
            if links.tag == "missing":
                links = etree.Element(f"{{{_PACKAGE}}}Relationships", nsmap={None: _PACKAGE})
            _write_links(sheet, links, changes)
            trees[links_part] = links
        with zipfile.ZipFile(filled := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as out:
            for part in dict.fromkeys([*package.namelist(), *trees]):
                out.writestr(part, _xml(trees[part]) if part in trees else package.read(part))
    return filled.getvalue()


def _grid(sheet: Sheet) -> Grid:
    columns = range(len(sheet.columns))
    rows = [[sheet.text(row, c).strip() for c in columns] for row in range(sheet.height)]
    # A merge may reach past the last value. One across the whole sheet is only a banner.
    merges = [area for area in sheet.merges if area.columns.stop < len(columns) + 50]
    grid = Grid(
        sheet.name,
        padded(rows, max((area.columns.stop for area in merges), default=0)),
        formulas=set(sheet.formulas),
        bold={(row, column) for row, column in zip(*sheet.bold.nonzero(), strict=True)},
        hidden_rows=sheet.hidden_rows,
        hidden_columns=sheet.hidden_columns,
    )
    grid.merged_from = {
        (row, column): (area.rows.start, area.columns.start)
        for area in sheet.merges
        for row in area.rows[: sheet.height]
        for column in area.columns[: grid.width]
    }
    return grid


def _sheet_parts(package: zipfile.ZipFile) -> dict[str, str]:
    parts = related_parts(package, _WORKBOOK)
    sheets = part_tree(package, _WORKBOOK).iterfind("{*}sheets/{*}sheet")
    return {sheet.get("name"): parts[relation_id(sheet)] for sheet in sheets}


def _number_formats(styles: Any) -> dict[str, str]:
    """Return each style's number format. The built-in ones that vary by language are dates."""
    codes = {str(id): code for id, code in BUILTIN_FORMATS.items()}
    codes |= {each.get("numFmtId"): each.get("formatCode") for each in styles.iter(_S + "numFmt")}
    formats = enumerate(styles.iterfind(f"{_S}cellXfs/{_S}xf"))
    return {str(n): codes.get(xf.get("numFmtId", "0"), "yyyy-mm-dd") for n, xf in formats}


def _write_cells(sheet: Any, edits: Edits, formats: Mapping[str, str]) -> None:
    rows, cells = _index(sheet)
    for (row, column), text in sorted(edits.with_notes().items()):
        if (cell := cells.get((row, column))) is None:
            cell = cells[row, column] = etree.Element(_S + "c", r=address(row, column))
            earlier = [c for c in rows[row].iter(_S + "c") if _place(c)[1] < column]
            rows[row].insert(len(earlier), cell)
            rows[row].attrib.pop("spans", None)
            cell.set("s", _inherited_style(sheet, rows[row], column))
        pattern = cells.get((row, edits.format_columns[row]))
        if column >= edits.width and pattern is not None:
            cell.set("s", pattern.get("s", "0"))
        _set_value(cell, text, formats.get(cell.get("s", "0"), "General"))
    if (size := sheet.find(_S + "dimension")) is not None:
        size.set("ref", f"A1:{address(max(rows), max(column for _, column in cells))}")


def _index(sheet: Any) -> tuple[dict[int, Any], dict[Place, Any]]:
    """Return the rows and cells by place, and write the place into any that left it out."""
    rows, cells, number = {}, {}, 0
    for row in sheet.iterfind(f"{_S}sheetData/{_S}row"):
        number, column = int(row.get("r", number + 1)), -1
        row.set("r", str(number))
        rows[number - 1] = row
        for cell in row.iter(_S + "c"):
            column = _place(cell)[1] if cell.get("r") else column + 1
            cell.set("r", address(number - 1, column))
            cells[number - 1, column] = cell
    return rows, cells


def _place(cell: Any) -> Place:
    row, column = coordinate_to_tuple(cell.get("r"))
    return row - 1, column - 1


def _inherited_style(sheet: Any, row: Any, column: int) -> str:
    """Return the style in which a cell is shown while it is not in the file."""
    if row.get("customFormat") in ("1", "true"):
        return str(row.get("s", "0"))
    return "0" if (span := _span(sheet, column)) is None else str(span.get("style", "0"))


def _span(sheet: Any, column: int) -> Any:
    """Return the `col` element that covers a column, or None."""
    spans = sheet.iterfind(f"{_S}cols/{_S}col")
    return next((s for s in spans if int(s.get("min")) <= column + 1 <= int(s.get("max"))), None)


def _reads_as_number(text: str, format: str) -> bool:
    """Return False if the format would round the figure, or show it as a date or a percentage."""
    if not _NUMBER.fullmatch(text) or re.search(r"[@%ymdhs]", _LITERAL.sub("", format), re.I):
        return False
    figure = re.search(r"\d+(\.\d+)?", shown(float(text), format).replace(",", ""))
    return figure is not None and float(figure[0]) == abs(float(text))


def _set_value(cell: Any, text: str, format: str) -> None:
    cell[:] = []
    cell.attrib.pop("t", None)
    if _reads_as_number(text, format):
        etree.SubElement(cell, _S + "v").text = text
    elif text:
        cell.set("t", "inlineStr")  # which is never a formula, whatever it starts with
        words = etree.SubElement(etree.SubElement(cell, _S + "is"), _S + "t")
        words.set("{http://www.w3.org/XML/1998/namespace}space", "preserve")
        words.text = re.sub(r"_(?=x[0-9A-Fa-f]{4}_)", "_x005F_", cell_text(text))


def _widen(sheet: Any, edits: Edits) -> None:
    """Give each new column a width, and show it if all past the form were hidden."""
    for column, width in enumerate(_NEW_WIDTHS, edits.notes_column - 1):
        if column < edits.width:
            continue
        spans, number = _child(sheet, "cols", _BEFORE_COLUMNS), column + 1
        if (span := _span(sheet, column)) is not None:
            before, after = copy.copy(span), copy.copy(span)
            before.set("max", str(number - 1))
            after.set("min", str(number + 1))
            spans.remove(span)
            spans.extend(s for s in (before, after) if int(s.get("min")) <= int(s.get("max")))
        sizes = {"min": str(number), "max": str(number), "width": str(width), "customWidth": "1"}
        etree.SubElement(spans, _S + "col", sizes)
        spans[:] = sorted(spans, key=lambda each: int(each.get("min")))


def _heighten(sheet: Any, edits: Edits, styles: Any) -> None:
    """Make room for wrapped answers, since a row is not fitted anew when its file is opened.

    A height that a person set by hand stays.
    """
    formats = enumerate(styles.iterfind(f"{_S}cellXfs/{_S}xf"))
    wrapped = {str(n) for n, xf in formats for each in xf if each.get("wrapText") in ("1", "true")}
    rows, cells = _index(sheet)
    for (row, column), text in (edits.beside | edits.with_notes()).items():
        is_fixed = rows[row].get("customHeight") in ("1", "true")
        if is_fixed or cells[row, column].get("s") not in wrapped:
            continue
        span = _span(sheet, column)
        width = max(int(float(span.get("width", 9))), 1) if span is not None else 9
        lines = sum(len(textwrap.wrap(line, width)) for line in text.splitlines())
        height = min(lines * _LINE_POINTS, _MOST_POINTS)
        if height > float(rows[row].get("ht", _LINE_POINTS)):
            rows[row].set("ht", str(height))


def _write_links(sheet: Any, relations: Any, edits: Edits) -> None:
    links = _child(sheet, "hyperlinks", _BEFORE_LINKS)
    urls = {
        address(row, edits.notes_column + 2): next(
            filter(None, (each.link for each in note.references)), ""
        )
        for row, note in edits.notes.items()
    }
    ids = {cell: f"footnote{cell}" for cell in urls}
    links[:] = [link for link in links if link.get("ref") not in urls]
    relations[:] = [each for each in relations if each.get("Id") not in ids.values()]
    for cell, url in urls.items():
        if is_web_address(url):
            link = {"Id": ids[cell], "Type": f"{_OFFICE}/hyperlink", "TargetMode": "External"}
            etree.SubElement(relations, f"{{{_PACKAGE}}}Relationship", link, Target=url)
            etree.SubElement(links, _S + "hyperlink", {f"{{{_OFFICE}}}id": ids[cell]}, ref=cell)
    if not len(links):
        sheet.remove(links)


def _child(parent: Any, tag: str, earlier: str) -> Any:
    """Return the child with this tag. If it is missing, add it after those in `earlier`."""
    if (child := parent.find(_S + tag)) is None:
        tags = {_S + name for name in earlier.split()}
        position = max((n + 1 for n, each in enumerate(parent) if each.tag in tags), default=0)
        child = etree.Element(_S + tag)
        parent.insert(position, child)
    return child


def _xml(tree: Any) -> bytes:
    return bytes(etree.tostring(tree, encoding="UTF-8", xml_declaration=True, standalone=True))
