"""Cuts two versions into clauses at the same places, however their lines and pages were broken."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import accumulate, chain, pairwise

from graphs.check.markup import without_struck
from graphs.evidence import SEPARATOR, Passage
from graphs.reading.blocks import blocks_of
from graphs.reading.layout import LIST_ITEM, heading, marker
from graphs.text.rows import row_cells

_CJK = "\u3040-\u30ff\u3400-\u9fff"
TOKEN = re.compile(rf"(\s*)(\d+(?:[.,]\d+)+|[^\W{_CJK}]+|\S)")
"""A word, a number or a sign, after the space before it."""

_TYPOGRAPHY = str.maketrans(
    {"ﬁ": "fi", "ﬂ": "fl", "ﬀ": "ff", "ﬃ": "ffi", "ﬄ": "ffl"}
    | dict.fromkeys("‘’", "'")
    | dict.fromkeys("“”„", '"')
    | dict.fromkeys("‐‑–—", "-")
)
_BULLET = re.compile(r"[-*•▪◦●○■\uf000-\uf0ff] +(?=\S)")
# "30 days" and "1.5 million" open with no label, but "3. Fees", "(b) the" and "2.1 The" do.
_LABEL = re.compile(
    r"(?:(?:\(?(?:\d{1,3}(?:\.\d+)*|[a-zA-Z]|[ivx]{1,5}|[IVX]{1,5})[.)])"
    r"|\d{1,2}(?:\.\d{1,2})+(?= [“\"(]?[A-Z][a-z ])"
    r"|(?:Article|Section|Clause|ARTICLE|SECTION|§) ?\d{1,3}(?:\.\d+)*[.:]?(?= [A-Z])) +(?=\S)"
)
_ENDS_SENTENCE = re.compile(r"[.:;!?。：；！？][\"'”’)]*$")
_RULE = re.compile(r"[-|: ]+")
_PLACES = ("page", "slide", "sheet")
_FULL_LINE = 45  # characters
_CONTEXT = 3  # tokens on each side, by which a break is looked for in the other version

Key = tuple[str, ...]


def key_of(text: str) -> Key:
    """Return the words and signs, without what differs between two printings of one text."""
    return tuple(token.translate(_TYPOGRAPHY) for _, token in TOKEN.findall(text))


@dataclass(frozen=True)
class Clause:
    """A paragraph, a heading, a list's item or a table's row."""

    text: str
    level: int = 0  # of a heading
    cells: tuple[str, ...] = ()
    is_item: bool = False  # it had a bullet
    is_loose: bool = False  # only the end of a line, page or passage parts it from the one before
    place: str = ""
    link: str = ""
    name: str = ""  # its number, or the heading or number that it stands under
    headings: tuple[str, ...] = ()  # of a row's table

    @cached_property
    def label(self) -> str:
        return found[0].strip() if not self.cells and (found := _LABEL.match(self.text)) else ""

    @cached_property
    def key(self) -> Key:
        """Return the clause's words without its number."""
        return key_of(self.text[len(self.label) :])

    @property
    def is_prose(self) -> bool:
        return not (self.level or self.cells)


def clauses_of(source: str | Sequence[Passage]) -> list[Clause]:
    """Cut a reader's text, or the passages that the index keeps in its place."""
    if isinstance(source, str):
        return list(_clauses(source))
    links = {passage.get("place", ""): passage.get("link", "") for passage in source}
    return [
        replace(clause, link=links.get(clause.place, "") if clause.place else "")
        for clause in _clauses("\n\n".join(_texts(source)))
    ]


def matched_up(old: list[Clause], new: list[Clause]) -> tuple[list[Clause], list[Clause]]:
    """Return both versions with the same breaks wherever their words are the same."""
    before, after = _Breaks(old), _Breaks(new)
    before, after = _joined(before, after), _joined(after, before)
    return _named(_split(before, after)), _named(_split(after, before))


def _clauses(text: str) -> Iterator[Clause]:
    place, is_loose, headings = "", False, tuple[str, ...]()
    for block in blocks_of(text):
        if block.kind == "marker":
            kind = block.text.partition(" ")[0]
            place = block.text if kind in _PLACES else place
            is_loose |= kind in ("page", "close")
            continue
        if place == f"page {block.text}":  # its number, which the reader could not tell from text
            continue
        is_first_row = True
        for line in block.text.split("\n"):
            line = " ".join((line if block.kind == "code" else without_struck(line)).split())
            if not line or (block.kind == "code" and line.startswith("```")):
                continue
            if block.kind == "heading":
                marks, _, words = line.partition(" ")
                if words:
                    yield Clause(words, level=len(marks), place=place)
            elif block.kind == "table" and "|" in line:
                cells = tuple(row_cells(line))
                is_repeated = is_first_row and is_loose and cells == headings  # on the next page
                if not (is_repeated or _RULE.fullmatch(line)):
                    headings = cells if is_first_row else headings
                    words = " ".join(filter(None, cells))
                    yield Clause(words, cells=cells, place=place, headings=headings)
                is_first_row = False
            else:
                bullet = _BULLET.match(line) if block.kind != "code" else None
                words = line[bullet.end() :] if bullet else line
                yield Clause(
                    words, is_item=bool(bullet), is_loose=is_loose and not bullet, place=place
                )
            is_loose = block.kind == "prose"
        is_loose = False


