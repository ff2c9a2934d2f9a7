"""Joins wrapped lines, and tells a word that was broken from one that has a hyphen."""

import re
from collections.abc import Iterable

_WORD = re.compile(r"[^\W\d_]+(?:-[^\W\d_]+)*")
_BROKEN = re.compile(r"(?<![^\W\d_])([^\W\d_]+)[-‐]\Z")
_UNSPACED = re.compile(r"[\u3000-\u9fff\uff00-\uffef]\Z|\S[-‐–—/]\Z")
_PREFIXES = {"self", "non", "well", "half", "cross", "full", "part", "long", "short", "third"}
_ENDINGS = {"able", "less", "ness", "ment", "ing", "ally"}
_CONJUNCTIONS = {"and", "or", "und", "oder"}


class Vocabulary:
    """The words of a document, which show how it spells one that falls at a line's end."""

    def __init__(self, lines: Iterable[str]) -> None:
        self._words: set[str] = set()
        is_broken = False
        for line in lines:
            words = _WORD.findall(line.lower())
            was_broken, is_broken = is_broken, line.endswith(("-", "‐"))
            self._words.update(words[was_broken : len(words) - is_broken])

    def join(self, lines: Iterable[str]) -> str:
        parts: list[str] = []
        for line in lines:
            tail = parts[-1][-40:] if parts else ""
            start, rest = _BROKEN.search(tail), _WORD.match(line)
            if start and rest and rest[0] in _CONJUNCTIONS:  # pre- and post-tax
                parts.append(" ")
            elif start and rest and self._is_one_word(start[1], rest[0]):
                parts[-1] = parts[-1][:-1]
            elif parts and not _UNSPACED.search(tail):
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
