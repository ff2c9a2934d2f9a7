"""Numbers passages for a writer, reads its citations back, and lists the sources they name."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import takewhile

from graphs.events import Location, Source
from graphs.evidence import SEPARATOR, Passage

_ITEM = r"(?:\^|(?:[Ss]ources?|[Pp]assages?):? ?)?\d{1,3}(?:†[^\]】\n]{0,30})?"
_LIST = rf" ?{_ITEM}(?: ?(?:[,;，、–-]|,? ?and) ?{_ITEM}){{0,40}} ?"
CITATION = rf"(?:\[\[{_LIST}\]\]|\\?\[{_LIST}\\?\]|[【［]{_LIST}[】］])"
_CITATIONS = re.compile(rf"{CITATION}(?:[ ,]{{0,2}}{CITATION})*")
CODE = re.compile(
    r"(?P<block>^[ \t>]*+(?P<fence>`{3,}+(?=[^`\n]*$)|~{3,}+).*+"
    r"(?s:.*?)(?:^[ \t>]*+(?P=fence)[`~]*+[ \t]*+$|\Z))"
    r"|(?<!`)(?P<ticks>`{1,3})(?!`)[^\n]{1,500}?(?<!`)(?P=ticks)(?!`)",
    re.MULTILINE,
)
# "Paris[1]" cites; "a[1]", "sys.argv[1]" and "the interval [1, 5]" do not.
_VARIABLE = re.compile(
    r"(?<![\w'’.°/-])(?:[a-z]|\w*[a-z]_\w+|[a-z]{2,}[A-Z]\w*|(?:[a-z]+\.)?"
    r"(?:arr|array|arg[sv]|buf|items|lst|list|matrix|nums|row|vec|xs|fields|parts|cols|columns"
    r"|tokens|params|kwargs|tuple|dict|match|cells|rows|values|keys|lines))\Z",
    re.ASCII,
)
_QUANTITY = re.compile(r"\d ?[a-z]\Z")
_BEFORE_LIST = re.compile(r"(?:[=∈]|\b(?:array|interval|list|range|shape|vector)) \Z")
_LOWER_WORD = re.compile(r"(?<![\w'’°/-])[a-z][a-z0-9]+\Z")
_JOINED = re.compile(r"(?:\[\d+\])+(?=,? )")
_BEFORE_INDEX = re.compile(rf"{_LOWER_WORD.pattern}|{_VARIABLE.pattern}", re.ASCII)
_MARK = re.compile(r" ?[(（]⚠ [^()（）“\n]{1,500}(?:“[^”\n]{0,500}”)?[)）]")
_LAID_OUT = re.compile(r"^ *(?:```|~~~|\|)", re.MULTILINE)
_BEFORE_ITEM = re.compile(r"\n(?= *(?:[-*+•]|\d{1,3}[.)]) )")
_INNER_SPACE = re.compile(r"(?<=\S)\s+")  # an indent gives an item's level
_BEFORE_VALUE = re.compile(r"(?:\b(?:returns?|gives?|yields?|prints?|is|becomes?)|[=(]|->) ?\Z")
_OPENS_LINE = re.compile(rf"^{CITATION}(?= +\S)", re.MULTILINE)  # alone, it is output


def numbered(passages: Sequence[Passage], start: int = 1) -> str:
    """Return the evidence as a model sees it, one paragraph a passage.

    A document's notice goes with its first passage, unless the passages show it themselves. A label
    leaves out what it shares with the one before it in the same document.
    """
    shown_of: dict[str, str] = {}  # by `url`, all the text of each document that has a notice
    for passage in passages:
        if "notice" in passage:
            shown_of[passage["url"]] = f"{shown_of.get(passage['url'], '')} {passage['text']}"
    paragraphs, before = [], None
    for number, passage in enumerate(passages, start):
        text = shown_of.pop(passage["url"], None)
        lacks_notice = text is not None and not _contains(text, passage.get("notice", ""))
        paragraphs.append(shown(number, passage, with_notice=lacks_notice, after=before))
        before = passage
    return "\n\n".join(paragraphs)


def shown(
    number: int, passage: Passage, *, with_notice: bool = True, after: Passage | None = None
) -> str:
    """Return `[n] Title › Section, page 4 (path, date): text`. Code and tables keep their lines."""
    label, text = _heading_after(after, passage), passage["text"]
    notice = passage.get("notice", "")
    if with_notice and not _contains(text, notice):
        label += f" (the document opens: “{notice}”)"
    opening = f"[{number}] {_without_lookalikes(label)}:" if label else f"[{number}]"
    if passage.get("kind") in ("code", "table") or _LAID_OUT.search(text):
        # Only at the very start of a line could a number pass for another passage.
        return f"{opening}\n" + _OPENS_LINE.sub(r" \g<0>", text)
    return f"{opening} {_without_lookalikes(text)}"


def heading_of(passage: Passage) -> str:
    """Return which document a passage is from, and where in it."""
    label = title_of(passage)
    if location := location_of(passage):
        label += f", {location}" if location == passage.get("place") else f" › {location}"
    details = ", ".join(filter(None, [path_of(passage), passage.get("modified"), as_read(passage)]))
    return f"{label} ({details})" if details else label


def as_read(passage: Passage) -> str:
    """Return when a web page was read, if that was for an earlier question, or else ""."""
    return f"as read {when}" if (when := passage.get("read_at")) else ""


def _heading_after(before: Passage | None, passage: Passage) -> str:
    """Return a passage's heading, less what it shares with the passage before it."""
    is_indexed = "source" in passage and passage["origin"] == "document"
    if not (before and is_indexed and _document(before) == _document(passage)):
        return heading_of(passage)
    *outer, last = location_of(passage).split(SEPARATOR)
    pairs = zip(outer, location_of(before).split(SEPARATOR), strict=False)
    shared = list(takewhile(lambda pair: pair[0] == pair[1], pairs))
    parts = ["Same document", "…" if shared else "", *outer[len(shared) :], last]
    return SEPARATOR.join(filter(None, parts))


