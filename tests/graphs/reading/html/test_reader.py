import pytest

from graphs.reading.documents import read_document
from graphs.reading.html.reader import read_article, read_html
from graphs.reading.passages import passages_of
from graphs.text.rows import row_cells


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


def test_a_note_box_does_not_end_its_section_and_a_menu_switch_is_no_tick_box():
    page = """<input type="checkbox" role="button"><h1>Types</h1><h3>Numbers</h3><p>They are exact.
    <div class="note"><h3>Note</h3><p>Up to 1000 digits.</p></div><p>They are slow.</p>"""
    found = passages_of(read_document("a.html", page.encode()), "doc:a.html", "document")
    assert {passage["section"] for passage in found} == {"Types › Numbers"}
    assert "Note:\n\nUp to 1000 digits." in found[0]["text"]
    assert "[ ]" not in found[0]["text"]


def test_a_heading_that_is_a_button_keeps_its_words():
    page = "<h2><button>How do I pay?</button></h2>By card.<h2>Refunds<button>Copy</button></h2>"
    assert read_html(page).text == "## How do I pay?\n\nBy card.\n\n## Refunds"


def test_a_bar_in_a_cell_moves_no_value_to_another_column():
    table = read_html("<table><tr><th>Option<th>Cost<tr><td>on|off<td>5</table>").text
    assert row_cells(table.split("\n")[-1]) == ["on|off", "5"]
