"""Tells passages and their sources apart, and merges those that come from several places."""

import heapq
import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import lru_cache
from hashlib import blake2s

from graphs.evidence import Passage
from graphs.sources.budget import TokenBudget, fitting, tokens_of
from graphs.text.links import canonical
from graphs.text.phrases import counted
from graphs.text.terms import terms

FILE = "file:"
"""With a name after it, the address of a file that is attached to the thread."""

_QUALIFIER = re.compile(r" \(| [-–|] |, ")  # "Paris (1926 film)", "Paris - Wikipedia"
_canonical = lru_cache(maxsize=1024)(canonical)


def address_of(passage: Passage) -> str:
    """Return the address that opens the passage's source."""
    return FILE + passage["title"] if passage["origin"] == "file" else passage["url"]


def source_of(passage: Passage) -> str:
    """Return a key that all passages of a source share, however its address was spelled."""
    return _canonical(address_of(passage))


def subject_of(passage: Passage) -> str:
    """Return what a passage's source is about: its title, less a qualifier or a site's name."""
    return _QUALIFIER.split(passage["title"], maxsplit=1)[0]


def key_of(passage: Passage) -> str:
    """Return a short name for a passage, which an edit does not change."""
    where = (source_of(passage), passage.get("section", ""), passage.get("place", ""))
    identity = "\n".join([*where, passage.get("original", passage["text"])])
    return blake2s(identity.encode(errors="replace"), digest_size=5).hexdigest()


def distinct(passages: Iterable[Passage], edits: Iterable[Passage] = ()) -> list[Passage]:
    """Return each passage once, where it first stands, with one address for each source.

    An edited passage, among them or in `edits`, replaces every copy of what it was.
    """
    pool = list(passages)
    edits = [passage for passage in (*pool, *edits) if "edited_by" in passage]
    urls: dict[str, str] = {}
    kept: dict[str, Passage] = {}
    for passage in pool:
        passage = next((edit for edit in reversed(edits) if _replaces(edit, passage)), passage)
        url = urls.setdefault(source_of(passage), passage["url"])
        if url != passage["url"]:
            passage = {**passage, "url": url}
        kept.setdefault(key_of(passage), passage)
    return list(kept.values())


def without(passages: Iterable[Passage], taken: Iterable[Passage]) -> list[Passage]:
    keys = set(map(key_of, taken))
    return [passage for passage in passages if key_of(passage) not in keys]


def interleave(lists: Iterable[Sequence[Passage]]) -> list[Passage]:
    """Merge ranked lists so that, wherever the result is cut, each has had an equal share."""
    lanes = [iter(passages) for passages in lists]
    waiting = [(0, number) for number in range(len(lanes))]  # tokens used, and by which list
    merged: dict[str, Passage] = {}
    while waiting:
        used, number = heapq.heappop(waiting)
        for passage in lanes[number]:
            if (key := key_of(passage)) not in merged:
                merged[key] = passage
                heapq.heappush(waiting, (used + tokens_of(passage), number))
                break
    return list(merged.values())


def by_section(passages: Iterable[Passage]) -> list[Passage]:
    """Return the passages of each section together, where the first of them stood."""
    sections: defaultdict[tuple[str, str], list[Passage]] = defaultdict(list)
    for passage in passages:
        sections[source_of(passage), passage.get("section", "")].append(passage)
    return [passage for section in sections.values() for passage in section]


def spread(passages: Sequence[Passage], room: TokenBudget) -> list[Passage]:
    """Return passages at even steps through a source, from its opening on, as many as fit."""
    content = [passage for passage in passages if passage.get("kind") != "navigation"]
    count = len(fitting(content, room))
    return fitting((content[step * len(content) // count] for step in range(count)), room)


def is_relevant(question: str, passage: Passage) -> bool:
    """Return True if a passage has a third of the question's words, or three of them."""
    asked = set(terms(question))
    words = f"{passage['title']} {passage.get('section', '')} {passage['text']}"
    shared = len(asked.intersection(terms(words)))
    return shared > 0 and shared >= min(3, len(asked) / 3)


def _replaces(edit: Passage, passage: Passage) -> bool:
    """Return True if `passage` is a copy of what `edit` was before it was edited."""
    if source_of(edit) != source_of(passage):
        return False
    was, text = _unedited(edit), _unedited(passage)
    # A search engine's snippet is cut differently from the page.
    is_cut_differently = "snippet" in (edit["origin"], passage["origin"]) and bool(was and text)
    return text == was or (is_cut_differently and (text in was or was in text))


def _unedited(passage: Passage) -> str:
    return " ".join(passage.get("original", passage["text"]).split()).strip(".… ")


def tally(passages: Sequence[Passage]) -> str:
    """Return words such as "3 passages in 2 sources"."""
    sources = len({passage["url"] for passage in passages})
    if not sources:
        return "nothing"
    return f"{counted(len(passages), 'passage')} in {counted(sources, 'source')}"
