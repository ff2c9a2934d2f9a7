"""Finds the rows of totals, which would count everything twice.

A row is a total because it adds up other rows. Small numbers add up by chance, so the fewer rows
and columns agree, the more its label must also set it apart. A label alone is never enough: a firm
may be called Total.
"""

import re
from collections import Counter
from collections.abc import Sequence
from decimal import Decimal
from functools import cache
from operator import add
from typing import NamedTuple

from graphs.reading.sheets.cells import folded, read_amount
from graphs.tools.tables.table import Row, Table

_WORDS = (
    "(?:grand |sub ?)?totals?|sum|(?:gesamt|zwischen)?summe|gesamt|insgesamt|totale|totaal|totalt"
    "|sous total|total général|total general|suma|summa|soma|razem|celkem|toplam|итого|всего"
    "|合计|总计|小计|合計|総計|總計|小計|합계|average|mean|avg"
)
_TOTAL_WORD = re.compile(rf"\b(?:{_WORDS})\b")
_SECTIONS_TRIED = 30
_MOST_COLUMNS = 12
_ZERO = Decimal(0)
Sums = tuple[Decimal, ...]


class _Entry(NamedTuple):
    line: int
    label: str  # its first words, folded
    values: Sums  # 0 for an empty cell
    has_word: bool  # its label speaks of a total
    is_bare: bool  # it lacks the descriptions that the other rows have
    is_unlike: bool  # nothing but its label describes it, and no other label starts the same way


def total_lines(table: Table, numeric: list[int]) -> set[int]:
    """The lines that add up the rows above them, or those below."""
    entries = _entries(table, [i for i in numeric if i < len(table.columns)][:_MOST_COLUMNS])
    found = _adding_up(entries)
    rest = [entry for entry in entries if entry.line not in found]
    if any(entry.has_word or entry.is_bare for entry in rest):
        found |= _adding_up(rest[::-1], marked_only=True)
    # Called just "Total" and describing nothing, it is no record even if its figure is stale.
    return found | {e.line for e in rest if e.is_bare and _TOTAL_WORD.fullmatch(e.label)}


def named_like_totals(rows: Sequence[Row]) -> list[Row]:
    """Rows whose first cell is nothing but a word for a total."""
    return [row for row in rows if _TOTAL_WORD.fullmatch(folded(row.cells[0][:30]))]


def _entries(table: Table, numeric: list[int]) -> list[_Entry]:
    marks = [table.mark_of(index) or table.mark for index in numeric]
    worded = [index for index in range(len(table.columns)) if index not in numeric]
    described = [[cell for index in worded if (cell := row.cells[index])] for row in table.rows]
    usual = Counter(map(len, described)).most_common(1)[0][0] if described else _ZERO
    # A label may stand in a column of numbers, as under a list of years.
    described = [
        words or [cell for cell in row.cells[:1] if cell and not read_amount(cell)]
        for row, words in zip(table.rows, described, strict=True)
    ]
    fold = cache(folded)  # labels repeat
    labels = [fold(" ".join(words[:2])[:80]) for words in described]
    with_word = set(filter(_TOTAL_WORD.search, set(labels)))
    starts = Counter(label.partition(" ")[0] for label in labels)
    return [
        _Entry(
            row.line,
            label,
            tuple(
                amount.decimal(mark) if (amount := read_amount(row.cells[index])) else _ZERO
                for index, mark in zip(numeric, marks, strict=True)
            ),
            has_word=label in with_word,
            is_bare=len(words) < min(usual, 2),
            is_unlike=len(words) == 1 and starts[label.partition(" ")[0]] == 1,
        )
        for row, words, label in zip(table.rows, described, labels, strict=True)
    ]


def _adding_up(entries: list[_Entry], *, marked_only: bool = False) -> set[int]:
    found: set[int] = set()
    records: list[_Entry] = []
    running: list[Sums] = [(_ZERO,) * len(entries[0].values)] if entries else []
    sections, group = [0], 0  # where a section or a run of one label starts, as places in `records`
    added = Counter(map(_added_words, entries, entries[1:]))
    for entry in entries:
        extra = _added_words(records[-1], entry) if records else ""
        is_marked = entry.has_word or entry.is_bare or bool(extra)
        if is_marked or (entry.is_unlike and not marked_only):
            # With one row above it, "Pen refill" may just cost the same as "Pen".
            is_label = bool(
                _TOTAL_WORD.fullmatch(extra or entry.label) or (extra and added[extra] > 1)
            )
            for start in {0, group, *sections[-_SECTIONS_TRIED:]}:
                members = len(records) - start
                sums = tuple(
                    now - then for now, then in zip(running[-1], running[start], strict=True)
                )
                if is_marked:
                    is_total = members >= 2 - is_label and _is_close(entry, sums, members)
                elif found and entry is entries[-1]:  # after subtotals, a grand total is due
                    is_total = not start and _is_close(entry, sums, members)
                else:
                    is_total = _is_beyond_chance(entry, sums, members, entry is entries[-1])
                if is_total:
                    found.add(entry.line)
                    sections.append(len(records))
                    break
        if entry.line not in found:
            if records and records[-1].label != entry.label:
                group = len(records)
            if entry.has_word:  # perhaps a total of what follows
                sections.append(len(records) + 1)
            records.append(entry)
            running.append(tuple(map(add, running[-1], entry.values)))
    return found


def _added_words(before: _Entry, entry: _Entry) -> str:
    """ "total" for "HR Total" after "HR"."""
    if not before.label or f" {before.label} " not in f" {entry.label} ":
        return ""
    return entry.label.replace(before.label, "", 1).strip()


def _is_close(entry: _Entry, sums: Sums, members: int) -> bool:
    """In any column, and allowing for cells that are shown rounded."""
    pairs = [(value, total) for value, total in zip(entry.values, sums, strict=True) if value]
    if not entry.has_word:
        return bool(pairs) and all(value == total for value, total in pairs)
    if re.search(r"\b(average|mean|avg)\b", entry.label):
        return any(abs(value * members - total) <= abs(total) / 100 for value, total in pairs)
    return any(abs(value - total) <= abs(total) / 1000 for value, total in pairs)


def _is_beyond_chance(entry: _Entry, sums: Sums, members: int, is_last: bool) -> bool:
    filled = [value for value in entry.values if value]
    if not filled or any(v and v != total for v, total in zip(entry.values, sums, strict=True)):
        return False
    digits = sum(
        len(f"{float(abs(value)):.9e}".partition("e")[0].rstrip("0")) - 1 for value in filled
    )
    return members >= 2 and members + digits + 2 * is_last >= 8
