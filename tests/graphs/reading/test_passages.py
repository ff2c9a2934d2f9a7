from hypothesis import given
from hypothesis import strategies as st

from graphs.reading.blocks import MAX_WHOLE_CHARS
from graphs.reading.code import excerpts
from graphs.reading.documents import read_document
from graphs.reading.grid import Cell, write_table
from graphs.reading.layout import Document, fenced, paragraph
from graphs.reading.passages import cut, passages_of
from tests.graphs.reading.files import (
    text,
)
from tests.graphs.reading.pdf import pages
from tests.graphs.reading.pdf.pages import FILLER, row


def passages_in(name, source):
    return passages_of(read_document(name, source.encode()), "https://x.example/a", "document")


def passages(text, title="Guide", origin="page"):
    return passages_of(Document(title, text), "https://x.example/a", origin)


def test_scraps_and_page_numbers_are_no_passages():
    table = row(160, "Site", "Staff") + row(175, "Oslo", "12") + row(190, "Bergen", "40")
    page = text(50, 130, FILLER) + table + text(50, 230, "See the notes.")
    found = pages.passages(*(page + text(300, 400 + 9 * n, str(n + 7)) for n in range(3)))
    assert len(found) == 3
    assert all(passage["text"].endswith("See the notes.") for passage in found)


def test_an_item_takes_the_items_above_it_into_its_passage():
    source = "- Covered\n  - Teeth\n- Not covered\n" + "  - Surgery of some kind\n" * 60
    for passage in passages_in("a.md", source)[1:]:
        assert passage["text"].startswith("- Not covered\n  - Surgery")


def test_code_is_cited_by_line_under_what_encloses_it():
    jobs = "".join(f"  job{n}:\n" + "    step: run the tests again\n" * 20 for n in range(6))
    found = passages_in("ci.yml", f"\n\njobs:\n{jobs}")
    assert [p["place"] for p in found] == ["lines 3-45", "lines 46-87", "lines 88-129"]
    assert (found[1]["section"], found[1]["link"]) == ("jobs", "https://x.example/a#L46-L87")


@given(st.lists(st.sampled_from(["", "def a():", "    b = 1" * 30, "}", "\t# c"]), max_size=60))
def test_every_line_of_code_is_where_its_excerpt_says(source):
    found = list(excerpts("\n".join(source)))
    assert all(each.text.split("\n") == source[each.first - 1 : each.last] for each in found)
    kept = [line for each in found for line in each.text.split("\n") if line]
    assert kept == list(filter(None, source))


@given(
    st.lists(
        st.lists(st.sampled_from(["a | b", "7", "x " * 300]), min_size=2, max_size=2), min_size=1
    )
)
def test_every_row_travels_whole_under_its_headings(rows):
    table = write_table([[Cell(t) for t in row] for row in [["Name", "Value"], *rows]], 1, "Prices")
    head, body = table.split("\n")[:3], table.split("\n")[3:]
    parts = [passage["text"].split("\n") for passage in passages(table)]
    assert all(part[:3] == head for part in parts)
    assert [row for part in parts for row in part[3:]] == body


def test_rows_keep_the_name_of_their_group():
    rows = "| Site | Staff |\n| --- | --- |\n| Norway |\n" + "| Oslo | 12 |\n" * 200
    assert all("| Norway |" in text for text in cut(rows))


@given(st.lists(st.sampled_from(["# no", "  a[2,3]", "", "```", "<!-- page 9 -->", "| a | b |"])))
def test_code_arrives_unaltered_with_the_words_that_lead_to_it(lines):
    code = "\n".join(["start", *lines, "end"])
    (passage,) = passages(f"# Arrays\n\nWrite:\n\n{fenced(code)}")
    assert passage["text"].startswith("Arrays\n\nWrite:\n\n```")
    assert f"\n{code}\n" in passage["text"]
    assert (passage["kind"], passage["section"], passage.get("place")) == ("code", "Arrays", None)


def test_very_long_code_is_split_between_lines():
    lines = [f"    step({number})" for number in range(1000)]
    parts = cut(fenced("\n".join(lines), "py"))
    assert all(len(part) < MAX_WHOLE_CHARS + 20 for part in parts)
    assert [line for part in parts for line in part.split("\n")[1:-1]] == lines


@given(st.integers(0, 40), st.sampled_from(["\n", "\n\n"]), st.sampled_from(["", "## "]))
def test_no_passage_ends_at_a_heading(sentences, gap, marks):
    gap = "\n\n" if marks else gap
    text = "The price is fixed for a year.\n" * sentences + f"{gap}{marks}3. Termination{gap}"
    text += "Either party may end it with 90 days' notice. " * 20
    assert any("3. Termination" in part and "90 days" in part for part in cut(text))


def test_a_slide_starts_afresh_and_an_attachment_has_no_deep_link():
    first, second = passages("<!-- slide 1 -->\n\n# Growth\n\n<!-- slide 2 -->\n\nUp 12%.")
    assert (first["text"], first["place"]) == ("Growth", "slide 1")
    assert (second["place"], second.get("section")) == ("slide 2", None)
    assert "link" not in passages("<!-- page 1 -->\n\nText.", origin="file")[0]


def test_prose_cannot_pass_for_layout():
    (passage,) = passages(paragraph("One.\n<!-- page 7 -->\n```\n# of staff"))
    assert passage.keys() == {"title", "url", "text", "origin"}


def test_text_stored_by_0_1_still_cuts_well():
    rows = "".join(f"Plan {n} | {n} euros\n" for n in range(100))
    contents = "".join(f"Part {n} . . . . . . {n}\n" for n in range(5))
    first, *tables = passages(f"{contents}\n# Plans\n\nPlan | Price\n{rows}")
    assert first["kind"] == "navigation"
    assert len(tables) > 1
    assert all("Plan | Price\n" in p["text"] and p["section"] == "Plans" for p in tables)


def test_a_csv_file_is_a_table_and_a_source_file_is_code():
    (table,) = passages('site;staff\n"Oslo; east";12', "sites.csv")
    assert table["text"] == "| site | staff |\n| --- | --- |\n| Oslo; east | 12 |"
    assert [p["kind"] for p in passages("a = 1\n\n# why\n\nb = 2", "job.py")] == ["code"]


def test_a_row_of_years_under_a_heading_is_part_of_the_headings():
    rows = [["", "Sales", ""], ["In millions", "2026", "2025"], ["Oslo", "12", "10"]]
    table = write_table([[Cell(text) for text in row] for row in rows])
    assert table.startswith("| In millions | Sales / 2026 | 2025 |\n| ---")


def test_a_bar_in_a_caption_does_not_keep_the_headings_from_later_rows():
    head = "Sales | 2026\n| Site | Staff |\n| --- | --- |\n"
    assert all(text.startswith(head) for text in cut(head + "| Oslo | 12 |\n" * 200))
