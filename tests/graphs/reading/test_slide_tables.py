import io

import pptx

from graphs.reading.office.slides import read_pptx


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
