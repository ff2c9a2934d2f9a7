"""The new version as a Word file with tracked changes. Rejecting them all gives the old one."""

from collections.abc import Iterable, Iterator, Sequence
from datetime import datetime
from itertools import count, groupby
from typing import Any

from graphs.export.office import word_element, xml_text
from graphs.export.word import WordFile
from graphs.rows.changes.alignment import Pair, Piece, word_edits
from graphs.rows.changes.clauses import Clause

_SPACE = "{http://www.w3.org/XML/1998/namespace}space"
_MOST_COLUMNS = 63  # that Word allows


def redline(pairs: Sequence[Pair], title: str, now: datetime) -> bytes:
    writer = _Writer(title, now)
    for width, group in groupby(_lines(pairs), lambda pair: len(_shown(pair).cells)):
        if 0 < width <= _MOST_COLUMNS:
            writer.add_table(list(group))
        else:
            for pair in group:
                writer.add_paragraph(pair)
    writer.file.paragraph()  # the last paragraph's end cannot be tracked
    return writer.file.saved()


def _lines(pairs: Iterable[Pair]) -> Iterator[Pair]:
    """Yield the pairs to write. Word cannot track a row's move or new shape: it is replaced."""
    for pair in pairs:
        old, new = pair.old, pair.new
        if not (old and new and (old.cells or new.cells)):
            yield pair
        elif pair.is_moved:
            yield Pair(old, None) if pair.has_left else Pair(None, new)
        elif pair.kind == "same":
            yield Pair(new, new)
        elif len(old.cells) != len(new.cells):
            yield from (Pair(old, None), Pair(None, new))
        else:
            yield pair


def _shown(pair: Pair) -> Clause:
    """Return the clause whose style and shape a pair is written in."""
    clause = pair.old if pair.has_left else pair.new or pair.old
    assert clause
    return clause


class _Writer:
    def __init__(self, title: str, now: datetime) -> None:
        self.file, self._ids = WordFile(title), count(1)
        self._stamp = {"author": "Footnote", "date": f"{now:%Y-%m-%dT%H:%M:%SZ}"}
        self._moves: dict[int, str] = {}
        header = self.file.document.sections[0].header
        header.paragraphs[0].text = xml_text(title)

    def add_paragraph(self, pair: Pair) -> None:
        clause, paragraph = _shown(pair), self.file.paragraph()._p
        if clause.level or clause.is_item:
            paragraph.style = f"Heading{clause.level}" if clause.level else "ListBullet"
        if not pair.is_moved:
            self._write(
                paragraph, pair, *(each.text if each else "" for each in (pair.old, pair.new))
            )
            return
        assert pair.old and pair.new
        move, edit, side = ("moveFrom", "del", "old") if pair.has_left else ("moveTo", "ins", "new")
        name = self._moves.setdefault(id(pair.old), f"move{len(self._moves) + 1}")
        self._track_end(paragraph, move)
        paragraph.append(start := self._revision(f"{move}RangeStart", name=name))
        for piece in word_edits(pair.old.text, pair.new.text):
            if piece.side in ("both", side):
                self._add_run(paragraph, piece.text, move if piece.side == "both" else edit)
        paragraph.append(word_element(f"{move}RangeEnd", id=start.values()[0]))

    def add_table(self, pairs: list[Pair]) -> None:
        table = self.file.table([_shown(pair).cells for pair in pairs])
        for pair in pairs:
            row = table.add_row()
            if not (pair.old and pair.new):
                row._tr.get_or_add_trPr().append(self._revision("del" if pair.old else "ins"))
            for index, cell in enumerate(row._tr.tc_lst):
                cell.p_lst[0].style = "TableText"
                texts = (each.cells[index] if each else "" for each in (pair.old, pair.new))
                self._write(cell.p_lst[0], pair, *texts)

    def _write(self, paragraph: Any, pair: Pair, old: str, new: str) -> None:
        if not (pair.old and pair.new):
            self._track_end(paragraph, "del" if pair.old else "ins")
        for piece in [Piece("both", new)] if old == new else word_edits(old, new):
            self._add_run(paragraph, piece.text, {"old": "del", "new": "ins"}.get(piece.side, ""))

    def _add_run(self, paragraph: Any, text: str, revision: str) -> None:
        parent = paragraph
        if revision:
            paragraph.append(parent := self._revision(revision))
        parent.append(run := word_element("r"))
        run.append(words := word_element("delText" if revision == "del" else "t"))
        words.text = xml_text(text)
        words.set(_SPACE, "preserve")

    def _track_end(self, paragraph: Any, revision: str) -> None:
        """Track a paragraph's end too, or accepting its deletion would leave an empty one."""
        paragraph.get_or_add_pPr().append(properties := word_element("rPr"))
        properties.append(self._revision(revision))

    def _revision(self, tag: str, **more: str) -> Any:
        return word_element(tag, id=next(self._ids), **self._stamp, **more)
