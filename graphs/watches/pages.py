"""What each page said when a watch last read it, by which a change of state is told.

An entry in `seen` is `page`, the fingerprint of an address, and those of the page's sentences.
"""

import calendar
import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from hashlib import blake2s

from graphs.evidence import Passage
from graphs.text.sentences import split_sentences

_PAGE = "page "
_CALENDAR = {
    name.lower()
    for names in (calendar.day_name, calendar.day_abbr, calendar.month_name, calendar.month_abbr)
    for name in names
}


def fingerprint(sentence: str) -> str:
    return blake2s(" ".join(sentence.casefold().split()).encode(), digest_size=5).hexdigest()


def entries_for(passages: Sequence[Passage], this_run: Iterable[str]) -> set[str]:
    """Return one entry for each page that these passages, or earlier rounds of the run, are of."""
    pages = _said_now(passages)
    for page, said in _snapshots(this_run):
        pages[page] |= said
    return {" ".join([_PAGE + page, *sorted(said)]) for page, said in pages.items()}


def is_entry(entry: str) -> bool:
    return entry.startswith(_PAGE)


def without_unchanged(entries: Iterable[str], seen: Iterable[str]) -> list[str]:
    """Drop the entries of pages that say what they said last time."""
    latest = {entry.split()[1]: entry for entry in seen if is_entry(entry)}.values()
    return [entry for entry in entries if entry not in latest]


def returned(passages: Sequence[Passage], seen: Iterable[str]) -> set[str]:
    """Return the fingerprints of the sentences that a page dropped and has taken up again."""
    snapshots, now = _snapshots(seen), _said_now(passages)
    latest = dict(snapshots)
    return {key for page, said in snapshots for key in (said & now[page]) - latest[page]}


def new_states(
    passages: Sequence[Passage], seen: Iterable[str], reported: Iterable[str], followed: set[str]
) -> set[str]:
    """Return the fingerprints of the sentences that give a page's new state, however short.

    They are worded anew, on a page whose address is `followed` or on which a reported statement
    has gone or come back. Such a sentence need not name its subject: "All systems operational."
    """
    latest, now, states = dict(_snapshots(seen)), _said_now(passages), set()
    told = set(map(_wording, reported))
    for passage in passages:
        page = fingerprint(passage["url"])
        if page in latest and (passage["url"] in followed or told & (latest[page] ^ now[page])):
            sentences = split_sentences(passage["text"])
            known = {*latest[page], _wording("")}
            states |= {fingerprint(each) for each in sentences if _wording(each) not in known}
    return states


def _wording(sentence: str) -> str:
    """Return the fingerprint of a sentence's words, which a counter or a date does not change."""
    words = re.findall(r"[^\W\d_]+", sentence.casefold())
    return fingerprint(" ".join(word for word in words if word not in _CALENDAR))


def _said_now(passages: Sequence[Passage]) -> defaultdict[str, set[str]]:
    pages: defaultdict[str, set[str]] = defaultdict(set)
    for passage in passages:
        for sentence in split_sentences(passage["text"]):
            pages[fingerprint(passage["url"])] |= {fingerprint(sentence), _wording(sentence)}
    return pages


def _snapshots(entries: Iterable[str]) -> list[tuple[str, set[str]]]:
    split = (entry.split() for entry in entries if is_entry(entry))
    return [(page, set(said)) for _, page, *said in split]
