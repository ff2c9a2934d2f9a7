import pytest
from hypothesis import given
from hypothesis import strategies as st

from graphs.tools.tables.pasted import split_tables

CSV = 'Plan,MRR\nTeam,"$2,480.00"\nFree,$0\n'


@pytest.mark.parametrize(
    "table",
    [
        CSV,
        f"```{CSV.strip()}```",
        f"```csv\n{CSV}```",
        "Plan\tMRR\nTeam\t$2,480.00\nFree\t$0",
        "Plan; MRR\nTeam; $2,480.00\nFree; $0",
        "| Plan | MRR |\n|---|--:|\n| Team | $2,480.00 |\n| Free | $0 |",
        " Plan | MRR\n------+------\n Team | $2,480.00\n Free | $0",
    ],
)
def test_a_table_is_found_however_it_is_written(table):
    assert split_tables(f"Hi, which is best?\n{table}\nThanks") == (
        "Hi, which is best?\nThanks",
        [CSV],
    )


@pytest.mark.parametrize(
    "text",
    [
        "Hi, all\nsorry, late\nthanks, bye",
        "1,200\n3,400\n5,600",
        "Add these\nrent 1,200\nfood 3,400\nfuel 5,600",
        "We met on May 1, 2026\nagain on May 3, 2026\nand on June 5, 2026",
        "```\nx = f(a, 1\ny = g(b, 2\nz = h(c, 3\n```",
        "2026-01-01 10:00:01,123 INFO\n2026-01-01 10:00:02,456 INFO\n2026-01-01 10:00:03,789 WARN",
        '{"a": 1, "b": 2}\n{"a": 3, "b": 4}\n{"a": 5, "b": 6}',
    ],
)
def test_prose_code_and_logs_are_left_alone(text):
    assert split_tables(text) == (text, [])


@given(st.text('ab1,;|\t\n\r"`-', max_size=60))
def test_text_without_a_table_is_unchanged(text):
    prose, tables = split_tables(text)
    assert tables or prose == text
