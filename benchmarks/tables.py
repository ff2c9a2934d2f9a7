"""The cost of attaching and querying 200,000 rows, beside python-calamine's for reading them.

python -m benchmarks.tables
"""

import csv
import io
import random
import time
from collections.abc import Callable
from datetime import date, timedelta
from tempfile import TemporaryDirectory

import xlsxwriter
from python_calamine import CalamineWorkbook

from graphs.attachments import read_file
from graphs.reading.sheets.table import unpack
from graphs.tools.tables.answer import answer_query
from graphs.tools.tables.catalogue import lay_out

ROWS = 200_000
SQL = "SELECT Region, sum(Amount) FROM orders WHERE Region != 'East' GROUP BY 1 ORDER BY 2"


def orders(count: int) -> list[list[object]]:
    chance, regions = random.Random(1), ["North", "South", "East", "West"]
    rows: list[list[object]] = [["Order", "Date", "Region", "Qty", "Amount"]]
    for number in range(count):
        day = date(2026, 1, 1) + timedelta(chance.randrange(365))
        amount = chance.randrange(100, 900_000) / 100
        rows.append([f"A{number}", day, chance.choice(regions), chance.randrange(1, 50), amount])
    return rows


def as_workbook(rows: list[list[object]]) -> bytes:
    with xlsxwriter.Workbook(saved := io.BytesIO(), {"default_date_format": "d/m/yy"}) as book:
        sheet = book.add_worksheet()
        for number, row in enumerate(rows):
            sheet.write_row(number, 0, row)
    return saved.getvalue()


def cpu_seconds(work: Callable[[], object]) -> float:
    """The better of two runs."""
    spent = []
    for _ in range(2):
        started = time.process_time()
        work()
        spent.append(time.process_time() - started)
    return min(spent)


def main() -> None:
    rows = orders(ROWS)
    book = as_workbook(rows)
    csv.writer(text := io.StringIO()).writerows(rows)
    del rows
    stored = read_file("F", "orders.xlsx", "", book).tables

    def read_values() -> object:
        opened = CalamineWorkbook.from_filelike(io.BytesIO(book))
        return opened.get_sheet_by_index(0, load_merged_cells=False).to_python()

    def query() -> object:
        with TemporaryDirectory() as folder:
            return answer_query(lay_out({"orders.xlsx": unpack(stored)}, folder), SQL)

    base = cpu_seconds(read_values)
    print(f"python-calamine: {base:.2f} CPU-s")
    for name, work in {
        "attach .xlsx": lambda: read_file("F", "orders.xlsx", "", book),
        "attach .csv": lambda: read_file("F", "orders.csv", "", text.getvalue().encode()),
        "query": query,
    }.items():
        spent = cpu_seconds(work)
        print(f"{name}: {spent:.2f} CPU-s, {spent / base:.2f} times that")


if __name__ == "__main__":
    main()
