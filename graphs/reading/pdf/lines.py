"""Gathers words into phrases and rows, and puts columns in the order they are read."""

import re
from collections import Counter
from collections.abc import Iterator
from itertools import groupby, pairwise
from statistics import median

from graphs.reading.pdf.shapes import Phrase, Row, Word

LEADER = re.compile(r"\.(?: ?\.){3,}")  # the dots that lead to a page number or a price
_WIDE_GAP = 0.9  # of the type size; justified text stretches a space nearly this far
_WIDEST_SPACE = 6
_BULLET = re.compile(r"[^\w\s]|o|\(?(?:\d{1,2}|[a-z]|[ivx]+)[.)]|\[[x \d]+\]|[\ue000-\uf8ff]")
_LINES_IN_A_COLUMN = 3
_PAUSE = re.compile(r"[.,:;?!][)”’\"]?\Z")  # TeX stretches the space after one further
TAG = re.compile(r"\[[A-Z][A-Za-z ]{2,30}\]")  # as Texinfo sets "[Function]" beside a signature


def phrases_of(words: list[Word]) -> list[Phrase]:
    """Group words, in the order they are drawn, until a wide gap or a new baseline."""
    groups = [words[:1]] if words else []
    for last, word in pairwise(words):  # every word of a file passes here, so it calls little
        size = last.size if last.size > word.size else word.size
        # Arabic runs the other way.
        gap = word.left - last.right if word.left >= last.left else last.left - word.right
        drop = abs(word.y - last.y)
        if drop > 0.7 * size or gap > _WIDE_GAP * size:
            groups.append([word])
            continue
        groups[-1].append(word)
        if gap > 0.2 * size:
            word.spaced = True
        elif drop > 0.08 * size and abs(gap) < 0.1 * size:
            word.spaced = False  # PDFium takes a raised letter for a new line
    return [Phrase(group, order) for order, group in enumerate(_justified(groups))]


def rows_of(phrases: list[Phrase]) -> list[Row]:
    """Return the rows of phrases from the top, with bullets and labels joined to their text."""
    return [_joined(row) for row in level_groups(phrases)]


def level_groups(phrases: list[Phrase]) -> list[Row]:
    """Group the phrases that share a baseline, from the top."""
    rows: list[Row] = []
    for phrase in sorted(phrases, key=lambda phrase: phrase.y):
        if rows and phrase.y - rows[-1][0].y < 0.55 * max(phrase.size, rows[-1][0].size):
            rows[-1].append(phrase)
        else:
            rows.append([phrase])
    return [sorted(row, key=lambda phrase: phrase.left) for row in rows]


def columns_of(phrases: list[Phrase], depth: int = 0) -> list[list[Phrase]]:
    """Split a page into regions that are each read from top to bottom."""
    for gutter in _likely_gutters(phrases) if depth < 3 else ():
        regions: list[list[Phrase]] = [[]]
        for band in _bands(phrases, gutter):
            left = [phrase for phrase in band if phrase.left < gutter]
            right = [phrase for phrase in band if phrase.left >= gutter]
            if all(phrase.right <= gutter for phrase in left) and _are_columns(left, right):
                regions += [*columns_of(left, depth + 1), *columns_of(right, depth + 1), []]
            else:
                regions[-1] += band
        if len(regions) > 1:
            return [region for region in regions if region]
    return [phrases] if phrases else []


def _justified(groups: list[list[Word]]) -> Iterator[list[Word]]:
    """Rejoin a line whose spaces were stretched to make it as wide as the others in its column."""
    edges = Counter(_edges(group) for group in groups if len(group) >= 4)
    starts = Counter(round(group[0].left) for group in groups)
    for _, level in groupby(groups, key=lambda group: round(group[0].y)):
        pieces = list(level)
        words = [word for piece in pieces for word in piece]
        if len(pieces) > 1 and edges[_edges(words)] >= 2:
            # Where other lines start too, the gap is between columns.
            is_aligned = any(starts[round(p[0].left)] >= _LINES_IN_A_COLUMN for p in pieces[1:])
            if _is_evenly_spaced(words, but_for_pauses=not is_aligned):
                pieces = [words]
        yield from pieces


