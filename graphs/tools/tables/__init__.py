"""CSV files as people save them, and exact sums over their columns."""

from graphs.tools.tables.layout import read_table
from graphs.tools.tables.summary import Operation, summarise
from graphs.tools.tables.table import Table

__all__ = ["Operation", "Table", "read_table", "summarise"]
