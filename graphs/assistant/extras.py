"""The types of what a stored message carries beside its text. Every key is permanent."""

from typing import Any, cast

from langchain_core.messages import BaseMessage
from pydantic import ConfigDict, with_config
from typing_extensions import TypedDict

from graphs.evidence import Passage


@with_config(ConfigDict(extra="allow"))  # a plugin's specialist may have keys of its own
class HandoffBrief(TypedDict, total=False):
    """What a front end adds to a specialist's input, which no model may set."""

    watch: bool  # report only what is new
    deeper: bool  # dig further into the last answer
    fact_check: bool  # the question is a message whose claims are to be checked
    column: str  # the heading that `footnote fill` was given


class Handoff(TypedDict, total=False):
    """Sends a question to a specialist without asking a model. It is empty if a model chooses."""

    name: str
    args: dict[str, Any]  # of the specialist's tool
    brief: HandoffBrief


class Extras(TypedDict, total=False):
    """A message's `additional_kwargs`."""

    # On a question.
    speaker: str
    asked_at: str  # in words, by the asker's clock; it dates the web pages that its turn read
    overheard: bool  # it was said in the thread, but not to the bot
    author: str  # the speaker's id; an old or reworded question has none
    handoff: Handoff
    corrections: list[str]  # the messages that have just made it this; "" stands for an edit
    files: list[dict[str, Any]]  # from `graphs.sources.supplied`, like the next three
    passages: list[Passage]
    outlines: list[str]  # the headings of each file that is too long to show whole
    read_in_part: list[str]  # the addresses of those files
    matches: list[Passage]  # see `graphs.assistant.evidence`
    is_chosen: bool  # the asker pressed a reading's button, so the words are a model's
    without_files: bool  # no file of the thread may answer it
    outdated: list[str]  # the keys of earlier passages that their documents no longer hold
    notes: list[str]  # they go under the answer
    # On the message that stands for the older part of a thread, beside `files` and `passages`.
    summary: bool
    seen: list[str]  # see `Brief.seen`
    # On a reply.
    answer: dict[str, Any]  # `Answer.stored()`, less the text
    shortcut: bool  # code chose its tool call


def extras_of(message: BaseMessage) -> Extras:
    return cast(Extras, message.additional_kwargs)
