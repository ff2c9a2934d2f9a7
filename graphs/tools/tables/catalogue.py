"""The tables of a thread's files by their names in SQL, as files that DuckDB can open."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from graphs.reading.sheets.table import Table, table_name


class TableFile(NamedTuple):
    file: str
    table: Table  # without its rows, which lie at `path`
    path: str


def lay_out(files: Mapping[str, Sequence[Table]], folder: str) -> dict[str, TableFile]:
    """Where two files would share a name, neither has it: they are `sales_csv` and `sales_xlsx`."""
    uses = Counter(table.name for tables in files.values() for table in tables)
    sources: dict[str, TableFile] = {}
    for file, tables in files.items():
        for table in tables:
            name = table.name
            if uses[name] > 1:
                name = table_name(name, PurePosixPath(file).suffix[1:])
            while name in sources:
                name += "_2"
            path = Path(folder, f"{len(sources)}.parquet")
            path.write_bytes(table.parquet)
            sources[name] = TableFile(file, replace(table, parquet=b""), str(path))
    return sources
