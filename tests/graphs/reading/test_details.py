"""Titles, dates and notices, and passages that make sense alone."""

import io
import zipfile

import docx
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pypdf import PdfWriter

from graphs.errors import Failure
from graphs.reading import exports
from graphs.reading.code import excerpts
from graphs.reading.documents import read_document
from graphs.reading.passages import passages_of
from graphs.sources.open import in_section
from tests.graphs.reading.files import drawn_pdf, lines, rule, saved, text
from tests.graphs.reading.test_pdf import FILLER, passages, read, row


def passages_in(name, source):
    return passages_of(read_document(name, source.encode()), "https://x.example/a", "document")


@pytest.mark.parametrize(
    ("name", "source", "title"),
    [
        ("a.md", "---\ntitle: Leave in Spain\n---\n# Overview\nText", "Leave in Spain"),
        ("a.md", "---\n# note\ntitle: Leave: Spain\n---\nText", "Leave: Spain"),
        ("a.md", '+++\ntitle = "Leave"\n+++\nText', "Leave"),
        ("a.md", "## Overview\nText\n## Rules\nText", "a.md"),
        ("a.md", "# Leave\nText\n# Rules\nText", "Leave"),
        ("a.adoc", "// draft\n:name: Leave\n= {name} guide\n\n== Rules\nText", "Leave guide"),
        ("a.rst", "=====\nLeave\n=====\n\nText", "Leave"),
        ("a.html", "<title>Leave</title><h2>Overview</h2>Text", "Leave"),
    ],
)
def test_the_title_is_the_documents_own(name, source, title):
    assert read_document(name, source.encode()).title == title


def test_front_matter_and_the_opening_notice_are_kept():
    source = (
        "---\nlayout: page\nstatus: superseded\nauthors: [Ida, Leo]\nupdated: 2026-03-04\n---\n"
        "# Platform\n\n> **This team was disbanded.**\n\n## Approvals\n\nThe team approves."
    )
    document = read_document("a.md", source.encode())
    assert (document.author, document.modified) == ("Ida, Leo", "2026-03-04")
    assert document.notice == (
        "authors: Ida, Leo; status: superseded; updated: 2026-03-04\nThis team was disbanded."
    )


@pytest.mark.parametrize(
    ("declared", "title"),
    [
        ("Terms for a supplier", "Terms for a supplier"),
        ("Microsoft Word - final2.docx", "Delivery"),
        ("0001018724-16-000172", "Delivery"),
        ("C:\\supplier\\terms", "Delivery"),
        ("Supplier terms of 12/07/2026", "Supplier terms of 12/07/2026"),
        ("Christmas party", "Delivery"),
    ],
)
def test_a_pdfs_declared_title_counts_when_it_is_sane(declared, title):
    page = text(50, 90, "Delivery", size=20) + lines(50, 130, FILLER)
    writer = PdfWriter(clone_from=io.BytesIO(drawn_pdf(page)))
    writer.add_metadata({"/Title": declared, "/Author": "Ida", "/ModDate": "D:20260304101500Z"})
    writer.write(stream := io.BytesIO())
    document = read_document("a.pdf", stream.getvalue())
    assert (document.title, document.author, document.modified) == (title, "Ida", "2026-03-04")


def test_the_head_of_a_form_and_the_first_of_several_sections_are_no_titles():
    form = text(150, 60, "MINISTRY OF TRADE", size=18) + lines(50, 300, *[FILLER] * 12)
    form += lines(212, 100, *["Annual return"] * 8)
    assert read_document("acme 2026.pdf", drawn_pdf(form)).title == "acme 2026.pdf"
    document = docx.Document()
    for heading in ("Introduction", "Scope"):
        document.add_heading(heading)
    assert read_document("travel.docx", saved(document)).title == "travel.docx"


@pytest.mark.parametrize(
    ("name", "comment"),
    [
        ("a.adoc", "////\n7 days\n////\n// 7 days\n[comment]\n7 days"),
        ("a.md", "<!-- 7 days -->\n[//]: # (7 days)"),
        ("a.mdx", "{/* 7\ndays */}"),
        ("a.rst", ".. 7 days\n   or 7 more"),
    ],
)
def test_comments_are_not_quoted(name, comment):
    assert read_document(name, f"Kept.\n\n{comment}\n\nToo.".encode()).text == "Kept.\n\nToo."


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


def test_scraps_and_page_numbers_are_no_passages():
    table = row(160, "Site", "Staff") + row(175, "Oslo", "12") + row(190, "Bergen", "40")
    page = text(50, 130, FILLER) + table + text(50, 230, "See the notes.")
    found = passages(*(page + text(300, 400 + 9 * n, str(n + 7)) for n in range(3)))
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


def zipped(files):
    with zipfile.ZipFile(stream := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, data in files.items():
            archive.writestr(name, data)
    return stream.getvalue()


def test_an_export_lists_each_document_once():
    a, b = "a" * 32, "b" * 32
    names = [f"Wiki {a}.md", f"Wiki {b}.md", f"Wiki {a}/Tasks {b}.csv", "Wiki/logo.png"]
    part = zipped(dict.fromkeys([*names, f"Wiki {a}/Tasks {b}_all.csv", "__MACOSX/a.md"], "Text"))
    found = list(exports.exported_files("a.zip", zipped({"Part-1.zip": part})))
    assert [file.path for file in found] == ["Wiki.md", f"Wiki {b}.md", "Wiki/Tasks.csv"]
    assert (found[0].data, found[0].url) == (b"Text", f"https://www.notion.so/{a}")


def test_an_export_that_cannot_be_read_is_refused_with_the_cause(monkeypatch):
    monkeypatch.setattr(exports, "MAX_UNPACKED_BYTES", 1000)
    for data, cause in [
        (zipped({"a.md": " " * 2000}), "Export it in parts"),
        (zipped({"entities.xml": "", "exportDescriptor.properties": ""}), "as HTML"),
        (b"PK and no more", "damaged"),
    ]:
        with pytest.raises(Failure, match=cause):
            list(exports.exported_files("a.zip", data))
