"""Finds the formatting that a Word paragraph inherits, and the numbers that Word puts before it."""

import re
from collections import defaultdict
from typing import Any

W = "{http://schemas.openxmlformats.org/wordprocessingml/2006/main}"

Element = Any  # of lxml
Properties = dict[str, str]

# The properties whose value is not in `w:val`.
_VALUE_IN = {"rFonts": ("ascii", "hAnsi", "asciiTheme"), "shd": ("fill",), "ind": ("left", "start")}
_ROMAN = (
    *((1000, "m"), (900, "cm"), (500, "d"), (400, "cd"), (100, "c"), (90, "xc"), (50, "l")),
    *((40, "xl"), (10, "x"), (9, "ix"), (5, "v"), (4, "iv"), (1, "i")),
)


def value_of(parent: Element | None, path: str, default: str = "") -> str:
    """Return the `w:val` of the element at a path such as "tcPr/gridSpan"."""
    found = None if parent is None else parent.find(W + path.replace("/", "/" + W))
    return default if found is None else str(found.get(W + "val", "true"))


def is_on(properties: Properties, name: str) -> bool:
    return properties.get(name, "0") not in ("0", "false", "off")


class WordStyles:
    def __init__(self, styles: Element) -> None:
        self._elements = {style.get(W + "styleId"): style for style in styles.iter(W + "style")}
        self._resolved: dict[str, Properties] = {}

    def of(self, element: Element, holder: str) -> Properties:
        """Return the properties in an element's `pPr` or `rPr`, over those of its style."""
        own = properties_in(element.find(W + holder))
        return self._named(own.get("pStyle") or own.get("rStyle", "")) | own

    def _named(self, style_id: str) -> Properties:
        if style_id not in self._resolved:
            self._resolved[style_id] = {}  # ends a circle of styles based on each other
            if (style := self._elements.get(style_id)) is not None:
                self._resolved[style_id] = {
                    **self._named(value_of(style, "basedOn")),
                    **properties_in(style.find(W + "pPr")),
                    **properties_in(style.find(W + "rPr")),
                    "name": value_of(style, "name").lower(),
                }
        return self._resolved[style_id]


class ListNumbering:
    """Counts list items, since "clause 4.2" is nowhere in a file's text."""

    def __init__(self, numbering: Element | None) -> None:
        self._lists: dict[str, tuple[str, dict[int, Element]]] = {}
        self._restarts: dict[tuple[str, int], int] = {}
        self._counts: dict[str, dict[int, int]] = defaultdict(dict)
        if numbering is None:
            return
        shapes = {a.get(W + "abstractNumId"): a for a in numbering.iterfind(W + "abstractNum")}
        for used in numbering.iterfind(W + "num"):
            shape, list_id = value_of(used, "abstractNumId"), used.get(W + "numId")
            defined = [*shapes.get(shape, used).iter(W + "lvl"), *used.iter(W + "lvl")]
            self._lists[list_id] = (shape, {int(lvl.get(W + "ilvl")): lvl for lvl in defined})
            for override in used.iterfind(W + "lvlOverride"):
                if start := value_of(override, "startOverride"):
                    self._restarts[list_id, int(override.get(W + "ilvl"))] = int(start)

    def position(self, paragraph: Properties) -> float:
        """Return how far in a list item stands. "List Bullet 2" is a separate list, further in."""
        depth = int(paragraph.get("ilvl", 0))
        level = self._lists[paragraph["numId"]][1][depth]
        indent = paragraph.get("ind") or properties_in(level.find(W + "pPr")).get("ind", "")
        return depth * 100_000 + (int(indent) if indent.isdecimal() else 0)

    def next_label(self, paragraph: Properties) -> str:
        """Count a paragraph, and return its label, such as "4.2 ". Outside a list it has none."""
        list_id, depth = paragraph.get("numId", ""), int(paragraph.get("ilvl", 0))
        shape, levels = self._lists.get(list_id, ("", {}))
        if depth not in levels:
            return ""
        if value_of(levels[depth], "numFmt") == "bullet":
            return "- "
        counts = self._counts[shape]
        for deeper in [level for level in counts if level > depth]:
            del counts[deeper]
        following = counts.get(depth, _start(levels[depth]) - 1) + 1
        counts[depth] = self._restarts.pop((list_id, depth), following)

        def number(found: re.Match[str]) -> str:
            level = int(found[1]) - 1
            count = counts.setdefault(level, _start(levels.get(level)))
            return _numeral(count, value_of(levels.get(level), "numFmt"))

        label = re.sub(r"%(\d)", number, value_of(levels[depth], "lvlText"))
        return f"{label} ".lstrip()


def properties_in(holder: Element | None) -> Properties:
    if holder is None:
        return {}
    settings = [*holder, *holder.iterfind(f"{W}numPr/*")]
    found = {}
    for item in settings:
        name = str(item.tag).removeprefix(W)
        if name in _VALUE_IN:
            values = (item.get(W + attribute) for attribute in _VALUE_IN[name])
            value = next(filter(None, values), "")
        else:
            value = item.get(W + "val", "true")
        if value:
            found[name] = value
    return found


def _start(level: Element | None) -> int:
    return int(value_of(level, "start", "1"))


def _numeral(count: int, form: str) -> str:
    text = str(count)
    if form.endswith("Letter") and 0 < count < 1000:
        text = chr(ord("a") + (count - 1) % 26) * ((count - 1) // 26 + 1)
    elif form.endswith("Roman") and 0 < count < 4000:
        text = ""
        for worth, letters in _ROMAN:
            times, count = divmod(count, worth)
            text += letters * times
    return text.upper() if form.startswith("upper") else text
