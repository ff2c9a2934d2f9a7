"""The value of a tree: exact if it is rational, else right in every digit that is shown."""

import operator
from collections.abc import Callable
from fractions import Fraction

from graphs.errors import Failure
from graphs.tools.arithmetic.functions import FUNCTIONS, power
from graphs.tools.arithmetic.numbers import Number, Precision, division_by_zero
from graphs.tools.arithmetic.syntax import Chain, Constant, FunctionCall, Node, Numeral, Unary
from graphs.tools.arithmetic.tokens import SCALES

_OPERATORS: dict[str, Callable[[Fraction, Fraction], Fraction]] = {
    "+": operator.add,
    "-": operator.sub,
    "×": operator.mul,
    "÷": operator.truediv,
    "of": operator.mul,
    "off": lambda share, amount: amount * (1 - share),
    "+%": lambda amount, share: amount * (1 + share),
    "-%": lambda amount, share: amount * (1 - share),
}
_FACTORS: dict[str, int | Fraction] = {"()": 1, "-": -1, "%": Fraction(1, 100), **SCALES}


def evaluate(tree: Node) -> Number:
    """Return a tree's value. An inexact one is trusted only if two precisions agree on it."""
    for digits in (60, 500):
        coarse = _value(tree, Precision(digits))
        if coarse.exact:
            return coarse
        fine = _value(tree, Precision(2 * digits))
        if fine.exact or abs(fine.value - coarse.value) < abs(fine.value) / 10**25:
            return fine
    # Only rounding error is left: it shrinks for sin(pi), and grows for tan(pi/2).
    if abs(fine.value) < Fraction(1, 10**400):
        return Number(Fraction(0), exact=False)
    raise Failure("That has no value that can be worked out. It may divide by zero.")


def _value(node: Node, precision: Precision) -> Number:
    match node:
        case Numeral():
            result = Number(node.value)
        case Constant(name):
            result = precision.approximate(+getattr(precision.math, name))
        case Unary(sign, operand):
            result = _unary(sign, _value(operand, precision), precision)
        case FunctionCall(name, arguments):
            result = FUNCTIONS[name].apply(precision, *[_value(a, precision) for a in arguments])
        case Chain(first, rest):
            result = _value(first, precision)
            for sign, operand in rest:
                result = _binary(sign, result, _value(operand, precision), precision)
                result = precision.bounded(result)
    return precision.bounded(result)


def _unary(sign: str, number: Number, precision: Precision) -> Number:
    if sign in _FACTORS:
        return Number(number.value * _FACTORS[sign], number.exact)
    return FUNCTIONS["factorial" if sign == "!" else "radians"].apply(precision, number)


def _binary(sign: str, left: Number, right: Number, precision: Precision) -> Number:
    if sign == "^":
        return power(precision, left, right)
    if sign in ("÷", "//", "mod") and not right.value:
        raise division_by_zero()
    exact = left.exact and right.exact
    if sign in _OPERATORS:
        return Number(_OPERATORS[sign](left.value, right.value), exact)
    quotient = precision.bounded(Number(left.value / right.value, exact))
    times = FUNCTIONS["floor"].apply(precision, quotient)
    if sign == "//":
        return times
    return Number(left.value - times.value * right.value, exact and times.exact)
