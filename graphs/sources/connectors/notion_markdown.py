"""Notion's flavour of Markdown, in which each line is a block, turned into the ordinary kind."""

import re
from collections.abc import Iterator
from typing import Any

from graphs.text.rows import markdown_table

_ID = re.compile(r"[\da-f]{32}$")
_CHILD = re.compile(r'^\t*<(page|database) url="([^"]+)"', re.MULTILINE)
_FENCE = re.compile(r"^(\t*)(```.*?^\1```)[ \t]*$", re.MULTILINE | re.DOTALL)
_TABLE = re.compile(r"<table\b([^>]*)>(.*?)</table>", re.DOTALL)
_CELL = re.compile(r"<td\b[^>]*>(.*?)</td>", re.DOTALL)
_LIST_ITEM = re.compile(r"(?:-|\d+\.) ")
_ATTRIBUTES = re.compile(r' ?(?<!\\)\{(?:[\w-]+="[^"]*" ?)+\}$')
_DATE = re.compile(r'<mention-date start="([^"]*)"(?:[^>]*? end="([^"]*)")?[^>]*>')
_LINKED = re.compile(
    r'<(page|database|mention-page|mention-database) url="([^"]*)"[^>]*>(.+?)</\1>'
)
_TAG = re.compile(r"(?<!\\)</?(?!br>)[a-z][\w-]*(?: [^<>]*)?/?>")
_CODE = re.compile(r"((?<!\\)`[^`]*`)")


def id_in(link: str) -> str:
    """Return the id in a link to a page or database, or in an id with dashes, or else ""."""
    found = _ID.search(re.split(r"[?#]", link)[0].rstrip("/}").replace("-", "").lower())
    return found[0] if found else ""


def children_in(markdown: str) -> list[tuple[str, str]]:
    """Return the kind and id of each page or database that stands as a block."""
    blocks = _CHILD.findall(_FENCE.sub("", markdown))
    return [(kind, id_in(url)) for kind, url in blocks if id_in(url)]


def plain(spans: list[dict[str, Any]]) -> str:
    return "".join(span["plain_text"] for span in spans)


def page_text(title: str, page: dict[str, Any], markdown: str) -> str:
    """Return a page as Markdown, opening with its properties if it is a database's row."""
    values = {name: _value(each) for name, each in page["properties"].items()}
    properties = "\n".join(f"- {name}: {value}" for name, value in values.items() if value)
    blocks = [f"# {title}", properties]
    pieces = _FENCE.split(markdown)  # text, a fence's indent, its code, text, and so on
    for at in range(0, len(pieces), 3):
        blocks += _blocks(pieces[at])
        if at + 2 < len(pieces):
            blocks.append(pieces[at + 2].replace(f"\n{pieces[at + 1]}", "\n"))
    return "\n\n".join(filter(None, blocks))


def _blocks(markdown: str) -> Iterator[str]:
    pieces = _TABLE.split(markdown)  # text, a table's attributes, its rows, text, and so on
    for at in range(0, len(pieces), 3):
        yield from _paragraphs(pieces[at])
        if at + 2 < len(pieces):
            yield _table(pieces[at + 2], has_header='header-row="true"' in pieces[at + 1])


def _paragraphs(markdown: str) -> list[str]:
    """Turn lines into paragraphs. Tabs nest any block, but here only a list may be indented."""
    paragraphs: list[str] = []
    open_items: list[int] = []  # the depths of the list items that a line may lie in
    in_callout = False
    for line in markdown.split("\n"):
        depth = len(line) - len(line.lstrip("\t"))
        in_callout = (in_callout or "<callout" in line) and "</callout>" not in line
        if not (text := _inline(line)):
            continue
        was_in_list, open_items = bool(open_items), [d for d in open_items if d < depth]
        text = "    " * len(open_items) + text
        if _LIST_ITEM.match(text.lstrip()):
            open_items.append(depth)
        if was_in_list and open_items:
            paragraphs[-1] += f"\n{text}"
        else:
            paragraphs.append(f"> {text}" if in_callout and not open_items else text)
    return paragraphs


def _table(body: str, *, has_header: bool) -> str:
    rows = []
    for row in body.split("</tr>"):
        if cells := _CELL.findall(row):
            rows.append([_inline(" ".join(cell.split())).replace("\\|", "|") for cell in cells])
    if not rows:
        return ""
    header = rows.pop(0) if has_header else [""] * len(rows[0])
    return markdown_table(header, rows)


def _inline(line: str) -> str:
    """Return a line without Notion's tags and attributes. Code stays as it is."""
    parts = _CODE.split(_ATTRIBUTES.sub("", line.strip()))
    for at in range(0, len(parts), 2):
        text = _DATE.sub(lambda date: " to ".join(filter(None, date.groups())), parts[at])
        text = _LINKED.sub(lambda link: f"[{link[3]}]({link[2].strip('{}')})", text)
        parts[at] = _TAG.sub("", text)
    return "".join(parts).strip()


def _value(item: Any) -> str:
    """Return a property's value in words. Relations and the title give none."""
    match item:
        case None | {"type": "title" | "relation" | "button"}:
            return ""
        case bool():
            return "yes" if item else "no"
        case {"type": "rich_text", "rich_text": spans}:
            return plain(spans)
        case list():
            return ", ".join(filter(None, map(_value, item)))
        case {"name": name}:
            return str(name or "")
        case {"start": start}:
            return " to ".join(filter(None, (start, item.get("end"))))
        case {"prefix": prefix, "number": number}:
            return f"{prefix}-{number}" if prefix else str(number)
        case dict():
            return _value(item.get(item.get("type", "")))
    return str(item)
