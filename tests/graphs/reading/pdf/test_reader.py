import io

import pytest
from pypdf import PdfWriter
from pypdf.generic import DecodedStreamObject, NameObject

from graphs.errors import Failure
from graphs.reading.documents import read_document, read_page
from graphs.reading.errors import NoTextLayer
from tests.graphs.reading.files import (
    drawn_pdf,
    lines,
    rule,
    shown,
    text,
)
from tests.graphs.reading.pdf.pages import FILLER, passages, read


def test_an_arabic_ligature_keeps_the_order_of_its_letters():
    writer = PdfWriter(clone_from=io.BytesIO(drawn_pdf(text(50, 100, "abcb"))))
    codes = DecodedStreamObject()
    codes.set_data(b"3 beginbfchar <61> <0629> <62> <062b> <63> <06440627> endbfchar")
    writer.pages[0]["/Resources"]["/Font"]["/plain"][NameObject("/ToUnicode")] = writer._add_object(
        codes
    )
    writer.write(stream := io.BytesIO())
    assert shown("a.pdf", stream.getvalue()) == "ثلاثة"


def test_only_a_line_that_ends_with_the_words_strikes_them_out():
    assert read(text(50, 100, "Still true.") + rule(20, 97, 590, 97)) == "Still true."
    # Type that is set large and scaled down has its true size, whichever letter is asked.
    scaled = "".join(
        f"BT /plain 400 Tf .025 0 0 .025 50 {700 - 12 * n} Tm [(a) -900 (b) -900 (c)] TJ ET\n"
        for n in range(9)
    )
    assert "~~" not in read(scaled + rule(50, 60, 90, 60))


def test_a_power_stays_a_power_and_a_footnote_mark_joins_no_number():
    page = text(50, 100, "It holds 10", ["6"], " m", ["3"], " and opened in 1987", ["2"], ".")
    assert "It holds 10⁶ m³ and opened in 1987 [note 2]." in read(page)


def test_a_heading_at_the_foot_of_a_page_goes_with_its_text():
    first = text(50, 90, "Agreement", size=20) + lines(50, 130, FILLER, FILLER)
    first += text(50, 690, "3. Termination", font="bold")
    last = passages(first, text(50, 130, "Either party may terminate with 90 days' notice."))[-1]
    assert last["text"] == "3. Termination\n\nEither party may terminate with 90 days' notice."
    assert (last["section"], last["place"]) == ("Agreement › 3. Termination", "page 2")
    assert last["link"] == "https://x.example/a.pdf#page=2"


def test_a_filled_form_shows_its_values_beside_their_labels():
    def field(name, y, kind, **entries):
        place = [160, 788 - y, 175 if kind == "/Btn" else 300, 804 - y]
        return {"Subtype": "/Widget", "FT": kind, "T": name, "Rect": place, **entries}

    fields = [
        field("f1", 100, "/Tx", V="482.60 euros"),
        field("f2", 130, "/Btn", V="/Off", AS="/Off"),
        field("f3", 160, "/Ch", V="de", Ff=1 << 17, Opt=[["fr", "France"], ["de", "Germany"]]),
        field("f4", 300, "/Tx", V="Lost luggage", TU="Reason"),
        field("f5", 400, "/Tx", V="999", F=2),
    ]
    page = text(50, 100, "Amount:") + text(50, 130, "Approved:") + text(50, 160, "Country:")
    shown = [line for line in read(page, annotations=fields).split("\n") if line]
    assert shown == [
        "Amount: 482.60 euros",
        "Approved: [ ]",
        "Country: Germany",
        "Reason: Lost luggage",
    ]


@pytest.mark.parametrize("row_by_row", [False, True])
def test_columns_are_read_one_after_the_other(row_by_row):
    left = [
        "The northern plant was opened",
        "in the spring and it now makes",
        "about 400 units in a day.",
    ]
    right = [
        "The southern plant was closed",
        "in the autumn after it had made",
        "only 90 units in a day.",
    ]
    page = lines(50, 130, *left) + lines(320, 130, *right)
    if row_by_row:
        pairs = enumerate(zip(left, right, strict=True))
        page = "".join(
            text(50, 130 + 12 * i, a) + text(320, 130 + 12 * i, b) for i, (a, b) in pairs
        )
    assert f"{' '.join(left)}\n\n{' '.join(right)}" in read(text(50, 90, FILLER) + page)


def test_a_running_header_and_a_page_number_do_not_land_in_a_sentence():
    bodies = [
        lines(
            50, 600, FILLER, "If the goods arrive late, the buyer may withhold a payment of up to"
        ),
        lines(50, 130, "500 euros for each day. Nothing else is owed."),
        lines(50, 130, FILLER),
    ]
    pages = [
        text(50, 40, "Terms, version 4") + body + text(300, 760, f"Page {number} of 3")
        for number, body in enumerate(bodies, 1)
    ]
    whole = read(*pages)
    assert "a payment of up to 500 euros for each day." in whole
    assert whole.count("version 4") == 1
    assert "of 3" not in whole


def test_a_broken_word_is_mended_and_a_hyphenated_one_is_not():
    page = lines(
        50,
        130,
        "Nobody has to re-sign the contract, and either party may give notice of its termi-",
        "nation. Staff who moved to another site in the same year are not required to re-",
        "sign it. The period of notice for anybody who is still on probation is about 10-",
        "15 days.",
    )
    assert all(words in read(page) for words in ("its termination.", "to re-sign it", "10-15 days"))


def test_unseen_text_is_left_out_and_struck_text_is_marked():
    page = text(50, 100, "9065 euros a month.") + rule(50, 97, 61, 97)
    page += text(50, 130, "White on white.", state="1 g") + text(
        50, 160, "Unpainted.", state="3 Tr"
    )
    page += text(50, 900, "Off the page.") + "40 560 200 30 re f\n"
    page += text(50, 220, "White on black.", state="1 g")
    assert read(page) == "~~90~~ 65 euros a month.\n\nWhite on black."


def test_code_keeps_its_indentation_and_a_contents_page_is_navigation():
    contents = lines(50, 130, *(f"Part {n} {'. ' * 30}{n + 1}" for n in range(4)))
    code = text(50, 160, "if ready:", font="mono") + text(74, 172, "send(a[2])", font="mono")
    first, second = passages(contents, text(50, 130, FILLER) + code)
    assert first["kind"] == "navigation"
    assert "```\nif ready:\n    send(a[2])\n```" in second["text"]


def test_a_page_turned_on_its_side_is_read():
    page = "0 1 -1 0 700 0 cm\n" + lines(50, 300, "First line of the annex.", "Second line.")
    assert "First line of the annex. Second line." in read(page)


def test_a_scan_and_a_damaged_file_are_told_apart():
    with pytest.raises(NoTextLayer, match=r"probably a scan\. Run it through OCR"):
        read("0 0 100 100 re f")
    with pytest.raises(Failure, match="damaged PDF"):
        read_document("a.pdf", b"%PDF-1.7 and nothing more")


def test_a_linked_pdf_that_time_cut_short_says_so():
    data = drawn_pdf(text(50, 130, "One."), text(50, 130, "Two."))
    assert read_page("a.pdf", data, "application/pdf", 60).is_whole
    assert not read_page("a.pdf", data, "application/pdf", 1e-9).is_whole


def test_the_stretched_spaces_of_justified_text_make_no_table():
    tight, loose = "it is as wide as this", "wider spaces here"  # in type 6 points wide
    page = lines(50, 130, tight, tight, font="mono")
    page += lines(50, 154, loose, loose, font="mono", state="12 Tw")
    assert f"{tight} {loose} {loose}" in read(page)
