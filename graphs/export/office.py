"""What every writer of an Office file needs: text that XML can hold, and links that are safe."""

import re
from typing import Any

from docx.opc.constants import RELATIONSHIP_TYPE
from docx.oxml import OxmlElement
from docx.oxml.ns import qn
from docx.shared import RGBColor
from docx.text.paragraph import Paragraph
from docx.text.run import Run

from graphs.text.phrases import shorten

LINK_COLOUR, HEADER_COLOUR, WARNING_COLOUR = "1155CC", "E8EDF4", "FFF2CC"
_MAX_CELL_CHARS = 32_767
_NOT_XML = re.compile("[\0-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")
_WEB_ADDRESS = re.compile(r"https?://[^\s\0-\x1f]{1,2000}", re.IGNORECASE)  # Excel's longest


def xml_text(text: str) -> str:
    return _NOT_XML.sub(" ", text)


def cell_text(text: str) -> str:
    """Return as much of the text as a workbook's cell can hold."""
    return shorten(xml_text(text), _MAX_CELL_CHARS)


def is_web_address(url: str) -> bool:
    """Return True if it may become a link. Office would open a file or program as readily."""
    return bool(_WEB_ADDRESS.fullmatch(url))


def word_element(tag: str, **attributes: object) -> Any:
    """Return a new `w:` element with these `w:` attributes."""
    return OxmlElement(f"w:{tag}", {qn(f"w:{key}"): str(v) for key, v in attributes.items()})


def add_link(paragraph: Paragraph, text: str, url: str) -> Run:
    """Add text that opens a web address or a `#bookmark`. With any other address it is plain."""
    run = paragraph.add_run(xml_text(text))
    if url.startswith("#"):
        link = word_element("hyperlink", anchor=url[1:])
    elif is_web_address(url):
        link = word_element("hyperlink")
        link.set(qn("r:id"), paragraph.part.relate_to(url, RELATIONSHIP_TYPE.HYPERLINK, True))
    else:
        return run
    run.font.color.rgb = RGBColor.from_string(LINK_COLOUR)
    run.element.addprevious(link)
    link.append(run.element)
    return run