def _is_evenly_spaced(words: list[Word], *, but_for_pauses: bool) -> bool:
    gaps = [(b.left - a.right, a.text) for a, b in pairwise(words) if b.spaced]
    if not all(0 < gap < _WIDEST_SPACE * words[0].size for gap, _ in gaps):
        return False
    even = [gap for gap, before in gaps if not (but_for_pauses and _PAUSE.search(before))]
    slack = 0.2 * words[0].size if but_for_pauses else 0  # a change of font moves a word's edge
    return not even or max(even) < 1.2 * min(even) + slack


def _edges(words: list[Word]) -> tuple[int, int]:
    return round(words[0].left / 3), round(words[-1].right / 3)


def _joined(row: Row) -> Row:
    """Join what is drawn apart but read as one: a bullet and its item, a label and its value."""
    if len(row) > 1 and any(LEADER.search(phrase.text) for phrase in row):
        return [merged(row)]
    if len(row) == 2 and row[0].words[0].mono and TAG.fullmatch(row[1].text):
        row[0].words[0].spaced = True
        return [merged(row[::-1])]  # in front, it does not cut a signature that wraps
    groups = [[row[0]]]
    for last, phrase in pairwise(row):
        gap, size = phrase.left - last.right, max(last.size, phrase.size)
        is_bullet = last is row[0] and gap < 3 * size and _BULLET.fullmatch(last.text)
        is_numbered_title = len(row) == 2 and phrase.bold and re.fullmatch(r"[\d.]+", last.text)
        if gap < _WIDE_GAP * size or is_bullet or is_numbered_title or last.text.endswith(":"):
            phrase.words[0].spaced = gap > 0.15 * size or gap < -size
            groups[-1].append(phrase)
        else:
            groups.append([phrase])
    return [group[0] if len(group) == 1 else merged(group) for group in groups]


def merged(phrases: list[Phrase]) -> Phrase:
    return Phrase([word for phrase in phrases for word in phrase.words], phrases[0].order)


def text_of(row: Row) -> str:
    return " ".join(phrase.text for phrase in row)


def without_rows(phrases: list[Phrase], rows: list[Row]) -> list[Phrase]:
    """Return the phrases that are not in `rows`, where they may have been merged with others."""
    gone = {id(word) for row in rows for phrase in row for word in phrase.words}
    return [phrase for phrase in phrases if id(phrase.words[0]) not in gone]


def _likely_gutters(phrases: list[Phrase]) -> list[float]:
    """Return the positions just left of where many lines start, away from the margins."""
    if not phrases:
        return []
    left, right = min(p.left for p in phrases), max(p.right for p in phrases)
    starts = Counter(
        round(p.left) for p in phrases if 0.2 < (p.left - left) / (right - left + 1) < 0.8
    )
    return sorted(x - 2 for x, count in starts.most_common(4) if count >= _LINES_IN_A_COLUMN - 1)


def _bands(phrases: list[Phrase], gutter: float) -> list[list[Phrase]]:
    """Cut the page across, above and below each line that crosses the gutter."""
    bands: list[list[Phrase]] = [[]]
    for phrase in sorted(phrases, key=lambda phrase: phrase.y):
        if phrase.left < gutter < phrase.right:
            bands += [[phrase], []]
        else:
            bands[-1].append(phrase)
    return bands


def _are_columns(left: list[Phrase], right: list[Phrase]) -> bool:
    """Return True for two columns of text, and False for a table, whose rows belong together."""
    if min(len({round(p.y) for p in side}) for side in (left, right)) < _LINES_IN_A_COLUMN:
        return False
    if _runs_on(left) and _runs_on(right):
        return True
    turns = sorted([*((p.order, 0) for p in left), *((p.order, 1) for p in right)])
    if sum(a[1] != b[1] for a, b in pairwise(turns)) > 3:
        return False  # drawn row by row
    baselines = {round(phrase.y) for phrase in left}
    level = sum(round(phrase.y) in baselines for phrase in right)
    is_wordy = min(median(len(p.text) for p in side) for side in (left, right)) >= 25
    return is_wordy or level < len(right) / 2


def _runs_on(column: list[Phrase]) -> bool:
    """Return True if a column's sentences go on from line to line, with no gaps between rows."""
    width = max(p.right for p in column) - min(p.left for p in column)
    flowing = sum(
        len(a.words) >= 4
        and a.right - a.left > 0.7 * width
        and b.text[0].islower()
        and 0 < b.y - a.y < 1.7 * a.size
        for a, b in pairwise(column)
    )
    return flowing > 0.55 * (len(column) - 1)
