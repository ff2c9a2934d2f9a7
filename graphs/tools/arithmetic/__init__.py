"""Exact arithmetic on expressions as people type them.

text -> tokens -> syntax (a tree) -> evaluation -> display
"""

from graphs.tools.arithmetic.calculation import Calculation, calculate
from graphs.tools.arithmetic.recognition import expression_in, is_expression

__all__ = ["Calculation", "calculate", "expression_in", "is_expression"]
