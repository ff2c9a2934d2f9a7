"""From typed text to a result that shows its working."""

from dataclasses import dataclass

from graphs.arithmetic.display import decimal_text, expression_text
from graphs.arithmetic.evaluation import evaluate
from graphs.arithmetic.syntax import parse


@dataclass(frozen=True)
class Calculation:
    value: str  # "6"
    line: str  # "2 × 3 = 6", with ≈ if `value` is rounded
    note: str = ""  # how an ambiguous form was read


def calculate(text: str) -> Calculation:
    """Raises `Failure` if `text` is not arithmetic, has no value or is past a limit."""
    tree, notes = parse(text)
    value, sign = decimal_text(evaluate(tree))
    line = f"{expression_text(tree)} {sign} {value}"
    return Calculation(value, line, " ".join(dict.fromkeys(notes)))
