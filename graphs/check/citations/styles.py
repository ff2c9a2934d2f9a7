"""Rewrites the ways in which models cite as plain `[n]`."""

import re
from collections.abc import Iterable

from graphs.check.citations.links import replace_in_prose
from graphs.check.citations.numbering import CITATION

_WORD = r"(?:cit(?:e|ations?)|sources?|passages?|refs?\.?|references?|doc(?:ument)?s?|quellen?)"
_NUMBERS = rf"\d{{1,3}}(?: ?(?:[,;&–-]|,? ?and) ?(?:{_WORD}[:#_ ]{{0,2}})?\d{{1,3}}){{0,40}}"
_PLACE = (
    r"(?: ?[,:;] ?(?:pp?\.?|pages?|s\.|sections?|sec\.|§|slides?|sheet|lines?|para\w*\.?|ch\w*\.?"
    r"|table|fig\w*\.?) ?[^\[\]()\n]{1,40})"
)
_NAMED = rf"{_WORD}[:#_ ]{{0,2}}(?P<numbers>{_NUMBERS}){_PLACE}?"
_STYLES = [
    re.compile(style, re.IGNORECASE)
    for style in (
        rf"[\[【]{_NAMED}[\]】](?!\()",  # [cite: 1]
        rf"\((?:see )?{_NAMED}\)",  # (Source 1)
        rf"\((?:see |{_WORD}:? ?)\[(?P<numbers>{_NUMBERS})\]\)",  # (Source: [1])
        rf"\[(?P<numbers>{_NUMBERS}){_PLACE}\](?!\()",  # [1, p. 4]
        r"【(?P<numbers>\d{1,3})(?::\d{1,4})?†[^】\n]{0,200}】",  # 【1:0†source】
        rf"<(?P<tag>cite|ref|source|citation)>\[?(?P<numbers>{_NUMBERS})\]?</(?P=tag)>",
    )
]
_SUPERSCRIPT = re.compile(rf"<sup>(?:(?P<numbers>{_NUMBERS})|(?P<run>(?:{CITATION},? ?)+))</sup>")
_BASE = re.compile(r"(?:(?<![\w.,])(?:10|\d|[a-z]|[ck]m|mm|ft)|\d ?[ck]?m)\Z")  # 10², x², m²
_WRAPPED = re.compile(
    r"""[<(](?:cite|citation|ref) +\w+=["']?(?P<index>[\d,: -]{1,200})["']? ?"""
    r"(?:/>|>(?P<text>(?:(?!</?cite|\(cite).){0,3000}?)</(?:cite|citation|ref)>|>)",
    re.IGNORECASE | re.DOTALL,
)
_LEFTOVER = re.compile(r"</?cite\b[^<>\n]{0,200}>|\[cite_(?:start|end)\]", re.IGNORECASE)
_LIST = re.compile(
    r"(?<!\s)\s*+<(?P<tag>citations|sources|references)>(?P<body>.*?)(?:</(?P=tag)>\s*|\Z)\Z",
    re.IGNORECASE | re.DOTALL,
)
_LISTED = re.compile(
    r"""\[(\d{1,3})\]|(?:id|index|source|number)\W{1,4}(\d{1,3})\b|^\W*(\d{1,3})\b|>(\d{1,3})<""",
    re.MULTILINE,
)
_SUBSCRIPTED = re.compile(r"(?<![\w.`])[A-Za-z_][\w.]{0,60}(?:\[\d{1,3}\])+")


def with_plain_citations(draft: str) -> str:
    """The draft with each citation as `[n]`, and none of the markup that it came in."""
    draft = replace_in_prose(_WRAPPED, _unwrapped, draft)
    draft = replace_in_prose(_SUPERSCRIPT, _superscript, draft)
    for style in _STYLES:
        draft = replace_in_prose(style, lambda match, _: _plain(match["numbers"]), draft)
    draft = replace_in_prose(_LEFTOVER, lambda match, _: "", draft)
    return replace_in_prose(_LIST, _listed, draft)


def with_indexes_as_code(draft: str, code: Iterable[str]) -> str:
    """Puts `name[2]` in backticks if the sources' code indexes that name, so it cannot cite."""
    names = {found.partition("[")[0] for text in code for found in _SUBSCRIPTED.findall(text)}

    def quoted(match: re.Match[str], _: str) -> str:
        return f"`{match[0]}`" if match[0].partition("[")[0] in names else match[0]

    return replace_in_prose(_SUBSCRIPTED, quoted, draft) if names else draft


def _plain(numbers: str) -> str:
    items = re.findall(r"\d+(?: ?[–-] ?\d+)?", numbers)
    return "".join(f"[{item}]" for item in items)


def _spaced(citations: str, before: str) -> str:
    """Next to a word, a citation could be read as an index."""
    return f" {citations}" if before[-1:].isascii() and before[-1:].isalnum() else citations


def _unwrapped(match: re.Match[str], draft: str) -> str:
    """In `index="1-4,2-1"`, what follows each hyphen counts sentences within the source."""
    numbers = dict.fromkeys(re.findall(r"(?:^|,) ?(\d{1,3})", match["index"]))
    citations = "".join(f"[{number}]" for number in numbers)
    if not match["text"]:
        return _spaced(citations, draft[: match.start()][-1:])
    text = draft[match.start("text") : match.end("text")].rstrip()
    words = text.rstrip(".。")
    return words + _spaced(citations, words) + text[len(words) :]


def _superscript(match: re.Match[str], draft: str) -> str:
    before = draft[max(0, match.start() - 8) : match.start()]
    if match["numbers"] and match["numbers"].isdigit() and _BASE.search(before):
        return match["numbers"].translate(str.maketrans("0123456789", "⁰¹²³⁴⁵⁶⁷⁸⁹"))
    return _spaced(match["run"] or _plain(match["numbers"]), before)


def _listed(match: re.Match[str], draft: str) -> str:
    """A closing list counts only if the text cites nothing itself. Then it cites at the end."""
    if re.search(CITATION, draft[: match.start()]):
        return ""
    body = match["body"]
    is_bare = re.fullmatch(r"[\d\s,;\[\]]*", body)
    found = re.findall(r"\d{1,3}", body) if is_bare else map("".join, _LISTED.findall(body))
    citations = "".join(f"[{number}]" for number in dict.fromkeys(found))
    is_after_block = draft[: match.start()].endswith(("```", "|"))
    return citations and ("\n\n" if is_after_block else " ") + citations
