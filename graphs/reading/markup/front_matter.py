"""Reads the YAML or TOML fields that open a text file."""

import re
import tomllib
from collections.abc import Mapping

import yaml

from graphs.reading.details import first_sentences, iso_date, title_heading
from graphs.reading.layout import Document, join_blocks, paragraph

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
_FRONT_CHARS = 200


def split_front_matter(source: str) -> tuple[dict[str, str], str]:
    """Return the fields that open a text, and the rest of it."""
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
    """Return the document with the details in these fields, and their facts as its first line."""
    known = {_key(key): value for key, value in fields.items() if value}
    facts = [f"{k}: {v}" for k, v in fields.items() if v and not _PRESENTATION.fullmatch(_key(k))]
    # A status must not be crowded out by a long description.
    front = first_sentences("; ".join(sorted(facts, key=len)), _FRONT_CHARS)
    return Document(
        known.get("title") or title_heading(text, first_wins=True),
        join_blocks([paragraph(front), text]),
        author=next((known[key] for key in _AUTHOR_KEYS if key in known), ""),
        modified=iso_date(*map(known.get, _DATE_KEYS)),
    )


def _key(name: str) -> str:
    return re.sub(r"[\W_]", "", name.lower())


def _flat(value: object) -> str:
    """Return a field's value on one line. Of a mapping, such as an author, only the name counts."""
    values = value if isinstance(value, list) else [value]
    named = (each.get("name", "") if isinstance(each, dict) else each for each in values[:20])
    texts = (str(each) for each in named if not isinstance(each, list | dict))
    return " ".join(", ".join(filter(None, texts)).split())
