"""Symbols, tick boxes, equations, links and list levels, in each format that has them."""

import io
import zipfile
from email.message import EmailMessage

import docx
import pptx
import pytest
from docx.oxml import parse_xml
from docx.oxml.ns import nsdecls
from hypothesis import given
from hypothesis import strategies as st
from pypdf import PdfWriter
from pypdf.generic import DecodedStreamObject, NameObject

from graphs.check.tidy import without_unknown_links
from graphs.evidence import Passage
from graphs.reading.documents import read_document
from graphs.reading.office.rtf import read_rtf
from graphs.sources.citations import numbered
from tests.graphs.reading.files import drawn_pdf, outlook_message, rule, saved, text
from tests.graphs.reading.test_details import zipped
from tests.graphs.reading.test_office import run
from tests.graphs.reading.test_pdf import read

URL = "https://x.example/form"
LINKED = f"Use this form ({URL})."
NESTED = "- Not covered\n  - Surgery\n- Travel"


def shown(name, source):
    return read_document(name, source.encode() if isinstance(source, str) else source).text


def word(xml):
    document = docx.Document()
    document.part.rels.add_relationship("link", URL, "rId99", is_external=True)
    document.element.body.insert(0, parse_xml(f"<w:p {nsdecls('w', 'm', 'r')}>{xml}</w:p>"))
    return saved(document)


def sign(font, code):
    return f'<w:r><w:sym w:font="{font}" w:char="{code}"/></w:r>'


def math(name, *parts):
    inner = (p if p.startswith("<") else f"<m:r><m:t>{p}</m:t></m:r>" for p in parts)
    return f"<m:{name}>{''.join(inner)}</m:{name}>"


def field(kind):
    return f'<w:r><w:fldChar w:fldCharType="{kind}"/></w:r>'


@pytest.mark.parametrize(
    ("xml", "words"),
    [
        (run("50 ") + run("m", '<w:rFonts w:ascii="Symbol"/>') + run("g"), "50 µg"),
        (run("3") + sign("Symbol", "F0B4") + run("4 k") + sign("Symbol", "F057"), "3×4 kΩ"),
        (sign("Wingdings 2", "F0A3") + run("Yes ") + sign("Wingdings 2", "F052"), "[ ] Yes [x]"),
        (run("þ", '<w:rFonts w:ascii="Wingdings"/>') + run(" ☐"), "[x] [ ]"),
        (sign("Webdings", "F0E5"), "[unknown symbol]"),
        (math("oMath", "12×", math("d", math("e", "d+3"))), "12×(d+3)"),
        (math("oMath", "40", math("rad", math("deg"), math("e", "L+1"))), "40√(L+1)"),
        (math("oMath", "2", math("f", math("num", "1"), math("den", "n+1"))), "2(1/(n+1))"),
        (math("oMath", math("sSup", math("e", "πr"), math("sup", "2"))), "πr²"),
        (run("40") + run("3", '<w:vertAlign w:val="superscript"/>'), "40³"),
        (f'<w:hyperlink r:id="rId99">{run("Use this form")}</w:hyperlink>{run(".")}', LINKED),
        (
            f'{field("begin")}<w:r><w:instrText>HYPERLINK "{URL}"</w:instrText></w:r>'
            f"{field('separate')}{run('Use this form')}{field('end')}{run('.')}",
            LINKED,
        ),
    ],
)
def test_word_reads_as_it_is_shown(xml, words):
    assert shown("a.docx", word(xml)) == words


@pytest.mark.parametrize(
    ("name", "source", "words"),
    [
        ("a.html", '50 <font face="Symbol, serif">m</font>g', "50 µg"),
        ("a.html", '<ul><li><div class="checkbox checkbox-on"></div>Sign</ul>', "- [x] Sign"),
        ("a.html", "<ul class=inline-task-list><li class=checked>A<li>B</ul>", "- [x] A\n- [ ] B"),
        ("a.html", "<math><mn>4</mn><msqrt><mi>L</mi></msqrt></math>", "4√(L)"),
        ("a.html", f'Use <a href="{URL}">this form</a>.', LINKED),
        ("a.html", f'<a href="{URL}">x.example/form</a> <a href="#b">b</a>', "x.example/form b"),
        ("a.html", "<ul><li>Not covered<ul><li>Surgery</ul><li>Travel</ul>", NESTED),
        ("a.md", f'Use [this form]({URL} "Form").', LINKED),
        ("a.md", f"Use [this form][1].\n\n[1]: {URL}", LINKED),
        ("a.md", "- Not covered\n\t- Surgery\n- Travel", NESTED),
        ("a.adoc", f"Use {URL}[this form].", LINKED),
        ("a.adoc", "* Not covered\n** Surgery\n* Travel", NESTED),
        ("a.adoc", "|===\n|A |B\n\n|1\n|2\n|===", "| A | B |\n| --- | --- |\n| 1 | 2 |"),
        ("a.rtf", r"{\rtf1{\fonttbl{\f0 Arial;}{\f1\fcharset2 Symbol;}}50 {\f1 m}g}", "50 µg"),
        (
            "a.rtf",
            r"{\rtf1 {\strike 9}7 \'80\u8364?, 4{\super 3}{\v no}{\*\x no}}",
            "~~9~~ 7 €€, 4³",
        ),
        (
            "a.rtf",
            r"{\rtf1{\field{\*\fldinst FORMCHECKBOX{\*\formfield\ffres1}}{\fldrslt}} Keys "
            r"{\field{\*\fldinst FORMCHECKBOX}{\fldrslt}} Alarm}",
            "[x] Keys [tick box not read] Alarm",
        ),
        (
            "a.doc",
            rf'{{\rtf1 Use {{\field{{\*\fldinst HYPERLINK "{URL}"}}{{\fldrslt this form}}}}.}}',
            LINKED,
        ),
        (
            "a.rtf",
            r"{\rtf1\intbl A\cell B\cell\row 1\cell 2\cell\row\pard}",
            "| A | B |\n| --- | --- |\n| 1 | 2 |",
        ),
    ],
)
def test_other_formats_read_as_they_are_shown(name, source, words):
    assert shown(name, source) == words


