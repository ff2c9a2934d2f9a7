"""Compares the names in a claim with those in its passages. It goes by capital letters."""

import re
from collections.abc import Sequence

from graphs.check.citations import words
from graphs.check.citations.reading import ParsedText, Sentence
from graphs.check.citations.vocabulary import MONTHS

_ORDINARY_ENDING = re.compile(r"(?:[^aiosu]s|ing|ly|ed|ion|ment|ity|ness|[ae]nce|ive|ous|al|ure)$")
_SINGULAR_IN_S = re.compile(r"\w+s (?:is|was|has|[a-z]{3,}[^s]s) ")  # a name, not a plural


def missing_names(claim: Sentence, texts: Sequence[ParsedText]) -> list[str]:
    """The names with a word that no text holds, either whole or as initials."""
    return [
        " ".join(name)
        for name in claim.names
        if not _is_abbreviated(name, texts) and not all(_is_known(word, texts) for word in name)
    ]


def is_absent_name(name: str, texts: Sequence[ParsedText]) -> bool:
    """Whether it has several words and the texts hold none. One word may be a short form."""
    return " " in name and not any(_is_known(word, texts) for word in name.split())


def swapped_name(claim: Sentence, source: Sentence, texts: Sequence[ParsedText]) -> str:
    """Says which name `source`, a sentence much like the claim, has in the place of another."""
    for name in _candidates(claim):
        own = set(words.terms(" ".join(name)))
        if own & source.terms or _is_abbreviated(name, texts):
            continue
        # A name that the texts know, or a first word, counts only if all the rest is the same.
        is_doubtful = name not in claim.names or any(_is_known(word, texts) for word in name)
        if is_doubtful and not claim.terms - own <= source.terms:
            continue
        for other in _candidates(source):
            is_new = claim.terms.isdisjoint(words.terms(" ".join(other)))
            is_acronym = name[0].isupper() != other[0].isupper()
            both_lead = claim.text.startswith(name[0]) and source.text.startswith(other[0])
            same_place = _neighbours(name, claim) & _neighbours(other, source) or (
                both_lead and claim.terms - own <= source.terms
            )
            if is_new and not is_acronym and same_place:
                return f"The passages name {' '.join(other)} where it names {' '.join(name)}."
    return ""


def _candidates(sentence: Sentence) -> list[list[str]]:
    """Its names, and its first word unless that looks like an ordinary one."""
    first = re.match(r"[A-Z][a-z]+(?= [a-z]|'s)", sentence.text)
    if not first or not words.terms(first[0]):
        return sentence.names
    if not _ORDINARY_ENDING.search(first[0]) or _SINGULAR_IN_S.match(sentence.text):
        return [[first[0]], *sentence.names]
    return sentence.names


def _neighbours(name: list[str], sentence: Sentence) -> set[tuple[str, ...]]:
    """The words on each side of a name, up to the nearest term. "By X" is not "in X"."""
    before, _, after = sentence.text.partition(" ".join(name))
    found = set()
    for side, near in (
        ("before", words.WORD.findall(before[-60:])[::-1]),
        ("after", words.WORD.findall(after[:60])),
    ):
        for count, word in enumerate(near):
            if terms := words.terms_of(word):
                found.add((side, *near[:count], *terms))
                break
    return found


def _is_known(word: str, texts: Sequence[ParsedText]) -> bool:
    term, acronym = words.stem(word.lower()), word.removesuffix("s")
    return word.lower() in MONTHS or any(  # months are compared as dates
        term in text.terms or (acronym.isupper() and acronym in text.initials) for text in texts
    )


def _is_abbreviated(name: list[str], texts: Sequence[ParsedText]) -> bool:
    initials = "".join(word[0] for word in name)
    return len(name) > 1 and any(initials in text.acronyms for text in texts)