def _document(passage: Passage) -> tuple[str, str]:
    return passage["url"], title_of(passage)


def path_of(passage: Passage) -> str:
    """Return an indexed document's source and path, as a search's `within` takes them, or ""."""
    return "/".join(filter(None, [passage.get("source"), passage.get("path")]))


def _contains(text: str, notice: str) -> bool:
    return _flat(notice).removesuffix(" …") in _flat(text)


def _flat(text: str) -> str:
    return " ".join(text.split())


def location_of(passage: Passage, *, innermost: bool = False) -> str:
    """Return where in its source a passage is, as in "Leave › Parents, page 4", or ""."""
    headings = [
        one for one in passage.get("section", "").split(SEPARATOR) if one != passage["title"]
    ]
    section = SEPARATOR.join(headings[-1:] if innermost else headings)
    return ", ".join(filter(None, [section, passage.get("place")]))


def title_of(passage: Passage) -> str:
    """Return the title, which says so if a person changed the text or a model read an image."""
    if editor := passage.get("edited_by"):
        return f"{passage['title']} (edited by {editor}; not the source's words)"
    return passage["title"] + (" (read from an image)" if passage.get("from_image") else "")


def _without_lookalikes(text: str) -> str:
    """Return a source's text with nothing that could pass for a citation or another passage.

    Its own footnote numbers, which a model would copy, get round brackets.
    """
    lead, *items = _BEFORE_ITEM.split(text.strip())
    parts = [lead, *(part for item in items for part in item.split("\n\n", 1))]
    flat = "\n".join(_INNER_SPACE.sub(" ", part).strip("\n").rstrip() for part in parts if part)
    pieces, done = [], 0
    for run in find_citations(flat):
        is_list = "," in run[0] and re.search(r"\w:? \Z", _before(run))
        if not (is_list or may_be_index(run) or _BEFORE_VALUE.search(_before(run))):
            opened = re.sub(r"[\[【［]", "(", run[0])
            pieces += [flat[done : run.start()], re.sub(r"[\]】］]", ")", opened)]
            done = run.end()
    return "".join(pieces) + flat[done:]


def mask_code(markdown: str) -> str:
    """Return text of the same length, with code blocks blank and inline code as backticks."""
    return CODE.sub(lambda code: ("\n" if code["block"] else "`") * len(code[0]), markdown)


def find_citations(markdown: str) -> Iterator[re.Match[str]]:
    """Yield each run of citations, such as "[1][2]" or "[1, 3-5]", outside code."""
    runs = [run for run in _runs(markdown) if not _is_code(run)]
    # A writer keeps to one style, so where citations stand apart, "words[2]" is an index.
    stand_apart = any(_before(run).endswith(" ") for run in runs)
    return (run for run in runs if not (stand_apart and may_be_index(run)))


def indexed_names(markdown: str) -> set[str]:
    """Return what looks like a citation but is an index, with its name, such as "fields[2]"."""
    cited = {run.start() for run in find_citations(markdown)}
    runs = (run for run in _runs(markdown) if run.start() not in cited)
    return {name[0] + run[0] for run in runs if (name := re.search(r"\w+\Z", _before(run)))}