RTF = r"{ } \par \cell \row \u-3 \'e9 \* \bin4 \cf9 \f7 \ x"


@given(st.lists(st.sampled_from(RTF.split())))
def test_no_tangle_of_rtf_breaks_its_reader(pieces):
    assert "first" in read_rtf(rf"{{\rtf1 first\par {' '.join(pieces)}".encode()).text


def test_a_model_is_shown_a_lists_levels_and_where_it_ends():
    passage = Passage(title="T", url="u", origin="document", text=f"Cover:\n{NESTED}\n\nAsk us.")
    assert numbered([passage]).endswith(f"Cover:\n{NESTED}\nAsk us.")


def test_an_answer_may_give_a_documents_link():
    evidence = shown("a.html", '<a href="https://x.example/a (b)">form</a>')
    answer = "Use [the form](https://x.example/a%20%28b%29)."
    assert without_unknown_links(answer, [], [evidence]) == answer


def test_lists_and_links_in_word_slides_and_pdf():
    items = [("Not covered", 0), ("Surgery", 1), ("Travel", 0)]
    document, deck = docx.Document(), pptx.Presentation()
    frame = deck.slides.add_slide(deck.slide_layouts[1]).placeholders[1].text_frame
    for words, level in items:
        document.add_paragraph(words, "List Bullet 2" if level else "List Bullet")
        line = frame.add_paragraph()
        line.text, line.level = words, level
    line.runs[0].hyperlink.address = URL
    assert shown("a.docx", saved(document)) == NESTED
    assert shown("a.pptx", saved(deck)).endswith(f"{NESTED} ({URL})")
    page = "".join(text(50 + 18 * d, 100 + 12 * n, f"- {w}") for n, (w, d) in enumerate(items))
    assert read(page) == NESTED
    link = {"Subtype": "/Link", "Rect": [74, 689, 128, 701], "A": {"S": "/URI", "URI": URL}}
    assert read(text(50, 100, "Use this form.", font="mono"), annotations=[link]) == LINKED


def test_a_strict_word_file_is_read():
    with zipfile.ZipFile(io.BytesIO(word(run("Ferries")))) as usual:
        parts = {name: usual.read(name) for name in usual.namelist()}
    for kind in (b"officeDocument", b"wordprocessingml"):
        old, new = b"schemas.openxmlformats.org/%b/2006" % kind, b"purl.oclc.org/ooxml/%b" % kind
        parts = {name: part.replace(old, new) for name, part in parts.items()}
    assert shown("a.docx", zipped(parts)) == "Ferries"


def test_an_opendocument_text_is_read():
    content = f"""<c xmlns="urn:x"><style name="up"><text-properties text-position="super"/></style>
    <body><h outline-level="1">Plan</h><p>Use <a href="{URL}">this form</a>.<annotation>
    <p>No</p></annotation></p><p>40<span style-name="up">3</span></p><list><list-item>
    <p>Not covered</p><list><list-item><p>Surgery</p></list-item></list></list-item>
    <list-item><p>Travel</p></list-item></list></body></c>"""
    data = zipped({"mimetype": "application/vnd.oasis.opendocument.text", "content.xml": content})
    assert shown("a.odt", data) == f"# Plan\n\n{LINKED}\n\n40³\n\n{NESTED}"


@pytest.mark.parametrize("transfer", ["base64", "quoted-printable"])
def test_an_email_is_read_and_its_attachments_are_named(transfer):
    mail = EmailMessage()
    mail["Subject"], mail["From"] = "Chaudière", "Zoë <zoe@example.com>"
    mail["Date"] = "Wed, 4 Mar 2026 10:00:00 +0000"
    mail.set_content("It is €4,850.", cte=transfer)
    mail.add_attachment(b"%PDF", maintype="application", subtype="pdf", filename="quote.pdf")
    document = read_document("a.eml", mail.as_bytes())
    assert (document.title, document.author, document.modified) == (
        "Chaudière",
        "Zoë",
        "2026-03-04",
    )
    assert document.text.endswith("€4,850.\n\n(Attached to this email, and not read: quote.pdf)")


def test_an_outlook_message_is_read():
    data = outlook_message({0x37: "Boiler", 0x1000: "It is €4,850.", 0x42: "Ida"})
    assert shown("a.msg", data) == "# Boiler\n\nFrom: Ida\n\nIt is €4,850."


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
