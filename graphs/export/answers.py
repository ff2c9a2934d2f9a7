"""An answer as a Word file or a workbook. It keeps its warnings, and loses the small print."""

import csv
import io
import re
from collections.abc import Iterator
from datetime import date
from urllib.parse import quote

from markdown_it.tree import SyntaxTreeNode as Node

from graphs.context import Context
from graphs.errors import Failure
from graphs.events import Answer, Attachment, Source
from graphs.export.names import SUMMARY_NOTE, Format, file_name
from graphs.export.office import add_link, is_web_address
from graphs.export.word import WordFile, cells_of, parse, text_of, words_in
from graphs.export.workbook import ExportSheet, warning_sheet, workbook_of
from graphs.reading.sheets.cells import escape_formula, folded
from graphs.sources.citations import (
    cited_numbers,
    find_citations,
    link_of,
    without_citations,
)
from graphs.text.phrases import clipped, counted

NO_TABLE = "That answer has no table for a workbook. Ask for a table, or for a Word file."
_TITLE_CHARS = 150
_MATCHED_CHARS = 40  # of a sentence's end, by which its citation finds its passages


def export(answer: Answer, format: Format, context: Context, question: str = "") -> Attachment:
    """Return the answer as a file. It blocks, and raises `Failure` for a workbook with no table."""
    # That there is no model, and that the message is a summary, is no news to the file's reader.
    notes = [n for n in answer.notes if n != context.models.missing and SUMMARY_NOTE not in n]
    answer, day = answer.model_copy(update={"notes": notes}), context.today
    title, nodes = answer.question or question, parse(_with_links(answer))
    workbooks = [each for each in answer.attachments if each.name.endswith(".xlsx")]
    if format == "xlsx" and workbooks and not any(_tables(nodes)):
        return workbooks[0]  # a large grid, or a filled form
    headings = [node.tag for node in nodes if node.type == "heading"]
    # An opening heading that outranks all the others is the title.
    if headings and nodes[0].type == "heading" and all(t > headings[0] for t in headings[1:]):
        title, nodes = text_of(nodes[0]), nodes[1:]
    title = clipped(title, _TITLE_CHARS) or "Answer"
    content = _word(answer, title, day, nodes) if format == "docx" else _workbook(answer, nodes)
    return Attachment(name=file_name(title, format), content=content)


def _word(answer: Answer, title: str, day: date, nodes: list[Node]) -> bytes:
    file = WordFile(title)
    file.paragraph(title, "Title")
    file.paragraph(f"{day.day} {day:%B %Y}", "Subtitle")
    first = next((n for n, node in enumerate(nodes) if node.type == "heading"), len(nodes))
    if 0 < first < len(nodes):
        file.paragraph("Summary", "Heading 1")
    elif answer.report and nodes and not first and "summary" not in text_of(nodes[0]).casefold():
        file.paragraph("Summary", "Heading 1")
        file.add(parse(_with_links(answer.model_copy(update={"report": ""}))))
    file.add(nodes)
    for chart in (each for each in answer.attachments if each.name.endswith(".png")):
        file.picture(chart.content, chart.name.removesuffix(".png").replace("_", " "))
    if warnings := _warnings(answer):
        file.paragraph("Read with care", "Heading 1")
        for warning in warnings:
            file.paragraph(warning, "List Bullet")
    if answer.sources:
        file.paragraph("Sources", "Heading 1")
    for number, source in enumerate(answer.sources, 1):
        line = file.paragraph(f"[{number}] ", "Table Text")
        file.bookmark(line, f"source{number}")
        add_link(line, _name(source), link_of(source))
        for place in (location for location in source.locations if location.name):
            line.add_run(" · ")
            add_link(line, place.name, place.link)
    return file.saved()


