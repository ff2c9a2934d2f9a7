"""Styles, symbols, tick boxes, equations, links and list levels, in each format that has them."""

import docx
import pptx
import pytest
from docx.enum.text import WD_COLOR_INDEX
from docx.oxml import parse_xml
from docx.oxml.ns import nsdecls
from docx.shared import RGBColor

from graphs.check.tidy import without_unknown_links
from graphs.evidence import Passage
from graphs.reading.documents import read_document
from graphs.reading.html.reader import read_article, read_html
from graphs.reading.markup.markdown import read_markdown
from graphs.sources.citations import numbered
from tests.graphs.reading.files import (
    URL,
    run,
    saved,
    shown,
    text,
    word,
    zipped,
)
from tests.graphs.reading.pdf.pages import read

INLINE = [
    ("costs <del>90</del><ins>65</ins> euros", "costs ~~90~~ 65 euros"),
    ("<s>It is free. Ask Bo.</s>", "~~It is free.~~ ~~Ask Bo.~~"),
    ("10<sup>6</sup> m<sup>2</sup>, 2<sup>n+1</sup>", "10⁶ m², 2^(n+1)"),
    ("in 1987<sup>2</sup>, on the 3<sup>rd</sup>", "in 1987 [note 2], on the 3rd"),
    ("$19<sup>99</sup>, CO<sub>2</sub>, 101<sub>2</sub>", "$19.99, CO₂, 101₂"),
    ('5<span style="display: none">00</span> days', "5 days"),
]


@pytest.mark.parametrize("read", [read_html, read_article, read_markdown])
@pytest.mark.parametrize(("source", "shown"), INLINE)
def test_inline_markup_keeps_its_meaning(read, source, shown):
    assert read(source).text == shown


LINKED = f"Use this form ({URL})."
NESTED = "- Not covered\n  - Surgery\n- Travel"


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


def test_an_opendocument_text_is_read():
    content = f"""<c xmlns="urn:x"><style name="up"><text-properties text-position="super"/></style>
    <body><h outline-level="1">Plan</h><p>Use <a href="{URL}">this form</a>.<annotation>
    <p>No</p></annotation></p><p>40<span style-name="up">3</span></p><list><list-item>
    <p>Not covered</p><list><list-item><p>Surgery</p></list-item></list></list-item>
    <list-item><p>Travel</p></list-item></list></body></c>"""
    data = zipped({"mimetype": "application/vnd.oasis.opendocument.text", "content.xml": content})
    assert shown("a.odt", data) == f"# Plan\n\n{LINKED}\n\n40³\n\n{NESTED}"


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
