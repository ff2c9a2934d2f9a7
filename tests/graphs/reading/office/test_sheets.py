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
