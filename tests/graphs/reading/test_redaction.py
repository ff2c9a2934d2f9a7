"""What a page hides is not read, and what could open a door is not indexed."""

import docx
import pytest
from docx.enum.text import WD_COLOR_INDEX
from docx.oxml import parse_xml
from docx.oxml.ns import nsdecls
from docx.shared import RGBColor

from graphs.reading.documents import read_document, read_for_index
from graphs.reading.secrets import mask_secrets
from graphs.sources.connectors.folder import Folder, FolderOptions
from tests.graphs.reading.files import saved, text
from tests.graphs.reading.test_pdf import read

OFFER = text(50, 100, "Pay $41,000 now.", font="mono")  # the figure is from 74 to 116
BOX = "74 689 42 12 re f\n"
PLACE = [74, 689, 116, 701]
KEY = "-----BEGIN RSA PRIVATE KEY-----\n" + "MIIEvQ0a" * 8 + "\nAb==\n-----END RSA PRIVATE KEY-----"


@pytest.mark.parametrize(
    ("page", "annotation"),
    [
        (OFFER + BOX, None),
        (BOX + OFFER, None),
        (OFFER + "0.4 g " + BOX, None),
        (OFFER + "12 w 74 695 m 116 695 l S", None),
        (OFFER + "q 42 0 0 12 74 689 cm BI /W 1 /H 1 /BPC 8 /CS /G /F /AHx ID 00> EI Q", None),
        (OFFER, {"Subtype": "/Redact", "Rect": PLACE}),
        (OFFER, {"Subtype": "/Square", "Rect": PLACE, "IC": [0, 0, 0]}),
        (  # a scan in which it was blacked out, over the words that OCR read before
            "q 612 0 0 792 0 0 cm BI /W 1 /H 1 /BPC 8 /CS /G /F /AHx ID FF> EI Q "
            "q 42 0 0 12 74 689 cm BI /W 1 /H 1 /BPC 8 /CS /G /F /AHx ID 00> EI Q 3 Tr " + OFFER,
            None,
        ),
        ("0 1 -1 0 792 0 cm " + OFFER + BOX, None),
    ],
)
def test_text_under_a_box_reads_as_redacted(page, annotation):
    assert read(page, annotations=[annotation] if annotation else []) == "Pay [redacted] now."


@pytest.mark.parametrize(
    "page",
    [
        "40 680 200 30 re f 1 g " + OFFER,
        "0.2 0.4 0.8 rg 40 680 200 30 re f 0 g " + OFFER,
        OFFER + "72 687 46 16 re S",
        OFFER + "q 0 0 9 9 re W n 0 0 612 792 re f Q",
    ],
)
def test_text_that_can_be_seen_is_no_redaction(page):
    assert read(page) == "Pay $41,000 now."


def test_black_on_black_is_redacted_in_word_html_and_rtf_but_a_dark_cell_is_not():
    document = docx.Document()
    document.add_paragraph("Pay ").add_run("41,000").font.highlight_color = WD_COLOR_INDEX.BLACK
    for cell, ink in zip(document.add_table(1, 2).rows[0].cells, (0, 255), strict=True):
        cell._tc.get_or_add_tcPr().append(parse_xml(f'<w:shd {nsdecls("w")} w:fill="000000"/>'))
        cell.paragraphs[0].add_run("Heron").font.color.rgb = RGBColor(ink, ink, ink)
    shown = read_document("a.docx", saved(document)).text
    assert shown.startswith("Pay [redacted]\n")
    assert shown.endswith("| [redacted] | Heron |")
    for name, data in {
        "a.html": b'Pay <span style="color: black; background: #000">41,000</span>',
        "a.rtf": rb"{\rtf1{\colortbl;\red0\green0\blue0;}Pay {\highlight1 41,000}}",
    }.items():
        assert read_document(name, data).text == "Pay [redacted]"


@pytest.mark.parametrize("name", ["a.md", "a.txt", "a.yaml", "a.html"])
@pytest.mark.parametrize(
    "secret",
    [
        KEY,
        KEY.replace("\n", "\\n"),
        KEY.partition("\nAb")[0],
        "ghp" + "_" + "MIIEvQ0a" * 5,
        "xoxb" + "-1234-5678-" + "MIIEvQ0a" * 3,
        "sk" + "-ant-api03-" + "MIIEvQ0a" * 5,
        "postgres://app:MIIEvQ0a@db/app",
    ],
)
def test_a_secret_is_masked_for_the_index(name, secret):
    document = read_for_index(name, f"Before. {secret}\n\nAfter.".encode())
    assert "MIIEvQ0a" not in repr(document)
    assert all(words in document.text for words in ("Before.", "[redacted]", "After."))


def test_masking_keeps_line_numbers_and_words_about_secrets():
    assert mask_secrets(f"a\n{KEY}\nb").split("\n") == ["a", "[redacted]", "", "", "", "b"]
    words = (
        "It starts -----BEGIN PRIVATE KEY----- and ends -----END PRIVATE KEY-----. Use xoxb-..., "
        "postgres://app:${PASSWORD}@db, http://host:8080/a@b or a risk-assessment-for-year-2026."
    )
    assert mask_secrets(words) == words


async def test_a_link_into_a_dot_folder_or_out_of_the_folder_is_skipped(tmp_path):
    (root := tmp_path / "docs").joinpath(".ssh").mkdir(parents=True)
    for path in (root / ".ssh/a.txt", root / "app.py", root / "package-lock.json", tmp_path / "b"):
        path.write_text("words")
    links = {"in.txt": ".ssh/a.txt", "keys": ".ssh", "out.txt": "../b", "same.py": "app.py"}
    for name, target in links.items():
        (root / name).symlink_to(target)
    folder = Folder(FolderOptions(path=root), None, tmp_path / "cache")
    assert {entry.path async for entry in folder.entries()} == {"app.py", "same.py"}
    assert {problem.split()[0] for problem in folder.problems} == {"in.txt", "keys", "out.txt"}
