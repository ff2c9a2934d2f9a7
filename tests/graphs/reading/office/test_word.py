import docx
from docx.opc.packuri import PackURI
from docx.opc.part import Part
from docx.oxml import parse_xml
from docx.oxml.ns import nsdecls

from graphs.reading.documents import read_document
from tests.graphs.reading.files import (
    run,
    saved,
    saved_passages,
    shown,
    word,
)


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
    (passage,) = saved_passages("a.docx", document)
    assert (passage["title"], passage["section"]) == ("Handbook", "Handbook › Sites")
    assert "1. Ask\n2. Book" in passage["text"]
    assert passage["text"].endswith("| Norway | Oslo |\n| Norway | Bodø |")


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


def test_a_cell_keeps_its_number_sign_and_loses_a_headings_marks():
    document = docx.Document()
    table = document.add_table(2, 2)
    for cell, text in zip(table._cells, ["Order", "# sold", "#4711", "5"], strict=True):
        cell.text = text
    table.cell(0, 0).paragraphs[0].style = "Heading 2"
    assert shown("a.docx", saved(document)) == "| Order | # sold |\n| --- | --- |\n| #4711 | 5 |"


def test_words_with_a_pronunciation_guide_are_read():
    ruby = f"<w:rt>{run('とうきょう')}</w:rt><w:rubyBase>{run('東京')}</w:rubyBase>"
    assert shown("a.docx", word(f"<w:r><w:ruby>{ruby}</w:ruby></w:r>{run('へ')}")) == "東京へ"
