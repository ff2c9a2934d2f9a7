"""Reads icons, which in a table or a list often stand for yes or no."""

import re
from typing import Literal

from lxml.html import HtmlElement

Place = Literal["cell", "item", "box", "prose", "link"]
"""What an icon stands in, which decides whether it says anything."""

_PLACES: dict[str, Place] = {"a": "link", "div": "box", "td": "box", "p": "prose"}
_PLACES |= dict.fromkeys(("li", "dd", "listitem", "cell", "gridcell"), "item")
_ICON_TAGS = {"svg", "img", "i", "span", "div"}
_MAX_WRAPPERS = 3
_MAX_NAME_CHARS = 40  # outside a table, a longer name describes a picture
_MAX_CLASS_CHARS = 60
# What icon sets and their files call a tick and a cross, as in fa-check-circle or cross.svg.
_MARK = re.compile(
    r"(?:[a-z]+[-_])?(?:(?P<tick>check|tick|ok|yes)|cross|times|x|close|remove|no)"
    r"(?:[-_]?(?:mark|circle|square|lg))?(?:\.(?:svg|png|gif|webp))?"
)


def place_within(element: HtmlElement, around: Place) -> Place:
    """Return the place of the icons inside an element, which itself stands in `around`."""
    own = _PLACES.get(element.get("role", "")) or _PLACES.get(element.tag, around)
    return around if around in ("cell", "item", "link") and own != "link" else own


def icon_name(element: HtmlElement) -> str:
    """Return the accessible name of an element that shows no text, or else nothing."""
    tag = element.tag
    if not (tag in _ICON_TAGS or "-" in tag or element.get("role") == "img"):
        return ""
    inner = element.findtext("title") if tag == "svg" else element.get("alt")
    name = element.get("aria-label") or inner or element.get("title")
    if not name or not _shows_no_text(element):
        return ""
    is_tooltip = tag != "svg" and not (inner or element.get("aria-label"))
    if is_tooltip and any(map(icon_name, element)):
        return ""  # a tooltip around an icon that has a name of its own
    return " ".join(name.split())


def tick_or_cross(element: HtmlElement) -> str:
    """Return the mark that an icon without a name is known to draw, by its class or its file."""
    if element.tag not in ("svg", "img", "i", "span") or not _shows_no_text(element):
        return ""
    used = element.find("use") if element.tag == "svg" else None
    address = element.get("src") if used is None else used.get("href") or used.get("xlink:href")
    names = [*element.get("class", "").split(), re.split("[/#]", address or "")[-1]]
    mark = next(filter(None, (_MARK.fullmatch(name.lower()) for name in names)), None)
    if not mark:
        return ""
    return "✓" if mark["tick"] else "✗"


def icon_class(element: HtmlElement) -> str:
    """Describe an icon without a name by its classes, so that its cell does not seem empty."""
    classes = " ".join(element.get("class", "").split())[:_MAX_CLASS_CHARS]
    is_icon = element.tag == "svg" or (element.tag == "i" and classes and _shows_no_text(element))
    if not is_icon:
        return ""
    return f"(icon: {classes})" if classes else "(icon)"


def is_meaningful(icon: HtmlElement, name: str, place: Place, *, opens_line: bool) -> bool:
    """Return True if an icon says something about the words beside it, and is no ornament."""
    if icon.get("aria-hidden") == "true" or icon.get("role") in ("presentation", "none", "button"):
        return False
    is_mark = place == "item" or (place == "box" and opens_line and icon.tag not in ("img", "div"))
    return place == "cell" or (is_mark and len(name) <= _MAX_NAME_CHARS)


def _shows_no_text(element: HtmlElement, depth: int = 0) -> bool:
    if element.tag == "svg":
        return True
    if depth > _MAX_WRAPPERS or element.tag in ("input", "select") or (element.text or "").strip():
        return False
    return all(not (e.tail or "").strip() and _shows_no_text(e, depth + 1) for e in element)
