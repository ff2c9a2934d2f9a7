"""Slack's wire format back to what the person typed."""

import re
from collections.abc import Mapping
from types import MappingProxyType

_TOKEN_OR_ENTITY = re.compile(
    r"<(?P<target>!date\^[^<>|]+|[^<>|\s]+)(?:\|(?P<label>[^<>]*))?>|&(?:amp|lt|gt);"
)
_MENTION = re.compile(r"<@([A-Z0-9_]+)(?:\|[^<>]*)?>")
CHANNEL_MENTION = re.compile(r"<#([A-Z0-9]+)(?:\|([^<>]*))?>")  # its id and its name


def plain_text(wire: str, names: Mapping[str, str] = MappingProxyType({})) -> str:
    """Return the text as it was typed, with a mention as its name in `names`.

    It takes one pass, so a typed `&lt;@U1&gt;` never becomes a mention.
    """

    def typed(match: re.Match[str]) -> str:
        if not match["target"]:
            return _unescape(match[0])
        return _token(_unescape(match["target"]), _unescape(match["label"] or ""), names)

    return _TOKEN_OR_ENTITY.sub(typed, wire)


def mentions(wire: str) -> list[str]:
    """Return the ids of the users mentioned, in order, each once."""
    return list(dict.fromkeys(_MENTION.findall(wire)))


def _token(target: str, label: str, names: Mapping[str, str]) -> str:
    sigil, name = target[0], target[1:]
    if sigil == "@":
        return "@" + (names.get(name) or label.removeprefix("@") or name)
    if sigil == "#":
        return "#" + (label or name)
    if sigil == "!":
        kind, _, detail = name.partition("^")
        return label if kind == "date" else "@" + (label.removeprefix("@") or detail or kind)
    scheme, colon, address = target.partition(":")
    if not colon:
        return f"<{target}|{label}>" if label else f"<{target}>"
    if scheme == "tel":
        return label or address
    if scheme == "mailto":
        return address if label in ("", address) else f"{label} ({address})"
    # Slack adds the scheme to a typed "example.com"; any other label hides the address.
    if label in ("", target, address.removeprefix("//")):
        return label or target
    return f"{label} ({target})"


def _unescape(text: str) -> str:
    return text.replace("&lt;", "<").replace("&gt;", ">").replace("&amp;", "&")
