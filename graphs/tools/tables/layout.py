"""Finds the table in a file: below its titles, and apart from its totals and footers."""

from collections import Counter
from itertools import pairwise

from graphs.errors import Failure
from graphs.reading.grid import YEAR
from graphs.reading.numerals import Mark
from graphs.reading.sheets.cells import is_blank, is_mostly_numbers, proven_mark, read_amount
from graphs.reading.sheets.headings import Cells, joined
from graphs.tools.tables.records import read_records
from graphs.tools.tables.table import SAMPLE_ROWS, Row, Table
from graphs.tools.tables.totals import total_lines

MAX_CHARACTERS = 10_000_000
MAX_ROWS = 200_000
MAX_COLUMNS = 1000
_MOST_TITLE_ROWS = 50


def read_table(text: str) -> Table:
    """Raises `Failure` if there is no table, or it is broken or past a limit."""
    if len(text) > MAX_CHARACTERS or max(text.count("\n"), text.count("\r")) > MAX_ROWS + 1:
        raise Failure(
            f"A table can have {MAX_ROWS:,} lines and {MAX_CHARACTERS:,} characters at most."
            " Attach only the part that you need."
        )
    records, separator = read_records(text)
    if not records:
        raise Failure("The table is empty. Check that the file was saved with its rows.")
    if max(len(row.cells) for row in records) > MAX_COLUMNS:
        raise Failure(f"A table can have {MAX_COLUMNS:,} columns at most. Remove some.")

    sample = records[:SAMPLE_ROWS]
    width = Counter(len(row.cells) for row in reversed(sample)).most_common(1)[0][0]
    width = max([width, *(len(row.cells) for row in sample[:1] if width == 1)])
    numeric = [i for i in range(width) if is_mostly_numbers([_cell(row, i) for row in sample])]
    start, headed = _find_header(sample, width, numeric)
    header: Cells = ("",) * width
    heading_rows: list[Cells] = []
    if headed:
        start = _lowest_heading(sample, start, numeric)
        header, heading_rows = _with_groups(sample, start)
    rows, left_out = _body(records[start + headed :], len(header), heading_rows)

    mark: Mark = proven_mark(cell for row in sample[start:] for cell in row.cells) or (
        "," if separator == ";" else "."
    )
    table = Table(_names(header), tuple(rows), mark=mark)
    totals = total_lines(table, numeric)
    left_out += [("total row", row) for row in rows if row.line in totals]
    data = tuple(row for row in rows if row.line not in totals)
    return _without_empty_margins(Table(table.columns, data, tuple(left_out), mark), header)


def _cell(row: Row, index: int) -> str:
    return row.cells[index] if index < len(row.cells) else ""


def _filled(row: Row) -> int:
    return sum(map(bool, row.cells))


def _find_header(rows: list[Row], width: int, numeric: list[int]) -> tuple[int, bool]:
    """Where the table starts, and whether it starts with a header."""
    usual = Counter(map(_filled, reversed(rows))).most_common(1)[0][0]
    least = max(min(usual, 2), usual * 0.6)
    wide = [
        index
        for index, row in enumerate(rows[:_MOST_TITLE_ROWS])
        if (_filled(row) >= least or (len(row.cells) == width == 2 and not row.cells[0]))
        and not (_filled(row) <= 2 and row.cells[0].endswith(":"))  # Account:,12345
    ]
    if not wide or not numeric:
        return (wide or [0])[0], True

    def follows_gap(index: int) -> bool:
        return index > 0 and rows[index].line > rows[index - 1].line + 1

    headers: list[int] = []
    for position, index in enumerate(wide):
        if not _names_columns(rows[index], rows, numeric):
            if headers:
                break
        elif headers or not position or follows_gap(index):
            headers.append(index)
    if headers:
        # In one column nothing but its place tells a header from a title.
        order = 1 if width == 1 else -1
        return max(headers, key=lambda i: (_filled(rows[i]), follows_gap(i), order * i)), True
    first = rows[wide[0]]
    return wide[0], any(_is_word(_cell(first, index)) for index in numeric)


