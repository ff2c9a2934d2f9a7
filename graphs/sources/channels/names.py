"""The channels that a question names, for when no model reads it."""

import re

from graphs.context import HERE, Channels

_NAME = re.compile(r"(?<![\w&/#])#(\w[\w-]{0,79})")
_IN_NAME = re.compile(r"\b[Ii]n #([^\W\d][\w-]{0,79})")
_THIS_CHANNEL = re.compile(r"\bthis channel\b", re.IGNORECASE)
MOST_CHANNELS = 4  # for one question


def may_name_channel(question: str) -> bool:
    return bool(_NAME.search(question) or _THIS_CHANNEL.search(question))


async def channels_named(question: str, channels: Channels | None) -> list[str]:
    """Return each "#name" that is a channel and not a tag, and `HERE` for "this channel"."""
    if channels is None:
        return []
    names = list(dict.fromkeys(_NAME.findall(question)))[: 4 * MOST_CHANNELS]
    places = _IN_NAME.findall(question)  # these get a refusal, even if Slack made no link of them
    named = [name for name in names if name in places or await channels.is_channel(name)]
    return [*named, HERE] if _THIS_CHANNEL.search(question) else named
