"""Tidies a draft: citations become `[n]`, and unknown links and its own source list go."""

import re
from collections.abc import Callable, Iterable, Sequence
from urllib.parse import unquote

from graphs.evidence import Passage
from graphs.sources.citations import CITATION, mask_code, without_marks

_CHARACTER = r"""[^\s<>()\[\]"`|\u3000-\u303f\uff00-\uffef“”]"""
_ADDRESS = rf"(?:{_CHARACTER}|\({_CHARACTER}{{0,200}}\))++"
URL = re.compile(rf"(?:(?:https?|ftp|file)://|mailto:|(?<![\w./@])www\.){_ADDRESS}", re.IGNORECASE)
_LINK = re.compile(
    r"(?P<image>!?)\[(?P<label>(?:[^\[\]\n]|\[[^\[\]\n]{0,80}\]){0,300})\]"
    rf"""\( ?<?(?P<target>(?=[^\s)]{{0,200}}[./:#]){_ADDRESS})>?(?: ["'][^\n]{{0,200}}?["'])? ?\)"""
    rf"|(?P<space> ?)(?P<open>[<(]?)(?P<bare>{URL.pattern})"
    r"(?:\|(?P<caption>[^<>|\n]{0,300})(?=>))?(?P<close>[>)]?)",
    re.IGNORECASE,
)
_PUNCTUATION = ".,;:!?*_'"
_DEFINITION = re.compile(
    r"^ {0,3}\[(?:\^\w{1,20}\]:.*|[^\]\n]{1,80}\]: *\S+[./]\S+(?: \".*)?$)\n?", re.M
)
_SOURCE_LIST = re.compile(
    r"^[#*_ ]{0,9}(?:sources?|references?|citations|bibliography|quellen|fuentes|références"
    r"|参考(?:资料|文献|来源)?|(?:资料)?来源|出典)[*_:： ]{0,6}\n"
    rf"(?:\s*+(?:(?:[-*] )?{CITATION}|\d{{1,3}}\. |[-*] (?=.*(?:://|{CITATION}))).*+)++\s*+\Z",
    re.IGNORECASE | re.MULTILINE,
)

# The ways in which models cite.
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


def tidied(draft: str, passages: Sequence[Passage], texts: Sequence[str] = ()) -> str:
    """Return the draft with plain citations, and without old marks, a source list or odd links.

    A link stays only if it is a passage's address, or stands in a passage or in `texts`.
    """
    draft = _with_plain_citations(without_marks(draft.replace("\r\n", "\n")))
    code = [passage["text"] for passage in passages if passage.get("kind") == "code"]
    return without_unknown_links(
        _with_indexes_as_code(_without_source_list(draft), code),
        addresses=[url for one in passages for url in (one["url"], one.get("link", "")) if url],
        texts=[*(passage["text"] for passage in passages), *texts],
    )


def _with_plain_citations(draft: str) -> str:
    """Return the draft with each citation as `[n]`, and none of the markup that it came in."""
    draft = _replace_in_prose(_WRAPPED, _unwrapped, draft)
    draft = _replace_in_prose(_SUPERSCRIPT, _superscript, draft)
    for style in _STYLES:
        draft = _replace_in_prose(style, lambda match, _: _plain(match["numbers"]), draft)
    draft = _replace_in_prose(_LEFTOVER, lambda match, _: "", draft)
    return _replace_in_prose(_LIST, _listed, draft)


def _with_indexes_as_code(draft: str, code: Iterable[str]) -> str:
    """Put `name[2]` in backticks if the sources' code indexes that name, so it cannot cite."""
    names = {found.partition("[")[0] for text in code for found in _SUBSCRIPTED.findall(text)}

    def quoted(match: re.Match[str], _: str) -> str:
        return f"`{match[0]}`" if match[0].partition("[")[0] in names else match[0]

    return _replace_in_prose(_SUBSCRIPTED, quoted, draft) if names else draft


def _plain(numbers: str) -> str:
    items = re.findall(r"\d+(?: ?[–-] ?\d+)?", numbers)
    return "".join(f"[{item}]" for item in items)


def _spaced(citations: str, before: str) -> str:
    """Set citations apart from a word before them, or they could be read as an index."""
    return f" {citations}" if before[-1:].isascii() and before[-1:].isalnum() else citations