def _lowest_heading(rows: list[Row], start: int, numeric: list[int]) -> int:
    """The row of the columns' own names, if the one at `start` is a merged title or has groups."""
    for upper, lower in pairwise(rows[start:-1]):
        is_title = len(set(upper.cells) - {""}) == 1 < _filled(upper)
        names = joined(upper.cells, lower.cells) if lower.line == upper.line + 1 else None
        if numeric:
            has_names = _names_columns(lower, rows, numeric)
        else:  # names look like data here, so only a shared or empty corner tells them apart
            has_names = is_title or lower.cells[0] in ("", upper.cells[0])
            has_names |= not upper.cells[0] and len(set(lower.cells)) < len(lower.cells)
        if not has_names or not (is_title or len(set(names or ())) > len(set(upper.cells))):
            break
        start += 1
    return start


def _with_groups(rows: list[Row], start: int) -> tuple[Cells, list[Cells]]:
    """The names at `start` joined to the groups above them, and the rows that they came from."""
    header, top = rows[start].cells, start
    while top and rows[top - 1].line + 1 == rows[top].line:
        if not (names := joined(rows[top - 1].cells, header)):
            break
        header, top = names, top - 1
    return header, [row.cells for row in rows[top : start + 1]]


def _is_word(cell: str) -> bool:
    return not is_blank(cell) and read_amount(cell) is None


def _names_columns(row: Row, rows: list[Row], numeric: list[int]) -> bool:
    """Does it have words, or years, where the other rows have amounts?"""

    def is_name(index: int) -> bool:
        cell = _cell(row, index)
        if YEAR.fullmatch(cell):
            return 2 * sum(bool(YEAR.fullmatch(_cell(r, index))) for r in rows) <= len(rows)
        return _is_word(cell)

    filled = [index for index in numeric if _cell(row, index)]
    lone_year = len(filled) == 1 and YEAR.fullmatch(row.cells[filled[0]]) and row is not rows[0]
    return bool(filled) and not lone_year and all(map(is_name, filled))


def _body(
    records: list[Row], width: int, heading_rows: list[Cells]
) -> tuple[list[Row], list[tuple[str, Row]]]:
    """The rows made as wide as the header, and those that are not data."""
    end = len(records)
    while end and width > 1 and _is_footer(records[end - 1], records[max(end - 2, 0)]):
        end -= 1
    rows, left_out, overlong = [], [], []
    for row in records[:end]:
        if any(row.cells[width:]):
            overlong.append(row)
        elif row.cells in heading_rows:
            left_out.append(("repeated header", row))
        elif row.cells[0].startswith("# ") and not any(row.cells[1:]):
            left_out.append(("comment", row))
        else:
            rows.append(Row(row.line, (row.cells + ("",) * width)[:width]))
    if len(overlong) > len(rows):
        raise Failure(
            f"Line {overlong[0].line} has {len(overlong[0].cells)} cells, but the header has"
            f" {width}. Put quotation marks around values that contain the separator."
        )
    left_out += [("overlong row", row) for row in overlong]
    return rows, left_out + [("footer", row) for row in records[end:]]


def _is_footer(row: Row, previous: Row) -> bool:
    if _filled(row) > 1 or not _is_word(row.cells[0]):
        return False
    set_apart = row.line > previous.line + 1 or _filled(previous) == 1
    return set_apart or len(row.cells) == 1 or len(row.cells[0].split()) > 3


def _names(header: tuple[str, ...]) -> tuple[str, ...]:
    names: dict[str, None] = {}
    for number, cell in enumerate(header, 1):
        name = " ".join(cell.split()) or f"Column {number}"
        while name in names:
            name += f" ({number})"
        names[name] = None
    return tuple(names)


def _without_empty_margins(table: Table, header: tuple[str, ...]) -> Table:
    """Drops columns with neither a name nor a value, as a trailing separator leaves."""
    kept = [i for i, name in enumerate(header) if name or any(row.cells[i] for row in table.rows)]
    if len(kept) == len(header):
        return table

    def narrowed(row: Row) -> Row:
        return Row(row.line, tuple(_cell(row, index) for index in kept))

    return Table(
        tuple(table.columns[index] for index in kept),
        tuple(map(narrowed, table.rows)),
        tuple((reason, narrowed(row)) for reason, row in table.left_out),
        table.mark,
    )
