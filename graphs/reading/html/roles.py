"""What an HTML element is for: a menu, a table of data, a filled field, an icon with a meaning."""

import re
from itertools import islice
from typing import Literal

from lxml.html import HtmlElement

from graphs.reading.equations import equation

HEADINGS = {"h1", "h2", "h3", "h4", "h5", "h6"}
_UNSEEN = {"script", "style", "template", "noscript", "svg", "nav", "head", "title"}
_UNSEEN |= {"datalist", "iframe", "rp", "annotation", "annotation-xml"}
_MENU_CLASSES = {"headerlink", "mw-editsection", "navheader", "navfooter", "linenos", "katex-html"}
_CONTENTS_CLASSES = {"toc", "toctree-wrapper", "table-of-contents", "contents"}
_CONTENTS_CLASSES |= {"indextable", "indexdiv", "modindextable"}
_NOTE_CLASSES = {"footnote-reference", "footnote-ref", "footnote"}
_AROUND_ARTICLE = re.compile(
    r"(?:cookie|consent|newsletter|share|social|related|advert)s?(?:[-_](?:banner|bar|box|buttons"
    r"|notice|posts|articles|links|signup))|comments(?:-area|-section)?|advertisement|ads?"
)
_CALLOUTS = {"note", "tip", "hint", "warning", "caution", "important", "danger"}
_TASK_LISTS = {"inline-task-list", "checklist", "task-list"}
_CHIPS = {"selected-value", "tag", "badge", "label", "chip", "user", "status-macro"}
_LINKS_IN_CONTENTS = 5

Place = Literal["cell", "item", "box", "prose", "link"]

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


def is_skipped(element: HtmlElement) -> bool:
    """Scripts, menus and the signs that only link elsewhere."""
    tag = element.tag
    if tag in _UNSEEN or element.get("role") in ("navigation", "search"):
        return True
    if tag == "button":  # in an accordion, a button holds all the words of a heading
        parent = element.getparent()
        return parent.tag not in HEADINGS or _letters(element) < _letters(parent)
    if tag == "footer" and element.getparent().tag == "body":
        return True
    classes = element.get("class", "").split()
    return not _MENU_CLASSES.isdisjoint(classes) or (tag == "sup" and "reference" in classes)


def is_around_article(element: HtmlElement) -> bool:
    """The same, and a web page's banners, teasers and comments."""
    if element.tag in ("div", "aside", "section", "ul", "ol"):
        # The id of a section is often its heading's words.
        own_id = [] if element.tag == "section" else [element.get("id", "")]
        if any(map(_AROUND_ARTICLE.fullmatch, [*element.get("class", "").split(), *own_id])):
            return True
    return is_skipped(element)


def is_contents(element: HtmlElement) -> bool:
    """A list that is nearly all links within its own site."""
    is_named = not _CONTENTS_CLASSES.isdisjoint(element.get("class", "").split())
    if not is_named and element.tag not in ("ul", "ol", "dl"):
        return False
    links = [a for a in element.iter("a") if "//" not in a.get("href", "//")]
    if len(links) < (1 if is_named else _LINKS_IN_CONTENTS):
        return False
    return sum(map(_letters, links)) >= (0.4 if is_named else 0.85) * _letters(element)


def is_data_table(table: HtmlElement) -> bool:
    """Not a table that lays out a page, or that numbers the lines of code."""
    if table.get("role") == "presentation" or is_contents(table):
        return False
    if table.find("thead") is not None or table.xpath("(tr | tbody/tr)[1]/th"):
        return True
    inner = table.iterdescendants("table", "h1", "h2", "h3", "pre")
    return next(inner, None) is None and len(list(islice(table.iter("td"), 2))) > 1


def is_callout_title(heading: HtmlElement) -> bool:
    """The "Note" or "Tip" that opens a box. The section around it goes on after the box."""
    box = heading.getparent()
    is_box = box.tag in ("div", "aside", "blockquote") and heading.getprevious() is None
    return is_box and heading.text_content().strip(" \n:!").lower() in _CALLOUTS


def count_heading_rows(rows: list[HtmlElement]) -> int:
    count = 0
    for row in rows:
        tags = [cell.tag for cell in row]
        is_group_name = count and len(tags) == 1
        is_headings = "th" in tags and "td" not in tags[1:] and not is_group_name
        if row.getparent().tag != "thead" and not is_headings:
            break
        count += 1
    return count


def is_note_mark(element: HtmlElement) -> bool:
    if element.tag == "sup":
        parent = element.getparent()
        is_link = element.find("a") is not None or (parent.tag == "a" and not parent.text)
        return is_link and _letters(element) <= 5
    if element.tag != "a":
        return False
    is_named = not _NOTE_CLASSES.isdisjoint(element.get("class", "").split())
    return element.get("role") == "doc-noteref" or (is_named and _letters(element) <= 5)


