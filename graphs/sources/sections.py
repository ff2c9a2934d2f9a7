"""Picks one section, page, slide or sheet out of a source."""

import re
from collections.abc import Sequence
from dataclasses import replace
from itertools import accumulate

from graphs.evidence import SEPARATOR, Passage
from graphs.sources.findings import Findings

_NAMED_SECTIONS = 40
_OUTLINE_CHARS = 2000


def only_section(whole: Findings, section: str) -> Findings:
    """The part of a source called `section`, or else a problem that lists the parts it has."""
    if not section.strip() or not whole.passages:
        return whole
    if passages := in_section(whole.passages, section):
        return replace(whole, passages=passages)
    problem = f'{whole.passages[0]["title"]} has no section "{section[:100]}".'
    if names := outline_line(whole.passages, _NAMED_SECTIONS):
        problem += f" It has: {names}."
    return Findings(problems=[problem])


def in_section(passages: Sequence[Passage], section: str) -> list[Passage]:
    """The passages under a heading, with its subsections, or at a place such as "page 4".

    Case and punctuation do not matter. Part of a heading will do when no heading matches whole.
    """
    if not (wanted := _path(section)):
        return []
    paths = [f"›{_path(p.get('section', ''))}›{_path(p.get('place', ''))}›" for p in passages]
    for needle in (f"›{wanted}›", f"›{wanted.rpartition('›')[2]}›", wanted):
        if found := [p for p, path in zip(passages, paths, strict=True) if needle in path]:
            return found
    return _from_line(passages, wanted)


def _from_line(passages: Sequence[Passage], wanted: str) -> list[Passage]:
    """From a line with just those words to its page's end, since a heading may be in plain type."""
    for index, first in enumerate(passages):
        lines = (line for line in first["text"].split("\n") if len(line) < 200)
        if first.get("kind") != "navigation" and wanted in map(_path, lines):
            where = first.get("section"), first.get("place")
            return [p for p in passages[index:] if (p.get("section"), p.get("place")) == where]
    return []


def outline_line(passages: Sequence[Passage], limit: int) -> str:
    """The outline in one line of whole headings, which says how many more follow."""
    names = _names(passages, limit)
    ends = accumulate(len(name) + 2 for name in names[:limit])
    shown = names[: sum(end <= _OUTLINE_CHARS for end in ends)]
    if (more := len(names) - len(shown)) > 1:
        return "; ".join([*shown, f'and {more:,} more, not listed here, up to "{names[-1]}"'])
    return "; ".join(names)


def _names(passages: Sequence[Passage], limit: int) -> list[str]:
    """Every heading down to the deepest level that `limit` has room for, or of the first."""
    paths = [p["section"].split(SEPARATOR) for p in passages if p.get("section")]
    names: list[str] = []
    for depth in range(1, max(map(len, paths), default=0) + 1):
        deeper = list(dict.fromkeys(heading for path in paths for heading in path[:depth]))
        if len(names) > 1 and len(deeper) > limit:
            break
        names = deeper
    return names or list(dict.fromkeys(p["place"] for p in passages if p.get("place")))


def _path(headings: str) -> str:
    """Each heading as its words between spaces, so that "page 4" is no part of "page 41"."""
    words = (re.findall(r"\w+(?:\.\d+)*", part.casefold()) for part in re.split("›| > ", headings))
    return "›".join(f" {' '.join(heading)} " for heading in words if heading)
