"""What is read from a message's blocks and attachments."""

import csv
import io

from hypothesis import given
from hypothesis import strategies as st

from bot.domain.mrkdwn import plain_text
from bot.slack.message_text import files_of, wire_text
from graphs.text.unicode import storable
from tests.bot.message_attachments import pasted_table

STOCK = [["Item", "In", "Out"], ["Pens", "100", "100"], ["Ink", None, 0], ["Pens", "100", "100"]]


def test_a_pasted_table_keeps_repeated_empty_and_numeric_cells():
    assert wire_text({"text": "Stock", "attachments": [pasted_table(STOCK)]}) == (
        "Stock\n\n| Item | In | Out |\n| --- | --- | --- |\n"
        "| Pens | 100 | 100 |\n| Ink |  | 0 |\n| Pens | 100 | 100 |"
    )


CELLS = st.text('ab1,"|<>&@;\n ', min_size=1).map(str.strip).filter(bool)


@given(st.lists(st.lists(CELLS, min_size=2, max_size=2), min_size=2, max_size=4))
def test_a_pasted_table_becomes_a_csv_file_with_the_same_cells(rows):
    (file,) = files_of({"ts": "1.0", "attachments": [pasted_table(rows)]})
    assert list(csv.reader(io.StringIO(file["content"]))) == rows


def test_an_apps_fallback_is_read_once_and_its_repeated_fields_each_time():
    fields = [{"type": "mrkdwn", "text": text} for text in ("Sent", "100", "Paid", "100")]
    blocks = [{"type": "section", "text": {"type": "mrkdwn", "text": "Bills"}, "fields": fields}]
    message = {"bot_id": "B1", "text": "Bills", "blocks": blocks}
    assert wire_text(message).split() == ["Bills", "Sent", "100", "Paid", "100"]


def test_a_cell_that_looks_like_a_mention_stays_text():
    wire = wire_text({"attachments": [pasted_table([["Who"], ["<@U1>"]])]})
    assert "| <@U1> |" in plain_text(wire, {"U1": "Bob"})


@given(st.text(st.sampled_from("a\0\ud83d\ude00😀")))
def test_cleaned_text_can_be_stored(text):
    (cleaned,) = storable({"texts": [text]})["texts"]
    assert b"\0" not in cleaned.encode()
    assert cleaned.count("a") == text.count("a")
    assert cleaned.count("😀") >= text.count("😀")
