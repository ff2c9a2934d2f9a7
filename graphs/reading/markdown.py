"""Markdown as its reader would see it.

Patterns do this several times faster than a full parser, which counts in a large folder.
"""

import html
import re

from graphs.reading.layout import Document, first_heading, unwrap

_FRONT_MATTER = re.compile(r"\A\s*(---|\+\+\+) *\n(\w[\w -]*[:=].*?)\n\1 *(?:\n|\Z)", re.DOTALL)
_FRONT_TITLE = re.compile(r"""^title *[:=] *["']?(.+?)["']?$""", re.MULTILINE)
_FENCE = re.compile(r"^ *(```|~~~)[^`\n]*\n(.*?)(?:^ *\1[`~]* *$|\Z)", re.DOTALL | re.MULTILINE)
_COMMENT = re.compile(r"<!--.*?(?:-->|\Z)", re.DOTALL)
_UNDERLINED = re.compile(r"(?:\A|(?<=\n\n))(?:=+\n)?(\w.{0,200})\n(?:={2,}|-{2,}) *$", re.MULTILINE)
_HEADING = re.compile(r"^ {0,3}#{1,6}(?:[ \t]+|(?=[\u3040-\u9fff]))(\S.*)", re.MULTILINE)
_HTML_HEADING = re.compile(r"<h[1-6]\b[^<>]*>(.{1,300}?)</h[1-6]>")
# Rules, the dashes under a table's header, link definitions and the marks of a quotation.
_NOT_TEXT = re.compile(
    r"^(?:[-|:*_= ]{3,}$\n?| {0,3}\[[^\]^\n]+\]: +\S+.*\n?|(?:> ?)+)", re.MULTILINE
)
_TARGET = r"(?:\((?:[^()\n]|\([^()\n]*\))*\)|\[[^\[\]\n\d]*\])"
_IMAGE = re.compile(rf"!\[[^\[\]]*\]{_TARGET}")
_INLINE = re.compile(
    r"(?=[`\[*_<\\&])(?:"
    r"(?P<code>`[^`\n]+`)"
    rf"|\[(?P<label>[^\[\]]*)\]{_TARGET}"
    r"|(?<![0-9A-Za-z*_])(\*{1,3}|_{1,2})(?P<stressed>[^\s*_](?:[^*_\n]*[^\s*_])?)\3(?![0-9A-Za-z])"
    r"|<(?P<address>https?://[^\s<>]+)>"
    r"|(?P<tag></?(?:a|b|br|details|div|em|i|img|kbd|p|span|strong|summary)\b[^<>]*>)"
    r"|\\(?P<escaped>[!-/:-@\[-`{-~])"
    r"|(?P<entity>&#?\w+;))"
)


def read_markdown(source: str) -> Document:
    declared = None
    if front := _FRONT_MATTER.match(source):
        declared = _FRONT_TITLE.search(front[2])
        source = source[front.end() :]
    parts = _FENCE.split(source)
    prose = [_prose(part) for part in parts[::3]]
    # Indented, a comment in code is not taken for a heading.
    code = [re.sub(r"(?m)^#", " #", part) for part in parts[2::3]]
    text = "\n".join(f"{a}\n{b}" for a, b in zip(prose, [*code, ""], strict=True))
    title = first_heading(text) or (declared[1] if declared else "")
    return Document(title, re.sub(r"\n{3,}", "\n\n", text).strip())


def read_plain(source: str) -> Document:
    """Prose in a text file, where only `# Title` and an underlined title are markup."""
    text = unwrap(_mark_headings(source)).strip()
    return Document(first_heading(text), re.sub(r"\n{3,}", "\n\n", text))


def _prose(source: str) -> str:
    text = _HTML_HEADING.sub(r"\n# \1\n", _COMMENT.sub("", source))
    text = _NOT_TEXT.sub("", _mark_headings(text))
    return _INLINE.sub(_shown, unwrap(_IMAGE.sub("", text)))


def _mark_headings(text: str) -> str:
    def heading(found: re.Match[str]) -> str:
        return "\n# " + re.sub(r" (?:#+|\{#[\w-]+\})$", "", found[1].rstrip()) + "\n"

    return _HEADING.sub(heading, _UNDERLINED.sub(r"# \1", text.lstrip("\n")))


def _shown(found: re.Match[str]) -> str:
    if found["entity"]:
        return html.unescape(found[0])
    if found["tag"]:
        return " " if found[0].startswith("<br") else ""
    if inner := found["label"] or found["stressed"]:
        return _INLINE.sub(_shown, inner)
    return found["code"] or found["address"] or found["escaped"] or ""
