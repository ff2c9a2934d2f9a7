"""Takes out of a draft the links that no source gave, and the writer's own list of sources."""

import re
from collections.abc import Callable, Iterable
from urllib.parse import unquote

from graphs.check.citations.numbering import CITATION, mask_code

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


def without_source_list(draft: str) -> str:
    """Its numbers would go stale, and the answer lists its sources itself."""
    for pattern in (_SOURCE_LIST, _DEFINITION):
        draft = replace_in_prose(pattern, lambda match, text: "", draft)
    return draft


def without_unknown_links(draft: str, addresses: Iterable[str], texts: Iterable[str]) -> str:
    """Keeps links to `addresses` and to those in `texts`. Any other leaves only its label."""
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
        label = replace_in_prose(_LINK, replace, label)
        is_kept = label and not match["image"] and _comparable(match["target"]) in known
        return f"[{label}]({match['target']})" if is_kept else label

    return replace_in_prose(_LINK, replace, draft)


def without_links(markdown: str) -> str:
    return without_unknown_links(markdown, (), ())


def _around_bare(match: re.Match[str]) -> str:
    """What stays of the text that was matched along with a bare address."""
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


def replace_in_prose(
    pattern: re.Pattern[str], replace: Callable[[re.Match[str], str], str], markdown: str
) -> str:
    """Replaces each match outside code with `replace(match, markdown)`."""
    pieces, done = [], 0
    for match in pattern.finditer(mask_code(markdown).replace("\n\n\n", "\n`\n")):
        before, replacement = markdown[done : match.start()], replace(match, markdown)
        leaves_gap = not replacement and markdown.startswith((" ", ".", ","), match.end())
        pieces += [before.removesuffix(" ") if leaves_gap else before, replacement]
        done = match.end()
    return "".join(pieces) + markdown[done:]