def _texts(passages: Sequence[Passage]) -> Iterator[str]:
    """Yield each passage with its headings marked, less the lines that it repeats for context."""
    before, items = "", set[str]()
    for passage in passages:
        lines = passage["text"].split("\n")
        if passage.get("kind") == "table" and not lines[0].startswith("|"):
            caption = lines[0]
            if before.endswith(caption) or f"{caption}\n|" in before.replace("\n\n", "\n"):
                lines = lines[1:]
        while len(lines) > 1 and lines[-1][:1] == " " and lines[0][:80] in items:
            lines = lines[1:]
        items |= {line[:80] for line in lines if LIST_ITEM.match(line)}
        levels = {name: n for n, name in enumerate(passage.get("section", "").split(SEPARATOR), 1)}
        kind, _, number = passage.get("place", "").partition(" ")
        yield f"<!-- {kind} {number} -->" if kind in _PLACES else marker("close", 1)
        for part in "\n".join(lines).split("\n\n"):
            yield heading(levels[part], part) if part in levels else part
        before = passage["text"]


class _Breaks:
    """Where one version's words run on, and where a new clause starts."""

    def __init__(self, clauses: list[Clause]) -> None:
        self.clauses, keys = clauses, [key_of(clause.text) for clause in clauses]
        self.tokens = tuple(chain.from_iterable(keys))
        self.starts = list(accumulate(map(len, keys), initial=0))
        self._breaks: dict[tuple[Key, Key], bool | None] = {}
        starts = set(self.starts)
        for at in range(1, len(self.tokens)):
            (before, after), is_break = self.around(at), at in starts
            for context in ((before, after), (before, ()), ((), after)):
                if self._breaks.setdefault(context, is_break) is not is_break:
                    self._breaks[context] = None

    def around(self, at: int) -> tuple[Key, Key]:
        return self.tokens[max(0, at - _CONTEXT) : at], self.tokens[at : at + _CONTEXT]

    def between(self, before: Key, after: Key) -> bool | None:
        """Return True if a clause starts between these words, or None if that is not clear."""
        return self._breaks.get((before, after))


def _joined(ours: _Breaks, theirs: _Breaks) -> _Breaks:
    """Join the clauses that only the end of a line, page or passage has parted."""
    clauses = ours.clauses
    groups = [[clause] for clause in clauses[:1]]
    for (last, clause), at in zip(pairwise(clauses), ours.starts[1:], strict=False):
        before, after = ours.around(at)
        there, is_open = theirs.between(before, after), not _ENDS_SENTENCE.search(last.text)
        if not (last.is_prose and clause.is_prose) or clause.is_item:
            runs_on = False
        elif is_open and clause.text[0].islower() and not clause.label:
            runs_on = clause.is_loose or there is False
        elif is_open and clause.is_loose and not clause.label and _is_cut_off(last.text):
            runs_on = True
        elif there is not None:
            runs_on = not there and (clause.is_loose or is_open)
        else:  # the words beside it have changed
            sides = {theirs.between(before, ()), theirs.between((), after)}
            is_likely = False in sides or (is_open and not clause.label)
            runs_on = clause.is_loose and is_likely and True not in sides
        if runs_on:
            groups[-1].append(clause)
        else:
            groups.append([clause])
    if len(groups) == len(clauses):
        return ours
    return _Breaks([replace(each[0], text=" ".join(part.text for part in each)) for each in groups])


def _is_cut_off(text: str) -> bool:
    """Return True for a full line that stops at a lower-case word, as no title does."""
    return len(text) > _FULL_LINE and text.rpartition(" ")[2].islower()


def _split(ours: _Breaks, theirs: _Breaks) -> list[Clause]:
    """Split our clauses where the other version does, between the same words."""
    result = []
    for clause, start in zip(ours.clauses, ours.starts, strict=False):
        cuts = [
            token.start()
            for at, token in enumerate(TOKEN.finditer(clause.text), start)
            if at > start and not clause.cells and theirs.between(*ours.around(at))
        ]
        for first, last in pairwise([0, *cuts, len(clause.text)]):
            text = clause.text[first:last].strip()
            result.append(replace(clause, text=text, is_item=clause.is_item and not first))
    return result


def _is_title(clause: Clause) -> bool:
    """Return True for a few capitalised words on a line of their own, or "ANNEX: Fees"."""
    words = clause.text.split()
    if clause.cells or clause.is_item or len(words) > 10 or not words[-1].isalpha():
        return False
    is_capitalised = all(word.istitle() or word.isupper() for word in words if len(word) > 3)
    is_bare = all(word.isalpha() for word in words)
    return (is_bare and is_capitalised) or (words[0].isupper() and words[0].endswith(":"))


def _named(clauses: list[Clause]) -> list[Clause]:
    """Name each clause by its number, such as "Clause 6 (b)", or else by its heading."""
    result, title, number = [], "", ""
    for clause in clauses:
        label = clause.label.rstrip(".:")
        is_main = bool(re.match(r"\d|\w{4}|§", label)) and not label.endswith(")")
        if clause.level or (not label and _is_title(clause)):
            title, number = clause.text, ""
        elif is_main:
            number = label if label[0].isalpha() or label[0] == "§" else f"Clause {label}"
        part = f"({label.strip('()')})" if label and not (is_main or clause.level) else ""
        result.append(replace(clause, name=f"{number or title} {part}".strip()))
    return result
