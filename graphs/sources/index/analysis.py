"""Turns a file into the rows of the index, and a query into the same words.

A file is analysed in a worker process, so this module imports little.
"""

import re
from collections import Counter
from dataclasses import dataclass, field, replace
from functools import lru_cache
from pathlib import PurePosixPath
from typing import NamedTuple

from graphs.evidence import Passage
from graphs.reading.documents import read_for_index
from graphs.reading.passages import passages_of
from graphs.sources.index.embeddings.gist import digest, gist_of
from graphs.text.terms import keywords, stem

# Words have no underscore, so these marks make tokens that no word can match.
NAME, OPENING = "_", "__"  # before a word of a document's name, or of its first lines
STRESSED = "_"  # after a word that is in a passage's headings, or in its text more than once

_MAX_WORD_CHARS = 40
_MAX_PASSAGES = 1_000_000
_OPENING_CHARS = 1000
_YEAR = re.compile(r"([a-z]*)((?:19|20)\d\d)([a-z]\w*)?")  # FY2023, 2023Q2, report2023
_SHORT_YEAR = re.compile(r"fy(\d\d)")
_CAMEL = re.compile(r"(?<=[a-z])(?=[A-Z])")
_PHRASE = re.compile(r"[^\W\d_]{2}.*[^\W\d_]{2}|[^\x00-\u0dff]", re.DOTALL)


class PassageRow(NamedTuple):
    """A passage as it is stored, without its id."""

    digest: int  # of its gist, or 0 if it is not worth a vector
    section: str
    place: str
    anchor: str
    kind: str
    text: str
    words: str  # those of its headings, a line break, and those of its text


@dataclass(frozen=True)
class Analysis:
    """A document as it is stored."""

    title: str
    rows: list[PassageRow]  # the first is for the document's name
    author: str = ""
    modified: str = ""
    notice: str = ""
    problem: str = ""  # why it has no passages
    holders: Counter[str] = field(default_factory=Counter)  # how many rows have each term
    tokens: list[str] = field(default_factory=list)  # of each row, for the full-text index


def analyse(source: str, path: str, suffix: str, title: str, data: bytes) -> Analysis:
    """Read a file and cut it up. `title` overrides its own. Raises `Failure`."""
    name = path if path.lower().endswith(suffix) else path + suffix
    document = read_for_index(name, data)
    if not title and document.title == document.name:
        title = PurePosixPath(path).name
    document = replace(document, title=title or document.title)
    # Only the anchors of the links are kept, so that an address can change without a new reading.
    passages = passages_of(document, "https://docs.invalid/", "document")[:_MAX_PASSAGES]
    opening = f"{document.notice} {document.text[:_OPENING_CHARS]}"
    rows = [_name_row(source, path, document.title, opening), *map(_row, passages)]
    own = Analysis(document.title, rows, document.author, document.modified, document.notice)
    return _counted(own)


def unreadable(source: str, path: str, title: str, problem: str) -> Analysis:
    """Return a document that can be found by its name, so that a search can say what it missed."""
    rows = [_name_row(source, path, title, "")]
    return _counted(Analysis(title or PurePosixPath(path).name, rows, problem=problem))


def words_of(text: str) -> list[str]:
    """Return the stems that carry meaning, in order. A year stands apart from what it touches."""
    return [part for word in keywords(text) for part in _parts(word)]


def tokens_of(words: str) -> tuple[list[str], str]:
    """Return a row's distinct terms, and all its tokens joined by spaces."""
    headings, _, text = words.partition("\n")
    counts = Counter(text.split())
    stressed = [word for word, count in counts.items() if count > 1]
    stressed = list(dict.fromkeys(headings.split() + stressed))
    terms = list(dict.fromkeys([*counts, *stressed]))
    return terms, " ".join([*terms, *(word + STRESSED for word in stressed)])


def without_suffix(path: str) -> str:
    return re.sub(r"\.[A-Za-z][A-Za-z\d]{0,7}$", "", path)


def _counted(analysis: Analysis) -> Analysis:
    """Fill in `holders` and `tokens`, so that the worker does this and not the writer."""
    for row in analysis.rows:
        terms, tokens = tokens_of(row.words)
        analysis.holders.update(terms)
        analysis.tokens.append(tokens)
    return analysis


def _row(passage: Passage) -> PassageRow:
    section, text, kind = passage.get("section", ""), passage["text"], passage.get("kind", "")
    has_meaning = kind != "navigation" and _PHRASE.search(text)
    return PassageRow(
        digest(gist_of(passage)) if has_meaning else 0,
        section,
        passage.get("place", ""),
        passage.get("link", "").partition("#")[2],
        kind,
        text,
        f" {' '.join(words_of(section))} \n {' '.join(words_of(text))} ",
    )


def _name_row(source: str, path: str, title: str, opening: str) -> PassageRow:
    """Return a document's first row, which has the words of its name and its opening."""
    label = f"{source} {without_suffix(path)} {without_suffix(title)}"
    name = [*words_of(label), *words_of(_CAMEL.sub(" ", label)), *_run_together(label, opening)]
    tokens = [NAME + word for word in name]
    tokens += [OPENING + word for word in words_of(opening) if word not in name]
    return PassageRow(0, "", "", "", "", "", f"\n {' '.join(dict.fromkeys(tokens))} ")


def _run_together(label: str, opening: str) -> list[str]:
    """Return the words that a name such as `annualreport` is made of, if the opening has them."""
    names, words = set(keywords(label)), keywords(opening)
    runs = (words[at : at + count] for count in (2, 3) for at in range(len(words) - count + 1))
    return [stem(word) for run in runs if "".join(run) in names for word in run]


@lru_cache(maxsize=100_000)
def _parts(word: str) -> tuple[str, ...]:
    """Return the stems of a word, with any year in it apart."""
    if short := _SHORT_YEAR.fullmatch(word):
        word = f"fy20{short[1]}"
    with_year = _YEAR.fullmatch(word)
    parts = with_year.groups() if with_year else [word]
    return tuple(stem(part[:_MAX_WORD_CHARS]) for part in parts if part)
