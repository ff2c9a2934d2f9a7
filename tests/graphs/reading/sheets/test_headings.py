import io

import openpyxl
import pytest

from tests.graphs.tools.tables.asking import query, tables_in

HALVES = "Team,H1 / Plan,H1 / Actual,H2 / Plan,H2 / Actual"
NAMES = "Team,Plan,Actual,Plan,Actual"


@pytest.mark.parametrize(
    ("headings", "columns"),
    [
        (f"Budget,,,,\n,,,,\n,H1,,H2,\n{NAMES}", HALVES),
        ("Team,H1,,H2,\n,Plan,Actual,Plan,Actual", HALVES),
        (f"Team,H1,H1,H2,H2\n{NAMES}", HALVES),
        (f",2025,,2026,\n{NAMES}", HALVES.replace("H1", "2025").replace("H2", "2026")),
        (f",H1,,H2,,\n{NAMES},Year", f"{HALVES},Year"),
        (",In,,Out,,\nTeam,A,B,C,D,Net", "Team,In / A,In / B,Out / C,Out / D,Net"),
        (",Sales,Sales,\nTeam,2025,2026,Staff", "Team,Sales / 2025,Sales / 2026,Staff"),
        (
            ",X,,,,Y,,,\n,A,,B,,A,,B,\nTeam,p,q,p,q,p,q,p,q",
            ",".join(["Team", *(f"{x} / {a} / {p}" for x in "XY" for a in "AB" for p in "pq")]),
        ),
        ("Budget,Budget,Budget\nTeam,A,B", "Team,A,B"),
        (",Budget,,\nTeam,A,B,C", "Team,A,B,C"),
        ("Owner,Ann,,\nTeam,A,B,C", "Team,A,B,C"),
        ("Budget,,Draft,\nTeam,A,B,C", "Team,A,B,C"),
        (",,H1,,,H2,\nTeam,A,B,C,A,B,C", "Team,A,B,C,A (5),B (6),C (7)"),
        ("Team,A,A", "Team,A,A (3)"),
    ],
)
def test_a_column_is_named_after_the_groups_above_it(headings, columns):
    rows = [
        f"{team}{f',{n}' * columns.count(',')}" for team, n in (("Art", 7), ("IT", 20), ("HR", 4))
    ]
    (table,) = tables_in("\n".join([headings, *rows]))
    assert (",".join(column.name for column in table.columns), table.size) == (columns, 3)


def test_a_row_of_text_under_repeated_names_stays_data():
    result = query("Name,Tag,Tag,Team,Team\nAnn,a,b,a,b\nBo,c,d,e,f", "SELECT Name FROM t")
    assert result.rows == [("Ann",), ("Bo",)]


@pytest.mark.parametrize("teams", [1, 2, 5])
@pytest.mark.parametrize("more", [[], ["A1:E1"], ["A1:E1", "A3:A4"]])
def test_a_workbooks_merged_headings_name_its_columns(more, teams):
    book = openpyxl.Workbook()
    corner = "Team" if "A3:A4" in more else None
    for row in (["Budget"], [], [corner, "H1", None, "H2"], NAMES.split(",")):
        book.active.append(row)
    for n in range(teams):
        book.active.append([f"Team {n}", 120 + n, 131, 125, 118])
    for area in ["B3:C3", "D3:E3", *more]:
        book.active.merge_cells(area)
    book.save(saved := io.BytesIO())
    (table,) = tables_in(saved.getvalue())
    assert (",".join(column.name for column in table.columns), table.size) == (HALVES, teams)
