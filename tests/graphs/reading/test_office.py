import io
import zipfile
from datetime import datetime, timedelta

import docx
import pptx
import pytest
from docx.opc.packuri import PackURI
from docx.opc.part import Part
from docx.oxml import parse_xml
from docx.oxml.ns import nsdecls
from openpyxl.styles import Font
from pptx.chart.data import CategoryChartData
from pptx.enum.chart import XL_CHART_TYPE

from graphs.errors import Failure
from graphs.reading.documents import read_document, read_page
from graphs.reading.office import package, sheets
from graphs.reading.passages import passages_of
from graphs.reading.sheets.number_formats import shown
from tests.graphs.reading.files import office_files, saved, workbook


def passages(name, file):
    return passages_of(read_document(name, saved(file)), "", "file")


def run(text, style=""):
    return f'<w:r><w:rPr>{style}</w:rPr><w:t xml:space="preserve">{text}</w:t></w:r>'


def test_word_shows_tracked_changes_notes_and_no_hidden_text():
    document = docx.Document()
    notes = f'<w:footnotes {nsdecls("w")}><w:footnote w:id="5"><w:p>{run("Net of tax.")}</w:p>'
    blob = f"{notes}</w:footnote></w:footnotes>".encode()
    part = Part(PackURI("/word/footnotes.xml"), "application/xml", blob, document.part.package)
    document.part.relate_to(part, docx.opc.constants.RELATIONSHIP_TYPE.FOOTNOTES)
    runs = [
        run("It costs "),
        "<w:del><w:r><w:delText>90</w:delText></w:r></w:del>",
        f"<w:ins>{run('65')}</w:ins>{run('000', '<w:vanish/>')}",
        '<w:r><w:footnoteReference w:id="5"/></w:r>',
        f"<w:moveFrom>{run(' elsewhere')}</w:moveFrom>",
        f"<w:sdt><w:sdtContent>{run(' per m')}</w:sdtContent></w:sdt>",
        run("2", '<w:vertAlign w:val="superscript"/>'),
    ]
    document.element.body.insert(0, parse_xml(f"<w:p {nsdecls('w')}>{''.join(runs)}</w:p>"))
    text = read_document("a.docx", saved(document)).text
    assert text == "It costs ~~90~~ 65 [note 1] per m²\n\n[note 1] Net of tax."


def test_word_gives_sections_list_numbers_and_merged_cells():
    document = docx.Document()
    document.add_heading("Handbook", 0)
    document.add_heading("Sites", 1)
    for step in ("Ask", "Book"):
        document.add_paragraph(step, "List Number")
    table = document.add_table(3, 2)
    table.cell(1, 0).merge(table.cell(2, 0)).text = "Norway"
    for place, text in {(0, 0): "Land", (0, 1): "City", (1, 1): "Oslo", (2, 1): "Bodø"}.items():
        table.cell(*place).text = text
    (passage,) = passages("a.docx", document)
    assert (passage["title"], passage["section"]) == ("Handbook", "Handbook › Sites")
    assert "1. Ask\n2. Book" in passage["text"]
    assert passage["text"].endswith("| Norway | Oslo |\n| Norway | Bodø |")


def test_slides_keep_their_numbers_notes_and_figures():
    deck = pptx.Presentation()
    hidden, slide = (deck.slides.add_slide(deck.slide_layouts[5]) for _ in range(2))
    hidden.shapes.title.text, slide.shapes.title.text = "Draft", "Results"
    hidden.element.set("show", "0")
    for row, texts in enumerate([("Sales", "Costs"), ("12 million", "7 million")]):
        for column, text in enumerate(texts):
            slide.shapes.add_textbox(column * 3_000_000, row * 500_000, 9, 9).text = text
    figures = CategoryChartData(number_format="0%")
    figures.categories = ["Q1"]
    figures.add_series("Margin", [0.15])
    slide.shapes.add_chart(XL_CHART_TYPE.PIE, 0, 3_000_000, 9, 9, figures)
    slide.notes_slide.notes_text_frame.text = "Not audited."
    found = passages("a.pptx", deck)
    assert {(p["place"], p["section"]) for p in found} == {("slide 2", "Results")}
    assert "Sales\n\n12 million\n\nCosts\n\n7 million" in found[0]["text"]
    assert "| Margin | Q1 | 15% |" in found[0]["text"]
    assert found[0]["text"].endswith("\n\nSpeaker's notes: Not audited.")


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
    first, second, remark = passages("a.xlsx", costs)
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


@pytest.mark.parametrize(
    ("value", "form", "text"),
    [
        (0.1 + 0.2, "General", "0.3"),
        (1200, "General", "1200"),
        (0.1255, "0.0%", "12.6%"),
        (15, '0"%"', "15%"),
        (1234.5, "#,##0.00 [$€-407]", "1,234.50 €"),
        (-1200, '"$"#,##0_);[Red]("$"#,##0)', "-$1,200"),
        (-5, "0;[Red]0", "-5"),
        (-5, "0.0;-0.0", "-5.0"),
        (0, '_(* #,##0_);_(* (#,##0);_(* "-"??_);_(@_)', "-"),
        (2_500_000, '0.0,,"M"', "2.5M"),
        (2500, '[>=1000000]0.0,,"M";[>=1000]0.0,"k";0', "2.5k"),
        (501, "00000", "00501"),
        (5551234, "000-0000", "555-1234"),
        (12345, "0.00E+00", "1.23E+04"),
        (1.5, "# ?/?", "1.5"),
        (1, '"Yes";;"No"', "Yes"),
        (7, ";;;", ""),
        (46023, "mmm yy", "2026-01"),
        (timedelta(hours=37.5), "[h]:mm", "37:30:00"),
    ],
)
def test_a_number_is_written_in_its_format(value, form, text):
    assert shown(value, form) == text


def test_an_office_file_is_known_by_its_content():
    for data in office_files("The launch is in May.").values():
        assert "launch is in May" in read_page("download", data, "application/octet-stream", 5).text


def test_files_past_a_limit_or_in_another_format_are_refused_with_the_cause(monkeypatch):
    data = saved(workbook([[1, 2, 3]]))
    with zipfile.ZipFile(padded := io.BytesIO(data), "a", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("xl/more.xml", " " * 200_000)
    monkeypatch.setattr(package, "MAX_XML_BYTES", 100_000)
    monkeypatch.setattr("graphs.reading.sheets.sheet.MAX_CELLS", 2)
    for content, cause in [
        (padded.getvalue(), "unpacks to more than"),
        (data, "more than 2 cells"),
        (data[:-40], "is damaged"),
        (b"\xd0\xcf\x11\xe0" + bytes(99), "old Office format"),
        (b"\xd0\xcf\x11\xe0" + "EncryptedPackage".encode("utf-16-le"), "is encrypted"),
        (b"Sign in first", "not an Office file"),
    ]:
        with pytest.raises(Failure, match=cause):
            read_document("a.xlsx", content)


def test_word_text_that_is_moved_off_the_baseline_joins_no_number():
    up, down = '<w:position w:val="8"/>', '<w:position w:val="-2"/>'
    document = docx.Document()
    for runs in (
        [run("All of this ", up), run("is raised.", up)],
        [run("10"), run("6", up), run(" tonnes of CO"), run("2", down)],
    ):
        document.element.body.insert(0, parse_xml(f"<w:p {nsdecls('w')}>{''.join(runs)}</w:p>"))
    text = read_document("a.docx", saved(document)).text
    assert text == "10⁶ tonnes of CO₂\n\nAll of this is raised."
