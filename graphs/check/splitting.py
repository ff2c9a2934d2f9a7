"""Cuts a statement of someone's message into the claims that the judge found in it."""

from dataclasses import replace

from graphs.check.citations.draft import Statement
from graphs.check.citations.figures import definite_figures
from graphs.check.citations.overlap import words_in
from graphs.check.quotes import find_words
from graphs.check.verdicts import Ruling
from graphs.text import Span

_FEWEST_TERMS = 3  # fewer, with no figure, only join or introduce the claims


def claims_of(statement: Statement, ruling: Ruling | None) -> list[tuple[Statement, Ruling | None]]:
    """Each claim with its ruling, in order. What the judge passed over has none.

    The statement stays whole unless each claim's words are in it.
    """
    text = statement.text
    named: dict[Span, list[Ruling]] = {}
    for part in ruling.parts if ruling and statement.kind != "code" else ():
        if not (span := find_words(part.claim, text)):
            return [(statement, ruling)]
        named.setdefault(span, []).append(part)
    if not named:
        return [(statement, ruling)]

    pieces: list[tuple[str, Ruling | None]] = []
    done = 0
    for start, end in sorted(named):
        pieces += [(text[done:start], None), (text[start:end], Ruling.gravest(named[start, end]))]
        done = max(done, end)
    pieces.append((text[done:], None))
    claims = [
        (replace(statement, text=words.strip(" ,;")), part)
        for words, part in pieces
        if part or _says_something(words)
    ]
    return claims if len(claims) > 1 else [(statement, ruling)]


def _says_something(words: str) -> bool:
    return len(words_in(words)) >= _FEWEST_TERMS or bool(definite_figures(words))
