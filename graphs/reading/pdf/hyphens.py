"""Joins wrapped lines, and tells a word that was broken from one that has a hyphen."""

import re
from collections.abc import Iterable
from functools import cached_property

_WORD = re.compile(r"[^\W\d_]+(?:-[^\W\d_]+)*")
_BROKEN = re.compile(r"(?<![^\W\d_])([^\W\d_]+)[-‐]\Z")
_UNSPACED = re.compile(r"[\u3000-\u9fff\uff00-\uffef]\Z|\S[-‐–—/]\Z")
_PREFIXES = {"self", "non", "well", "half", "cross", "full", "part", "long", "short", "third"}
_ENDINGS = {"able", "less", "ness", "ment", "ing", "ally"}
_CONJUNCTIONS = {"and", "or", "und", "oder"}


class Vocabulary:
    """The words of a document, which show how it spells one that falls at a line's end."""

    def __init__(self, lines: Iterable[str]) -> None:
        self._text = "\n".join(lines)

    @cached_property
    def _words(self) -> set[str]:
        """Return every word but the halves of those broken at a line's end."""
        tokens = set(self._text.lower().replace("‐\n", "\0").replace("-\n", "\0").split())
        return set(_WORD.findall(" ".join(token for token in tokens if "\0" not in token)))

    def join(self, lines: Iterable[str]) -> str:
        """Return the lines as one, without the hyphens that only broke a word."""
        parts: list[str] = []
        for line in lines:
            tail = parts[-1][-40:] if parts else ""
            start = _BROKEN.search(tail) if tail.endswith(("-", "‐")) else None
            rest = _WORD.match(line)
            if start and rest and rest[0] in _CONJUNCTIONS:  # pre- and post-tax
                parts.append(" ")
            elif start and rest and self._is_one_word(start[1], rest[0]):
                parts[-1] = parts[-1][:-1]
            elif parts and not _UNSPACED.search(tail[-2:]):
                parts.append(" ")
            parts.append(line)
        return "".join(parts)

    def _is_one_word(self, start: str, rest: str) -> bool:
        is_same_case = rest[0].islower() or (start + rest).isupper()
        start, rest = start.lower(), rest.lower()
        if f"{start}-{rest}" in self._words:
            return False
        if start + rest in self._words:
            return True
        are_words = start in self._words and rest in self._words and rest not in _ENDINGS
        is_compound = start in _PREFIXES or (are_words and len(start) > 2) or len(start) == 1
        return is_same_case and not is_compound
