"""Noticing that two sources give different figures for the same thing.

The writer is told to report any disagreement. This catches the plainest kind when it does not.
"""

from collections.abc import Sequence
from typing import NamedTuple

from graphs.check.figures import Figure, definite_figures
from graphs.check.overlap import words_in
from graphs.events import Answer
from graphs.evidence import SEPARATOR, Passage
from graphs.sources.citations import title_of
from graphs.sources.passages import subject_of
from graphs.text.sentences import split_sentences

MAX_NOTES = 2
_SAME_WORDS = 0.8  # shared, of the words in either sentence
_LEAST_WORDS = 3


class _Statement(NamedTuple):
    passage: Passage
    text: str
    words: frozenset[str]
    names: frozenset[str]
    figures: list[Figure]


def disagreements(answer: Answer, passages: Sequence[Passage]) -> list[str]:
    """Return a note for each figure in the answer that another source gives differently."""
    stated = [one for passage in passages for one in _statements(passage)]
    notes: dict[frozenset[str], str] = {}
    for claim in answer.claims:
        claimed = definite_figures(claim.sentence)
        for ours in (one for one in stated if claimed and one.passage in claim.passages):
            for theirs in stated:
                figure = _disputed(ours, theirs)
                if figure and any(_agree(one, figure) for one in claimed):
                    notes.setdefault(frozenset((ours.text, theirs.text)), _note(ours, theirs))
    return list(notes.values())[:MAX_NOTES]


def _statements(passage: Passage) -> list[_Statement]:
    found = []
    for sentence in split_sentences(passage["text"]):
        if figures := definite_figures(sentence):
            named = frozenset(word for word in sentence.split()[1:] if word[0].isupper())
            found.append(_Statement(passage, sentence, words_in(sentence), named, figures))
    return found


def _disputed(ours: _Statement, theirs: _Statement) -> Figure | None:
    """Return our figure, if the sentences are about the same subject and differ only in it."""
    shared = ours.words & theirs.words
    if (
        ours.passage["url"] == theirs.passage["url"]
        or len(shared) < max(_LEAST_WORDS, _SAME_WORDS * len(ours.words | theirs.words))
        or ours.names != theirs.names
        or len(ours.figures) != len(theirs.figures)
        or not _have_one_subject(ours, theirs)
    ):
        return None
    differing = [
        one
        for one, other in zip(ours.figures, theirs.figures, strict=True)
        if not _agree(one, other)
    ]
    return differing[0] if len(differing) == 1 else None


def _agree(one: Figure, other: Figure) -> bool:
    return one.is_among(sorted(other.values)) or other.is_among(sorted(one.values))


def _have_one_subject(ours: _Statement, theirs: _Statement) -> bool:
    """Return True if both are about one thing, as "It opened in 1990" on two pages is not."""
    if _names_its_subject(ours) or _names_its_subject(theirs):
        return True
    one, other = sorted((_topic(ours.passage), _topic(theirs.passage)), key=len)
    return one <= other and not one.isdisjoint(ours.words)


def _names_its_subject(statement: _Statement) -> bool:
    topic = _topic(statement.passage)
    return bool(topic) and topic <= statement.words


def _topic(passage: Passage) -> set[str]:
    """Return the words of a source's title.

    A file's title is only its name, so its heading is added.
    """
    if passage["origin"] != "file":
        return set(words_in(subject_of(passage)))
    heading = passage.get("section", "").partition(SEPARATOR)[0]
    return set(words_in(f"{passage['title'].rsplit('.', 1)[0]} {heading}"))


def _note(ours: _Statement, theirs: _Statement) -> str:
    versions = (
        f"{title_of(one.passage)[:120]}: “{' '.join(one.text.split())[:200]}”"
        for one in (ours, theirs)
    )
    return f"The sources disagree. {' '.join(versions)}"
