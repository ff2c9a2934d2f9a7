"""Exact look-ups: an error code, a setting's name or a quoted phrase."""

import re

from graphs.text.terms import keywords

_MAX_LITERALS = 4
_SHORT_QUERY = 4  # words
_QUOTED = re.compile(r'["“`]([^"“”`]{2,200})["”`]')
_TOKEN = re.compile(r"(?:--)?\w+(?:(?:[-./]|::)\w+)*", re.ASCII)
# work_mem, --dry-run, os.path, getUserName, E1042, ORA-00942
_CODE = re.compile(r"_|^--|::|[a-z]{2}\.[a-z]{2}|^[a-z]{2,}[A-Z]|^[A-Za-z]+-?\d|^0x")
# ENOENT, 23505, ValueError. In a long question these are more often a name or a year.
_PERHAPS_CODE = re.compile(r"[A-Z]{3,}|\d\w{2,}|\d+(?:\.\d+)+|(?:[A-Z]+[a-z]+){2,}")
_PERIOD = re.compile(r"(?:FY|CY)-?(?:20)?\d\d(?:Q\d)?|[QH][1-4]|(?:19|20)\d\d", re.IGNORECASE)


def literals(query: str) -> list[str]:
    """The parts of a query that a passage should hold letter for letter."""
    is_short = len(keywords(query)) <= _SHORT_QUERY
    found = _QUOTED.findall(query) + [
        token
        for token in _TOKEN.findall(_QUOTED.sub(" ", query))
        if not _PERIOD.fullmatch(token)
        if _CODE.search(token) or (is_short and _PERHAPS_CODE.fullmatch(token))
    ]
    return [text for text in dict.fromkeys(map(str.strip, found)) if keywords(text)][:_MAX_LITERALS]


def pattern(literal: str) -> re.Pattern[str]:
    """Matches `work_mem` in any case, but not inside `maintenance_work_mem`."""
    words = r"\s+".join(map(re.escape, literal.split()))
    return re.compile(rf"(?<![A-Za-z\d_]){words}(?![A-Za-z\d_])", re.IGNORECASE)
