"""An OpenDocument spreadsheet."""

import io
import re
import zipfile
from collections.abc import Iterator
from datetime import datetime, timedelta
from itertools import product
from typing import Any

from lxml import etree

from graphs.reading.sheets.cells import read_amount
from graphs.reading.sheets.number_formats import Value
from graphs.reading.sheets.sheet import (
    UNCALCULATED,
    Area,
    Broken,
    Formula,
    Place,
    Sheet,
    Style,
    check_size,
)

_DURATION = re.compile(r"(-?)PT(\d+)H(\d+)M([\d.]+)S")
_MOST_COLUMNS = 16_384
Attributes = dict[str, str]


def read_ods(name: str, data: bytes) -> Iterator[Sheet]:
    """Yield the visible sheets."""
    with zipfile.ZipFile(io.BytesIO(data)) as package:
        xml = package.read("content.xml")
    root = etree.fromstring(xml, etree.XMLParser(resolve_entities=False))
    looks = {_attributes(style).get("name", ""): _look(style) for style in root.iter("{*}style")}
    for table in root.iterfind(".//{*}spreadsheet/{*}table"):
        about = _attributes(table)
        if looks.get(about.get("style-name", ""), {}).get("display") != "false":
            yield _sheet(about["name"], table, looks, name)


def _look(style: Any) -> Attributes:
    """Return all the properties of a style."""
    return {key: value for properties in style for key, value in _attributes(properties).items()}


def _sheet(title: str, table: Any, looks: dict[str, Attributes], file: str) -> Sheet:
    sheet, styles = Sheet(title, []), {Style(): 0}
    column_looks: dict[int, str] = {}
    for span, _, about in _repeated(table.iter("{*}table-column"), "columns"):
        for column in span[:_MOST_COLUMNS]:
            column_looks[column] = about.get("default-cell-style-name", "")
            if about.get("visibility", "visible") != "visible":
                sheet.hidden_columns.add(column)

    name = f"The sheet {title} of {file}"
    cells: dict[Place, tuple[Value, int]] = {}
    for rows, line, about_row in _repeated(table.iter("{*}table-row"), "rows"):
        for columns, cell, about in _repeated(line, "columns"):
            if not len(cell) and "formula" not in about and "value" not in about:
                continue
            check_size(name, len(cells) + len(rows) * len(columns))
            value, format = _value(cell, about)
            look = looks.get(about.get("style-name") or column_looks.get(columns.start, ""), {})
            is_struck = look.get("text-line-through-style", "none") != "none"
            style = Style(format, is_struck, look.get("font-weight") == "bold")
            filling = (value, styles.setdefault(style, len(styles)))
            cells.update(dict.fromkeys(product(rows, columns), filling))
            if about_row.get("visibility", "visible") != "visible":
                sheet.hidden_rows.update(rows)
            top, left = rows.start, columns.start
            if "formula" in about:
                sheet.formulas[top, left] = Formula(_as_in_excel(about["formula"]), top, left)
            down, across = (int(about.get(f"number-{n}-spanned", 1)) for n in ("rows", "columns"))
            if down * across > 1:
                sheet.merges.append(Area(range(top, top + down), range(left, left + across)))

    sheet.styles = list(styles)
    sheet.fill(name, cells)
    return sheet


def _value(cell: Any, about: Attributes) -> tuple[Value, str]:
    """Return a cell's value, and a number format that shows it as the cell does."""
    text = "\n".join(_text(paragraph) for paragraph in cell.iterfind("{*}p"))
    if about.get("value-type") == "error":
        return Broken(text), "General"
    if "date-value" in about:
        moment = datetime.fromisoformat(about["date-value"])
        return moment, "yyyy-mm-dd h:mm" if ":" in text else "yyyy-mm-dd"
    if span := _DURATION.fullmatch(about.get("time-value", "")):
        time = timedelta(hours=int(span[2]), minutes=int(span[3]), seconds=float(span[4]))
        return -time if span[1] else time, "[h]:mm"
    if "value" in about and about.get("value-type") != "boolean":
        amount = read_amount(text)
        unit = amount.unit if amount else about.get("currency", "")
        formats = {"": "General", "%": "0.##%"}
        return float(about["value"]), formats.get(unit, f'#,##0.00 "{unit}"')
    return (UNCALCULATED if "formula" in about and not len(cell) else text or None), "General"


def _text(paragraph: Any) -> str:
    for gap in paragraph.iter("{*}s", "{*}tab", "{*}line-break"):
        gap.text = " "
    return "".join(paragraph.itertext())


def _as_in_excel(formula: str) -> str:
    """Rewrite `of:=SUM([.B2:.B5];[$Costs.B2])` as `SUM(B2:B5;$Costs!B2)`."""

    def reference(found: re.Match[str]) -> str:
        return found[1].removeprefix(".").replace(":.", ":").replace(".", "!")

    return re.sub(r"\[([^\]]*)\]", reference, formula.partition("=")[2])


def _repeated(elements: Any, noun: str) -> Iterator[tuple[range, Any, Attributes]]:
    """Yield each row, column or cell, with the places that it stands for."""
    span = range(0)
    for element in elements:
        about = _attributes(element)
        span = range(span.stop, span.stop + int(about.get(f"number-{noun}-repeated", 1)))
        yield span, element, about


def _attributes(element: Any) -> Attributes:
    return {key.rpartition("}")[2]: value for key, value in element.items()}
