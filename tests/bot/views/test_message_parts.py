"""Long Markdown on its way out, against the limits that the local Slack keeps."""

import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from bot.sandbox.block_kit.validation import accept_blocks
from bot.sandbox.wire import ApiError
from bot.views.blocks import markdown
from bot.views.message_parts import split_markdown


def table(columns, rows, padding=0, margin=""):
    cells = [[f"r{r}c{c}." + "x" * padding for c in range(columns)] for r in range(rows + 1)]
    lines = [cells[0], ["---"] * columns, *cells[1:]]
    return "\n".join(f"{margin}| {' | '.join(line)} |" for line in lines)


@pytest.mark.parametrize(
    "text", [table(21, 1), table(2, 10, 500), table(2, 1, 2600), table(1, 100)], ids=list("abcd")
)
def test_a_table_that_slack_refuses_is_accepted_once_split(text):
    with pytest.raises(ApiError, match="a table has"):
        accept_blocks([markdown(text)])
    assert all(accept_blocks([markdown(part)]) for part in split_markdown(text))


@settings(max_examples=20)
@given(
    st.integers(1, 45), st.integers(1, 12), st.sampled_from([0, 45]), st.sampled_from(["", "> "])
)
def test_every_cell_stays_in_a_table_beside_its_rows_first_cell(columns, rows, padding, margin):
    text = f"Before.\n\n{table(columns, rows, padding, margin)}\n\nAfter."
    parts = split_markdown(text)
    for part in parts:
        accept_blocks([markdown(part)])
        for row in re.findall(r"\| r(\d+)c(\d+).*", part):
            assert row[1] == "0"
        assert "---" in part or not re.search(r"r\d+c", part)
    assert set(re.findall(r"r\d+c\d+", "".join(parts))) == set(re.findall(r"r\d+c\d+", text))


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


@pytest.mark.parametrize("margin", ["", "> "])
def test_code_too_long_for_a_message_is_fenced_again_in_each(margin):
    code = [f"{margin}    print({number})" for number in range(1500)]
    parts = split_markdown("\n".join([f"{margin}```py", *code, f"{margin}```"]))
    lines = [part.split("\n") for part in parts]
    assert {(each[0], each[-1]) for each in lines} == {(f"{margin}```py", f"{margin}```")}
    assert [line for each in lines for line in each[1:-1]] == code
    assert all(accept_blocks([markdown(part)]) for part in parts)


def test_a_line_of_code_too_long_for_a_message_is_cut_and_leaves_the_reserve_free():
    line = "0123456789" * 2300
    parts = split_markdown(f"```\n{line}\n```", reserve_chars=5000)
    assert "".join(re.sub(r"```|\n", "", part) for part in parts) == line
    assert all(part.startswith("```\n") and part.endswith("\n```") for part in parts)
    assert max(map(len, parts)) <= 12_000
    assert len(parts[-1]) <= 7000
