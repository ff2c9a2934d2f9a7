"""Outside text made fit for Slack: it shows as written, and never pings, embeds or misleads."""

import html
import re
from collections.abc import Callable, Iterator, Sequence
from urllib.parse import quote

from markdown_it import MarkdownIt
from markdown_it.token import Token

from graphs.events import Source
from graphs.sources.citations import indexed_names, link_of

MAX_URL = 3000
_JOINER = "\u2060"  # invisible; breaks a token where an escape would show

_PARSER = MarkdownIt("commonmark", {"html": False}).enable("table")
_BLOCK_PARSER = MarkdownIt("commonmark", {"html": False}).enable("table").disable("inline")

CODE_SPAN = r"(?<!`)(?P<ticks>`{1,8})(?!`).+?(?<!`)(?P=ticks)(?!`)"
LINK = r"\[(?:\\.|[^\[\]\\]|\[[^\[\]]*\]){0,3000}\]\([^\s()]+\)"  # as `link` writes them
_URL = r"https?://(?:[^\s<>()\[\]`*|\\\"。，、；）]|\([^\s<>()\[\]`*|\\]*\))+"
_INLINE = re.compile(
    rf"""
      (?P<escaped> \\[!-;=?A-~] )
    | (?P<code> {CODE_SPAN} )
    | (?P<image>!)? \[ (?P<label> (?:\\.|[^\[\]\\]|\[[^\[\]]*\]){{0,500}} ) \]
      \( \ * <? (?P<target> https?://(?:[^\s<>()]|\([^\s<>()]*\))+ ) >? (?:\ +"[^"]*")? \ * \)
    | < (?P<angled> https?://[^\s<>|]+ ) (?: \| (?P<angled_label>[^<>]*) )? >
    | (?P<url> {_URL} (?<![.,:;!?'_~]) )
    | (?P<times> (?<=[A-Za-z0-9)]) \* (?=[A-Za-z0-9(]) | (?<=\d) \*\* (?=\d)
        | (?<=\ ) \*\*? (?=\ ) )
    | (?P<markup> `+ | (?<=\]) \( | ! (?=\[) )
    | (?P<entity> \\?< | & (?=\#|commat;) )
    """,
    re.VERBOSE | re.IGNORECASE,
)
CONTAINERS = re.compile(r"(?:[ \t>]|(?:[-+*]|\d{1,9}[.)])(?=[ \t]))*")
_DEFINITION = re.compile(r"^\[([^\[\]\\]*)\]:")
_BROADCAST = r"(?<![^\W_])@(?=(?:here|channel|everyone)(?![^\W_]))"
_PING = re.compile(rf"{_BROADCAST}|(?<![\w/=])@(?=\w)", re.IGNORECASE)
_PING_IN_CODE = re.compile(
    rf"{_BROADCAST}|<(?=[@#][A-Z0-9]|!(?:here|channel|everyone|group|subteam|date)|https?:[^\s<>]*\|)",
    re.IGNORECASE,
)
_CITATION = re.compile(
    rf"\\.|{CODE_SPAN}|{LINK}|(?P<bang>!)?\[(?P<numbers>\d{{1,4}}(?: ?, ?\d{{1,4}})*)\]"
)


def escape(text: str) -> str:
    """Escape text for mrkdwn, or for a message's fallback `text`."""
    return _unping(html.escape(text, quote=False))


def literal(text: str) -> str:
    """Escape plain text for a markdown block, only where Markdown would change it."""
    lines = _lines(text)
    special = r"[\\`*\[\]]|(?<![^\W_])_|_(?![^\W_])"
    if text.count("~") > 1:  # they could strike words out
        special += "|~"
    if len(lines) > 1:  # they could make a table
        special += r"|\|"

    def shown(line: str) -> str:
        words = line.lstrip(" \t")
        indent = "\u00a0" * len(line[: len(line) - len(words)].expandtabs(4))
        words = re.sub(special, r"\\\g<0>", words)
        words = re.sub(r"^(?:#|\+(?!\S)|-(?![^\s-])|=(?=[= ]*$))", r"\\\g<0>", words)
        words = re.sub(r"^(\d{1,9})([.)])(?!\S)", r"\1\\\2", words)
        words = re.sub(r"&(?=#?\w+;)", "&amp;", words)
        return indent + words.replace("<", "&lt;").replace(">", "&gt;")

    return _unping("\n".join(map(shown, lines)))


def link(label: str, url: str) -> str:
    """Return a Markdown link, or only the label if `url` is not a web address."""
    shown = literal(" ".join((label.strip() or url).split()))
    return f"[{shown}]({target})" if (target := _target(url)) else shown


def inert(markdown: str) -> str:
    """Return model-written Markdown with its formatting kept and every link showing its address."""
    safe = _rewrite(_with_plain_fences(markdown), prose=_inert_line, code=_unping_code)
    # The rewrite goes line by line. If the parser finds a way round it, give up the formatting.
    return literal(markdown) if _misleads(safe) else safe


