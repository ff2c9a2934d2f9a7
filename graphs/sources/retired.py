"""Tells which documents say that they no longer hold."""

import re
from functools import lru_cache
from posixpath import splitext

_OUT_OF_USE = (
    r"(?:deprecated|superseded|obsolete|archived|outdated|out[ -]of[ -]date|retired|disbanded"
    r"|dissolved|discontinued|withdrawn|replaced|no longer)"
)
# It changes only the order. The notice itself goes with each passage, for the model to read.
_SAYS_RETIRED = re.compile(
    rf"\bthis (?:\w+ ){{1,3}}(?:is|was|has been) (?:now )?{_OUT_OF_USE}\b"
    rf"|(?:^|[.;:!\]] )[\W_]*{_OUT_OF_USE}"
    r"(?: (?:by|on|in|as of|since)\b|\W*$|: true|[.;!]|: (?!f))",
    re.IGNORECASE,
)
_FILED_AWAY = re.compile(
    rf"(?:^|[/(\[]|- )_?(?:archives?|old|{_OUT_OF_USE})(?:$|[/)\]:])"
    r"|[-_ ](?:old|deprecated|superseded|obsolete|archived)$",
    re.IGNORECASE,
)


@lru_cache(maxsize=8192)  # every search asks it of each candidate's document
def is_retired(path: str, title: str, notice: str) -> bool:
    """Return whether a document's opening says so, or its name or its folder does."""
    names = (splitext(path)[0], title)
    return bool(_SAYS_RETIRED.search(notice)) or any(map(_FILED_AWAY.search, names))