def anchor_of(heading: HtmlElement) -> str:
    """The id that a link to this heading uses: its own, or that of the section it opens."""
    if own := heading.get("id"):
        return str(own)
    element = heading
    for _ in range(5):
        before = list(islice(element.itersiblings(preceding=True), 5))
        element = element.getparent()
        if element is None or element.tag == "body" or any(len(e) or e.text for e in before):
            break
        if found := element.get("id"):
            return str(found)
    previous = heading.getprevious()
    empty = [previous] if previous is not None and not (len(previous) or previous.text) else []
    names = (e.get("id") or e.get("name") for e in [*heading.iterdescendants("a", "span"), *empty])
    return next(filter(None, names), "")


def control_text(element: HtmlElement, *, in_cell: bool) -> str | None:
    """What a form field or a picture shows, or None for any other element."""
    tag = element.tag
    if tag == "input":
        kind = element.get("type", "text").lower()
        if element.get("role") == "button" or "aria-expanded" in element.attrib:
            return ""  # it opens a menu
        if kind in ("checkbox", "radio"):
            return " [ ] " if element.get("checked") is None else " [x] "
        is_unseen = kind in ("hidden", "password", "submit", "button", "reset", "image", "search")
        return "" if is_unseen else f" {element.get('value', '')} "
    if (is_ticked := _drawn_tick_box(element)) is not None:
        return " [x] " if is_ticked else " [ ] "
    if tag == "select":
        chosen = (option for option in element.iter("option") if "selected" in option.attrib)
        return f" {', '.join(option.text_content() for option in chosen)} "
    if tag in ("textarea", "rt"):
        return f" {element.text_content()} " if tag == "textarea" else f"({element.text_content()})"
    if tag == "math":
        return f" {element.get('alttext') or equation(element)} "
    # In a table, a picture is often the tick or the cross that is the cell's whole value.
    if tag == "img" and in_cell:
        return f" {element.get('alt', '')} "
    return None


def task_mark(item: HtmlElement) -> str:
    """The tick box that a style sheet draws before an item, as in Confluence or a Slack canvas."""
    parent = item.getparent()
    if item.find(".//input") is not None or any(_drawn_tick_box(e) is not None for e in item):
        return ""
    state = item.get("data-checked") or item.get("aria-checked") or parent.get("data-checked")
    if state == "true" or "checked" in item.classes or item.get("data-task-state") == "DONE":
        return "[x] "
    is_task = state or "unchecked" in item.classes or item.get("data-task-state")
    return "[ ] " if is_task or not _TASK_LISTS.isdisjoint(parent.classes) else ""


def is_next_label(element: HtmlElement) -> bool:
    """One of several chips in a row, which only their borders keep apart."""
    before = element.getprevious()
    return element.tag == "span" and not before.tail and not _CHIPS.isdisjoint(element.classes)


def _drawn_tick_box(element: HtmlElement) -> bool | None:
    """Whether a box that is no form field is ticked, or None for any other element."""
    if len(element) or (element.text or "").strip():
        return None
    if element.get("role") in ("checkbox", "radio", "switch"):
        return bool(element.get("aria-checked") == "true")
    classes = element.get("class", "").split()
    return "checkbox-on" in classes or "checked" in classes if "checkbox" in classes else None


def _letters(element: HtmlElement) -> int:
    return len("".join(element.text_content().split()))


def place_within(element: HtmlElement, around: Place) -> Place:
    """What the icons inside an element stand in."""
    own = _PLACES.get(element.get("role", "")) or _PLACES.get(element.tag, around)
    return around if around in ("cell", "item", "link") and own != "link" else own


def icon_name(element: HtmlElement) -> str:
    """The accessible name of an element that shows no text, or else nothing."""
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
    """The mark that an icon without a name is known to draw, by its class or its file."""
    if element.tag not in ("svg", "img", "i", "span") or not _shows_no_text(element):
        return ""
    used = element.find("use") if element.tag == "svg" else None
    address = element.get("src") if used is None else used.get("href") or used.get("xlink:href")
    names = [*element.get("class", "").split(), re.split("[/#]", address or "")[-1]]
    mark = next(filter(None, (_MARK.fullmatch(name.lower()) for name in names)), None)
    return ("✓" if mark["tick"] else "✗") if mark else ""


def icon_class(element: HtmlElement) -> str:
    """All that there is to tell an icon without a name from an empty cell."""
    classes = " ".join(element.get("class", "").split())[:_MAX_CLASS_CHARS]
    is_icon = element.tag == "svg" or (element.tag == "i" and classes and _shows_no_text(element))
    return (f"(icon: {classes})" if classes else "(icon)") if is_icon else ""


def is_meaningful(icon: HtmlElement, name: str, place: Place, *, opens_line: bool) -> bool:
    """Whether an icon says something about the words beside it, and is no ornament."""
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
