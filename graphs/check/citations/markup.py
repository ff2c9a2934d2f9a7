"""Outside text in our own Markdown."""

import re

from graphs.check.citations.struck import struck_spans

_SPECIAL = re.compile(r"[\\`*_\[\]<>|~]|&(?=#?\w{1,30};)|\A[#+-]|(?<=\d)[.)](?= )")
_BRACKETED_NUMBER = re.compile(r"[\[【［]([^\[\]【】［］]{0,12}\d[^\[\]【】［］]{0,40})[\]】］]")


def literal(text: str) -> str:
    """One line that shows as written, except that struck-out text shows as struck out.

    A source's own `[3]` becomes `(3)`, or it would cite.
    """
    line = _BRACKETED_NUMBER.sub(r"(\1)", " ".join(text.split()))
    tildes = {
        at for start, end in struck_spans(line) for at in (start, start + 1, end - 2, end - 1)
    }
    return _SPECIAL.sub(lambda sign: sign[0] if sign.start() in tildes else _escape(sign), line)


def _escape(match: re.Match[str]) -> str:
    opens_a_list = match.string[: min(match.start(), 10)].isdigit()
    return match[0] if match[0] in ".)" and not opens_a_list else f"\\{match[0]}"
