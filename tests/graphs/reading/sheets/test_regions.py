"""Where a sheet's tables are taken to lie."""

import pytest

from graphs.attachments import table_at
from tests.graphs.tools.tables.asking import read, tables_in


@pytest.mark.parametrize(
    ("text", "found"),
    [
        ("Staff,,\nName,Team,Site\nAnn,Art,Quay\nBo,IT,Mill", [("A2:C4", 2)]),
        ("2024,Elm\n2025,Oak\n2026,Ash", [("A1:B3", 3)]),
        (
            "Item,Cost,,Name,Team\nTea,5,,Ann,Art\n,,,Bo,IT\n,,,Cy,HR",
            [("A1:B2", 1), ("D1:E4", 3)],
        ),
        (
            "Team,2025,2026\nArt,5,6\nIT,7,9\n\n,2023,2024\nArt,1,2\nIT,4,8",
            [("A1:C3", 2), ("A5:C7", 2)],
        ),
        (
            "Team,2025,2026\nArt,5,6\nIT,7,9\n\nSite,2025,2026\nQuay,1,2\nMill,4,8",
            [("A1:C3", 2), ("A5:C7", 2)],
        ),
        ("Item,Cost\nTea,5\nVan,7\nConfidential", [("A1:B4", 2)]),
    ],
)
def test_each_table_has_its_own_range_and_records(text, found):
    assert [(table.range, table.size) for table in tables_in(text)] == found


def test_a_given_range_may_have_several_rows_of_headings():
    file = read(",H1,,H2,\nTeam,Plan,Actual,Plan,Actual\n,£,£,£,£\nArt,1,2,3,4")
    names = [column.name for column in table_at(file, "t", "", "A1:E4", 3, []).columns]
    assert names[:3] == ["Team", "H1 / Plan £", "H1 / Actual £"]
