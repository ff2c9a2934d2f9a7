import pytest
from hypothesis import given
from hypothesis import strategies as st

from graphs.reading.documents import read_document
from graphs.reading.html.reader import read_article, read_html
from graphs.reading.markup.markdown import read_markdown, read_plain
from graphs.reading.passages import passages_of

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


@pytest.mark.parametrize(
    ("source", "shown"),
    [
        ("<style>.old{text-decoration:line-through}</style><b class=old>9</b>7", "~~9~~ 7"),
        ("<style>.x{display:none}</style>4<b class=x>2</b><i hidden>1</i>", "4"),
        ("<style>@media print{.x{display:none}}</style><b class=x>42</b>", "42"),
        ("<p style='VISIBILITY:hidden'>no</p><p style='opacity:0.5'>yes</p>", "yes"),
        ("10<sup><a href='#n'>2</a></sup> days", "10 [note 2] days"),
        ("<div style='display:flex'><b>12</b><b>50</b></div>", "12 50"),
        ("Sum <input value=482> <input type=hidden value=7><input type=checkbox>", "Sum 482 [ ]"),
        ("In <select><option>May<option selected>June</select>", "In June"),
        ("<ol start=4><li><p>Pay</p><li>Leave</ol>", "4. Pay\n5. Leave"),
        ("ter&shy;mi<wbr>nate", "terminate"),
        ("<math><mfrac><mn>1</mn><mn>2</mn></mfrac></math>", "1/2"),
        ("<pre>if a[2,3]:\n    # <b>go</b>  on</pre>", "```\nif a[2,3]:\n    # go  on\n```"),
    ],
)
def test_html_reads_as_a_browser_shows_it(source, shown):
    assert read_document("a.html", source.encode()).text == shown


def test_merged_cells_stand_in_every_row_and_column_that_they_cover():
    table = """<table><caption>In thousands</caption>
    <tr><th rowspan=2>Site<th colspan=2>2026<tr><th>Sales<th>Costs
    <tr><td colspan=3>North<tr><td rowspan=2>Oslo<td>1<br>2<td><img alt=None>
    <tr hidden><td>7<td>7<tr><td colspan=2>500</table>"""
    assert read_html(table).text.split("\n") == [
        "In thousands",
        "| Site | 2026 / Sales | 2026 / Costs |",
        "| --- | --- | --- |",
        "| North |",
        "| Oslo | 1; 2 | None |",
        "| Oslo | 500 (one merged cell) | 500 (one merged cell) |",
    ]


def test_a_page_gives_sections_links_and_navigation():
    links = "".join(f"<li><a href='#s{n}'>Part {n}</a>" for n in range(6))
    page = f"""<nav>Home</nav><h1>Guide</h1><ul>{links}</ul>
    <section id=ports><h2>Ports</h2><dl><dt id=port>port</dt><dd>It is 5432.</dd></dl>
    <p>Restart afterwards.</p></section>"""
    found = passages_of(read_html(page), "https://x.example/g#top", "page")
    assert [(p["section"], p.get("link"), p.get("kind")) for p in found] == [
        ("Guide", None, "navigation"),
        ("Guide › Ports › port", "https://x.example/g#port", None),
        ("Guide › Ports", "https://x.example/g#ports", None),
    ]


def test_an_article_loses_what_surrounds_it_and_keeps_its_markup():
    body = "".join(
        f"<p>The ferry to island {n} sails at noon on each day of the week.</p>" for n in range(15)
    )
    page = f"""<div class=cookie-banner>We use cookies</div><article><h1>Ferries</h1>{body}
    <p>A ticket for the whole of the summer costs <del>90</del> 65 euros.</p></article>
    <div id=comments><p>I once paid 3 euros for it, which was a good price.</p></div>"""
    text = read_article(page).text
    assert text.startswith("# Ferries")
    assert text.endswith("costs ~~90~~ 65 euros.")


def test_markdown_keeps_levels_ids_tables_and_code():
    source = (
        "Guide\n=====\n\n## Set-up, again\nUse grid[i][j] and `<!-- x -->`.[^1]<!-- no -->\n\n"
        "~~~py\n# a comment\n\nx = a[1](2) * b * c\n~~~\n\n    indented *code*\n\n"
        "Key | Value\n:-- | --:\n**a** | `x \\| y`\n"
    )
    assert read_markdown(source).text.split("\n\n") == [
        "<!-- anchor guide -->",
        "# Guide",
        "<!-- anchor set-up-again -->",
        "## Set-up, again",
        "Use grid[i][j] and `<!-- x -->`. [note 1]",
        "```py\n# a comment",
        "x = a[1](2) * b * c\n```",
        "```\nindented *code*\n```",
        "| Key | Value |\n| --- | --- |\n| a | `x \\| y` |",
    ]


def test_a_literal_block_in_plain_text_is_code():
    text = read_plain("Use\n---\n\nLike so::\n\n   if a:\n       # go\n\n   b()\n\nDone.").text
    assert text == "## Use\n\nLike so::\n\n```\nif a:\n    # go\n\nb()\n```\n\nDone."


TAGS = "p div table tr td th ul ol li dl pre h2 sup del a caption select math".split()  # noqa: SIM905
PIECES = [*(f"<{t}>" for t in TAGS), *(f"</{t}>" for t in TAGS), "<td colspan=0 rowspan=9>"]
PIECES += ["<dt id=a>", "# ", "```", "\n", "\n\n", "|", "---", "~~", "    ", "7", "word"]


@given(st.lists(st.sampled_from(PIECES), max_size=40))
def test_no_tangle_of_markup_breaks_a_reader(pieces):
    for read in (read_html, read_markdown, read_plain):
        found = passages_of(read("first\n\n" + "".join(pieces)), "", "file")
        assert "first" in found[0]["text"]
        assert all(passage["text"].strip() for passage in found)
