"""Telling what is new since a watched question was last researched."""

from collections.abc import Collection, Iterable
from hashlib import blake2s

from graphs.citations.sentences import split_sentences
from graphs.evidence import Passage
from graphs.sources.selection import bears_on

NOTHING_NEW = "Nothing new since the last check."


def fingerprints(passages: Iterable[Passage]) -> set[str]:
    """One for each sentence, so a page that is only cut differently has nothing new."""
    return {_print(sentence) for p in passages for sentence in split_sentences(p["text"])}


def news(passages: Iterable[Passage], seen: Collection[str], question: str) -> list[Passage]:
    """Each passage from its first new sentence to its last, if that bears on the question."""
    fresh: list[Passage] = []
    for passage in passages:
        text = passage["text"]
        if new := [sentence for sentence in split_sentences(text) if _print(sentence) not in seen]:
            span = text[text.index(new[0]) : text.rindex(new[-1]) + len(new[-1])]
            fresh.append({**passage, "text": span})
    return [passage for passage in fresh if bears_on(question, passage)]


def _print(sentence: str) -> str:
    return blake2s(" ".join(sentence.casefold().split()).encode(), digest_size=5).hexdigest()
