"""What a worksheet's XML says about its cells, apart from their values.

A parser takes seconds for a million cells, so the XML is searched as an array of bytes.
"""

import re
from collections.abc import Iterable
from html import unescape
from typing import Any

import numpy as np
from lxml import etree
from numpy.typing import NDArray

from graphs.reading.inline import Shift, TextRun, join_runs
from graphs.reading.sheets.sheet import Formula, Integers, Place

PARSER = etree.XMLParser(resolve_entities=False)
ON = ("1", "true")
_SHIFTS: dict[str, Shift] = {"superscript": "raised", "subscript": "lowered"}
_FORMULA = re.compile(rb'<f\b(?:[^>]*? si="(\d+)")?[^>]*?(?:/>|>([^<]*)</f>)')
_DIGITS, _LETTERS = b"0123456789", b"ABCDEFGHIJKLMNOPQRSTUVWXYZ"


class Markup:
    """A worksheet's XML. `_tags` has the offset of each tag, and elements are places in that."""

    def __init__(self, xml: bytes) -> None:
        if prefix := re.search(rb"<(\w+:)worksheet\b", xml[:2000]):
            xml = xml.replace(b"<" + prefix[1], b"<").replace(b"</" + prefix[1], b"</")
            xml = xml.replace(b"xmlns:" + prefix[1][:-1] + b"=", b"xmlns=", 1)
        self._xml, self._bytes = xml, np.frombuffer(xml, np.uint8)
        self._tags = np.flatnonzero(self._bytes == ord("<"))
        self._initials = self._bytes[1:][self._tags]
        self._cells, self._lines = self._elements(b"c"), self._elements(b"row")

        # A row or cell that does not give its place follows the one before it.
        numbers = self._numerals(self._attribute(b"r", self._lines), _DIGITS, 0)
        self._line_rows = _counted_on(numbers, np.array([0])) - 1
        firsts = np.searchsorted(self._cells, self._lines)
        letters = self._numerals(self._attribute(b"r", self._cells), _LETTERS, 1)
        self._rows = np.repeat(self._line_rows, np.diff(firsts, append=len(self._cells)))
        self._columns = _counted_on(letters, firsts) - 1

    @property
    def may_have_errors(self) -> bool:
        return b"#" in self._xml

    def filled(self) -> tuple[Integers, Integers]:
        """Return the row and the column of each cell that holds anything."""
        is_filled = np.isin(self._initials[self._cells + 1], list(b"vfi"))
        return self._rows[is_filled], self._columns[is_filled]

    def without(self, places: Iterable[Place]) -> bytes:
        """Return the XML with these cells emptied."""
        xml = bytearray(self._xml)
        for row, column in places:
            for tag in self._cells[(self._rows == row) & (self._columns == column)]:
                start = self._xml.index(b">", self._tags[tag])
                end = self._xml.index(b"</c>", start) + len(b"</c>")
                xml[start:end] = b"/>".ljust(end - start)
        return bytes(xml)

    def style_ids(self, height: int, width: int) -> NDArray[np.int32]:
        ids = np.zeros((height + 1, width + 1), np.int32)  # the edge takes all that lies outside
        numbers = self._numerals(self._attribute(b"s", self._cells), _DIGITS, 0)
        ids[self._rows.clip(max=height), self._columns.clip(max=width)] = numbers
        return ids[:height, :width]

    def hidden_rows(self) -> set[int]:
        flags = self._bytes[self._attribute(b"hidden", self._lines)]
        return set(self._line_rows[np.isin(flags, list(b"1t"))].tolist())

    def formulas(self) -> dict[Place, Formula]:
        starts = self._tags[self._elements(b"f")].tolist()
        formulas: dict[Place, Formula] = {}
        shared: dict[bytes, Formula] = {}
        for start, place in zip(starts, self._places(starts), strict=True):
            if not (found := _FORMULA.match(self._xml, start)):
                continue
            group, text = found[1], found[2] or b""
            formulas[place] = shared.get(group) or Formula(unescape(text.decode()), *place)
            if group:
                shared[group] = formulas[place]
        return formulas

    def empty_results(self) -> list[Place]:
        """Return the formulas that were calculated, and gave ""."""
        found = re.finditer(rb't="str"[^>]*><f[^<]*(?:</f>)?<v ?(?:/>|></v>)', self._xml)
        return self._places([each.start() for each in found])

    def rich(self, shared: dict[int, str]) -> dict[Place, str]:
        """Return the texts that are partly struck out, raised or lowered."""
        texts = {}
        if shared:
            for found in re.finditer(rb't="s"[^>]*><v>(\d+)<', self._xml):
                if int(found[1]) in shared:
                    texts[found.start()] = shared[int(found[1])]
        if len(self._elements(b"r")):
            for found in re.finditer(rb"(?s)<is><r>.*?</is>", self._xml):
                texts[found.start()] = rich_text(etree.fromstring(found[0], PARSER))
        return dict(zip(self._places(list(texts)), texts.values(), strict=True))

    def outline(self) -> Any:
        """Return the parsed XML without its cells."""
        start, end = self._xml.index(b"<sheetData"), self._xml.rindex(b"</sheetData>")
        return etree.fromstring(self._xml[:start] + b"<sheetData>" + self._xml[end:], PARSER)

    def _places(self, offsets: list[int]) -> list[Place]:
        """Return the cell that each offset in the XML lies in."""
        cells = np.searchsorted(self._tags[self._cells], offsets) - 1
        return list(zip(self._rows[cells].tolist(), self._columns[cells].tolist(), strict=True))

    def _elements(self, name: bytes) -> Integers:
        """Return the tags that have this name."""
        found = np.flatnonzero(self._initials == name[0])
        for offset, byte in enumerate(name[1:], 2):
            found = found[self._bytes[offset:][self._tags[found]] == byte]
        return found[self._bytes[len(name) + 1 :][self._tags[found]] < ord("?")]

    def _attribute(self, name: bytes, elements: Integers) -> Integers:
        """Return the offset of an attribute's value in each element, or 0 where it has none."""
        word, tags = b" " + name + b"=", self._tags[elements]
        starts = tags + (2 if elements is self._cells else 4)
        if len(self._spelling(word, starts)) == len(starts):  # it is the first in each element
            return starts + len(word) + 1
        found = self._spelling(word, np.flatnonzero(self._bytes[1 : -len(word)] == name[0]))
        owners = np.searchsorted(tags, found) - 1
        is_own = (owners >= 0) & (found < self._tags[elements[owners] + 1])
        starts = np.zeros(len(elements), np.int64)
        starts[owners[is_own]] = found[is_own] + len(word) + 1
        return starts

    def _spelling(self, word: bytes, starts: Integers) -> Integers:
        """Return those of the offsets at which the word stands."""
        for offset, byte in enumerate(word):
            starts = starts[self._bytes[offset:][starts] == byte]
        return starts

    def _numerals(self, starts: Integers, digits: bytes, lowest: int) -> Integers:
        """Return the number at each offset, or 0. `lowest` is the value of the first digit."""
        numbers, going = np.zeros(len(starts), np.int64), np.flatnonzero(starts)
        for offset in range(8):
            values = self._bytes[offset:][starts[going]] - np.uint8(digits[0])
            is_digit = values < len(digits)
            going = going[is_digit]
            numbers[going] = numbers[going] * len(digits) + values[is_digit] + lowest
        return numbers


def rich_text(string: Any) -> str:
    """Return a string of several runs, with marks for those struck out, raised or lowered."""

    def run(element: Any) -> TextRun:
        shift = "".join(each.get("val") for each in element.iter("{*}vertAlign"))
        return TextRun(
            element.findtext("{*}t", ""), is_on(element, "strike"), _SHIFTS.get(shift, "")
        )

    return join_runs(map(run, string.iterfind("{*}r")))


def is_on(element: Any, name: str) -> bool:
    return any(each.get("val", "1") in ON for each in element.iter("{*}" + name))


def _counted_on(numbers: Integers, firsts: Integers) -> Integers:
    """Replace each 0 with one more than the number before it, or with 1 where a count starts."""
    if numbers.all():
        return numbers
    firsts = firsts[firsts < len(numbers)]
    numbers[firsts] = numbers[firsts].clip(min=1)
    places = np.arange(len(numbers))
    last_given = np.maximum.accumulate(np.where(numbers > 0, places, 0))
    counted: Integers = numbers[last_given] + places - last_given
    return counted
