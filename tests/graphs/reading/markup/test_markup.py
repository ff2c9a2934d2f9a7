import pytest
from hypothesis import given
from hypothesis import strategies as st

from graphs.reading.documents import read_document
from graphs.reading.html.reader import read_html
from graphs.reading.markup.markdown import read_markdown
from graphs.reading.markup.plain import read_plain
from graphs.reading.passages import passages_of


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


@pytest.mark.parametrize(
    ("source", "text"),
    [
        ("[Update]: the office is shut", "[Update]: the office is shut"),
        ('[a]: https://x.example "A title"\nKept.', "Kept."),
        ("It opens with <!-- in HTML.\n\nKept.<!-- no -->", "It opens with <!-- in HTML.\n\nKept."),
        ("Kept.\n\n<!-- never closed\n\nNo.", "Kept."),
        ("<div hidden><div>No</div> nor this</div>\n\nKept.", "Kept."),
        (
            "<table><tr><td><table><tr><td>a</table><tr><td>b</table>\n\n# c",
            "a\n\nb\n\n<!-- anchor c -->\n\n# c",
        ),
    ],
)
def test_markdown_hides_all_that_is_hidden_and_no_more(source, text):
    assert read_markdown(source).text == text


@pytest.mark.parametrize(
    "settings",
    [
        "cols=3",
        'cols="3*"',
        'cols="1,2*"',
        'cols="10,20,70"',
        'cols="<1; ^2; a"',
        "cols=3,frame=all",
        "%header,cols='3*'",
    ],
)
def test_an_asciidoc_table_has_the_columns_that_it_declares(settings):
    source = f"[{settings}]\n|===\n|Plan\n|Fee\n|Seats\n\n|Team\n|90\n|5\n|==="
    table = "| Plan | Fee | Seats |\n| --- | --- | --- |\n| Team | 90 | 5 |"
    assert read_document("a.adoc", source.encode()).text == table
