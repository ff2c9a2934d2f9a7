"""An Excel workbook. Calamine reads the values, and the rest comes from the sheets' XML."""

import io
import posixpath
import zipfile
from collections.abc import Iterable, Iterator
from operator import itemgetter
from typing import Any

from lxml import etree
from openpyxl.styles.numbers import BUILTIN_FORMATS
from python_calamine import CalamineWorkbook, CellError

from graphs.reading.sheets.number_formats import Value
from graphs.reading.sheets.sheet import UNCALCULATED, Area, Broken, Place, Sheet, Style, extent
from graphs.reading.sheets.xlsx_markup import ON, PARSER, Markup, is_on, rich_text


def read_xlsx(name: str, data: bytes) -> Iterator[Sheet]:
    """Yield the visible sheets."""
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
                xml = markup.without(strays)
                markup, source = Markup(xml), _with_part(package, part, xml)
            rows = source.get_sheet_by_name(title, load_merged_cells=False).to_python(
                skip_empty_area=False, preserve_errors=True, empty_as_none=True
            )
            columns = _columns(rows, height, width, markup.may_have_errors)
            formulas = markup.formulas()
            if formulas:
                _mark_uncalculated(columns, formulas, markup.empty_results())
            sheet = Sheet(title, list(columns), styles, markup.style_ids(height, width), formulas)
            sheet.style_ids[sheet.style_ids >= len(styles)] = 0
            sheet.hidden_rows, sheet.rich_text = markup.hidden_rows(), markup.rich(rich_strings)
            sheet.strays = strays
            _add_outline(sheet, markup.outline(), package, part)
            yield sheet


def _with_part(package: zipfile.ZipFile, part: str, xml: bytes) -> CalamineWorkbook:
    """Open a copy of the workbook in which one part is replaced."""
    with zipfile.ZipFile(saved := io.BytesIO(), "w") as copy:
        for name in package.namelist():
            copy.writestr(name, xml if name == part else package.read(name))
    return CalamineWorkbook.from_filelike(io.BytesIO(saved.getvalue()))


def _columns(rows: list[Any], height: int, width: int, has_errors: bool) -> list[list[Value]]:
    """Return calamine's rows as columns of the sheet's full size.

    Calamine leaves out the last rows and columns if they hold only formulas with no result.
    """
    rows, columns = rows[:height], []
    for index in range(width):
        values = list(map(itemgetter(index), rows)) if rows and index < len(rows[0]) else []
        if has_errors:
            values = [Broken(v.value) if isinstance(v, CellError) else v for v in values]
        columns.append(values + [None] * (height - len(values)))
    return columns


def _mark_uncalculated(
    columns: list[list[Value]], formulas: Iterable[Place], empty_results: Iterable[Place]
) -> None:
    """Mark the formulas that have no result. Those whose result is "" stay blank."""
    for row, column in formulas:
        if columns[column][row] is None:
            columns[column][row] = UNCALCULATED
    for row, column in empty_results:
        columns[column][row] = None


def _add_outline(sheet: Sheet, outline: Any, package: zipfile.ZipFile, part: str) -> None:
    """Add the merges, hidden columns, defined tables and links, which stand outside the cells."""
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
    """Return the shared strings that are partly struck out, raised or lowered."""
    xml = _part(package, "xl/sharedStrings.xml")
    if b"strike" not in xml and b"vertAlign" not in xml:
        return {}
    strings = enumerate(etree.fromstring(xml, PARSER).iterfind("{*}si"))
    return {index: rich_text(each) for index, each in strings if each.find("{*}r") is not None}


def related_parts(package: zipfile.ZipFile, part: str) -> dict[str, str]:
    """Return the parts and addresses that a part points to, by id."""
    folder, name = posixpath.split(part)
    related = {}
    for each in part_tree(package, f"{folder}/_rels/{name}.rels").iter("{*}Relationship"):
        target = each.get("Target")
        if each.get("TargetMode") != "External":
            target = posixpath.normpath(posixpath.join(folder, target)).lstrip("/")
        related[each.get("Id")] = target
    return related


def relation_id(element: Any) -> str:
    return str(next((value for key, value in element.items() if key.endswith("}id")), ""))


def part_tree(package: zipfile.ZipFile, part: str) -> Any:
    return etree.fromstring(_part(package, part) or b"<missing/>", PARSER)


def _part(package: zipfile.ZipFile, part: str) -> bytes:
    return package.read(part) if part in package.NameToInfo else b""