def may_be_index(run: re.Match[str]) -> bool:
    """Return True if a run is joined to a word that could be a variable."""
    return bool(re.fullmatch(r"(?:\[\d+\])+", run[0]) and _LOWER_WORD.search(_before(run)))


def _runs(markdown: str) -> Iterator[re.Match[str]]:
    """Yield each run of bracketed numbers. In "fields[2] [1]" there are two."""
    prose = mask_code(markdown)
    for run in _CITATIONS.finditer(prose):
        joined = _JOINED.match(prose, run.start(), run.end())
        if joined and _BEFORE_INDEX.search(_before(run)):
            yield joined
            yield from _CITATIONS.finditer(prose, joined.end(), run.end())
        else:
            yield run


def _is_code(run: re.Match[str]) -> bool:
    """Return True if a run is an index or a list, as in "argv[1]" or "= [1, 2]"."""
    if not re.fullmatch(r"[\d\[\], -]+", run[0]):
        return False
    before, first = _before(run), re.findall(r"\d+", run[0])[0]
    is_index = run.string.startswith(" =", run.end()) or (first == "0" and before[-1:].isalnum())
    is_variable = _VARIABLE.search(before) and not _QUANTITY.search(before)
    is_list = "," in run[0] and (first == "0" or _BEFORE_LIST.search(before))
    return bool(is_index or is_variable or is_list or before.endswith("ARRAY"))


def _before(run: re.Match[str]) -> str:
    return run.string[max(0, run.start() - 40) : run.start()]


def cited_numbers(citations: str, most: int) -> list[int]:
    """Return the numbers from 1 to `most` in a run of citations, with ranges written out."""
    numbers: list[int] = []
    bare = re.sub(r"†[^\]】]*", "", citations)
    for first, last in re.findall(r"(\d+)(?: ?[–-] ?\^?(\d+))?", bare):
        numbers += range(max(int(first), 1), min(int(last or first), most) + 1)
    return list(dict.fromkeys(numbers))


def without_marks(markdown: str) -> str:
    """Return the text without the warnings that the check put in."""
    return _MARK.sub("", markdown)


def without_citations(markdown: str) -> str:
    """Return the text without citations, whose numbers mean nothing outside their own answer."""
    pieces, done = [], 0
    for match in find_citations(markdown):
        pieces.append(markdown[done : match.start()].rstrip(" "))
        done = match.end()
    return "".join(pieces) + markdown[done:]


def with_citations(markdown: str, replacement: Callable[[str], str]) -> str:
    """Return the text with each run of citations replaced."""
    for run in reversed(list(find_citations(markdown))):
        markdown = markdown[: run.start()] + replacement(run[0]) + markdown[run.end() :]
    return markdown


def source_key(passage: Passage) -> str:
    """Return a key for what one number cites: a page, slide, sheet, run of lines or section.

    A web page is one source, or it would pass for several that agree.
    """
    section = location_of(passage) if passage["origin"] in ("file", "document") else ""
    return f"{passage['url'] or passage['title']} {passage.get('place') or section}".strip()


def sources_of(cited: Iterable[Passage]) -> dict[str, Source]:
    """Return the sources by `source_key`, in order of first citation, with the places cited."""
    groups: dict[str, list[Passage]] = {}
    for passage in cited:
        groups.setdefault(source_key(passage), []).append(passage)
    return {key: _source(passages) for key, passages in groups.items()}


def _source(passages: list[Passage]) -> Source:
    named = max(passages, key=lambda one: (bool(one.get("edited_by")), "from_image" in one))
    links = {location_of(one, innermost=True): one.get("link", "") for one in passages}
    if dated := next(filter(as_read, passages), None):
        links = {as_read(dated): dated.get("link", ""), **links}
    # A message's title says where and when. The path of its thread in the index tells nobody more.
    is_filed = named["origin"] != "message"
    details = {key: named.get(key, "") for key in ("source", "path", "modified") if is_filed}
    return Source(
        title=title_of(named),
        url=named["url"],
        locations=[Location(name=name, link=link) for name, link in links.items() if name or link],
        **details,
    )


def link_of(source: Source) -> str:
    """Return where a citation of the source leads: to the place itself, if only one is cited."""
    links = list(dict.fromkeys(location.link for location in source.locations))
    if len(links) > 1 and source.url.startswith(("http://", "https://")):
        return source.url
    return next(filter(None, links), source.url)
