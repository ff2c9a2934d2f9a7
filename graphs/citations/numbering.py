"""How passages are numbered for a writer, and how its citations are read back."""

import re
from collections.abc import Iterator, Sequence

from graphs.evidence import Passage

_ITEM = r"(?:\^|(?:[Ss]ources?|[Pp]assages?):? ?)?\d{1,3}(?:†[^\]】\n]{0,30})?"
_LIST = rf" ?{_ITEM}(?: ?(?:[,;，、–-]|,? ?and) ?{_ITEM}){{0,40}} ?"
CITATION = rf"(?:\[\[{_LIST}\]\]|\\?\[{_LIST}\\?\]|[【［]{_LIST}[】］])"
_CITATIONS = re.compile(rf"{CITATION}(?:[ ,]{{0,2}}{CITATION})*")
_CODE = re.compile(
    r"(?P<block>^[ \t>]*+(?P<fence>`{3,}+(?=[^`\n]*$)|~{3,}+).*+"
    r"(?s:.*?)(?:^[ \t>]*+(?P=fence)[`~]*+[ \t]*+$|\Z))"
    r"|(?<!`)(?P<ticks>`{1,3})(?!`)[^\n]{1,500}?(?<!`)(?P=ticks)(?!`)",
    re.MULTILINE,
)
# "Paris[1]" cites; "a[1]", "sys.argv[1]" and "the interval [1, 5]" do not.
_VARIABLE = re.compile(
    r"(?<![\w'’.°/-])(?:[a-z]|\w*[a-z]_\w+|[a-z]{2,}[A-Z]\w*|(?:[a-z]+\.)?"
    r"(?:arr|array|arg[sv]|buf|items|lst|list|matrix|nums|row|vec|xs))\Z",
    re.ASCII,
)
_QUANTITY = re.compile(r"\d ?[a-z]\Z")
_BEFORE_LIST = re.compile(r"(?:[=∈]|\b(?:array|interval|list|range|shape|vector)) \Z")
_MARK = re.compile(r" ?[(（]⚠ [^()（）\n]{1,60}[)）]")


def numbered(passages: Sequence[Passage], start: int = 1) -> str:
    """The evidence as a writer sees it, one paragraph a passage."""
    return "\n\n".join(
        f"[{number}] {_inert(title_of(passage))}: {_inert(passage['text'])}"
        for number, passage in enumerate(passages, start)
    )


def title_of(passage: Passage) -> str:
    """The title, which says so if a person changed the text."""
    if editor := passage.get("edited_by"):
        return f"{passage['title']} (edited by {editor}; not the source's words)"
    return passage["title"]


def _inert(text: str) -> str:
    """One line without bracketed numbers, which would pass for another passage or be copied."""
    return _CITATIONS.sub(
        lambda match: re.sub(r"[\]】］]", ")", re.sub(r"[\[【［]", "(", match[0])),
        " ".join(text.split()),
    )


def mask_code(markdown: str) -> str:
    """Text of the same length, with code blocks as blank lines and inline code as backticks."""
    return _CODE.sub(lambda code: ("\n" if code["block"] else "`") * len(code[0]), markdown)


def find_citations(markdown: str) -> Iterator[re.Match[str]]:
    """Each run of citations, such as "[1][2]" or "[1, 3-5]", outside code."""
    prose = mask_code(markdown)
    for match in _CITATIONS.finditer(prose):
        before = prose[max(0, match.start() - 40) : match.start()]
        numbers = re.findall(r"\d+", match[0].partition("†")[0])
        is_index = prose.startswith(" =", match.end()) or (
            numbers[0] == "0" and before[-1:].isalnum()
        )
        is_variable = _VARIABLE.search(before) and not _QUANTITY.search(before)
        is_list = "," in match[0] and (numbers[0] == "0" or _BEFORE_LIST.search(before))
        if not (re.fullmatch(r"[\d\[\], -]+", match[0]) and (is_index or is_variable or is_list)):
            yield match


def cited_numbers(citations: str, most: int) -> list[int]:
    """The numbers from 1 to `most` in a run of citations, with ranges written out."""
    numbers: list[int] = []
    bare = re.sub(r"†[^\]】]*", "", citations)
    for first, last in re.findall(r"(\d+)(?: ?[–-] ?\^?(\d+))?", bare):
        numbers += range(max(int(first), 1), min(int(last or first), most) + 1)
    return list(dict.fromkeys(numbers))


def without_marks(markdown: str) -> str:
    """Drops the warnings that the check put in."""
    return _MARK.sub("", markdown)


def without_citations(markdown: str) -> str:
    """Drops citations, whose numbers mean nothing outside their own answer."""
    pieces, done = [], 0
    for match in find_citations(markdown):
        pieces.append(markdown[done : match.start()].rstrip(" "))
        done = match.end()
    return "".join(pieces) + markdown[done:]