def _unwrapped(match: re.Match[str], draft: str) -> str:
    """Rewrite a `<cite>`. In `index="1-4,2-1"`, what follows a hyphen counts sentences."""
    numbers = dict.fromkeys(re.findall(r"(?:^|,) ?(\d{1,3})", match["index"]))
    citations = "".join(f"[{number}]" for number in numbers)
    if not match["text"]:
        return _spaced(citations, draft[: match.start()][-1:])
    text = draft[match.start("text") : match.end("text")].rstrip()
    words = text.rstrip(".。")
    return words + _spaced(citations, words) + text[len(words) :]


def _superscript(match: re.Match[str], draft: str) -> str:
    """Rewrite a `<sup>`, which is a power after a unit or a variable and otherwise cites."""
    before = draft[max(0, match.start() - 8) : match.start()]
    if match["numbers"] and match["numbers"].isdigit() and _BASE.search(before):
        return match["numbers"].translate(str.maketrans("0123456789", "⁰¹²³⁴⁵⁶⁷⁸⁹"))
    return _spaced(match["run"] or _plain(match["numbers"]), before)


def _listed(match: re.Match[str], draft: str) -> str:
    """Drop a closing `<citations>` list. If the text cites nothing, cite these at its end."""
    if re.search(CITATION, draft[: match.start()]):
        return ""
    body = match["body"]
    is_bare = re.fullmatch(r"[\d\s,;\[\]]*", body)
    found = re.findall(r"\d{1,3}", body) if is_bare else map("".join, _LISTED.findall(body))
    citations = "".join(f"[{number}]" for number in dict.fromkeys(found))
    is_after_block = draft[: match.start()].endswith(("```", "|"))
    return citations and ("\n\n" if is_after_block else " ") + citations


def _without_source_list(draft: str) -> str:
    """Drop the writer's own list of sources, whose numbers would go stale."""
    for pattern in (_SOURCE_LIST, _DEFINITION):
        draft = _replace_in_prose(pattern, lambda match, text: "", draft)
    return draft


def without_unknown_links(draft: str, addresses: Iterable[str], texts: Iterable[str]) -> str:
    """Keep links to `addresses` and to those in `texts`. Any other leaves only its label."""
    known = {_comparable(url) for url in addresses}
    known.update(_comparable(url) for text in texts for url in URL.findall(text))

    def replace(match: re.Match[str], text: str) -> str:
        whole = text[match.start() : match.end()]
        if match["bare"]:
            return whole if _comparable(match["bare"]) in known else _around_bare(match)
        label = text[match.start("label") : match.end("label")]
        for citation in (label, f"[{label}]"):
            if re.fullmatch(CITATION, citation):
                return citation
        label = _replace_in_prose(_LINK, replace, label)
        is_kept = label and not match["image"] and _comparable(match["target"]) in known
        return f"[{label}]({match['target']})" if is_kept else label

    return _replace_in_prose(_LINK, replace, draft)


def without_links(markdown: str) -> str:
    return without_unknown_links(markdown, (), ())


def _around_bare(match: re.Match[str]) -> str:
    """Return what stays of the text that was matched along with a bare address."""
    if match["caption"]:
        return match["space"] + match["caption"]
    if match["open"] and match["close"]:
        return ""
    punctuation = match["bare"][len(match["bare"].rstrip(_PUNCTUATION)) :]
    opening = match["space"] + match["open"] if match["open"] else ""
    return opening + punctuation + match["close"]


def _comparable(url: str) -> str:
    address = unquote(url).partition("#")[0].rstrip(_PUNCTUATION + "/")
    return re.sub(r"^(?:https?://)?(?:www\.)?", "", address)


def _replace_in_prose(
    pattern: re.Pattern[str], replace: Callable[[re.Match[str], str], str], markdown: str
) -> str:
    """Replace each match outside code with `replace(match, markdown)`."""
    pieces, done = [], 0
    for match in pattern.finditer(mask_code(markdown).replace("\n\n\n", "\n`\n")):
        before, replacement = markdown[done : match.start()], replace(match, markdown)
        leaves_gap = not replacement and markdown.startswith((" ", ".", ","), match.end())
        pieces += [before.removesuffix(" ") if leaves_gap else before, replacement]
        done = match.end()
    return "".join(pieces) + markdown[done:]
