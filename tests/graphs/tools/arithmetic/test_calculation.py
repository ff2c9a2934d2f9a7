from contextlib import suppress
from fractions import Fraction

import pytest
from hypothesis import given
from hypothesis import strategies as st

from graphs.errors import Failure
from graphs.tools.arithmetic import calculate, expression_in, is_expression


@pytest.mark.parametrize(
    ("typed", "value"),
    [
        ("0.1+0.2", "0.3"),
        ("99999999999999999999 * 99999999999999999999", str(99999999999999999999**2)),
        ("2 × 3 ÷ 4", "1.5"),
        ("2^3^2", "512"),
        ("-2^2", "-4"),
        ("`1,250.50 * 2`", "2501"),
        ("（１＋２）＊３＝", "9"),
        ("27^(1/3)", "3"),
        ("round(2.5) + abs(-1)", "4"),
        ("1/3 * 3", "1"),
        ("log(0.001)", "-3"),
        ("log(8, 2) + log2(1024)", "13"),
        ("comb(52, 5)", "2598960"),
        ("lcm(4, 6, 10)", "60"),
    ],
)
def test_what_people_type_comes_out_exactly(typed, value):
    assert is_expression(typed)
    assert calculate(typed).value == value


@pytest.mark.parametrize("typed", ["80 + 15%", "1.250,5 * 2", "6/2(1+2)"])
def test_an_ambiguous_form_says_how_it_was_read(typed):
    assert calculate(typed).note


@pytest.mark.parametrize(
    "typed", ["1/0", "9^9^9", "(" * 500 + "1" + ")" * 500, "99999!", "sqrt(-1)"]
)
def test_what_has_no_value_gets_a_message(typed):
    assert is_expression(typed)
    with pytest.raises(Failure):
        calculate(typed)


@pytest.mark.parametrize(
    "text", ["2026-12-25", "+1 415-555-0100", "42", "hello", "__import__('os')"]
)
def test_what_only_looks_like_a_sum_is_left_to_the_model(text):
    assert not is_expression(text)


@pytest.mark.parametrize(
    ("text", "value"),
    [("What is 2+2?", "4"), ("Multiply 2 and 3", "6"), ("subtract 1.5 from 4.", "2.5")],
)
def test_with_no_model_a_worded_sum_is_still_found(text, value):
    assert calculate(expression_in(text)).value == value
    assert not expression_in("add milk and eggs")


@given(st.integers(-(10**30), 10**30), st.integers(-(10**30), 10**30), st.integers(0, 10**6))
def test_it_agrees_with_fractions(a, b, c):
    assert Fraction(calculate(f"({a}) * ({b}) - {c} / 8").value) == a * b - Fraction(c, 8)


@given(st.text("0123456789+-*/^().,%!e $×√x=", max_size=30))
def test_any_text_gives_a_value_or_a_message(text):
    is_expression(text)
    with suppress(Failure):
        assert calculate(text).value


@pytest.mark.parametrize(
    ("typed", "value"),
    [
        ("ln(2)", "0.693147180559945"),
        ("log10(2)", "0.301029995663981"),
        ("sin(30°)", "0.5"),
        ("cos(pi/2)", "0"),
        ("degrees(atan(1))", "45"),
    ],
)
def test_logarithms_and_angles_are_marked_as_rounded(typed, value):
    assert calculate(typed).line.endswith(f" ≈ {value}")


@pytest.mark.parametrize(
    ("typed", "reason"),
    [
        ("log(0)", "above zero"),
        ("log(8, 1)", "base 1"),
        ("comb(2.5, 1)", "whole numbers"),
        ("comb(10^6, 500000)", "limit"),
        ("tan(90°)", "no value"),
        ("asin(2)", "real numbers"),
    ],
)
def test_a_function_outside_its_domain_says_why(typed, reason):
    with pytest.raises(Failure, match=reason):
        calculate(typed)
