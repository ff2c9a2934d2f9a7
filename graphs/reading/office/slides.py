"""Reads a PowerPoint deck: each slide's title, text, tables, chart data and speaker's notes."""

import io
from collections.abc import Iterator
from itertools import groupby
from typing import Any, Literal

from lxml import etree
from pptx import Presentation
from pptx.enum.shapes import PP_PLACEHOLDER
from pptx.shapes.group import GroupShape

from graphs.reading import layout
from graphs.reading.details import iso_date, title_heading, true_title
from graphs.reading.equations import equation
from graphs.reading.grid import Cell, spread, write_table
from graphs.reading.inline import Shift, TextRun, is_blacked_out, join_runs, link_after
from graphs.reading.layout import Document
from graphs.reading.office.slide_boxes import SlideBox, find_tables, in_reading_order
from graphs.reading.sheets.number_formats import shown
from graphs.reading.symbols import is_private, shown_in

_A = "{http://schemas.openxmlformats.org/drawingml/2006/main}"
_C = "{http://schemas.openxmlformats.org/drawingml/2006/chart}"
_LINK_ID = "{http://schemas.openxmlformats.org/officeDocument/2006/relationships}id"
_ON_EVERY_SLIDE = (PP_PLACEHOLDER.SLIDE_NUMBER, PP_PLACEHOLDER.FOOTER, PP_PLACEHOLDER.DATE)


def read_pptx(data: bytes) -> Document:
    deck = Presentation(io.BytesIO(data))
    blocks: list[str] = []
    for number, slide in enumerate(deck.slides, 1):
        if slide.element.get("show") in ("0", "false"):
            continue
        _unwrap_choices(slide)
        _resolve_links(slide)
        title = slide.shapes.title
        own = [layout.heading(1, _text(title.element))] if title is not None else []
        own += _blocks([shape for shape in slide.shapes if shape != title], slide)
        notes = slide.notes_slide.notes_placeholder if slide.has_notes_slide else None
        if notes is not None and (text := _text(notes.element)):
            own.append(layout.paragraph(f"Speaker's notes: {text}"))
        if any(own):
            blocks += [layout.marker("slide", number), *own]
    text = layout.join_blocks(blocks)
    about, first_slide = deck.core_properties, text.partition("\n<!-- slide")[0]
    name = title_heading(first_slide) or true_title(about.title)
    return Document(name, text, about.author, iso_date(about.modified, about.created))


def _unwrap_choices(slide: Any) -> None:
    """Move each box with an equation out of the wrapper in which python-pptx would not see it."""
    for shape in slide.element.findall(".//{*}AlternateContent/{*}Choice/{*}sp"):
        shape.getparent().getparent().addprevious(shape)


def _resolve_links(slide: Any) -> None:
    """Write each link's address on its element, where `_runs` finds it."""
    for link in slide.element.iter(_A + "hlinkClick"):
        target = slide.part.rels.get(link.get(_LINK_ID))
        link.set("address", target.target_ref if target and target.is_external else "")


def _blocks(shapes: list[Any], slide: Any) -> Iterator[str]:
    boxes = [box for shape in shapes if (box := _box(shape, slide))]
    for members, table in find_tables([box for box in boxes if box.text]):
        left = min(box.left for box in members)
        boxes = [box for box in boxes if box not in members]
        boxes.append(SlideBox(table, left, members[0].top, kind="figure"))
    for box in in_reading_order(boxes):
        yield box.text if box.kind == "figure" else layout.paragraph(box.text)


def _box(shape: Any, slide: Any) -> SlideBox | None:
    """Return a shape's text and frame, or None if it is hidden or stands on every slide."""
    if shape.element.xpath("./*/p:cNvPr[@hidden='1' or @hidden='true']"):
        return None
    if shape.is_placeholder and shape.placeholder_format.type in _ON_EVERY_SLIDE:
        return None
    frame = (shape.left or 0, shape.top or 0, shape.width or 0, shape.height or 0)
    box = SlideBox("", *frame, "figure")
    if isinstance(shape, GroupShape):
        box.text = "\n\n".join(filter(None, _blocks(list(shape.shapes), slide)))
    elif getattr(shape, "has_table", False):
        box.text = _table(shape.element)
    elif getattr(shape, "has_chart", False):
        box.text = _chart(shape.chart.element)
    elif diagram := shape.element.xpath(".//*[local-name()='relIds']/@r:dm"):  # SmartArt
        parser = etree.XMLParser(resolve_entities=False)
        part = slide.part.related_part(diagram[0])
        box.text = layout.paragraph(_text(etree.fromstring(part.blob, parser)))
    else:
        box.kind = "placeholder" if shape.is_placeholder else "text"
        box.text, box.side = _text(shape.element), _side(shape.element)
    return box


