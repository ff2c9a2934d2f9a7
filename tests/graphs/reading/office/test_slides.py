import io

import pptx
from lxml import etree
from pptx.chart.data import CategoryChartData
from pptx.enum.chart import XL_CHART_TYPE

from graphs.reading.office.slides import read_pptx
from tests.graphs.reading.files import (
    saved,
    saved_passages,
)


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
    found = saved_passages("a.pptx", deck)
    assert {(p["place"], p["section"]) for p in found} == {("slide 2", "Results")}
    assert "Sales\n\n12 million\n\nCosts\n\n7 million" in found[0]["text"]
    assert "| Margin | Q1 | 15% |" in found[0]["text"]
    assert found[0]["text"].endswith("\n\nSpeaker's notes: Not audited.")


def test_merged_cells_stand_at_each_place_that_they_cover():
    deck = pptx.Presentation()
    slide = deck.slides.add_slide(deck.slide_layouts[6])
    table = slide.shapes.add_table(3, 3, 0, 0, 900, 900).table
    rows = [("Land", "2025", "2026"), ("Norway", "12", "14"), ("", "closed", "")]
    for row, texts in enumerate(rows):
        for column, text in enumerate(texts):
            table.cell(row, column).text = text
    table.cell(1, 0).merge(table.cell(2, 0))
    table.cell(2, 1).merge(table.cell(2, 2))
    deck.save(saved := io.BytesIO())
    text = read_pptx(saved.getvalue()).text
    assert "| Norway | 12 | 14 |\n| Norway | closed | closed |" in text


def test_a_box_that_holds_an_equation_is_read():
    deck = pptx.Presentation()
    box = deck.slides.add_slide(deck.slide_layouts[6]).shapes.add_textbox(0, 0, 9, 9)
    box.text = "The area is "
    formula = "<m xmlns='urn:x'><oMath><sSup><e>r</e><sup>2</sup></sSup></oMath></m>"
    box.element.xpath(".//a:p")[0].append(etree.fromstring(formula))
    # PowerPoint offers such a box as a choice, with a picture of it for older programs.
    wrapper = etree.fromstring(
        "<AlternateContent xmlns='http://schemas.openxmlformats.org/markup-compatibility/2006'>"
        "<Choice/><Fallback/></AlternateContent>"
    )
    box.element.addnext(wrapper)
    wrapper[0].append(box.element)
    assert read_pptx(saved(deck)).text.endswith("The area is r²")
