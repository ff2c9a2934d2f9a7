"""Numbers that know whether they are exact, the limits on their size, and a worked result."""

import math
from dataclasses import dataclass
from fractions import Fraction
from functools import cache
from typing import Any

from graphs.errors import Failure

MAX_DIGITS = 4000  # Python refuses to print an integer of more than 4,300
_LARGEST = 10**MAX_DIGITS
_SMALLEST = Fraction(1, _LARGEST)


class PastLimit(Failure):
    """The text is arithmetic, but too long, deep or large to do."""


@dataclass(frozen=True)
class Number:
    value: Fraction
    exact: bool = True


@dataclass(frozen=True)
class Calculation:
    value: str  # "6"
    line: str  # "2 × 3 = 6", with ≈ if `value` is rounded
    note: str = ""  # how an ambiguous form was read, or what was counted


def too_large() -> PastLimit:
    return PastLimit(
        f"That needs a number of more than {MAX_DIGITS:,} digits, which is the calculator's limit."
        " Try smaller numbers."
    )


def division_by_zero() -> Failure:
    return Failure("That divides by zero, so it has no value. Check the divisor.")


@dataclass(frozen=True)
class Precision:
    """How many digits to keep of whatever cannot be kept exactly."""

    digits: int

    @property
    def math(self) -> Any:
        return _context(self.digits)

    def real(self, value: Fraction) -> Any:
        """Return a fraction as one of mpmath's reals."""
        return self.math.mpf(value.numerator) / value.denominator

    def approximate(self, real: Any) -> Number:
        """Return one of mpmath's reals as an inexact number, or refuse it."""
        if not isinstance(real, self.math.mpf) or not self.math.isfinite(real):
            raise Failure("That has no value among the real numbers. Check the arguments.")
        if real and abs(self.math.mag(real)) > MAX_DIGITS * math.log2(10):
            raise too_large()
        mantissa, exponent = self.math.frexp(real)
        bits = self.math.prec
        whole = int(self.math.ldexp(mantissa, bits))
        return Number(whole * Fraction(2) ** (exponent - bits), exact=False)

    def bounded(self, number: Number) -> Number:
        """Refuse a number out of range, and round a fraction that has grown unwieldy."""
        value = number.value
        if max(abs(value.numerator), value.denominator) < _LARGEST:
            return number
        if not _SMALLEST < abs(value) < _LARGEST:
            raise too_large()
        return self.approximate(self.real(value))

    def settled(self, number: Number) -> Fraction:
        """Return the value without its last, unsure digits, so that floor(sqrt(2)^2) is 2."""
        return number.value if number.exact else round(number.value, self.digits - 15)


@cache
def _context(digits: int) -> Any:
    """Return a private context, as mpmath's own is global. Most sums never import mpmath."""
    import mpmath

    context = mpmath.mp.clone()
    context.dps = digits
    return context