def _side(shape: Any) -> Literal["left", "right", ""]:
    """Return the edge that text keeps to in an invisible frame, which may reach far past it."""
    is_text_box = shape.xpath("./*/p:cNvSpPr[@txBox='1' or @txBox='true']")
    is_drawn = shape.xpath("p:spPr//a:solidFill | p:spPr//a:gradFill")
    alignment = shape.xpath("string(.//a:p/a:pPr/@algn)")
    if not is_text_box or is_drawn or alignment == "ctr":
        return ""
    return "right" if alignment == "r" else "left"


def _text(element: Any) -> str:
    """Return a shape's paragraphs as lines, or as a nested list if their levels differ."""
    lines = []
    for paragraph in element.iter(_A + "p"):
        if text := join_runs(_runs(paragraph)).strip():
            own = paragraph.find(_A + "pPr")
            lines.append((0 if own is None else int(own.get("lvl", 0)), text))
    if len({level for level, _ in lines}) > 1:
        return "\n".join(f"{'  ' * min(level, 8)}- {text}" for level, text in lines)
    return "\n".join(text for _, text in lines)


def _runs(paragraph: Any) -> Iterator[TextRun]:
    for address, same in groupby(paragraph, key=lambda e: _setting(e, "hlinkClick", "address")):
        runs = list(map(_run, same))
        yield from runs
        yield TextRun(link_after("".join(run.text for run in runs), address))


def _run(element: Any) -> TextRun:
    if element.tag == _A + "br":
        return TextRun("\n")
    if (formula := element.find(".//{*}oMath")) is not None:
        return TextRun(equation(formula))
    style = element.find(_A + "rPr")
    style = {} if style is None else style.attrib
    rise = float(style.get("baseline", "0").rstrip("%"))
    shift: Shift = "raised" if rise > 0 else "lowered" if rise < 0 else ""
    text = shown_in(_setting(element, "latin", "typeface"), element.findtext(_A + "t", ""))
    if symbols := _setting(element, "sym", "typeface"):
        text = "".join(shown_in(symbols, c) if is_private(c) else c for c in text)
    has_own_ink = element.find(f"{_A}rPr/{_A}solidFill") is not None
    ink = _setting(element, f"solidFill/{_A}srgbClr", "val") if has_own_ink else "000000"
    if is_blacked_out(ink, _setting(element, f"highlight/{_A}srgbClr", "val")):
        text = layout.REDACTED
    return TextRun(text, style.get("strike", "noStrike") != "noStrike", shift)


def _setting(run: Any, path: str, attribute: str) -> str:
    found = run.find(f"{_A}rPr/{_A}{path}")
    return "" if found is None else str(found.get(attribute, ""))


def _table(frame: Any) -> str:
    grid = spread(
        [
            (_text(cell), int(cell.get("gridSpan", 1)), int(cell.get("rowSpan", 1)))
            for cell in row.iterfind(_A + "tc")
            if not {cell.get("hMerge"), cell.get("vMerge")} & {"1", "true"}
        ]
        for row in frame.iter(_A + "tr")
    )
    return write_table(grid)


def _chart(chart: Any) -> str:
    """Return the figures that the file keeps for drawing a chart, as a table."""
    title = chart.find(f"{_C}chart/{_C}title")
    rows: list[list[str]] = []
    for series in chart.iter(_C + "ser"):
        labels = _points(series, "cat") or _points(series, "xVal")
        values = _points(series, "val") or _points(series, "yVal")
        name = " ".join(value.text or "" for value in series.iterfind(f"{_C}tx//{_C}v"))
        rows += [[name, labels.get(index, ""), value] for index, value in values.items()]
    grid = [[Cell(text) for text in row] for row in [["Series", "Category", "Value"], *rows]]
    caption = "Chart" if title is None else f"Chart: {_text(title)}"
    return write_table(grid, 1, caption) if rows else ""


def _points(series: Any, axis: str) -> dict[str, str]:
    """Return a series' labels or values along one axis, by their index."""
    form = series.findtext(f"{_C}{axis}//{_C}formatCode")
    points: dict[str, str] = {}
    for point in series.iterfind(f"{_C}{axis}//{_C}pt"):
        text = point.findtext(_C + "v", "")
        is_number = form and text.lstrip("-")[:1].isdigit()
        points.setdefault(point.get("idx"), shown(float(text), form) if is_number else text)
    return points
