"""An Excel workbook. Calamine reads the values, and the rest comes from the sheets' XML."""

import io
import posixpath
import zipfile
from collections.abc import Iterator
from operator import itemgetter
from typing import Any

from lxml import etree
from openpyxl.styles.numbers import BUILTIN_FORMATS
from python_calamine import CalamineWorkbook, CellError

from graphs.reading.sheets.number_formats import Value
from graphs.reading.sheets.sheet import (
    UNCALCULATED,
    Area,
    Broken,
    Sheet,
    Style,
    extent,
)
from graphs.reading.sheets.xlsx_markup import ON, PARSER, Markup, is_on, rich_text


def read_xlsx(name: str, data: bytes) -> Iterator[Sheet]:
    """The visible sheets."""
    with zipfile.ZipFile(io.BytesIO(data)) as package:
        parts = related_parts(package, "xl/workbook.xml")
        styles, rich_strings = _styles(package), _rich_strings(package)
        # Only now, since `zipfile` refuses a part that is larger than it says.
        book = CalamineWorkbook.from_filelike(io.BytesIO(data))
        for entry in part_tree(package, "xl/workbook.xml").iterfind("{*}sheets/{*}sheet"):
            part = parts[relation_id(entry)]
            if entry.get("state", "visible") != "visible" or "chartsheets/" in part:
                continue
            title, markup = entry.get("name"), Markup(package.read(part))
            height, width, strays = extent(f"The sheet {title} of {name}", *markup.filled())
            if not height:
                continue
            source = book
            if strays:  # calamine would make room for every cell up to them
                markup = Markup(xml := markup.without(strays))
                source = _with_part(package, part, xml)
            rows = source.get_sheet_by_name(title, load_merged_cells=False).to_python(
                skip_empty_area=False, preserve_errors=True, empty_as_none=True
            )
            columns = [_column(rows, index, height, markup.has_errors) for index in range(width)]
            formulas = markup.formulas()
            for row, column in formulas:
                if columns[column][row] is None:
                    columns[column][row] = UNCALCULATED
            for row, column in markup.empty_results() if formulas else ():
                columns[column][row] = None
            sheet = Sheet(title, list(columns), styles, markup.style_ids(height, width), formulas)
            sheet.style_ids[sheet.style_ids >= len(styles)] = 0
            sheet.hidden_rows, sheet.rich_text = markup.hidden_rows(), markup.rich(rich_strings)
            sheet.strays = strays
            _add_outline(sheet, markup.outline(), package, part)
            yield sheet


def _with_part(package: zipfile.ZipFile, part: str, xml: bytes) -> CalamineWorkbook:
    with zipfile.ZipFile(saved := io.BytesIO(), "w") as copy:
        for name in package.namelist():
            copy.writestr(name, xml if name == part else package.read(name))
    return CalamineWorkbook.from_filelike(io.BytesIO(saved.getvalue()))


def _column(rows: list[Any], index: int, height: int, has_errors: bool) -> list[Value]:
    """Calamine leaves out the last rows and columns if they hold only formulas with no result."""
    values = list(map(itemgetter(index), rows[:height])) if rows and index < len(rows[0]) else []
    if has_errors:
        values = [Broken(each.value) if isinstance(each, CellError) else each for each in values]
    return values + [None] * (height - len(values))


def _add_outline(sheet: Sheet, outline: Any, package: zipfile.ZipFile, part: str) -> None:
    related = related_parts(package, part)
    sheet.merges = [Area.parse(each.get("ref")) for each in outline.iter("{*}mergeCell")]
    for each in outline.iter("{*}col"):
        if each.get("hidden") in ON:
            last = min(int(each.get("max")), len(sheet.columns))
            sheet.hidden_columns.update(range(int(each.get("min")) - 1, last))
    for each in outline.iter("{*}tablePart"):
        table = part_tree(package, related[relation_id(each)])
        sheet.defined_tables[table.get("displayName", "")] = Area.parse(table.get("ref"))
    for each in outline.iter("{*}hyperlink"):
        row, column = (span.start for span in Area.parse(each.get("ref")))
        target = related.get(relation_id(each), "")
        if target.startswith("http") and row < sheet.height and column < len(sheet.columns):
            text = sheet.rich_text.get((row, column)) or sheet.text(row, column)
            sheet.rich_text[row, column] = text if text in target else f"[{text}]({target})"


def _styles(package: zipfile.ZipFile) -> list[Style]:
    root = part_tree(package, "xl/styles.xml")
    formats = {str(id): code for id, code in BUILTIN_FORMATS.items()}
    # These stand for the currency of whoever opens the file, which need not be dollars.
    formats = {id: code.replace('"$"', "").replace("$", "") for id, code in formats.items()}
    for each in root.iterfind("{*}numFmts/{*}numFmt"):
        formats[each.get("numFmtId")] = each.get("formatCode")
    fonts = {
        str(id): (is_on(font, "strike"), is_on(font, "b"))
        for id, font in enumerate(root.iterfind("{*}fonts/{*}font"))
    }
    return [
        Style(formats.get(each.get("numFmtId"), "General"), *fonts.get(each.get("fontId"), ()))
        for each in root.iterfind("{*}cellXfs/{*}xf")
    ] or [Style()]


def _rich_strings(package: zipfile.ZipFile) -> dict[int, str]:
    """The shared strings that are partly struck out, raised or lowered."""
    xml = _part(package, "xl/sharedStrings.xml")
    if b"strike" not in xml and b"vertAlign" not in xml:
        return {}
    strings = enumerate(etree.fromstring(xml, PARSER).iterfind("{*}si"))
    return {index: rich_text(each) for index, each in strings if each.find("{*}r") is not None}


def related_parts(package: zipfile.ZipFile, part: str) -> dict[str, str]:
    """The parts and addresses that a part points to, by id."""
    folder, name = posixpath.split(part)
    return {
        each.get("Id"): each.get("Target")
        if each.get("TargetMode") == "External"
        else posixpath.normpath(posixpath.join(folder, each.get("Target"))).lstrip("/")
        for each in part_tree(package, f"{folder}/_rels/{name}.rels").iter("{*}Relationship")
    }


def relation_id(element: Any) -> str:
    return str(next((value for key, value in element.items() if key.endswith("}id")), ""))


def part_tree(package: zipfile.ZipFile, part: str) -> Any:
    return etree.fromstring(_part(package, part) or b"<missing/>", PARSER)


def _part(package: zipfile.ZipFile, part: str) -> bytes:
    return package.read(part) if part in package.NameToInfo else b""
