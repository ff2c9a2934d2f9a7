"""What a document says about itself: its title, author, date and opening notice."""

import re
import tomllib
from collections.abc import Mapping
from contextlib import suppress
from datetime import date
from itertools import takewhile

import yaml

from graphs.reading.blocks import blocks_of
from graphs.reading.layout import LIST_ITEM, Document, headings_of, join_blocks, paragraph
from graphs.text.sentences import sentence_spans

_FRONT_MATTER = re.compile(
    r"\A\s*(---|\+\+\+) *\n((?:#.*\n|\n)*\w[\w -]*[:=](?s:.*?))\n(?:\1|\.\.\.) *(?:\n|\Z)"
)
_FIELD = re.compile(r"""^(\w[\w -]*?) *[:=] *["']?(.+?)["']?$""", re.MULTILINE)
_AUTHOR_KEYS = ("author", "authors", "owner")
_DATE_KEYS = (
    *("lastmod", "lastmodified", "lastmodifiedat", "modified", "lastupdated", "updated"),
    *("revdate", "date", "created"),
)
# What site generators keep for drawing the page.
_PRESENTATION = re.compile(
    r"title|linktitle|layout|template|slug|(?:u?u)?id|weight|order|permalink|url|alias(?:es)?"
    r"|(?:sidebar|nav|menu|toc|hide|image|icon|redirect|canonical|css|twitter|og|seo).*"
)
_NO_TITLE = re.compile(
    r"untitled.*|\(anonymous\)|about:blank|unknown|title|none|(?:new |word )?document ?\d*"
    r"|(?:powerpoint )?presentation ?\d*|slide ?\d*|microsoft \w+ - .*|(?:\w+:)?[\\/].*"
    r"|.*\.(?:docx?|pptx?|xlsx?|pdf|rtf|txt|od[tps]|indd|qxd|dvi|tex|html?|tmp)|[\da-f-]{16,}",
    re.IGNORECASE,
)
_NO_AUTHOR = re.compile(
    r"\(?anonymous\)?|unknown|admin(?:istrator)?|owner|author|(?:windows |microsoft office )?user"
    r"|python-\w+|openpyxl",
    re.IGNORECASE,
)
_DATE = re.compile(r"(?:D:)?((?:19[89]|20\d)\d)[-/]?(\d\d)[-/]?(\d\d)")
_TEMPLATE_TIMES = {"2013-12-23 23:15", "2013-01-27 09:15", "2013-01-27 09:14"}  # python-docx, -pptx
_SENTENCE = re.compile(r"[^\W\d][.!。]$")
_BEFORE_THE_TEXT = re.compile(r"(?:page|slide) 1|anchor .*|navigation")
_FRONT_CHARS, _NOTICE_CHARS = 200, 400


def true_title(declared: str | None) -> str:
    """A title from a file's properties, unless a program made it up."""
    title = (declared or "").strip()
    return title if re.search(r"[^\W\d_]{2}", title) and not _NO_TITLE.fullmatch(title) else ""


def true_author(declared: str | None) -> str:
    return "" if _NO_AUTHOR.fullmatch(author := (declared or "").strip()) else author


def iso_date(*declared: object) -> str:
    """The first of these that is a date with its year in front."""
    for value in declared:
        if (found := _DATE.match(text := str(value).strip())) and text[:16] not in _TEMPLATE_TIMES:
            with suppress(ValueError):
                return date(*map(int, found.groups())).isoformat()
    return ""


def title_heading(text: str, *, first_wins: bool = False) -> str:
    """The heading that stands over all the others.

    With `first_wins`, so does the first of several at the top level, as is usual in markup.
    """
    if not (headings := headings_of(text)):
        return ""
    (level, title), *others = headings
    is_over_all = all(other > level for other, _ in others) if others else level == 1
    return title if is_over_all or (first_wins and level == 1) else ""


def best_title(declared: str | None, shown: str, text: str) -> str:
    """The declared title, unless it is left from the file that this one was copied from."""
    title, lower = true_title(declared), text.lower()
    is_echoed = any(word in lower for word in re.findall(r"\w{4,}", title.lower()))
    return title if is_echoed else shown or title


def split_front_matter(source: str) -> tuple[dict[str, str], str]:
    """The fields of the YAML or TOML that opens a text, and the rest."""
    if not (found := _FRONT_MATTER.match(source)):
        return {}, source
    try:
        is_toml = found[1] == "+++"
        parsed = tomllib.loads(found[2]) if is_toml else yaml.load(found[2], yaml.BaseLoader)
    except (ValueError, RecursionError, yaml.YAMLError):  # such as a title with a colon in it
        parsed = None
    fields = parsed if isinstance(parsed, dict) else dict(_FIELD.findall(found[2]))
    return {str(key): _flat(value) for key, value in fields.items()}, source[found.end() :]


def with_front_matter(text: str, fields: Mapping[str, str]) -> Document:
    """The document that declares these fields. Those that say something open its text."""
    known = {_key(key): value for key, value in fields.items() if value}
    facts = [f"{k}: {v}" for k, v in fields.items() if v and not _PRESENTATION.fullmatch(_key(k))]
    # A status must not be crowded out by a long description.
    front = _shortened("; ".join(sorted(facts, key=len)), _FRONT_CHARS)
    return Document(
        known.get("title") or title_heading(text, first_wins=True),
        join_blocks([paragraph(front), text]),
        author=next((known[key] for key in _AUTHOR_KEYS if key in known), ""),
        modified=iso_date(*map(known.get, _DATE_KEYS)),
    )


def opening_words(document: Document) -> str:
    """The prose above the first section, where a page says that it is out of date."""
    lines: list[str] = []
    titles = {document.title, title_heading(document.text)}
    for block in blocks_of(document.text[:5000]):
        if block.kind == "prose":
            lines += block.text.split("\n")
        elif block.kind == "heading":
            if block.text.partition(" ")[2] not in titles:
                break
        elif block.kind != "navigation" and not _BEFORE_THE_TEXT.fullmatch(block.text):
            break
    prose = takewhile(lambda line: not LIST_ITEM.match(line), lines)
    kept = [line.strip() for line in prose if line.strip()]
    if document.text.startswith("<!-- page"):  # what is no sentence there is a letterhead
        kept = [line for line in kept if _SENTENCE.search(line)]
    return _shortened("\n".join(kept), _NOTICE_CHARS)


def _shortened(text: str, limit: int) -> str:
    if len(text) <= limit:
        return text
    end = max((end for _, end in sentence_spans(text[: 2 * limit]) if end <= limit), default=0)
    return text[:end] if end > limit / 4 else text[:limit].rsplit(" ", 1)[0] + " …"


def _key(name: str) -> str:
    return re.sub(r"[\W_]", "", name.lower())


def _flat(value: object) -> str:
    values = value if isinstance(value, list) else [value]
    named = (each.get("name", "") if isinstance(each, dict) else each for each in values[:20])
    texts = (str(each) for each in named if not isinstance(each, list | dict))
    return " ".join(", ".join(filter(None, texts)).split())
