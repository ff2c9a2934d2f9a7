"""Powers, roots and the named functions. Each is exact wherever its result is rational."""

import math
import statistics
from collections.abc import Callable
from dataclasses import dataclass
from fractions import Fraction

from graphs.errors import Failure
from graphs.tools.arithmetic.numbers import (
    MAX_DIGITS,
    Number,
    Precision,
    division_by_zero,
    too_large,
)

_MAX_FACTORIAL = 1500  # already past MAX_DIGITS
_TWO, _THREE, _TEN = (Number(Fraction(n)) for n in (2, 3, 10))


def power(precision: Precision, base: Number, exponent: Number) -> Number:
    x, y = base.value, exponent.value
    exact = base.exact and exponent.exact
    if x == 0:
        if y < 0:
            raise division_by_zero()
        return Number(Fraction(y == 0), exact)
    if x < 0 and y.denominator % 2 == 0:
        raise Failure("That is a root of a negative number, which has no real value.")
    sign = -1 if x < 0 and y.numerator % 2 else 1
    x = abs(x)
    if exact and (base_root := _rational_root(x, y.denominator)):
        digits = math.log10(max(base_root.numerator, base_root.denominator))
        if not digits or abs(y.numerator) <= MAX_DIGITS / digits:
            return Number(sign * base_root**y.numerator)
    logarithm = precision.math.log1p(precision.real(x - 1)) if 2 * x > 1 else _ln(precision, x)
    result = _exp(precision, logarithm * precision.real(y))
    return Number(sign * result.value, exact=False)


def _ln(precision: Precision, value: Fraction) -> float:
    if value <= 0:
        raise Failure("A logarithm needs a number above zero.")
    return precision.math.ln(precision.real(value))  # type: ignore[no-any-return]


def _exp(precision: Precision, real: float) -> Number:
    if abs(real) > MAX_DIGITS * math.log(10):
        raise too_large()
    return precision.approximate(precision.math.exp(real))


def _rational_root(value: Fraction, degree: int) -> Fraction | None:
    top, bottom = _whole_root(value.numerator, degree), _whole_root(value.denominator, degree)
    return Fraction(top, bottom) if top and bottom else None