def link_citations(markdown: str, sources: Sequence[Source]) -> str:
    """Link each `[n]` outside code to `sources[n - 1]`. Call it after `inert`."""
    indexed = tuple(indexed_names(markdown))

    def cited(number: int) -> str:
        target = _target(link_of(sources[number - 1]))
        return f"[[{number}]]({target})" if target else f"[{number}]"

    def linked(match: re.Match[str]) -> str:
        numbers = [int(number) for number in re.findall(r"\d+", match["numbers"] or "")]
        if not numbers or not all(1 <= number <= len(sources) for number in numbers):
            return match[0]
        if match.string.endswith(indexed, 0, match.end()):
            return match[0]
        return ("\\!" if match["bang"] else "") + "".join(map(cited, numbers))

    return _rewrite(markdown, prose=lambda line, _: _CITATION.sub(linked, line), code=str)


def block_tokens(markdown: str) -> Iterator[tuple[Token, int, int]]:
    """Yield each block at any depth, with its first line and the line after its last."""
    for token in _BLOCK_PARSER.parse(markdown):
        if token.map and token.type != "inline":
            yield token, token.map[0], token.map[1]


def _lines(text: str) -> list[str]:
    return re.split(r"\r\n?|\n", text)


def _target(url: str) -> str:
    """Return the address as it can stand in a Markdown link, or "" if it cannot."""
    url = url.strip()
    if not re.match(r"https?://[^\s/]", url, re.IGNORECASE):
        return ""
    url = re.sub(r"[\s\x00-\x1f()<>\\|`*\"]", lambda char: quote(char[0]), url)
    url = re.sub(r"(&#?\w+);", r"\1%3B", url)
    return url if len(url) <= MAX_URL else ""


def _unping(text: str) -> str:
    return _PING.sub("@" + _JOINER, text)


def _unping_code(code: str) -> str:
    """Break up only what Slack would act on, since people copy code."""
    return _PING_IN_CODE.sub(r"\g<0>" + _JOINER, code)


def _with_plain_fences(markdown: str) -> str:
    """Fence indented code, and close an open fence so that it cannot swallow what follows."""
    lines = _lines(markdown)
    for token, start, end in reversed(list(block_tokens(markdown))):
        if token.level == 0 and token.type == "code_block":
            fence = "`" * max([2, *map(len, re.findall("`+", token.content))]) + "`"
            lines[start:end] = [fence, token.content.rstrip("\n"), fence]
        elif token.level == 0 and token.type == "fence" and not _is_closed(lines[start:end], token):
            lines.insert(end, token.markup)
    return "\n".join(lines)


def _is_closed(lines: list[str], fence: Token) -> bool:
    closing = rf" {{0,3}}{fence.markup}{fence.markup[0]}*[ \t]*"
    return len(lines) > 1 and bool(re.fullmatch(closing, lines[-1]))


def _rewrite(markdown: str, prose: Callable[[str, bool], str], code: Callable[[str], str]) -> str:
    """Rewrite each line by `code` or by `prose`, which is told whether it is a table's row."""
    kinds: dict[int, str] = {}
    for token, start, end in block_tokens(markdown):
        if token.type in ("fence", "table_open"):
            kinds |= dict.fromkeys(range(start, end), token.type)
    return "\n".join(
        code(line) if kinds.get(number) == "fence" else prose(line, number in kinds)
        for number, line in enumerate(_lines(markdown))
    )


def _inert_line(line: str, in_table: bool) -> str:
    containers = CONTAINERS.match(line)
    start = containers.end() if containers else 0
    words = _DEFINITION.sub(r"\\[\1\\]:", line[start:])
    if in_table:
        words = re.sub(r"<br ?/?>", " ", words)
    return line[:start] + _inert_words(words, in_table)


def _inert_words(words: str, in_table: bool = False) -> str:
    pieces, position = [], 0
    for match in _INLINE.finditer(words):
        pieces += [_unping(words[position : match.start()]), _inert_piece(match, in_table)]
        position = match.end()
    return "".join(pieces) + _unping(words[position:])


def _inert_piece(match: re.Match[str], in_table: bool) -> str:
    """Return the safe form of one match of `_INLINE`."""
    text = match[0]
    if match["code"]:
        return _unping_code(re.sub(r"(?<!\\)\|", r"\\|", text) if in_table else text)
    if match["image"]:
        return f"{_inert_words(match['label']) or 'image'} (`{_target(match['target']) or '…'}`)"
    if url := match["target"] or match["angled"]:
        label = match["label"] or match["angled_label"] or url
        if label in (url, literal(url)) or _target(re.sub(r"\\(.)", r"\1", label)) == url:
            return link(url, url)
        words = f"[{label}]" if label.isdigit() else _inert_words(label)
        return f"{words} ({link(url, url)})"
    if match["url"]:
        # Left bare, Slack would have to guess where it ends.
        return link(text, text) if re.search(r"[()@]|\W_|_\W|__|~", text) else text
    if match["entity"]:
        return "&amp;" if text == "&" else "&lt;"
    return text if match["escaped"] else "".join("\\" + char for char in text)


def _misleads(markdown: str) -> bool:
    """Return True if it holds an image, or a link whose words are not its address."""
    if "](" not in markdown and "]:" not in markdown:
        return False
    found: dict[str, object] = {}
    for block in _PARSER.parse(markdown, found):
        inline = block.children or []
        for index, token in enumerate(inline):
            if token.type == "image":
                return True
            if token.type == "link_open":
                words = inline[index + 1].content.replace(_JOINER, "")
                if _PARSER.normalizeLink(_target(words)) != token.attrs["href"]:
                    return True
    return bool(found.get("references"))
