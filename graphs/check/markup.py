"""A source's text in Markdown: escaping it, and finding what it struck out, as in `~~90~~ 65`."""

import re

from graphs.sources.citations import mask_code
from graphs.text.sentences import Span

_SPECIAL = re.compile(r"[\\`*_\[\]<>|~]|&(?=#?\w{1,30};)|\A[#+-]|(?<=\d)[.)](?= )")
_BRACKETED_NUMBER = re.compile(r"[\[【［]([^\[\]【】［］]{0,12}\d[^\[\]【】［］]{0,40})[\]】］]")
_STRUCK = re.compile(r"(?<!~)~~(?![~\s])(?:(?!~~).)++(?<!\s)~~(?!~)")


def literal(text: str) -> str:
    """Return Markdown that shows the text as written, on one line. Struck-out text stays struck.

    A source's own `[3]` becomes `(3)`, or it would be read as a citation.
    """
    line = _BRACKETED_NUMBER.sub(r"(\1)", " ".join(text.split()))
    tildes = {
        at for start, end in struck_spans(line) for at in (start, start + 1, end - 2, end - 1)
    }
    return _SPECIAL.sub(lambda sign: sign[0] if sign.start() in tildes else _escape(sign), line)


def _escape(match: re.Match[str]) -> str:
    opens_a_list = match.string[: min(match.start(), 10)].isdigit()
    return match[0] if match[0] in ".)" and not opens_a_list else f"\\{match[0]}"


def struck_spans(text: str) -> list[Span]:
    """Return the span of each struck-out piece, with its tildes. In code they are operators."""
    return [match.span() for match in _STRUCK.finditer(mask_code(text))] if "~~" in text else []


def without_struck(text: str) -> str:
    """Return what the text says now. A struck-out piece takes one space with it."""
    pieces, done = [], 0
    for start, end in struck_spans(text):
        pieces.append(text[done:start])
        done = end + (text[start - 1 : start] == text[end : end + 1] == " ")
    return "".join(pieces) + text[done:]


def with_whole_strikes(text: str, span: Span) -> Span:
    """Widen a quotation that starts or ends in struck-out text, or it would look current."""
    start, end = span
    for first, last in struck_spans(text):
        if first < end and start < last:
            start, end = min(start, first), max(end, last)
    return start, end
