"""Typed text to tokens, in one spelling each."""

import re
import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass
from fractions import Fraction

from graphs.errors import Failure
from graphs.text.numerals import CURRENCY_SIGNS, Mark, decimal_mark, plain_numeral
from graphs.tools.arithmetic.functions import FUNCTIONS
from graphs.tools.arithmetic.numbers import MAX_DIGITS, PastLimit, too_large

MAX_CHARACTERS = 10_000
MAX_TOKENS = 1000

SCALES = {"k": 10**3, "thousand": 10**3, "million": 10**6, "bn": 10**9, "billion": 10**9}
SCALES |= {"trillion": 10**12, "万": 10**4, "萬": 10**4, "亿": 10**8, "億": 10**8}
_SPELLINGS = {
    "+": ("plus", "➕", "加"),
    "-": ("minus", "−", "–", "—", "‐", "‒", "➖", "减"),
    "×": ("*", "x", "times", "multiplied by", "·", "⋅", "∙", "∗", "✕", "✖", "乘", "乘以"),
    "÷": ("/", "divided by", "over", "∕", "⁄", "➗", "除以"),
    "^": ("**", "to the power of"),
    "%": ("percent", "per cent"),
    "°": ("deg", "degree"),
    "(": ("[", "{"),
    ")": ("]", "}"),
    ",": (";", "、"),
    "mod": ("modulo",),
    "pi": ("π",),
    "sqrt": ("√", "square root of"),
    "cbrt": ("∛", "cube root of"),
    "mean": ("avg", "average"),
    "ceil": ("ceiling",),
    "comb": ("ncr", "choose"),
    "perm": ("npr",),
    "asin": ("arcsin",),
    "acos": ("arccos",),
    "atan": ("arctan",),
}
_CANONICAL = {spelling: name for name, spellings in _SPELLINGS.items() for spelling in spellings}
_KNOWN = {*_SPELLINGS, *FUNCTIONS, *SCALES, "//", "!", "e", "of", "off", "squared", "cubed"}
_LONG_SPELLINGS = sorted((s for s in _CANONICAL if len(s) > 1 and not _KNOWN & {s}), key=len)[::-1]
_TOKEN = re.compile(
    r"(?P<numeral>(?:[0-9]|\.(?=[0-9]))(?:[0-9]|[.,'’_](?=[0-9])| (?=[0-9]{3}(?![0-9/])))*)"
    r"(?:e(?P<exponent>[-+]?[0-9]+))?"
    rf"|{'|'.join(re.escape(s) for s in _LONG_SPELLINGS if not s.isascii() or not s.isalpha())}"
    r"|//|log(?:10|2)(?= ?\()|[a-z]+|\S"
)
LEAD_IN = re.compile(r"(?:what is|what['’]s|how much is|calculate|calc|compute|evaluate)\b:?")


@dataclass(frozen=True)
class Token:
    text: str
    value: Fraction | None = None  # set for a number


def tidy(text: str) -> str:
    """Give each character one form, and drop the formatting around the expression."""
    text = re.sub("[⁺⁻]?[⁰¹²³⁴⁵⁶⁷⁸⁹]+", r"^\g<0>", text)
    text = re.sub("(?<![0-9])[¼-¾⅐-⅞]", r"(\g<0>)", text)
    text = re.sub("(?<=[0-9])[¼-¾⅐-⅞]", r" \g<0>", text)
    text = unicodedata.normalize("NFKC", text).lower().replace("⁄", "/")
    text = re.sub(r"\d", lambda digit: str(int(digit[0])), text)
    text = re.sub("[`\u200b-\u200f\u2060\ufeff\ufe0f]", "", text)
    text = " ".join(text.split())
    if text[:1] in ("*", "_") and text.endswith(text[0]):  # bold or italic
        text = text.strip(text[0])
    return text


def tokenise(text: str, notes: list[str]) -> list[Token]:
    """Return the tokens, and add to `notes` how any ambiguous number was read."""
    if len(text) > MAX_CHARACTERS:
        raise PastLimit(
            f"That expression is longer than {MAX_CHARACTERS:,} characters. Do it in parts."
        )
    text = tidy(text)
    if lead_in := LEAD_IN.match(text):
        text = text[lead_in.end() :]
    text = _without_currency(text.lstrip("= ").rstrip("=?.。 "))
    matches = list(_TOKEN.finditer(text))
    if len(matches) > MAX_TOKENS:
        raise PastLimit(
            f"That expression has more than {MAX_TOKENS:,} numbers and signs. Do it in parts."
        )
    return list(_tokens(matches, notes, spaced_lists=bool(re.search(r", |;", text))))


def _without_currency(text: str) -> str:
    signs = sorted(set(text) & set(CURRENCY_SIGNS))
    if len(signs) > 1:
        raise Failure(f"That mixes {' and '.join(signs)}. Convert to one currency first.")
    return re.sub(f"[{CURRENCY_SIGNS}]", " ", text)


def _tokens(matches: list[re.Match[str]], notes: list[str], spaced_lists: bool) -> Iterator[Token]:
    """In max(1,250) the comma parts two arguments, unless the writer puts spaces after those."""
    # Numerals wait, with their exponents, until all of them have shown the decimal mark.
    pieces: list[tuple[str, str | None] | Token] = []
    takes_list = [False]  # for each bracket that is open
    previous = ""
    for match in matches:
        name = _CANONICAL.get(match[0], match[0])
        if numeral := match["numeral"]:
            *firsts, last = numeral.split(",") if takes_list[-1] and not spaced_lists else [numeral]
            if firsts and plain_numeral(numeral, "."):
                notes.append(f"Read {numeral} as {len(firsts) + 1} separate numbers.")
            for first in firsts:
                pieces += [(first, None), Token(",")]
            pieces.append((last, match["exponent"]))
        elif name in _KNOWN:
            pieces.append(Token(name))
        else:
            raise Failure(
                f"The calculator does not know “{name[:30]}”."
                " Use numbers, + - × ÷ ^ %, brackets and functions such as sqrt."
            )
        if name == "(":
            takes_list.append(previous in FUNCTIONS and FUNCTIONS[previous].most > 1)
        elif name == ")" and len(takes_list) > 1:
            takes_list.pop()
        previous = name

    marks = {decimal_mark(piece[0]) for piece in pieces if isinstance(piece, tuple)} - {None}
    usual: Mark = "," if marks == {","} else "."
    for piece in pieces:
        yield piece if isinstance(piece, Token) else _number(*piece, usual, notes)


def _number(written: str, exponent: str | None, usual: Mark, notes: list[str]) -> Token:
    mark = decimal_mark(written) or usual
    plain = plain_numeral(written, mark)
    if plain is None:
        raise Failure(f"“{written[:30]}” is not a number. Write it like 1250.5 or 1,250.5.")
    if len(plain) > MAX_DIGITS or len(exponent or "") > 6 or abs(int(exponent or 0)) > MAX_DIGITS:
        raise too_large()
    doubtful = re.fullmatch(r"[1-9][0-9]{0,2}(,[0-9]{3}|\.[0-9]{2}0)", written)
    if doubtful or " " in written or (mark == "," and plain != written):
        shown = plain.rstrip("0").rstrip(".") if "." in plain else plain
        notes.append(f"Read {written} as {shown}.")
    text = f"{plain}e{exponent}" if exponent else plain
    return Token(text, Fraction(text))
