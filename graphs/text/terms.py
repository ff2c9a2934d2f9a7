"""What counts as a word when searching, in scripts with and without spaces."""

import re
import threading
import unicodedata
from functools import lru_cache

import Stemmer

# Thai, kana, Chinese characters and Hangul: indexed as overlapping pairs, needing no dictionary.
UNSPACED = "\u0e01-\u0e4e\u3005\u3041-\u30fa\u30fc\u3400-\u9fff\uac00-\ud7a3"
_UNSPACED_RUN = re.compile(f"[{UNSPACED}]+")
_ACCENT = re.compile("[\u0300-\u036f]")
_WORD = re.compile(r"(?:[^\W_]|[\u0900-\u0963\u0981-\u0e4e])+")  # \w leaves out Indic vowels
_ASCII_WORD = re.compile(r"[a-z0-9]+")
_THOUSANDS = re.compile(r",(?<=\d,)(?=\d{3}\b)")
_ASKING = re.compile(
    "请问|請問|为什么|為什麼|什么|什麼|怎么样|怎么|怎麼|如何|多少|哪些|哪个|哪里|[吗嗎呢]"
)
# In "do I get" the verb says nothing. It is no stop word, since "HTTP GET" needs it.
_EMPTY_VERB = re.compile(r"\b(?:i|we|you) (?:get|need|want)\b")
_LITTLE_WORDS = """
a about after also am an and any are as at be been before being between both but by can could did
do does for from had has have he her him his how i if in into is it its many me much my no not of
on or our please s she should so some t tell than that the their them then there these they this
those to was we were what when where which while who whom whose why will with would you your
das dem den der des ein eine ist und von wie wer de du est et la le les que quel quelle qui un une
cual del el en es las los por una
"""
STOP_WORDS = frozenset(_LITTLE_WORDS.split())
_stemmer = Stemmer.Stemmer("english", 0)
_stemming = threading.Lock()  # a stemmer has state


def terms(text: str) -> list[str]:
    """Return the stems of the words that carry meaning, in order."""
    return list(map(stem, keywords(text)))


def keywords(text: str) -> list[str]:
    """Return the words that carry meaning, in lower case and without accents."""
    spaced = segment(text if text.isascii() else _ASKING.sub(" ", text)).lower()
    words = (_ASCII_WORD if spaced.isascii() else _WORD).findall(_EMPTY_VERB.sub(" ", spaced))
    return [word for word in words if word not in STOP_WORDS]


def segment(text: str) -> str:
    """Return `text` with one spelling for each character and number, and spaces between words."""
    if not text.isascii():
        plain = _ACCENT.sub("", unicodedata.normalize("NFKD", text.casefold()))
        text = _UNSPACED_RUN.sub(_pairs, unicodedata.normalize("NFC", plain))
    return _THOUSANDS.sub("", text)


@lru_cache(maxsize=50_000)
def stem(word: str) -> str:
    with _stemming:
        return str(_stemmer.stemWord(word))


def _pairs(found: re.Match[str]) -> str:
    run = found[0]
    return f" {' '.join(run[i : i + 2] for i in range(max(1, len(run) - 1)))} "
