"""Tells what an HTML element is for: a menu, a table of data, a footnote's mark, a filled field."""

import re
from itertools import islice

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


def is_skipped(element: HtmlElement) -> bool:
    """Return True for scripts, menus and the signs that only link elsewhere."""
    tag = element.tag
    if tag in _UNSEEN or element.get("role") in ("navigation", "search"):
        return True
    if tag == "button":  # in an accordion, a button holds all the words of a heading
        parent = element.getparent()
        is_alone_in_heading = parent.tag in HEADINGS and len(parent) == 1
        return not is_alone_in_heading or _letters(element) < _letters(parent)
    if tag == "footer" and element.getparent().tag == "body":
        return True
    classes = element.get("class", "").split()
    return not _MENU_CLASSES.isdisjoint(classes) or (tag == "sup" and "reference" in classes)


def is_around_article(element: HtmlElement) -> bool:
    """Return True for a web page's banners, teasers and comments, and for all that is skipped."""
    if element.tag in ("div", "aside", "section", "ul", "ol"):
        # The id of a section is often its heading's words.
        own_id = [] if element.tag == "section" else [element.get("id", "")]
        if any(map(_AROUND_ARTICLE.fullmatch, [*element.get("class", "").split(), *own_id])):
            return True
    return is_skipped(element)


def is_contents(element: HtmlElement) -> bool:
    """Return True for a list that is nearly all links within its own site."""
    is_named = not _CONTENTS_CLASSES.isdisjoint(element.get("class", "").split())
    if not is_named and element.tag not in ("ul", "ol", "dl"):
        return False
    links = [a for a in element.iter("a") if "//" not in a.get("href", "//")]
    if len(links) < (1 if is_named else _LINKS_IN_CONTENTS):
        return False
    return sum(map(_letters, links)) >= (0.4 if is_named else 0.85) * _letters(element)


def is_data_table(table: HtmlElement) -> bool:
    """Return True unless the table lays out a page or numbers the lines of code."""
    if table.get("role") == "presentation" or is_contents(table):
        return False
    if table.find("thead") is not None or table.xpath("(tr | tbody/tr)[1]/th"):
        return True
    inner = table.iterdescendants("table", "h1", "h2", "h3", "pre")
    return next(inner, None) is None and len(list(islice(table.iter("td"), 2))) > 1


def is_callout_title(heading: HtmlElement) -> bool:
    """Return True for the "Note" or "Tip" that opens a box, and so starts no section."""
    box = heading.getparent()
    is_box = box.tag in ("div", "aside", "blockquote") and heading.getprevious() is None
    return is_box and heading.text_content().strip(" \n:!").lower() in _CALLOUTS


def count_head_rows(rows: list[HtmlElement]) -> int:
    """Return how many rows at the top of a table are marked up as headings."""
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
    """Return True for the small link that points to a footnote."""
    if element.tag == "sup":
        parent = element.getparent()
        is_link = element.find("a") is not None or (parent.tag == "a" and not parent.text)
        return is_link and _letters(element) <= 5
    if element.tag != "a":
        return False
    is_named = not _NOTE_CLASSES.isdisjoint(element.get("class", "").split())
    return element.get("role") == "doc-noteref" or (is_named and _letters(element) <= 5)


def anchor_of(heading: HtmlElement) -> str:
    """Return the id that a link to this heading uses: its own, or that of the section it opens."""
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
    """Return what a form field, an equation or a picture shows, or None for any other element."""
    tag = element.tag
    if tag == "input":
        kind = element.get("type", "text").lower()
        if element.get("role") == "button" or "aria-expanded" in element.attrib:
            return ""  # it opens a menu
        if kind in ("checkbox", "radio"):
            return " [ ] " if element.get("checked") is None else " [x] "
        is_unseen = kind in ("hidden", "password", "submit", "button", "reset", "image", "search")
        return "" if is_unseen else f" {element.get('value', '')} "
    if box := _drawn_tick_box(element):
        return f" {box} "
    if tag == "select":
        chosen = (option for option in element.iter("option") if "selected" in option.attrib)
        return f" {', '.join(option.text_content() for option in chosen)} "
    if tag == "textarea":
        return f" {element.text_content()} "
    if tag == "rt":  # the pronunciation above a word
        return f"({element.text_content()})"
    if tag == "math":
        return f" {element.get('alttext') or equation(element)} "
    # In a table, a picture is often the tick or the cross that is the cell's whole value.
    if tag == "img" and in_cell:
        return f" {element.get('alt', '')} "
    return None


def task_mark(item: HtmlElement) -> str:
    """Return the tick box that a style sheet draws before an item, as in Confluence."""
    parent = item.getparent()
    if item.find(".//input") is not None or any(map(_drawn_tick_box, item)):
        return ""
    state = item.get("data-checked") or item.get("aria-checked") or parent.get("data-checked")
    if state == "true" or "checked" in item.classes or item.get("data-task-state") == "DONE":
        return "[x] "
    is_task = state or "unchecked" in item.classes or item.get("data-task-state")
    return "[ ] " if is_task or not _TASK_LISTS.isdisjoint(parent.classes) else ""


def is_next_chip(element: HtmlElement) -> bool:
    """Return True for a chip that follows another element with only its border between them."""
    before = element.getprevious()
    return element.tag == "span" and not before.tail and not _CHIPS.isdisjoint(element.classes)


def _drawn_tick_box(element: HtmlElement) -> str:
    """Return `[x]` or `[ ]` for a tick box that is no form field, and nothing for anything else."""
    if len(element) or (element.text or "").strip():
        return ""
    if element.get("role") in ("checkbox", "radio", "switch"):
        return "[x]" if element.get("aria-checked") == "true" else "[ ]"
    classes = element.get("class", "").split()
    if "checkbox" not in classes:
        return ""
    return "[x]" if "checkbox-on" in classes or "checked" in classes else "[ ]"


def _letters(element: HtmlElement) -> int:
    return len("".join(element.text_content().split()))