def _workbook(answer: Answer, nodes: list[Node]) -> bytes:
    tables = [*_results(answer), *_tables(nodes)]
    if not tables:
        raise Failure(NO_TABLE)
    sources = [
        [f"[{n}]", _name(each), " · ".join(one.name for one in each.locations), _link(each)]
        for n, each in enumerate(answer.sources, 1)
    ]
    tables += warning_sheet(_warnings(answer))
    # What stands around a table says what it leaves out, and what its figures mean.
    blocks = (node for block in nodes for node in block.walk() if node.type == "paragraph")
    if said := [[" ".join(_row([node])).strip()] for node in blocks]:
        tables.append(ExportSheet("Notes", [["The rest of the answer"], *said]))
    if sources:
        tables.append(ExportSheet("Sources", [["Number", "Source", "Where", "Link"], *sources]))
    return workbook_of(tables)


def _results(answer: Answer) -> Iterator[ExportSheet]:
    """Yield each query's whole result, of which the text may show only the first rows."""
    for file in answer.attachments:
        if answer.queries and file.name.endswith(".csv"):
            rows = csv.reader(io.StringIO(file.content.decode("utf-8-sig"), newline=""))
            cells = [list(map(_unescaped, row)) for row in rows]
            yield ExportSheet(file.name.removesuffix(".csv"), cells)


def _unescaped(cell: str) -> str:
    """Undo `escape_formula`, since a workbook's text is never a formula."""
    return cell[1:] if cell and escape_formula(cell[1:]) == cell else cell


def _tables(nodes: list[Node]) -> Iterator[ExportSheet]:
    """Yield the text's tables. Citations get a column, so that a figure can be a number."""
    heading = ""
    for node in (each for block in nodes for each in block.walk()):
        if node.type == "heading":
            heading = text_of(node)
        elif node.type == "table":
            header, *body = [_row(cells) for cells in cells_of(node)]
            rows = [[*header[:-1], "Sources"], *body]
            has_citations = any(row[-1] for row in body)
            yield ExportSheet(heading, rows if has_citations else [row[:-1] for row in rows])


def _row(cells: list[Node]) -> list[str]:
    """Return the cells' texts, and then their citations as one more cell."""
    texts, citations = [], []
    for cell in cells:
        text = ""
        for words in words_in(cell):
            if words.link and re.fullmatch(r"\[\d+\]", words.text):
                citations.append(words.text)
                text = text.rstrip()
            else:  # struck-out words must not pass for current ones
                text += f"~~{words.text}~~" if "s" in words.styles else words.text
        texts.append(text.strip())
    return [*texts, " ".join(dict.fromkeys(citations))]


def _warnings(answer: Answer) -> list[str]:
    if not answer.unsupported:
        return answer.notes
    marked = counted(len(answer.unsupported), "statement")
    return [f"The sources do not fully support {marked}, marked ⚠.", *answer.notes]


def _with_links(answer: Answer) -> str:
    """Return the whole text, with each citation as a link to its page or to the sources."""
    text, pieces, done = answer.report or answer.text, [], 0
    for run in find_citations(text):
        before = folded(without_citations(text[max(0, run.start() - 400) : run.start()]))
        links = [
            rf"[\[{n}\]](<{quote(_page(answer, n, before), safe='%/:?#@!$&*+,;=~()')}>)"
            for n in cited_numbers(run[0], len(answer.sources))
        ]
        # "!" before a link would make an image of it.
        pieces += [
            re.sub(r"(?<!\\)!\Z", r"\\!", text[done : run.start()]),
            "".join(links) or run[0],
        ]
        done = run.end()
    return "".join(pieces) + text[done:]


def _page(answer: Answer, number: int, before: str) -> str:
    """Return the link to the page of a source on which the sentence ending `before` was found."""
    source = answer.sources[number - 1]
    pages = (
        passage.get("link", "")
        for claim in answer.claims
        if before.endswith(folded(claim.sentence)[-_MATCHED_CHARS:])
        for passage in claim.passages
        if passage["url"] == source.url
    )
    return next(filter(is_web_address, pages), _link(source) or f"#source{number}")


def _link(source: Source) -> str:
    return address if is_web_address(address := link_of(source)) else ""


def _name(source: Source) -> str:
    """Return a source's title, and a document's file too, since it may have no link."""
    scheme, _, path = source.url.partition(":")
    return f"{source.title} ({path})" if scheme == "doc" else source.title or source.url
