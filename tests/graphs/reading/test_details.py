"""Titles, authors, dates and opening notices."""

import io

import docx
import pytest
from pypdf import PdfWriter

from graphs.reading.documents import read_document
from tests.graphs.reading.files import (
    drawn_pdf,
    lines,
    saved,
    text,
)
from tests.graphs.reading.pdf.pages import FILLER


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
