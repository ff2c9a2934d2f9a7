"""Puts back the underscores that TeX draws as short lines, so that `uint8_t` stays one name."""

from collections import defaultdict
from itertools import pairwise

from graphs.reading.pdf_layout.shapes import Box, Word

_LONGEST = 12.0
_TOUCHING = 0.15  # of the type size


def add_underscores(words: list[Word], rules: list[Box]) -> None:
    """Joins to `words` each line of a letter's width that lies on the baseline between two."""
    by_height: defaultdict[int, list[Box]] = defaultdict(list)
    for rule in rules:
        if 2 * (rule.bottom - rule.top) < rule.right - rule.left < _LONGEST:
            for slack in (-1, 0, 1):
                by_height[round(rule.bottom) + slack].append(rule)
    for before, after in pairwise(words) if by_height else ():
        near = _TOUCHING * before.size
        is_same_line = abs(after.y - before.y) < near
        end = after.left if is_same_line else before.right + before.size
        between = sorted(
            rule
            for rule in by_height.get(round(before.y), ())
            if before.right - near < rule.left and rule.right < end + near
        )
        if not 1 <= len(between) <= 2:  # more are a dashed line
            continue
        left, right, drawn = between[0].left, between[-1].right, "_" * len(between)
        touches_after = is_same_line and after.left - right < near
        if left - before.right < near:
            before.text, before.right = before.text + drawn, right
            after.spaced = not touches_after
        elif touches_after:
            after.text, after.left = drawn + after.text, left
