"""What TeX, DocBook and office programs make of a page."""

from tests.graphs.reading.files import (
    lines,
    rule,
    text,
)
from tests.graphs.reading.pdf.pages import FILLER, passages, read


def mono(x, y, words):  # in type 6 points wide
    return text(x, y, words, font="mono")


def test_a_wide_space_after_a_sentence_makes_no_table():
    full = "these words fill the whole line"
    page = lines(50, 130, full, full, font="mono")
    page += mono(50, 154, "and it stops right here.") + mono(212, 154, "Then")
    page += mono(50, 166, "it ends.") + mono(116, 166, "More words come next")
    assert "stops right here. Then it ends. More words come next" in read(page)


def test_an_underscore_drawn_as_a_line_joins_a_name_and_an_underline_does_not():
    page = mono(50, 130, "uint8") + rule(80.5, 130, 84.5, 130) + mono(85, 130, "t or a, b")
    assert read(page + rule(115, 131, 121, 131)) == "uint8_t or a, b"


def test_the_tag_beside_a_signature_makes_no_table():
    page = text(50, 100, FILLER)
    for y, name in ((130, "MD5_SIZE"), (142, "MD4_SIZE")):
        page += mono(50, y, name) + text(480, y, "[Constant]")
    assert read(page).endswith("[Constant] MD5_SIZE\n[Constant] MD4_SIZE")


def test_a_power_before_another_variable_is_no_footnote():
    assert "1 + dx²y²" in read(text(50, 100, "The curve is 1 + dx", ["2"], "y", ["2"]))


def test_a_running_header_stays_only_if_it_says_more_than_a_heading():
    def pages(header):
        for number in (1, 2, 3):
            title = text(50, 130, "7 Invoice", size=16) * (number == 1)
            yield text(50, 40, header) + text(520, 40, str(number)) + title + text(50, 160, FILLER)

    assert "Chapter" not in read(*pages("Chapter 7: Invoice"))
    assert "\nInvoice 4821\n" in read(*pages("Invoice 4821"))


def test_an_index_with_its_letters_is_navigation():
    page = text(50, 130, "Function and Concept Index", size=16)
    for at, name in enumerate(["aes", "blowfish", "camellia"]):
        page += text(50, 170 + 60 * at, name[0].upper())
        page += text(50, 200 + 60 * at, f"{name} {'. ' * 20}{30 - at}")
    assert {one.get("kind") for one in passages(text(50, 130, FILLER), page)[1:]} == {"navigation"}


def test_the_large_bullets_of_a_slide_are_no_heading():
    page = text(50, 100, "• Sales are up", size=24) + text(50, 200, FILLER)
    assert read(page).startswith("• Sales are up")


def test_an_accent_that_is_typed_for_an_apostrophe_joins_no_letter():
    typed = "It´s O´Neil´s, and we don´t mind 2ˆn."
    assert read(text(50, 100, typed)) == typed


def test_an_accent_that_is_drawn_over_a_letter_joins_it():
    page = mono(50, 130, "Herr M¨") + mono(86, 130, "uller aus")
    page += mono(146, 127.5, "¨") + mono(146, 130, "Uberlingen")
    assert read(page) == "Herr Müller aus Überlingen"