def _whole_root(whole: int, degree: int) -> int | None:
    if whole == 1 or degree == 1:
        return whole
    if degree > whole.bit_length():
        return None
    # Newton's method, from just above the root.
    bits = math.log2(whole) / degree
    shift = max(0, int(bits) - 40)
    guess = (int(2 ** (bits - shift)) + 2) << shift
    while (better := ((degree - 1) * guess + whole // guess ** (degree - 1)) // degree) < guess:
        guess = better
    return guess if guess**degree == whole else None


def _root(precision: Precision, number: Number, degree: Number) -> Number:
    if not degree.value:
        raise division_by_zero()
    return power(precision, number, Number(1 / degree.value, degree.exact))


def _log(precision: Precision, number: Number, base: Number = _TEN) -> Number:
    if base.value == 1:
        raise Failure("A logarithm cannot have the base 1.")
    result = precision.approximate(_ln(precision, number.value) / _ln(precision, base.value))
    whole = Number(precision.settled(result))
    if whole.value.denominator == 1 and power(precision, base, whole) == number:
        return Number(whole.value, number.exact)
    return result


def _whole(value: Fraction) -> int:
    if value.denominator != 1 or value < 0:
        raise Failure("Factorials, gcd, lcm, comb and perm need whole numbers from zero up.")
    return value.numerator


def _perm(n: Fraction, k: Fraction) -> int:
    if _MAX_FACTORIAL < _whole(k) <= _whole(n) or _digits(n) * min(k, n) > 4 * MAX_DIGITS:
        raise too_large()
    return math.perm(_whole(n), _whole(k)) if k <= n else 0


def _comb(n: Fraction, k: Fraction) -> int:
    if _digits(n) * min(_whole(k), _whole(n) - _whole(k)) > 8 * MAX_DIGITS:
        raise too_large()
    return math.comb(_whole(n), _whole(k)) if k <= n else 0


def _digits(whole: Fraction) -> int:
    return len(str(whole))


def _lcm(*values: Fraction) -> int:
    if sum(map(_digits, values)) > 4 * MAX_DIGITS:
        raise too_large()
    return math.lcm(*map(_whole, values))


def _round(value: Fraction, places: Fraction = Fraction(0)) -> Fraction:
    """Round halves away from zero, as at school and in spreadsheets."""
    if places.denominator != 1 or abs(places) > MAX_DIGITS:
        raise Failure(f"round needs a whole number of decimal places, up to {MAX_DIGITS:,}.")
    scale = Fraction(10) ** places.numerator
    return (-1 if value < 0 else 1) * math.floor(abs(value) * scale + Fraction(1, 2)) / scale


@dataclass(frozen=True)
class Function:
    apply: Callable[..., Number]  # takes the precision, then the arguments
    fewest: int = 1
    most: float = 1


def _rational(function: Callable[..., Fraction | int], most: float = 1) -> Function:
    """Wrap a function of fractions, whose result is exact if its arguments are."""

    def apply(_: Precision, *numbers: Number) -> Number:
        result = function(*(number.value for number in numbers))
        return Number(Fraction(result), all(number.exact for number in numbers))

    return Function(apply, most=most)


def _stepped(function: Callable[..., Fraction | int], fewest: int = 1, most: float = 1) -> Function:
    """Wrap a function whose results move in steps, and so are exact for inexact arguments too."""

    def apply(precision: Precision, *numbers: Number) -> Number:
        values = [precision.settled(number) for number in numbers]
        result = Fraction(function(*values))
        sure = all(number.exact for number in numbers) or _digits(result) < precision.digits - 15
        return Number(result, sure)

    return Function(apply, fewest, most)


def _real(name: str) -> Function:
    """Wrap one of mpmath's functions, whose result is never exact."""

    def apply(precision: Precision, number: Number) -> Number:
        if name in ("exp", "sinh", "cosh") and abs(number.value) > MAX_DIGITS * math.log(10):
            raise too_large()
        return precision.approximate(getattr(precision.math, name)(precision.real(number.value)))

    return Function(apply)


TRIGONOMETRY = ("sin", "cos", "tan")
INVERSE_TRIGONOMETRY = ("asin", "acos", "atan")
_OTHER_REAL = ("exp", "sinh", "cosh", "tanh", "degrees", "radians")
FUNCTIONS = {
    "sqrt": Function(lambda precision, x: _root(precision, x, _TWO)),
    "cbrt": Function(lambda precision, x: _root(precision, x, _THREE)),
    "root": Function(_root, 2, 2),
    "pow": Function(power, 2, 2),
    "ln": Function(lambda precision, x: precision.approximate(_ln(precision, x.value))),
    "log": Function(_log, most=2),
    "log10": Function(_log),
    "log2": Function(lambda precision, x: _log(precision, x, _TWO)),
    "abs": _rational(abs),
    "min": _rational(lambda *values: min(values), math.inf),
    "max": _rational(lambda *values: max(values), math.inf),
    "sum": _rational(lambda *values: sum(values), math.inf),
    "mean": _rational(lambda *values: Fraction(sum(values), len(values)), math.inf),
    "median": _rational(lambda *values: statistics.median(values), math.inf),
    "round": _stepped(_round, most=2),
    "floor": _stepped(math.floor),
    "ceil": _stepped(math.ceil),
    "trunc": _stepped(math.trunc),
    "factorial": _stepped(lambda n: _perm(n, n)),
    "comb": _stepped(_comb, 2, 2),
    "perm": _stepped(_perm, 2, 2),
    "gcd": _stepped(lambda *values: math.gcd(*map(_whole, values)), 2, math.inf),
    "lcm": _stepped(_lcm, 2, math.inf),
    **{name: _real(name) for name in (*TRIGONOMETRY, *INVERSE_TRIGONOMETRY, *_OTHER_REAL)},
}
