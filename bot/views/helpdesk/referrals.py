"""What the help desk posts about a question: its buttons, and the call to an owner."""

from bot.domain.thread import Thread
from bot.views.blocks import Message, linked, mrkdwn, section
from bot.views.markdown import escape
from graphs.events import Answer, Button
from graphs.sources.citations import link_of, without_citations
from graphs.text.phrases import clipped, shorten

FOUND_CHARS = 400
BUTTONS = [
    Button(label="That solved it", action="help.solved"),
    Button(label="Ask a person", action="help.person"),
]


def referral(owner: str, found: Answer) -> Message:
    """Return the call to an owner, with what was found. An owner who asked is not called."""
    links = ", ".join(linked(shorten(one.title, 80), link_of(one)) for one in found.sources)
    if words := escape(clipped(without_citations(found.text), FOUND_CHARS)):
        return _call(owner, f"I found only part of it: {words} ({links})")
    return _call(owner, "I found no answer in our sources." + (links and f" Related: {links}"))


def handover(owner: str, by: str) -> Message:
    """Return the call that follows a click on "Ask a person"."""
    return _call(owner, f"<@{by}> would like a person to look at this.")


def failure(thread: Thread, link: str, cause: str) -> Message:
    """Return the DM that tells an owner of a message that could not be dealt with."""
    where = f"{linked('a message', link)} in <#{thread.channel}>"
    text = f"I could not deal with {where}, so it may need you. {escape(cause)}"
    return Message(f"A message in a help channel may need you. {cause}", [section(mrkdwn(text))])


def _call(owner: str, words: str) -> Message:
    text = f"<@{owner}>, can you help? {words}" if owner else words
    return Message("This question needs a person.", [section(mrkdwn(text))])
