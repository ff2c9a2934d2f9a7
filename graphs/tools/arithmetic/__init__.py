"""Exact arithmetic on expressions as people type them.

text -> tokens -> syntax (a tree) -> evaluation -> calculation (its working)
"""

from graphs.tools.arithmetic.calculation import calculate
from graphs.tools.arithmetic.recognition import expression_in, is_expression

__all__ = ["calculate", "expression_in", "is_expression"]
