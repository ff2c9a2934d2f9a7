"""Checks what a new watch would read, so that one whose runs could find nothing is refused."""

import re
from dataclasses import replace

from bot.domain.mrkdwn import CHANNEL_MENTION, plain_text
from bot.domain.thread import Thread
from bot.services import Bot
from bot.slack.channels.access import Access
from bot.slack.channels.reader import ChannelReader
from graphs.context import Person
from graphs.errors import Failure
from graphs.sources.channels.names import MOST_CHANNELS, channels_named
from graphs.sources.plugin_sources import plugin_sources
from graphs.text.links import links_in

TURNED_OFF = "Reading channels is turned off (READ_CHANNELS), so I cannot watch one."
TOO_MANY = f"A watch reads at most {MOST_CHANNELS} channels. Make a second one for the others."
NO_SOURCE = (
    "Here I can search only my own manual, which has no news. Give the link of a page to watch, "
    "or ask whoever runs me to set SOURCES or SEARCH_PROVIDER."
)
# Slack's names are in lower case, which tells them from "in the English Channel".
_IN_WORDS = re.compile(r"\b(?:in|of|from) (?:the|our) ([a-z][\w-]*) channel\b")
_AS_A_PLACE = re.compile(r"^\s*#(\w[\w-]*)\s*$|\b(?:in|of|from) #([^\W\d][\w-]*)")


async def checked_question(bot: Bot, place: Thread, user: str, question: str) -> str:
    """Return the question with a link for each channel that it names in words.

    Raises `Failure` if `user` may not have one of its channels read in `place`, or if there is
    nothing that it could search.
    """
    channels: set[str] = set()
    try:
        if bot.settings.read_channels:
            question, channels = await _with_links(question, bot.channel_reader(place, user))
        elif _certain_channels(question) or "in this channel" in question.lower():
            raise Failure(TURNED_OFF)
        if not (channels or links_in(plain_text(question)) or await _can_search(bot, place, user)):
            raise Failure(NO_SOURCE)
    except Failure as failure:
        raise Failure(f"I made no watch. {failure}") from None
    return question


async def _can_search(bot: Bot, place: Thread, user: str) -> bool:
    """Return True if `user` has any source in `place` besides the manual, which is never news."""
    context = bot.engine.context_for(Person(user), place.place)
    context = replace(context, access=Access(bot.workspace, place, user).allows)
    library = context.library
    return bool(
        library.has_web
        or library.team_sources(await context.source_audiences())
        or await plugin_sources(context)
    )


async def _with_links(question: str, reader: ChannelReader) -> tuple[str, set[str]]:
    """Return the question with its channels linked by name, and their ids."""
    if "channel" in question.lower():
        for channel in sorted(await reader.readable(), key=lambda each: -len(each.name)):
            name = r"[-_ ]".join(map(re.escape, re.split("[-_]", channel.name[1:])))
            words = rf"(?<![\w#|-])(?:(?:the|our) )?{name} (?:slack )?channel\b(?![^<>]*>)"
            link = f"<#{channel.id}|{channel.name[1:]}>"
            question = re.sub(words, link, question, flags=re.IGNORECASE)
    names = [*_certain_channels(question), *await channels_named(plain_text(question), reader)]
    found = {each.id: each.name[1:] for each in [await reader.find(name) for name in names]}
    if len(found) > MOST_CHANNELS:
        raise Failure(TOO_MANY)
    for id, name in found.items():  # Slack may link a channel by its id alone
        question = re.sub(rf"<#{id}\|?>", f"<#{id}|{name}>", question)
    return question, set(found)


def _certain_channels(question: str) -> list[str]:
    """Return the ids and names that can only mean channels, whether or not there are such."""
    linked = [id for id, _ in CHANNEL_MENTION.findall(question)]
    typed = ["".join(names) for names in _AS_A_PLACE.findall(question)]
    return [*linked, *typed, *_IN_WORDS.findall(question)]
