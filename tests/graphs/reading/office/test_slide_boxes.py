import io

import pptx
import pytest
from pptx.enum.shapes import MSO_SHAPE

from graphs.reading.office.slides import read_pptx

COLUMN, ROW = 2_000_000, 600_000


def read(*rows, extra=()):
    """Rows are cells between bars. An extra box is (text, column, row, width, height)."""
    deck = pptx.Presentation()
    shapes = deck.slides.add_slide(deck.slide_layouts[6]).shapes
    cells = [
        (t, x, y, 0.9, 0.8) for y, row in enumerate(rows) for x, t in enumerate(row.split("|"))
    ]
    for text, x, y, width, height in [*cells, *extra]:
        frame = (int(x * COLUMN), int((y + 2) * ROW), int(width * COLUMN), int(height * ROW))
        if text.startswith("="):
            shapes.add_shape(MSO_SHAPE.RECTANGLE, *frame).text = text[1:]
        elif text:
            shapes.add_textbox(*frame).text = text
    deck.save(saved := io.BytesIO())
    lines = read_pptx(saved.getvalue()).text.split("\n")[1:]
    return [line if line[0] != "|" else _row(line) for line in lines if line and "---" not in line]


def _row(line):
    return "|".join(cell.strip() for cell in line[1:-1].split("|"))


@pytest.mark.parametrize(
    "rows",
    [
        ["|Weekdays|Weekends", "Payments|Ines|Tom", "Search|Raj|Lena"],
        ["Team|Staff|Budget", "Payments|4|90", "Search|2|40"],
        ["|Free|Pro|Max", "SSO|||yes", "API||yes|"],
        ["March|June|October", "SSO||Audit"],
    ],
)
def test_aligned_boxes_are_a_table(rows):
    assert read(*rows) == rows


def test_a_full_grid_of_words_is_given_no_headings():
    rows = ["Ann|Bo|Cy", "CEO|CFO|CTO", "Di|Ed|Flo", "Sales|People|Legal"]
    assert read(*rows) == ["||", *rows]


def test_labels_on_both_sides_of_a_timeline_stay_with_their_dates():
    line_and_dot = [("=", 0, 1.9, 3, 0), ("=", 1.4, 1.85, 0.05, 0.1)]
    expected = ["March|June|October", "SSO||Audit", "|App|"]
    assert read("SSO||Audit", "March|June|October", "|App|", extra=line_and_dot) == expected
    for left, width in ((0, 1.8), (-0.3, 1.5), (0.2, 0.4)):
        labels = [
            (t, x + left, x % 2 * 2, width, 0.8) for x, t in enumerate(["SSO", "App", "Audit"])
        ]
        assert read("", "March|June|October", extra=labels) == expected


def test_a_bar_and_a_tall_label_stand_at_each_place_that_they_cover():
    extra = [("=Build", 1, 1, 1.9, 0.8), ("Web", 0, 1, 0.9, 1.8)]
    assert read("|May|June|July", "", "|||Ship", extra=extra) == [
        "|May|June|July",
        "Web|Build|Build|",
        "Web|||Ship",
    ]


@pytest.mark.parametrize("width", [0.5, 1.6, 3])
def test_a_subtitle_and_a_footnote_are_no_cells(width):
    rows = ["Free|Pro|Max", "$0|$9|$20", "Forum|Mail|Phone"]
    extra = [("Our plans", 0, -1, width, 0.8), ("Before tax", 0, 3, width, 0.8)]
    assert read(*rows, extra=extra) == ["Our plans", *rows, "Before tax"]


@pytest.mark.parametrize(
    ("rows", "order"),
    [
        (["Pros|Cons", "Fast\nSmall|Dear\nNew"], "Pros Fast Small Cons Dear New"),
        (["A|B", "Now|Then", "a\nb|c\nd"], "A Now a b B Then c d"),
        (["A|B|C", "a\nb|c|d"], "A a b B c C d"),
        (["Owner:|Ines", "Due:|May", "Cost:|5"], "Owner: Ines Due: May Cost: 5"),
    ],
)
def test_columns_of_prose_and_labelled_values_are_read_in_order(rows, order):
    assert read(*rows) == order.split()
