"""Finds links in text, and tells when two of them are the same page."""

import re
from urllib.parse import unquote, urlsplit

_LINK = re.compile(r"https?://[^\s<>\"`|“”‘«»\u3000-\u303f\uff01-\uff1f]+", re.IGNORECASE)
_BRACKET = re.compile(r"[()\[\]]")
_OPENER = {")": "(", "]": "["}
# Chinese puts no space after a link. A path that is itself Chinese follows a separator.
_RUNS_INTO_PROSE = re.compile(r"[!-~]*[A-Za-z\d](?=[\u3040-\u9fff])")
_TRACKING = re.compile(r"(?:utm_\w+|[fg]b?clid|msclkid|srsltid|mc_[ce]id|igshid|ref_src)=")
_MIRROR = re.compile(r"^(?:www|m)\.(?=.*\.)|(?<=\.)m\.(?=wikipedia\.)")


def links_in(text: str) -> list[str]:
    """Return each http(s) link once, in order, without the punctuation or markup around it."""
    links: dict[str, str] = {}
    for found in _LINK.finditer(text):
        # In [https://a](https://b) one match holds two links.
        for part in found[0].split("]("):
            if _LINK.fullmatch(link := _trimmed(part)):
                links.setdefault(canonical(link), link)
    return list(links.values())


def without_links(text: str) -> str:
    """Return `text` with a space in place of each link."""
    for link in sorted(links_in(text), key=len, reverse=True):
        text = text.replace(link, " ")
    return text


def canonical(url: str) -> str:
    """Return a key that ignores scheme, `www.`, fragment, tracking and a trailing slash."""
    try:
        parts = urlsplit(url)
        host, port = parts.hostname, parts.port
    except ValueError:
        return url
    if parts.scheme not in ("http", "https") or not host:
        return url
    site = _MIRROR.sub("", host) + ("" if port in (None, 80, 443) else f":{port}")
    query = sorted(pair for pair in parts.query.split("&") if pair and not _TRACKING.match(pair))
    route = parts.fragment if parts.fragment.startswith(("/", "!")) else ""
    return f"{site}{unquote(parts.path).rstrip('/')}?{'&'.join(query)}#{route}"


def is_web_link(url: str) -> bool:
    return url[:8].lower().startswith(("http://", "https://")) and canonical(url) != url


def site_of(url: str) -> str:
    """Return a link's host, as the name of a page that has no title."""
    return canonical(url).partition("?")[0].partition("/")[0]


def _trimmed(link: str) -> str:
    if not link.isascii() and (ascii_part := _RUNS_INTO_PROSE.match(link)):
        last_segment = ascii_part[0].rpartition("/")[2]
        link = link if "/wiki/" in link or "=" in last_segment else ascii_part[0]
    depth = {"(": 0, "[": 0}
    for bracket in _BRACKET.finditer(link):
        opener = _OPENER.get(bracket[0], bracket[0])
        depth[opener] += 1 if bracket[0] == opener else -1
        if depth[opener] < 0:
            link = link[: bracket.start()]
            break
    return link.rstrip(".,;:!?'’*~…")
