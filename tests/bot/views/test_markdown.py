"""Text on its way in from Slack and out to it."""

import re

import pytest
from hypothesis import given
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from bot.domain.mrkdwn import plain_text
from bot.views.markdown import escape, inert, literal

PIECES = [*"*_`[]()<>!&\\#|~\n ", "```", "@here", "<!channel>", "<@U1>", "![a](http://x.y)", "word"]
TRICKY = st.lists(st.sampled_from(PIECES), max_size=14).map("".join)


def test_tokens_become_what_was_typed():
    wire = "<@U1> <#C1|ops> <http://a.b|a.b> <tel:555-1234|555-1234> &lt;@U2&gt; &amp;amp;"
    assert plain_text(wire, {"U1": "Bob"}) == "@Bob #ops a.b 555-1234 <@U2> &amp;"
    assert plain_text("<!date^1798193885^{date_short} at {time}|25 Dec>") == "25 Dec"


@given(st.text())
def test_escaping_is_undone_on_the_way_in(text):
    assert plain_text(escape(text)).replace("\u2060", "").replace("\u200b", "") == text.replace(
        "\u2060", ""
    ).replace("\u200b", "")


@given(TRICKY)
def test_outside_text_never_pings_or_embeds(text):
    for made in (inert(text), literal(text)):
        assert not re.search(r"<[!@]\w|(?<!\w)@here", made)
        assert "<img" not in MarkdownIt().render(made)


@pytest.mark.parametrize("text", ["2 * 3 * 4", "2*3*4"])
def test_asterisks_in_a_sum_are_shown(text):
    assert text in MarkdownIt().render(inert(text))
