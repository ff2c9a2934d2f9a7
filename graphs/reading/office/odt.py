"""Reads an OpenDocument text, by rewriting it as HTML."""

import io
import zipfile
from html import escape
from typing import Any

from lxml import etree

from graphs.reading.details import best_title, iso_date, title_heading
from graphs.reading.equations import equation
from graphs.reading.html.reader import read_html
from graphs.reading.inline import is_blacked_out
from graphs.reading.layout import REDACTED, Document

Element = Any  # of lxml

_UNSHOWN = {"annotation", "tracked-changes", "covered-table-cell", "forms", "desc", "title"}
_UNSHOWN |= {"table-of-content-source", "binary-data"}
_TAGS = {"table": "table", "table-row": "tr", "table-header-rows": "thead", "list-item": "li"}
_SIGNS = {"s": " ", "tab": " ", "line-break": "<br>"}


def read_odt(data: bytes) -> Document:
    with zipfile.ZipFile(io.BytesIO(data)) as package:
        converter = _Converter(package)
        text = read_html(converter.html(converter.content.find("{*}body"))).text
        meta = _part(package, "meta.xml")
    shown = title_heading(text)
    return Document(
        shown if converter.has_title else best_title(meta.findtext(".//{*}title"), shown, text),
        text,
        meta.findtext(".//{*}initial-creator") or meta.findtext(".//{*}creator", ""),
        iso_date(meta.findtext(".//{*}date"), meta.findtext(".//{*}creation-date")),
    )


