import pytest

from graphs.sources.open import in_section
from tests.graphs.reading.files import (
    lines,
    rule,
    text,
)
from tests.graphs.reading.pdf.pages import passages, read, row


def accounts(y, count):
    return "".join(
        text(50, y + 14 * n, f"Stock {n}") + text(300, y + 14 * n, "$") + row_of(y + 14 * n, n)
        for n in range(count)
    )


def row_of(y, number):
    return text(340, y, f"1,{number:03}") + text(440, y, "(75)")


def test_every_part_of_a_balance_sheet_has_its_heading_units_and_years():
    first = text(200, 60, "BALANCE SHEET", font="bold") + text(
        210, 90, "(in millions)", font="bold"
    )
    first += text(380, 112, "June 30,") + text(342, 124, "2026") + text(438, 124, "2025")
    first += text(50, 138, "Assets", font="bold") + accounts(152, 20)
    first += text(50, 432, "Liabilities", font="bold") + text(50, 446, "Current:")
    found = passages(first + accounts(460, 15), accounts(130, 40))
    assert in_section(found, "balance sheet") == found
    assert {passage["place"] for passage in found} == {"page 1", "page 2"}
    for passage in found:
        assert "(in millions)" in passage["text"]
        assert "|  | June 30, 2026 | June 30, 2025 |" in passage["text"]
    assert "| Stock 3 | $1,003 | (75) |" in found[0]["text"]


COSTS = [("Item", "Budget", "Actual"), ("Rent", "9,400", "9,650"), ("Power", "", "1,720")]
COSTS += [("Travel", "2,200", "2,900")]


@pytest.mark.parametrize(
    ("xs", "ys", "left"),
    [
        ((50, 150, 250, 350), (100, 120, 140, 160, 180), 150),  # no lines between the labels
        ((150, 250, 350), (100, 120, 140, 160, 180), 150),  # labels outside
        ((50, 150, 250, 350), (120, 140, 160, 180), 50),  # headings outside
        ((50, 150, 350), (100, 120, 140, 160, 180), 50),  # one line between three columns
    ],
)
def test_each_figure_stays_under_its_label_and_heading_however_a_table_is_ruled(xs, ys, left):
    page = "".join(rule(x, ys[0], x, ys[-1]) for x in xs)
    page += "".join(rule(xs[0] if y in (ys[0], ys[-1]) else left, y, 350, y) for y in ys)
    page += "".join(row(114 + 20 * n, *cells) for n, cells in enumerate(COSTS))
    headings, _, *body = read(page).split("\n")
    assert [headings, *body] == [f"| {' | '.join(cells)} |" for cells in COSTS]


def test_a_table_without_lines_keeps_an_empty_cell_and_its_headings_over_pages():
    first = row(600, "Site", "2025", "2026", font="bold") + row(615, "Oslo", "", "410")
    first += row(630, "Bergen", "12", "95")
    one, two = passages(first, row(130, "Tromso", "7", "30") + row(145, "Bodo", "3", "8"))
    assert one["text"].startswith("| Site | 2025 | 2026 |\n| --- | --- | --- |\n| Oslo |  | 410 |")
    assert two["text"].startswith(
        "| Site | 2025 | 2026 |\n| --- | --- | --- |\n| Tromso | 7 | 30 |"
    )


def test_a_merged_cell_of_a_ruled_table_stands_in_each_of_its_rows():
    page = "".join(rule(x, 100, x, 175) for x in (50, 150, 250, 350))
    page += "".join(rule(50, y, 350, y) for y in (100, 120, 175)) + rule(150, 155, 350, 155)
    page += row(114, "Country", "City", "Staff") + row(134, "Norway", "Mo i", "12")
    page += row(146, "", "Rana") + row(169, "", "Oslo", "40")
    assert "| Norway | Mo i Rana | 12 |\n| Norway | Oslo | 40 |" in read(page)


def test_rows_with_no_line_between_them_stay_apart_under_the_caption_below():
    page = "".join(rule(x, 100, x, 155) for x in (50, 150, 250))
    page += "".join(rule(50, y, 250, y) for y in (100, 120, 155))
    page += row(114, "Site", "Staff") + row(134, "Oslo", "12") + row(146, "Bergen", "40")
    shown = read(page + text(50, 180, "Table 1: Staff in May"))
    assert shown.startswith("Table 1: Staff in May\n| Site | Staff |")
    assert shown.endswith("| Oslo | 12 |\n| Bergen | 40 |")


def test_a_wrapped_cell_stays_in_its_row_where_no_lines_part_the_rows():
    page = row(100, "Site", "Remark", "Staff", font="bold") + row(126, "Oslo")
    page += lines(155, 120, "Closed for", "repairs") + row(126, "", "", "12")
    page += row(150, "Bergen", "Open", "40")
    assert "| Oslo | Closed for repairs | 12 |\n| Bergen | Open | 40 |" in read(page)


def test_figures_set_to_the_right_stay_under_a_heading_set_to_the_left():
    page = text(50, 100, "Item") + text(150, 100, "Cost")
    for y, item, cost in ((115, "Rent", "12"), (130, "Heat", "40")):
        page += text(50, y, item) + text(200, y, cost)
    assert read(page) == "| Item | Cost |\n| --- | --- |\n| Rent | 12 |\n| Heat | 40 |"


def test_a_blank_form_with_one_line_of_bold_labels_is_read():
    page = "".join(rule(x, 100, x, 140) for x in (50, 150, 250, 350))
    page += rule(50, 100, 350, 100) + rule(250, 120, 350, 120) + rule(50, 140, 350, 140)
    assert "| Name | Date |" in read(page + row(114, "Name", "Date", font="bold"))
