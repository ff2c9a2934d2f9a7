import io

import openpyxl

from graphs.events import Claim, Quote
from graphs.rows.job import Job, JobCell, JobColumn
from graphs.rows.outputs import OutputRow, grid_workbook

TERMS = "https://wiki.example/t"
PASSAGE = {"title": "Terms", "url": TERMS, "text": "=60 days", "origin": "page", "place": "page 9"}


async def test_a_grid_has_each_cell_with_its_source_and_status():
    days = JobColumn(heading="Days", question="How long?")
    job = Job(kind="grid", title="a/b: [c]", request="", rows=[], columns=[days], subject="Name")
    claim = Claim(sentence="", passages=[PASSAGE], quotes=[Quote(passage=0, start=0, end=8)])
    rows = [
        OutputRow("Acme", [JobCell(status="answered", value="60", claim=claim)]),
        OutputRow("Bolt", [JobCell(status="not found", claim=claim)]),
        OutputRow("Core", []),
    ]
    (file,) = (await grid_workbook(job, rows, [])).attachments
    grid, evidence = openpyxl.load_workbook(io.BytesIO(file.content)).worksheets
    assert list(grid.values)[1:] == [
        ("Acme", 60, None),
        ("Bolt", None, "Days: not found"),
        ("Core", None, "not done"),
    ]
    assert [bool(cell.fill.patternType) for cell in grid["B"][1:]] == [False, True, True]
    assert list(evidence.values)[1:3] == [
        ("Acme", "Days", 60, "answered", "Terms, page 9", TERMS, "=60 days"),
        ("Bolt", "Days", None, "not found", None, None, None),
    ]
    assert (evidence["F2"].hyperlink.target, evidence["G2"].data_type) == (TERMS, "s")
