import random
import re
from datetime import datetime

import pytest
from openpyxl.styles import Font

from graphs.reading.office import sheets
from tests.graphs.reading.files import (
    saved,
    saved_passages,
    workbook,
)


@pytest.fixture
def costs():
    book = workbook(
        [
            ["Budget"],
            ["Site", "Share", "Due"],
            ["Oslo", 0.15, datetime.fromisoformat("2026-03-04")],
            [None, 0.2, "=C3+1"],
            ["Secret", 1, None],
            [],
            ["Staff"],
            ["Name", "Age"],
            ["Bo", 41],
        ]
    )
    sheet = book.active
    sheet.merge_cells("A3:A4")
    sheet["B3"].number_format, sheet["C3"].number_format = "0%", "d/m/yy"
    sheet["B4"].font = Font(strike=True)
    sheet.row_dimensions[5].hidden = True
    book.create_sheet("Old").append(["Outdated"])
    book["Old"].sheet_state = "hidden"
    return book


def test_a_sheet_reads_as_it_is_shown(costs):
    first, second, remark = saved_passages("a.xlsx", costs)
    assert (first["place"], first["kind"]) == ("sheet Costs", "table")
    assert first["text"].split("\n") == [
        "Budget",
        "| Site | Share | Due |",
        "| --- | --- | --- |",
        "| Oslo | 15% | 2026-03-04 |",
        "| Oslo | ~~0.2~~ | (not calculated) |",
    ]
    assert second["text"] == "Staff\n| Name | Age |\n| --- | --- |\n| Bo | 41 |"
    assert "hidden rows" in remark["text"]


def test_sheets_come_as_typed_rows(costs):
    (sheet,) = sheets.read_sheets("a.xlsx", saved(costs))
    assert sheet.name == "Costs"
    assert sheet.rows[2:5] == [
        ["Oslo", 0.15, datetime.fromisoformat("2026-03-04")],
        ["Oslo", 0.2, None],
        ["Secret", 1, None],
    ]


def test_a_line_of_two_cells_above_the_headings_is_a_title_unless_it_is_hidden():
    rows = [["Debtors"], ["As at", None, "Page 1"], ["Firm", "Due", "Late"], ["Elm", 40, 5]]
    book = workbook([*rows, ["Oak", 7, 9]])
    (table,) = saved_passages("a.xlsx", book)
    assert table["text"].startswith("Debtors; As at · Page 1\n| Firm | Due | Late |")
    book.active.row_dimensions[2].hidden = True
    assert saved_passages("a.xlsx", book)[0]["text"].startswith("Debtors\n| Firm |")


@pytest.mark.parametrize(
    ("text", "written"),
    [
        ("Orvane,,\nMarch,,\nDay,Payee,Net\nMon,Elm,5", "Orvane; March\n| Day | Payee | Net |"),
        ("Costs\nItem;Net;Unit\nTea;1,50;EUR\nVan;2,25;EUR", "| Tea | 1,50 | EUR |"),
        ("Vans,Drivers\nOslo,3,4\nBergen,5,6", "|  | Vans | Drivers |"),
        (",H1,,H2,\nTeam,Plan,Real,Plan,Real\nA,1,2,3,4\nB,5,6,7,8", "| H1 / Real | H2 / Plan |"),
        ('Item,Note\nTea,"hot"\nVan,"cut sho', "| Van | cut sho |"),
    ],
)
def test_a_csv_file_is_quoted_with_the_headings_that_a_query_has(text, written):
    assert written in sheets.table_of_csv(text)


def test_no_cell_is_lost_however_the_tables_are_found():
    chance = random.Random(0)
    for _ in range(300):
        width, height, gaps = chance.randint(2, 6), chance.randint(1, 12), chance.random()
        cells = [
            "" if chance.random() < gaps else chance.choice([f"name{n}", str(100 + n)])
            for n in range(width * height)
        ]
        lines = (",".join(cells[at : at + width]) for at in range(0, len(cells), width))
        text = "\n".join(["sep=,", *lines])
        assert set(re.findall(r"\w+", sheets.table_of_csv(text))) == set(cells) - {""}, text


def test_a_row_of_totals_that_were_never_calculated_is_not_taken_for_headings():
    rows = [["Item", "Net"], ["Tea", 5], ["Van", 7], [], ["Total", "=B2+B3"], ["Budget", 20]]
    (table,) = saved_passages("a.xlsx", workbook(rows))
    assert table["text"].endswith("| Van | 7 |\n| Total | (not calculated) |\n| Budget | 20 |")
