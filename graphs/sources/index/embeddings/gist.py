"""The text that stands for a passage when it is embedded.

A model's time grows with its tokens, and figures, rules and little words are many tokens with
little meaning. So a table is embedded without them, as is a long passage after its opening.
"""

import hashlib
import re

from graphs.evidence import SEPARATOR, Passage
from graphs.text.terms import STOP_WORDS

_WHOLE_CHARS, _OPENING_CHARS, _MAX_CHARS = 300, 200, 430
_HEADINGS, _HEADING_CHARS = 2, 80
_FILE_NAME = re.compile(r"(.+)\.[a-z]{2,8}")
_WORD = re.compile(r"[^\W\d_][^\s|,;:.()\[\]\"“”]*")


def gist(title: str, section: str, text: str) -> str:
    """Return a passage under its title and nearest headings, which often say what it is about."""
    if name := _FILE_NAME.fullmatch(title):
        title = re.sub(r"[-_]+", " ", name[1]) if re.search(r"[^\W\d_]{4}", name[1]) else ""
    headings = dict.fromkeys(filter(None, [title, *section.split(SEPARATOR)[-_HEADINGS:]]))
    blocks = text.split("\n\n")  # the first passage of a section begins with its heading
    above = [heading[:_HEADING_CHARS] for heading in headings if heading not in blocks]
    if "\n|" in text:
        text = _condensed(text)
    elif len(text) > _WHOLE_CHARS:
        opening = text[:_OPENING_CHARS].rpartition(" ")[0] or text[:_OPENING_CHARS]
        text = f"{opening} {_condensed(text[len(opening) :])}"
    whole = "\n".join([*above, text[:_MAX_CHARS]])
    return whole.encode(errors="ignore").decode().strip() or "."  # services refuse an empty text


def gist_of(passage: Passage) -> str:
    return gist(passage["title"], passage.get("section", ""), passage["text"])


def digest(gist: str) -> int:
    """Return the key of a vector, so that text which has not changed is never embedded again."""
    return int.from_bytes(hashlib.blake2b(gist.encode(), digest_size=8).digest()) >> 1


def _condensed(text: str) -> str:
    """Return each word of a text once, without its figures and stop words."""
    words: dict[str, str] = {}
    for word in _WORD.findall(text):
        words.setdefault(word.lower(), word)
    return " ".join(word for key, word in words.items() if key not in STOP_WORDS)