class _Converter:
    def __init__(self, package: zipfile.ZipFile) -> None:
        self._package, self.content = package, _part(package, "content.xml")
        self.has_title = False
        roots = (_part(package, "styles.xml"), self.content)
        self._named = {  # what the text refers to by name or id
            _attributes(each).get("name") or _attributes(each).get("id"): each
            for root in roots
            for each in root.iter("{*}style", "{*}list-style", "{*}changed-region", "{*}checkbox")
        }
        self._notes: list[str] = []  # to follow the paragraph being read
        self._lists: list[str] = []  # the styles of the open lists
        self._next_numbers: dict[tuple[str, int], int] = {}  # by a list's style and depth

    def html(self, element: Element) -> str:
        name, own = etree.QName(element).localname, _attributes(element)
        if name in _UNSHOWN or own.get("display") == "none":
            return ""
        if name == "list":
            return self._list(element, own)
        if (special := self._special(name, element, own)) is not None:
            return special
        inner, style = self._inner(element), self._style(own.get("style-name", ""))
        if name in ("p", "h"):
            tag = self._paragraph_tag(name, own, style)
            notes, self._notes = self._notes, []
            return f"<{tag}>{_styled(inner, style)}</{tag}>{''.join(notes)}"
        if name == "span":
            return _styled(inner, style)
        if name == "a":
            return f'<a href="{escape(own.get("href", ""))}">{inner}</a>'
        if name == "table-cell":
            spans = (int(own.get(f"number-{each}-spanned", 1)) for each in ("columns", "rows"))
            cell = "<td colspan={} rowspan={}>{}</td>".format(*spans, inner)
            return cell * min(int(own.get("number-columns-repeated", 1)), 100)
        return f"<{_TAGS[name]}>{inner}</{_TAGS[name]}>" if name in _TAGS else inner

    def _paragraph_tag(self, name: str, own: dict[str, str], style: dict[str, str]) -> str:
        """Return `p`, or `h1` to `h6`. Below a title, every heading is a level deeper."""
        if "Title" in style:
            self.has_title = True
            return "h1"
        level = int(own.get("outline-level", 1)) + self.has_title
        return f"h{min(level, 6)}" if name == "h" else "p"

    def _special(self, name: str, element: Element, own: dict[str, str]) -> str | None:
        """Return the HTML for a note, deletion, tick box, formula or space, or else None."""
        if name == "note":
            mark = escape(element.findtext("{*}note-citation", ""))
            words = " ".join(map(self._inner, element.iterfind("{*}note-body/*")))
            self._notes.append(f"<p>[note {mark}] {words}</p>")
            return f"<a role=doc-noteref>{mark}</a>"
        if name == "change" and (region := self._named.get(own.get("change-id"))) is not None:
            return f"<s>{' '.join(map(self._inner, region.iterfind('{*}deletion/{*}p')))}</s>"
        if name == "control" and (box := self._named.get(own.get("control"))) is not None:
            return " [x] " if _attributes(box).get("current-state") == "checked" else " [ ] "
        if name == "fieldmark" and own.get("type", "").endswith("FORMCHECKBOX"):
            is_ticked = {"name": "Checkbox_Checked", "value": "true"} in map(_attributes, element)
            return " [x] " if is_ticked else " [ ] "
        if name == "object":
            part = _part(self._package, f"{own.get('href', '').removeprefix('./')}/content.xml")
            return escape(equation(part)) if part.tag.endswith("}math") else ""
        return _SIGNS.get(name)

    def _inner(self, element: Element) -> str:
        children = (self.html(child) + escape(child.tail or "") for child in element)
        return escape(element.text or "") + "".join(children)

    def _list(self, element: Element, own: dict[str, str]) -> str:
        self._lists.append(own.get("style-name") or "".join(self._lists[-1:]))
        levels = [*self._named.get(self._lists[-1], ())][len(self._lists) - 1 :]
        level = _attributes(levels[0]) if levels else {}
        tag = "ol" if level.get("num-format") else "ul"
        margin = levels[0].find(".//{*}list-level-label-alignment") if levels else None
        indent = "" if margin is None else _attributes(margin).get("margin-left", "")
        key = self._lists[-1], len(self._lists)
        goes_on = "continue-list" in own or own.get("continue-numbering") == "true"
        start = int(level.get("start-value", 1))
        if goes_on:
            start = self._next_numbers.get(key, start)
        self._next_numbers[key] = start + len(element.findall("{*}list-item"))
        inner = self._inner(element)
        self._lists.pop()
        settings = f'type="{escape(level.get("num-format", ""))}" data-indent="{escape(indent)}"'
        return f"<{tag} start={start} {settings}>{inner}</{tag}>"

    def _style(self, name: str, depth: int = 0) -> dict[str, str]:
        """Return a style's text properties, inherited ones included.

        Its own name and those of its ancestors are keys too.
        """
        if (style := self._named.get(name)) is None or depth > 20:
            return {}
        inherited = self._style(_attributes(style).get("parent-style-name", ""), depth + 1)
        own = style.find("{*}text-properties")
        return inherited | {name: ""} | ({} if own is None else _attributes(own))


def _styled(html: str, style: dict[str, str]) -> str:
    if style.get("display") == "none":
        return ""
    ink, ground = (style.get(name, "#000000")[1:] for name in ("color", "background-color"))
    if "background-color" in style and is_blacked_out(ink, ground):
        return REDACTED
    css = [f"font-family:{style['font-name']}"] if "font-name" in style else []
    if style.get("text-line-through-style", "none") != "none":
        css.append("text-decoration:line-through")
    position = style.get("text-position", "0")
    if not position.startswith("0"):
        css.append(f"vertical-align:{'sub' if position.startswith(('sub', '-')) else 'super'}")
    return f'<span style="{escape(";".join(css))}">{html}</span>' if css else html


def _attributes(element: Element) -> dict[str, str]:
    """Return an element's attributes without their namespaces."""
    return {name.rpartition("}")[2]: value for name, value in element.items()}


def _part(package: zipfile.ZipFile, name: str) -> Element:
    """Parse a part of the package. A missing one is an empty element."""
    parser = etree.XMLParser(resolve_entities=False, remove_comments=True, remove_pis=True)
    return etree.fromstring(package.read(name) if name in package.namelist() else b"<a/>", parser)
