"""Trees and numbers back to text, in a form that the calculator reads again."""

from decimal import ROUND_HALF_UP, Context, Decimal

from graphs.tools.arithmetic.numbers import Number
from graphs.tools.arithmetic.syntax import Call, Chain, Constant, Node, Numeral, Unary

SIGNIFICANT_DIGITS = 15
_EXACT_DIGITS = 100  # a decimal that ends later than this is rounded
_SIGNS = {"^": "^", "-": " − ", "-%": " − ", "+%": " + "}


def expression_text(node: Node) -> str:
    match node:
        case Numeral(text):
            return text
        case Constant(name):
            return "π" if name == "pi" else name
        case Unary("()", operand):
            return f"({expression_text(operand)})"
        case Unary("-", operand):
            return f"-{expression_text(operand)}"
        case Unary(suffix, operand):
            return expression_text(operand) + (f" {suffix}" if len(suffix) > 2 else suffix)
        case Call(name, arguments):
            return f"{name}({', '.join(map(expression_text, arguments))})"
        case Chain(first, rest):
            steps = (_SIGNS.get(sign, f" {sign} ") + expression_text(term) for sign, term in rest)
            return expression_text(first) + "".join(steps)


def decimal_text(number: Number) -> tuple[str, str]:
    """The digits, and the sign that goes before them: = if they are all there, else ≈."""
    value = number.value
    digits = SIGNIFICANT_DIGITS
    if number.exact:
        if value.denominator == 1:
            return str(value.numerator), "="
        whole_digits = len(str(abs(int(value))))
        if 10**_EXACT_DIGITS % value.denominator == 0:
            return f"{_rounded(number, whole_digits + _EXACT_DIGITS):f}", "="
        digits = max(digits, whole_digits + 4)
    rounded = _rounded(number, digits)
    return f"{rounded:f}" if -10 < rounded.adjusted() < digits else f"{rounded:e}", "≈"


def _rounded(number: Number, digits: int) -> Decimal:
    context = Context(prec=digits, rounding=ROUND_HALF_UP)
    return context.divide(number.value.numerator, number.value.denominator).normalize(context)
