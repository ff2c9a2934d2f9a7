"""Text on its way in from Slack and out to it."""

import re
from datetime import datetime
from zoneinfo import ZoneInfo

import pytest
from hypothesis import given
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from bot.domain.mrkdwn import plain_text
from bot.domain.watch_request import from_wording
from bot.views.forms import form_blocks, read_form
from bot.views.markdown import escape, inert, literal
from bot.views.message_parts import split_markdown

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


@given(
    st.lists(
        st.sampled_from(
            [
                "# Head",
                "word " * 400,
                "---",
                "- a\n- b",
                "```\n" + "code\n" * 300 + "```",
                "字" * 5000,
            ]
        ),
        max_size=70,
    )
)
def test_splitting_loses_nothing_and_fits(blocks):
    text = "\n\n".join(blocks)
    parts = split_markdown(text)
    assert re.sub(r"[\s`]", "", "".join(parts)) == re.sub(r"[\s`]", "", text)
    assert all(len(part) <= 12_000 and part.count("```") % 2 == 0 for part in parts)


@given(
    st.dictionaries(
        st.sampled_from("abc"),
        st.one_of(
            st.integers(),
            st.text("ab \n", min_size=1).filter(str.strip),
            st.just("x" * 7000),
            st.lists(st.integers()),
        ),
    )
)
def test_a_form_left_alone_gives_back_its_arguments(values):
    inputs = [block for block in form_blocks({}, values) if block["type"] == "input"]
    state = {
        block["block_id"]: {"value": {"value": block["element"].get("initial_value")}}
        for block in inputs
    }
    assert read_form({}, values, state) == (values, {})


@pytest.mark.parametrize(
    ("request_", "after", "due"),
    [
        ("daily 10 best films", "2027-03-27 09:00", "2027-03-28 09:00"),  # the clocks change
        ("weekdays at 4pm 10 best films", "2027-01-01 17:00", "2027-01-04 16:00"),
        ("weekly 4 p.m. thurs 10 best films", "2027-01-01 17:00", "2027-01-07 16:00"),
        ("daily at noon 10 best films", "2027-01-01 17:00", "2027-01-02 12:00"),
        ("Weekly on sundays 0:30: 10 best films", "2027-01-01 17:00", "2027-01-03 00:30"),
    ],
)
def test_a_watch_is_due_in_its_owners_time(request_, after, due):
    request = from_wording(request_)
    schedule, question = request.schedule("Europe/Oslo"), request.question
    after, due = (
        datetime.fromisoformat(t).replace(tzinfo=ZoneInfo("Europe/Oslo")).timestamp()
        for t in (after, due)
    )
    assert (schedule.after(after), question) == (due, "10 best films")
    assert "time of day" in from_wording("daily 25:00 films").problem
