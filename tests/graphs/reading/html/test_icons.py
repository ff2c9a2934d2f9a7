import time

import pytest

from graphs.reading.html.reader import read_html
from graphs.reading.markup.markdown import read_markdown

NO = "<svg><title>No</title><path/></svg>"


@pytest.mark.parametrize(
    ("cell", "shown"),
    [
        ("<td><i aria-label=No></i>", "No"),
        (f"<td>{NO}", "No"),
        (f"<td><span title=Details>{NO}</span>", "No"),
        ("<td><svg aria-label=No><path/></svg>", "No"),
        ("<td><span title=No><svg aria-hidden=true></svg></span>", "No"),
        ("<td><i aria-hidden=true title=No></i>", "No"),
        ("<td title=No><i class=glyph></i>", "No"),
        ("<td><i aria-hidden=true title=No></i><span class=sr-only>No</span>", "No"),
        (f"<td><i hidden title=Yes></i><div>{NO}</div>", "No"),
        (f"<td>{NO}until May", "(No) until May"),
        ("<td><span title=Gigabytes>5 GB</span>", "5 GB"),
        ("<td><span title=Pick><input type=checkbox checked></span>", "[x]"),
        ("<td><i class='fa fa-star'></i>", "(icon: fa fa-star)"),
        ("<td><i class='fa fa-user'></i> Bo", "Bo"),
    ],
)
def test_an_icon_in_a_cell_is_read_by_its_name(cell, shown):
    text = read_html(f"<table><tr><th>Feature<th>Free<tr><td>SSO{cell}</table>").text
    assert text.endswith(f"| SSO | {shown} |")


@pytest.mark.parametrize(
    ("source", "shown"),
    [
        (f"<ul><li>{NO}Phone<li><p>Chat <img alt=Yes></ul>", "- (No) Phone\n- Chat (Yes)"),
        (f"<div>{NO} Phone</div><div>Chat {NO} now</div>", "(No) Phone\n\nChat now"),
        (f"<div><p>{NO} Welcome <i title=Star></i> home</p></div>", "Welcome home"),
        (f"<h2>{NO} Plans</h2>", "## Plans"),
        (
            f"<ul><li><a href=//x>Guide {NO}</a><li><i aria-hidden=true title=Dot></i>A</ul>",
            "- Guide\n- A",
        ),
    ],
)
def test_an_icon_beside_words_is_named_only_where_it_marks_an_item(source, shown):
    assert read_html(source).text == shown


@pytest.mark.parametrize("page", ["<div>{}</div>", "<ul><li>{}</ul>"])
def test_an_icon_on_each_of_many_lines_is_read_quickly(page):
    started = time.process_time()
    assert read_html(page.format(f"{NO} Phone<br>" * 10_000)).text.count("(No)") == 10_000
    assert time.process_time() - started < 5


@pytest.mark.parametrize("icon", [NO, "<i aria-label=No></i>", "<img alt=No>", "![No](x.png)"])
def test_an_icon_in_a_markdown_table_is_read_by_its_name(icon):
    assert read_markdown(f"| A | B |\n|---|---|\n| SSO | {icon} |").text.endswith("| SSO | No |")


@pytest.mark.parametrize(
    "cell",
    [
        "<img src=/icons/{}.svg>",
        "<span class='icon icon-{}'></span>",
        "<svg><use href='#{}'/></svg>",
        "<i class='fa fa-{}-circle'></i> Phone",
        "<svg class='w-5 overflow-x-auto lucide-{}'></svg><i title='More'></i>",
    ],
)
@pytest.mark.parametrize(("name", "mark"), [("check", "✓"), ("cross", "✗"), ("x", "✗")])
def test_a_tick_or_cross_with_no_name_is_known_by_its_class_or_file(cell, name, mark):
    page = f"<table><tr><th>Feature<th>Free<tr><td>SSO<td>{cell.format(name)}</table>"
    assert f"| SSO | {mark}" in read_html(page).text
