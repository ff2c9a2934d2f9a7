"""The text that stands for a passage when it is embedded."""

import hashlib
import re

from graphs.evidence import SEPARATOR

_MAX_CHARS = 2000
_FILE_NAME = re.compile(r"(.+)\.[a-z]{2,8}")


def gist(title: str, section: str, text: str) -> str:
    """A passage under its title and headings, which often say what it is about."""
    if name := _FILE_NAME.fullmatch(title):
        title = re.sub(r"[-_]+", " ", name[1]) if re.search(r"[^\W\d_]{4}", name[1]) else ""
    headings = dict.fromkeys(filter(None, [title, *section.split(SEPARATOR)]))
    opening = text.split("\n\n")  # the first passage of a section begins with its heading
    whole = "\n".join([*(h for h in headings if h not in opening), text])[:_MAX_CHARS]
    return whole.encode(errors="ignore").decode().strip() or "."  # services refuse an empty text


def digest(gist: str) -> bytes:
    """The key of a vector, so that text which has not changed is never embedded again."""
    return hashlib.blake2b(gist.encode(), digest_size=12).digest()
