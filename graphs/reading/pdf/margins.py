"""Finds the running headers, footers and page numbers that repeat from page to page."""

import re
from collections import Counter
from collections.abc import Collection, Iterator

from graphs.reading.pdf.lines import rows_of, text_of, without_rows
from graphs.reading.pdf.shapes import Phrase, Row

_MARGIN = 0.14  # of the page's height
_PAGE_NUMBER = re.compile(
    r"[-–— ]*(?:(?:page|seite|p\.) ?)?(\d{1,4}|[ivx]{1,5})(?: ?(?:of|/|von) ?\d+)?[-–— ]*", re.I
)
_CHAPTER = re.compile(r"\A(?:chapter|appendix|section|part) ", re.I)

# A height on the page, with the words there, or with how far a number there is from the page's own.
Key = tuple[int, str | int]


def strip_margins(
    pages: list[list[Phrase]], heights: list[float], body_size: float
) -> list[list[str]]:
    """Remove running headers, footers and page numbers from `pages`.

    Return, for each page, the removed lines that no earlier page had, since one may hold a fact.
    """
    candidates = [
        [(row, set(_keys(row, number))) for row in _margin_rows(page, height, body_size)]
        for number, (page, height) in enumerate(zip(pages, heights, strict=True), 1)
    ]
    counts = Counter(key for rows in candidates for _, keys in rows for key in keys)
    seen: set[str] = set()
    kept: list[list[str]] = []
    for number, (page, rows) in enumerate(zip(pages, candidates, strict=True), 1):
        kept.append([])
        for row, keys in rows:
            bare = _PAGE_NUMBER.fullmatch(text_of(row))
            repeats = max(counts[key] for key in keys) >= (2 if len(pages) < 5 else 3)
            if not repeats and not (bare and bare[1].strip("ivx") in ("", str(number))):
                continue
            page[:] = without_rows(page, [row])
            text = text_of([p for p in row if not _is_page_number(p, number, counts)])
            words = re.sub(r"[\d\s]+", "", text)
            if text and not bare and words not in seen:
                seen.add(words)
                kept[-1].append(text)
    return kept


def repeats_heading(text: str, headings: Collection[str]) -> bool:
    """Return True if a running header only names a chapter, and so holds no fact."""
    named = _words(_CHAPTER.sub("", text))
    return any(f" {_words(heading)}".endswith(f" {named}") for heading in headings)


def _words(text: str) -> str:
    return " ".join(re.findall(r"\w+", text.casefold()))


def _is_page_number(phrase: Phrase, page: int, counts: Counter[Key]) -> bool:
    is_number = re.fullmatch(r"[0-9]{1,4}", phrase.text)
    return bool(is_number) and counts[round(phrase.y / 4), int(phrase.text) - page] >= 2


def _margin_rows(page: list[Phrase], height: float, body_size: float) -> Iterator[Row]:
    """Yield up to two lines at either end of the page that stand apart from its body."""
    rows = rows_of(page)
    if len(rows) > 1 and rows[-1][0].y < (1 - _MARGIN) * height and len(rows[-1]) == 1:
        is_apart = rows[-1][0].y - rows[-2][0].y > 1.9 * body_size
        if is_apart and rows[-1][0].text.isdecimal():  # a printed web page may end early
            yield rows[-1]
    for from_edge in (rows, rows[::-1]):
        for count in (1, 2):
            outer, inner = from_edge[:count], from_edge[count : count + 1]
            if not inner or _MARGIN * height < outer[-1][0].y < (1 - _MARGIN) * height:
                break
            if abs(inner[0][0].y - outer[-1][0].y) > 1.9 * body_size:
                # The headings of a table are repeated too, and line up with the row below.
                is_table = len(outer[-1]) == len(inner[0]) > 1 and all(
                    a.left < b.right and b.left < a.right
                    for a, b in zip(outer[-1], inner[0], strict=True)
                )
                yield from (r for r in outer if r[0].size < 1.15 * body_size and not is_table)
                break


def _keys(row: Row, page: int) -> Iterator[Key]:
    """Yield the keys by which a row is recognised on other pages."""
    text, height = text_of(row), round(row[0].y / 4)
    yield height, "i" if re.fullmatch("[ivx]+", text) else text
    for number in re.findall(r"(?<![\w.,])\d{1,4}(?![\w.,])", text):
        if abs(int(number) - page) < 50 or number == text:
            yield 0 if number == text else height, int(number) - page
