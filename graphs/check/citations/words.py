"""Turns text into the terms that are compared, and guesses its language."""

import re
import unicodedata
from collections import Counter
from functools import lru_cache

from graphs.check.citations.vocabulary import (
    CHINESE_FUNCTION_CHARACTERS,
    FUNCTION_WORDS,
    IRREGULAR,
    LANGUAGE_MARKERS,
    NUMBER_WORDS,
)

UNSPACED = "\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af\u0e00-\u0e7f"
WORD = re.compile(rf"[{UNSPACED}]+|[^\W\d_{UNSPACED}](?:[^\W\d_{UNSPACED}]|[\u0900-\u0963])*")
_IS_UNSPACED = re.compile(f"[{UNSPACED}]").match
_KANA = re.compile("[ぁ-ヺ]")
_PLAIN = str.maketrans(
    {"’": "'", "‘": "'", "−": "-", "‐": "-", "‑": "-", "\xad": "", "\u200b": ""}
    | dict.fromkeys("⁰¹²³⁴⁵⁶⁷⁸⁹", "")
    | {"½": ".5", "¼": ".25", "¾": ".75"}
)
_DOTTED = re.compile(r"\b(?:[A-Z]\.){2,}")
_SUFFIX = re.compile(r"(?<=...)(?:ingly|ings?|edly|ed|ies|ied|ly|es|(?<!s)s|e|y)$")
_STEM_LENGTH = 5


def plain(text: str) -> str:
    """One spelling for full-width digits, curly quotes, `U.S.` and `isn't`."""
    if not text.isascii():
        text = unicodedata.normalize("NFKC", text.translate(_PLAIN))
    text = text.replace("can't", "can not").replace("won't", "will not").replace("n't", " not")
    return _DOTTED.sub(lambda match: match[0].replace(".", ""), text)


def terms(text: str) -> list[str]:
    """The stems of the content words, in order."""
    return [term for word in WORD.findall(text) for term in terms_of(word)]


@lru_cache(maxsize=20_000)
def terms_of(word: str) -> tuple[str, ...]:
    if _IS_UNSPACED(word):
        return _characters_and_pairs(word)
    lower = word.lower()
    is_acronym = word.isupper() and len(word) > 1
    if len(word) == 1 or lower in NUMBER_WORDS or (lower in FUNCTION_WORDS and not is_acronym):
        return ()
    return (stem(lower),)


def stem(word: str) -> str:
    word = IRREGULAR.get(word, word)
    if not word.isascii():
        word = "".join(
            c for c in unicodedata.normalize("NFD", word) if not "\u0300" <= c < "\u0370"
        )
    root = _SUFFIX.sub("", word)
    if len(root) > 3 and root[-1] == root[-2]:
        root = root[:-1]
    return root[:_STEM_LENGTH]


def _characters_and_pairs(run: str) -> tuple[str, ...]:
    """Without spaces there are no words. Characters alone match too much, pairs too little."""
    found = []
    previous = ""
    for character in run:
        if character in CHINESE_FUNCTION_CHARACTERS or "ぁ" <= character <= "ゟ":  # hiragana
            previous = ""
            continue
        if previous:
            found.append(previous + character)
        found.append(character)
        previous = character
    return tuple(found)


def names(sentence: str) -> list[list[str]]:
    """Runs of capitalised words. A lone one that opens a sentence or clause is no name."""
    runs: list[tuple[bool, list[str]]] = []
    end = 0
    previous = ""
    for match in WORD.finditer(sentence):
        word, gap = match[0], sentence[end : match.start()]
        is_name = word[0].isupper() and bool(terms_of(word))
        if is_name and previous and gap in (" ", "-"):
            runs[-1][1].append(word)
        elif is_name:
            runs.append((end == 0 or any(mark in gap for mark in ":.|!?"), [word]))
        previous, end = word if is_name else "", match.end()
    return [run for opens, run in runs if not opens or len(run) > 1 or not run[0][1:].islower()]


def differ(one: str, other: str) -> bool:
    """Whether two results of `language` are surely different languages."""
    if one and other:
        return one != other
    return (one or other) not in ("", "en")


def language(text: str) -> str:
    """A language code, a script's name where that says enough, or "" if it cannot tell."""
    words = WORD.findall(text[:1000].lower())
    if not text.isascii():
        scripts: Counter[str] = Counter()
        for word in words:
            script = unicodedata.name(word[-1], "LATIN").split()[0]
            scripts[script] += len(word) if _IS_UNSPACED(word) else 1
        if len(_KANA.findall(text[:1000])) > max(1, sum(map(len, words)) / 10):
            return "ja"
        if scripts and (script := scripts.most_common(1)[0][0]) != "LATIN":
            return script
    hits = {code: sum(word in own for word in words) for code, own in LANGUAGE_MARKERS.items()}
    best = max(hits, key=hits.__getitem__)
    accented = sum(not word.isascii() for word in words)
    if best == "en" and accented > hits[best] == 1:  # "a" and "to" are Polish and Czech words too
        return "other"
    if hits[best] > (best != "en" and text.isascii() and len(words) > 8):
        return best
    return "other" if accented > len(words) / 5 else ""
