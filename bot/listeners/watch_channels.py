"""The channels that a new watch names. It is refused if its runs could never read them."""

import re

from bot.domain.mrkdwn import CHANNEL_MENTION, plain_text
from bot.domain.thread import Thread
from bot.services import Bot
from bot.slack.channels.reader import ChannelReader
from graphs.errors import Failure
from graphs.offline.channel_names import MOST_CHANNELS, channels_named

TURNED_OFF = "Reading channels is turned off (READ_CHANNELS), so I cannot watch one."
TOO_MANY = f"A watch reads at most {MOST_CHANNELS} channels. Make a second one for the others."
# Slack's names are in lower case, which tells them from "in the English Channel".
_IN_WORDS = re.compile(r"\b(?:in|of|from) (?:the|our) ([a-z][\w-]*) channel\b")
_AS_A_PLACE = re.compile(r"^\s*#(\w[\w-]*)\s*$|\b(?:in|of|from) #([^\W\d][\w-]*)")


async def checked_question(bot: Bot, place: Thread, user: str, question: str) -> str:
    """Return the question with a link for each channel that it names in words.

    Raises `Failure` if `user` may not have one of its channels read in `place`.
    """
    try:
        if bot.settings.read_channels:
            return await _with_links(question, bot.channel_reader(place, user))
        if _certain_channels(question) or "in this channel" in question.lower():
            raise Failure(TURNED_OFF)
    except Failure as failure:
        raise Failure(f"I made no watch. {failure}") from None
    return question


async def _with_links(question: str, reader: ChannelReader) -> str:
    if "channel" in question.lower():
        for channel in sorted(await reader.readable(), key=lambda each: -len(each.name)):
            name = r"[-_ ]".join(map(re.escape, re.split("[-_]", channel.name[1:])))
            words = rf"(?<![\w#|-])(?:(?:the|our) )?{name} (?:slack )?channel\b(?![^<>]*>)"
            link = f"<#{channel.id}|{channel.name[1:]}>"
            question = re.sub(words, link, question, flags=re.IGNORECASE)
    names = [*_certain_channels(question), *await channels_named(plain_text(question), reader)]
    if len({(await reader.find(name)).id for name in names}) > MOST_CHANNELS:
        raise Failure(TOO_MANY)
    return question


def _certain_channels(question: str) -> list[str]:
    """Return the ids and names that can only mean channels, whether or not there are such."""
    linked = [id for id, _ in CHANNEL_MENTION.findall(question)]
    typed = ["".join(names) for names in _AS_A_PLACE.findall(question)]
    return [*linked, *typed, *_IN_WORDS.findall(question)]
