"""The lists of choices that a workbook's data validations give its cells."""

import io
import re
import zipfile
from collections.abc import Callable
from functools import cache
from typing import Any

from openpyxl.formula.translate import Translator
from openpyxl.utils.cell import range_boundaries
from python_calamine import CalamineWorkbook

from graphs.reading.sheets.number_formats import shown
from graphs.reading.sheets.sheet import address
from graphs.reading.sheets.xlsx import part_tree, related_parts
from graphs.rows.questionnaire.grid import Place

_RANGE = re.compile(r"(?:'?(.+?)'?!)?([A-Z]{1,3}\d+(?::[A-Z]{1,3}\d+)?|[A-Z]+:[A-Z]+|\d+:\d+)")
_GROWING = re.compile(r"OFFSET\((.*?([A-Z]+))(\d+), *(\d*), *0?,.*\)")  # a list that may grow
_MAX_STEPS = 5  # from a name to a formula to a name


class ChoiceLists:
    """Reads the lists from literals, ranges, names, table columns, INDIRECT and OFFSET."""

    def __init__(self, data: bytes, package: zipfile.ZipFile, parts: dict[str, str]) -> None:
        """`parts` has each sheet's part by its name. Lists are often on hidden sheets."""
        book = CalamineWorkbook.from_filelike(io.BytesIO(data))
        self._rows = cache(
            lambda name: book.get_sheet_by_name(name, load_merged_cells=False).to_python(
                skip_empty_area=False
            )
        )
        self._sheets = {name.casefold(): name for name in parts}
        self._names: dict[tuple[str, str], str] = {}  # by the sheet that has it, if any, and name
        self._known: dict[tuple[str, str], tuple[str, ...]] = {}
        for each in part_tree(package, "xl/workbook.xml").iter("{*}definedName"):
            scope = list(parts)[int(each.get("localSheetId"))] if each.get("localSheetId") else ""
            self._names[scope, each.get("name").casefold()] = each.text or ""
        for sheet, part in parts.items():
            for target in related_parts(package, part).values():
                if target.startswith("xl/tables/"):
                    self._name_columns(sheet, part_tree(package, target))

    def of_sheet(self, sheet: str, outline: Any) -> Callable[[Place], tuple[str, ...]]:
        """Return the function that gives each cell's choices on this sheet."""
        rules = []
        for each in outline.iter("{*}dataValidation"):
            if each.get("type") == "list" and (source := each.find("{*}formula1")) is not None:
                areas = (each.get("sqref") or each.findtext("{*}sqref", "")).split()
                rules.append(("".join(source.itertext()).strip(), [_bounds(a) for a in areas]))

        def choices(place: Place) -> tuple[str, ...]:
            for formula, areas in rules:
                if any(place[0] in rows and place[1] in columns for rows, columns in areas):
                    # A formula is written for its first cell, and shifts for the others.
                    first = address(*(span.start for span in areas[0]))
                    moving = Translator(f"={formula.removeprefix('=')}", first)
                    key = (sheet, moving.translate_formula(address(*place))[1:])
                    if key not in self._known:
                        self._known[key] = tuple(dict.fromkeys(filter(None, self._values(*key))))
                    return self._known[key]
            return ()

        return choices

    def _values(self, sheet: str, formula: str, steps: int = _MAX_STEPS) -> list[str]:
        """Return the values that a list's formula gives, or none if it cannot be followed."""
        if not steps:
            return []
        if formula.startswith('"'):
            items = formula.replace('"&"', "")[1:-1].replace('""', '"')
            return [item.strip() for item in items.split(",")]
        formula = formula.replace("$", "")
        for scope in (sheet, ""):
            if meaning := self._names.get((scope, formula.casefold())):
                return self._values(sheet, meaning, steps - 1)
        if found := re.fullmatch(r"INDIRECT\((.+)\)", formula):
            target = ",".join(self._values(sheet, found[1], steps - 1))
            return self._values(sheet, target, steps - 1)
        if found := _GROWING.fullmatch(formula):
            formula = f"{found[1]}{int(found[3]) + int(found[4] or 0)}:{found[2]}1048576"
        found = _RANGE.fullmatch(formula)
        owner = found and self._sheets.get((found[1] or sheet).replace("''", "'").casefold())
        if not found or not owner:
            return []
        rows, columns = _bounds(found[2])
        return [
            shown(value, "General").strip()
            for row in self._rows(owner)[rows.start : rows.stop]
            for value in row[columns.start : columns.stop]
        ]

    def _name_columns(self, sheet: str, table: Any) -> None:
        """Note the range behind each name such as `Table1[Level]`: no heading, and no total."""
        rows, columns = _bounds(table.get("ref"))
        first = rows.start + int(table.get("headerRowCount", 1))
        last = rows[-1] - int(table.get("totalsRowCount", 0))
        for column, each in zip(columns, table.iter("{*}tableColumn"), strict=False):
            area = f"'{sheet}'!{address(first, column)}:{address(last, column)}"
            name = table.get("displayName", "").casefold()
            self._names["", f"{name}[{each.get('name').casefold()}]"] = area
            self._names.setdefault(("", name), area)


def _bounds(area: str) -> tuple[range, range]:
    """Return the rows and columns of an area, which may be whole columns or rows."""
    left, top, right, bottom = range_boundaries(area)
    return range((top or 1) - 1, bottom or 2**20), range((left or 1) - 1, right or 2**14)
