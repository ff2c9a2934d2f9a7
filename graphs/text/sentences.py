"""Cuts text into sentences, word for word and in linear time."""

import re
from collections import deque
from collections.abc import Iterator

# A sentence keeps the quotes, emphasis and citations that follow its full stop.
_CLOSERS = r"""["'”’»)）」』*_]"""
_CITATION = r"[ \t]?(?:\[\^?\d[\d,;\s–-]{0,40}\](?!\()|【\d[^】\n]{0,40}】)"
_BOUNDARY = re.compile(
    rf"(?P<stop>[.!?…]++|[。！？｡।؟]++)(?:{_CLOSERS}|{_CITATION})*+|(?P<newline>\n\s*+)"
)
_NEXT = re.compile(r"""\s+["'“‘«(\[*_¿¡]{0,4}(\w{1,20}|\S)(\.?)""")
_LAST_WORD = re.compile(r"[\w.]*\Z")
_BLOCK = re.compile(r"[-*+•]\s|\d{1,3}[.)]\s|#{1,6}\s|[|>]|```")
_DOTTED = re.compile(r"(?:[^\W\d]{1,2}\.)+[^\W\d]")  # "U.S", before its last full stop
_BOLD = re.compile(r"(?<![A-Za-z\d*_])(\*\*|__)(?![\s.,])[^\n]{1,500}?(?<!\s)\1(?![A-Za-z\d])")
_SHORT_LINE = 50

Span = tuple[int, int]
"""Where a piece of a text starts and ends."""


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


_NEVER_LAST = _words(
    "mr mrs ms dr prof rev hon gen col lt sgt capt maj adm gov sen rep pres messrs mme mt ft "
    "vs v cf e.g i.e viz approx ca z.b bzw vgl sra"
)
_BEFORE_NUMBER = _words(
    "no nos nr vol fig figs eq p pp ch sec art op est c b d rs "
    "jan feb mar apr jun jul aug sep sept oct nov dec"
)
_SOMETIMES_LAST = _words("st inc ltd co corp bros jr sr etc al ave blvd dept univ mio mrd")
_OPENERS = _words(
    "The A An It Its He She They We I You This That These Those There His Her Their Our In On At "
    "As But And However If When While After Before For By Then So What Some Many Most"
)
_GERMAN_ORDINAL_NOUNS = _words(
    "Januar Februar März Mai Juni Juli Oktober Dezember Jahrhundert Jahrhunderts"
)
_GERMAN_ARTICLE = re.compile(r"\b(?:[Aa]m|[Ii]m|vom|zum|de[mnrs]) \d{1,2}\Z")


def split_sentences(text: str) -> list[str]:
    """Return the sentences of `text`, with nothing changed or lost but the space between them."""
    return [text[start:end] for start, end in sentence_spans(text)]


def sentence_spans(text: str) -> Iterator[Span]:
    """Yield where each sentence starts and ends."""
    start = 0
    for end in _ends(text):
        piece = text[start:end]
        if stripped := piece.strip():
            first = end - len(piece.lstrip())
            yield first, first + len(stripped)
        start = end


def _ends(text: str) -> Iterator[int]:
    line_start = 0
    bold = deque(match.span() for match in _BOLD.finditer(text))
    for match in _BOUNDARY.finditer(text):
        while bold and bold[0][1] <= match.end():
            bold.popleft()
        if match["newline"]:
            if _ends_block(text[line_start : match.start()].strip(), match):
                yield match.start()
            line_start = match.end()
        elif not (bold and bold[0][0] < match.end()) and _ends_sentence(match, line_start):
            yield match.end()
    yield len(text)


def _ends_block(line: str, newline: re.Match[str]) -> bool:
    """Return True if a line ends a paragraph, heading or list item, and was not just wrapped."""
    text, after = newline.string, newline.end()
    if newline[0].count("\n") > 1 or line.startswith(("#", "|")) or _BLOCK.match(text, after):
        return True
    last_word = line.rpartition(" ")[2]
    leads_on = line.endswith((",", ".")) or (last_word.islower() and len(last_word) <= 3)
    return len(line) < _SHORT_LINE and not leads_on and text[after : after + 1].isupper()


def _ends_sentence(stop: re.Match[str], line_start: int) -> bool:
    """Return True if this mark ends a sentence, and not an abbreviation, initial or ordinal."""
    text, at = stop.string, stop.start()
    if stop["stop"][0] not in ".!?…":
        return True
    following = _NEXT.match(text, stop.end())
    if not following:
        is_unspaced_script = "\u3040" <= text[stop.end() : stop.end() + 1] <= "\u9fff"
        return is_unspaced_script and stop[0][0] in "!?"
    word, dotted = following.groups()
    if (word.islower() and stop[0][-1] not in "]】") or word in ",;:)":
        return False
    if stop["stop"] != "." or stop[0][-1] in "]】":
        return True

    before = text[max(line_start, at - 20) : at]
    last_word = _LAST_WORD.search(before)
    last = last_word[0].lstrip("_") if last_word else ""
    if last.isdigit() and stop[0] == ".":
        numbers_an_item = len(last) <= 3 and at - len(last) == line_start
        is_ordinal = word in _GERMAN_ORDINAL_NOUNS or _GERMAN_ARTICLE.search(before)
        return not (numbers_an_item or (len(last) <= 2 and is_ordinal))
    if last.lower() in _NEVER_LAST or (last.lower() in _BEFORE_NUMBER and word[0].isdigit()):
        return False
    if before.endswith(("°C", "°F")):
        return True
    is_initial = len(last) == 1 and (last.isupper() or last == "z")
    if is_initial or last.lower() in _SOMETIMES_LAST or _DOTTED.fullmatch(last):
        return word in _OPENERS and not dotted
    return True
