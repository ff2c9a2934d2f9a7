"""Joins headings that stand in several rows: H1 over Plan and Actual gives `H1 / Plan`."""

from collections import Counter
from itertools import groupby, pairwise

Cells = tuple[str, ...]


def joined(upper: Cells, lower: Cells) -> Cells | None:
    """Each name of `lower` after its group's, or None if `upper` does not name groups of them.

    A workbook repeats a merged heading in each of its columns, and a CSV file has it in the first.
    """
    upper = (upper + ("",) * len(lower))[: len(lower)]
    first = next((i for i, name in enumerate(lower) if name or upper[i]), 0)
    has_corner = upper[first] in ("", lower[first]) or not lower[first]
    repeated = {name for name, count in Counter(lower).items() if name and count > 1}
    is_merged = any(left and left == right for left, right in pairwise(upper))
    labels = upper if is_merged else _spread(upper, lower, repeated)
    groups = sum(bool(label) and len(list(run)) > 1 for label, run in groupby(labels))
    if is_merged:
        fits = groups > 1 or has_corner
    elif repeated:  # a label in the middle of its group would leave the group's start bare
        fits = groups > 1 and all(labels[i] for i, name in enumerate(lower) if name in repeated)
    else:
        fits = groups > 1 and has_corner and bool(upper[first + 1])
    if not fits:
        return None
    pairs = zip(labels, lower, strict=True)
    return tuple(
        name if label == name else " / ".join(filter(None, (label, name))) for label, name in pairs
    )


def _spread(upper: Cells, lower: Cells, repeated: set[str]) -> Cells:
    """Each label in the empty cells after it, but not over a Total that follows the groups."""
    starts = [index for index, label in enumerate(upper) if label]
    widest = max((end - start for start, end in pairwise(starts)), default=1)
    labels = list(upper)
    for start in starts:
        for index in range(start + 1, min(start + widest, len(upper))):
            if upper[index] or not lower[index] or (repeated and lower[index] not in repeated):
                break
            labels[index] = upper[start]
    return tuple(labels)
