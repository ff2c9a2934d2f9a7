"""A table as it is kept: what is known about it, and its rows as Parquet for DuckDB.

The Parquet file has `row`, the number on the sheet, and `c0`, `c1` and so on for the columns.
Doubts and broken cells name further columns of it.
"""

import io
import json
import re
import zipfile
from collections.abc import Sequence
from dataclasses import asdict, dataclass, field

PERCENT, HOURS = "%", "hours"  # units whose values are fractions, and decimal hours


@dataclass(frozen=True)
class Column:
    name: str
    type: str  # in SQL
    letter: str = ""  # empty if the sheet has no such column
    unit: str = ""
    unit_column: str = ""  # the column that gives each row's unit, if they differ
    about: str = ""  # its values, for a model
    blanks: str = ""  # the rows that have no value, in words
    has_gaps: bool = False  # its blanks are so few that they may be oversights
    broken: str = ""  # the cells whose value is unknown, in words; `b0` marks those of `c0`
    note: str = ""

    @property
    def is_number(self) -> bool:
        return self.type.startswith(("BIGINT", "DECIMAL", "DOUBLE"))


@dataclass(frozen=True, eq=False)  # two tables may have doubts that read alike
class TableDoubt:
    """A second way to read a table. It is mentioned only if it changes a result."""

    fact: str  # "Row 12 is struck out."
    usual: str  # "without the struck-out rows"
    other: str  # "with the struck-out rows"
    rows: str = ""  # the stored column that marks the rows in doubt
    is_counted: bool = True  # whether the usual reading has those rows
    swaps: dict[str, str] = field(default_factory=dict)  # the other stored column, by column name
    is_date_order: bool = False  # the usual reading has the month first


@dataclass(frozen=True)
class Table:
    name: str  # in SQL
    sheet: str
    range: str
    title: str
    size: int
    columns: list[Column]
    doubts: list[TableDoubt]
    notes: list[str]  # on the rows that are no records
    is_summary: bool = False  # it sums up another
    parquet: bytes = field(repr=False, default=b"")


def pack(tables: Sequence[Table]) -> bytes:
    """Return the tables of a file as the database keeps them."""
    with zipfile.ZipFile(packed := io.BytesIO(), "w") as archive:
        archive.writestr("tables.json", json.dumps([asdict(t) | {"parquet": ""} for t in tables]))
        for number, table in enumerate(tables):
            archive.writestr(f"{number}.parquet", table.parquet)
    return packed.getvalue()


def unpack(packed: bytes) -> list[Table]:
    tables = []
    with zipfile.ZipFile(io.BytesIO(packed)) as archive:
        for number, fields in enumerate(json.loads(archive.read("tables.json"))):
            fields["columns"] = [Column(**each) for each in fields["columns"]]
            fields["doubts"] = [TableDoubt(**each) for each in fields["doubts"]]
            fields["parquet"] = archive.read(f"{number}.parquet")
            tables.append(Table(**fields))
    return tables


def table_name(*words: str) -> str:
    """Make a name for SQL from a file's name without its suffix, and perhaps a sheet's."""
    name = re.sub(r"\W+", "_", " ".join(words).casefold()).strip("_")[:60] or "data"
    return f"t_{name}" if name[0].isdigit() else name


def quoted(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'


def literal(text: str) -> str:
    return "'" + text.replace("'", "''") + "'"
