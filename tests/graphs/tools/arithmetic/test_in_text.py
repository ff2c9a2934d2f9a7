import pytest

from graphs.settings import GraphSettings
from graphs.tools.arithmetic.in_text import work_out


@pytest.mark.parametrize(
    ("written", "read"),
    [
        ("{{= round(3 / 5, 2)}}", "0.60"),
        ("{{= round(1.25, 1) / 4}}", "0.325"),
        ("From 9,100 it fell by {{= 9100 - 4000}}", "From 9,100 it fell by 5,100"),
        ("From 9.100 it fell by {{= 9100 - 4000}}", "From 9.100 it fell by 5100"),
        ("All 1,200 end in {{= 2026 + 3}}", "All 1,200 end in 2029"),
        ("{{= 2026-12-25 + 7 days}}", "1 January 2027"),
        ("Hello {{ name }}", "Hello {{ name }}"),
    ],
)
def test_a_result_is_written_as_its_text_writes_figures(written, read):
    assert read in work_out(written, GraphSettings()).text


def test_nothing_is_worked_out_if_the_calculator_needs_approval():
    assert not work_out("{{= 1 + 1}}", GraphSettings(approve_tools="calculate")).calculations
