"""CSV files as people save them, and exact sums over their columns."""

from graphs.tables.layout import read_table
from graphs.tables.summary import Operation, summarise
from graphs.tables.table import Table

__all__ = ["Operation", "Table", "read_table", "summarise"]
