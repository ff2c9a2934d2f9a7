"""A table's headings, which may stand in several rows: H1 over Plan gives `H1 / Plan`."""

from collections import Counter
from collections.abc import Sequence
from itertools import groupby, pairwise

from graphs.reading.sheets.sheet import Line, Sheet


def heading_line(sheet: Sheet, row: int, columns: Sequence[int]) -> Line:
    """Return a row's texts, with a merged heading repeated over each of its columns."""
    places = (sheet.merged_from.get((row, column), (row, column)) for column in columns)
    return tuple(" ".join(sheet.text(*place).split()) for place in places)


def stacked(upper: Line, lower: Line) -> Line:
    """Join two rows of headings word by word, as Amount over £ gives `Amount £`."""
    pairs = zip(upper, lower, strict=True)
    return tuple(" ".join(dict.fromkeys(filter(None, pair))) for pair in pairs)


def grouped(upper: Line, lower: Line) -> Line | None:
    """Put each name of `lower` after its group's, or return None if `upper` names no groups.

    A workbook repeats a merged heading in each of its columns, and a CSV file has it in the first.
    """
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
    return tuple(" / ".join(dict.fromkeys(filter(None, pair))) for pair in pairs)


def _spread(upper: Line, lower: Line, repeated: set[str]) -> Line:
    """Copy each label into the empty cells after it, but not over a Total that follows them."""
    starts = [index for index, label in enumerate(upper) if label]
    widest = max((end - start for start, end in pairwise(starts)), default=1)
    labels = list(upper)
    for start in starts:
        for index in range(start + 1, min(start + widest, len(upper))):
            if upper[index] or not lower[index] or (repeated and lower[index] not in repeated):
                break
            labels[index] = upper[start]
    return tuple(labels)
