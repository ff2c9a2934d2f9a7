import io
from datetime import date, datetime
from types import SimpleNamespace

import docx
import openpyxl
import pytest
from PIL import Image

from graphs.errors import Failure
from graphs.events import Answer, Attachment, CheckSummary, Claim, Location, Source
from graphs.export.answers import export

CONTEXT = SimpleNamespace(today=date(2027, 3, 4), models=SimpleNamespace(missing="No model."))
TERMS = "https://wiki.example/t"
PASSAGE = {"title": "Terms", "url": TERMS, "text": "", "origin": "document"}
REPORT = """\
Acme costs more than Bolt![1] Its notice period is 60 days [1].

## Prices

| Vendor | Price | Share | Renewal | Code | Note |
|---|---|---|---|---|---|
| Acme | $1,250.50 [1] | 12.5% | 2027-03-01 | 007 | =HYPERLINK("x") |
| Bolt | $900 [2] | 7% | 2027-02-30 | 12 | Free (⚠ not found in the sources) |

### Steps

3. Give **notice** [2].
   - In writing, see `rows[1]`
4. Wait.

Then:

1. Sign ![logo](https://evil.example/a.png) [here](file:///etc/passwd).\x0b
"""


def report():
    Image.new("RGB", (60, 20), "navy").save(chart := io.BytesIO(), "png")
    return Answer(
        text="Acme costs more than Bolt![1]",
        report=REPORT,
        question="Which vendor should we keep?",
        sources=[
            Source(title="Terms", url=TERMS, locations=[Location(name="page 2")]),
            Source(title="Bolt's offer", url="doc:vendors/bolt.docx"),
        ],
        claims=[
            Claim(sentence=sentence, passages=[{**PASSAGE, "link": f"{TERMS}#page={page}"}])
            for sentence, page in (
                ("Acme costs more than Bolt!", 2),
                ("Its notice period is 60 days.", 9),
            )
        ],
        unsupported=["Free"],
        notes=["One search failed.", "No model.", "This is the summary. The full report is in x."],
        calculations=["2 × 3 = 6"],
        check=CheckSummary(judged=9),
        attachments=[Attachment(name="prices.png", content=chart.getvalue())],
    )


def test_a_report_has_real_structure_links_and_warnings_but_no_small_print():
    file = export(report(), "docx", CONTEXT)
    document = docx.Document(io.BytesIO(file.content))
    styled = [(p.style.name, p.text) for p in document.paragraphs]
    assert file.name == "which-vendor-should-we-keep.docx"
    assert [each for each in styled if each[0].startswith(("Title", "Sub", "Heading"))] == [
        ("Title", "Which vendor should we keep?"),
        ("Subtitle", "4 March 2027"),
        ("Heading 1", "Summary"),
        ("Heading 1", "Prices"),
        ("Heading 2", "Steps"),
        ("Heading 1", "Read with care"),
        ("Heading 1", "Sources"),
    ]
    summary = document.paragraphs[3]
    assert summary.text == "Acme costs more than Bolt![1] Its notice period is 60 days [1]."
    assert [link.url for link in summary.hyperlinks] == [f"{TERMS}#page=2", f"{TERMS}#page=9"]
    assert ("List Bullet 2", "In writing, see rows[1]") in styled
    assert [p.hyperlinks[0].fragment for p in document.paragraphs if "Give" in p.text] == [
        "source2"
    ]
    assert document.tables[0].cell(2, 5).text == "Free (⚠ not found in the sources)"
    assert len(document.inline_shapes) == 1
    whole = "\n".join(text for _, text in styled)
    assert "One search failed." in whole and "[2] Bolt's offer (vendors/bolt.docx)" in whole
    assert not any(words in whole for words in ("Checked", "No model", "the summary", "2 × 3"))
    outside = [link.target_ref for link in document.part.rels.values() if link.is_external]
    assert all(url.startswith(TERMS) for url in outside)


def test_a_table_becomes_a_workbook_of_numbers_and_text():
    book = openpyxl.load_workbook(io.BytesIO(export(report(), "xlsx", CONTEXT).content))
    assert book.sheetnames == ["Prices", "Read with care", "Notes", "Sources"]
    _, acme, bolt = book["Prices"].values
    assert acme == ("Acme", 1250.5, 0.125, datetime(2027, 3, 1), "007", '=HYPERLINK("x")', "[1]")  # noqa: DTZ001
    assert bolt[1:] == (900, 0.07, "2027-02-30", "12", "Free (⚠ not found in the sources)", "[2]")
    assert book["Prices"]["F2"].data_type == "s"
    assert book["Prices"]["B2"].number_format == '"$"#,##0.00'


def test_a_workbook_has_all_the_rows_of_a_query():
    result = Attachment(name="sales.csv", content=b"name,total\r\n'=x,5\r\nb,-6\r\n")
    answer = Answer(text="See the file.", queries=["select 1"], attachments=[result])
    sheet = openpyxl.load_workbook(io.BytesIO(export(answer, "xlsx", CONTEXT).content))["sales"]
    assert list(sheet.values) == [("name", "total"), ("=x", 5), ("b", -6)]
    assert sheet["A2"].data_type == "s"


def test_an_answer_with_no_table_makes_no_workbook():
    with pytest.raises(Failure, match="no table"):
        export(Answer(text="Yes."), "xlsx", CONTEXT)
