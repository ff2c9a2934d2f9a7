"""The evidence in a thread's messages, and the numbers that the assistant's prompt gives it."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from langchain_core.messages import AnyMessage, HumanMessage

from graphs.assistant.extras import extras_of
from graphs.assistant.state import gathered, this_turn
from graphs.context import Context
from graphs.events import Answer
from graphs.evidence import Passage
from graphs.sources.budget import MAX_PASSAGES, Room, budget_for, left_after, shortened, within
from graphs.sources.files import EARLIER
from graphs.sources.links import links_in
from graphs.sources.ranking import select
from graphs.sources.selection import FILE, address_of, distinct, key_of, without
from graphs.sources.supplied import read_in_part
from graphs.tools.channels import read_channel
from graphs.tools.read_source import ThreadView

KNOWN_PASSAGES = 200
CITING_ANSWERS = 3  # the latest answers with sources, whose passages a follow-up is shown
_RELATED_PASSAGES = 8


class Added(NamedTuple):
    """What one tool result adds to the prompt's sources."""

    start: int  # the number of its first passage
    passages: list[Passage]
    repeated: list[int]  # the numbers that its other passages already have
    left_out: bool  # there was no room for some


@dataclass(frozen=True)
class Numbering:
    earlier: list[Passage]  # shown with the question
    results: list[Added]  # one for each later message of the turn

    @property
    def passages(self) -> list[Passage]:
        return [*self.earlier, *(p for result in self.results for p in result.passages)]


def evidence_in(messages: Sequence[AnyMessage]) -> list[Passage]:
    """The passages that the thread has gathered lately, ending with those that it cited."""
    newest_first = [*cited_in(messages), *reversed(gathered(messages, "passages"))]
    return distinct(_current(newest_first[: 4 * KNOWN_PASSAGES], messages))[:KNOWN_PASSAGES][::-1]


def cited_in(messages: Sequence[AnyMessage]) -> list[Passage]:
    """What the latest answers rest on and a follow-up may cite, the newest answer first."""
    renewed = [
        p for p in gathered(this_turn(messages)[:1], "passages") if p["origin"] == "document"
    ]
    return distinct([*renewed, *_current(cited_lately(messages), messages)])


def cited_lately(messages: Sequence[AnyMessage]) -> list[Passage]:
    """What the latest answers rest on, even if its source has changed since."""
    answers = (extras_of(message).get("answer", {}) for message in reversed(messages))
    cited = [
        [passage for claim in answer["claims"] for passage in claim.get("passages", [])]
        for answer in answers
        if answer.get("claims") and answer.get("sources")
    ]
    return [passage for answer in cited[:CITING_ANSWERS] for passage in answer]


def file_names(messages: Sequence[AnyMessage]) -> list[str]:
    """The thread's files, the newest first."""
    if _is_without_files(messages):
        return []
    return list(dict.fromkeys(file["name"] for file in reversed(_read_files(messages))))


def has_images(messages: Sequence[AnyMessage]) -> bool:
    return any(file.get("has_images") for file in _read_files(messages))


def citable(messages: Sequence[AnyMessage], context: Context) -> list[Passage]:
    """The passages that the prompt numbers: those from before the turn, then the turn's own."""
    return numbering(messages, context).passages


def numbering(messages: Sequence[AnyMessage], context: Context) -> Numbering:
    """Each passage gets one number, for as long as there is room."""
    turn, budget = this_turn(messages), budget_for("standard", context)
    edits = [
        shortened(passage, budget.found.tokens)
        for passage in gathered(turn, "passages")
        if "edited_by" in passage
    ]
    room = Room(budget.total, MAX_PASSAGES)
    earlier = within(distinct(_earlier(messages, context), edits), room)
    numbers = {key_of(passage): n for n, passage in enumerate(earlier, 1)}
    room, results = left_after(earlier, room), []
    for message in turn[1:]:
        found = distinct(gathered([message], "passages"), edits)
        repeated = [numbers[key] for key in map(key_of, found) if key in numbers]
        new = within((passage for passage in found if key_of(passage) not in numbers), room)
        results.append(Added(len(numbers) + 1, new, repeated, len(new + repeated) < len(found)))
        numbers |= {key_of(passage): n for n, passage in enumerate(new, len(numbers) + 1)}
        room = left_after(new, room)
    return Numbering(earlier, results)


def view_of(messages: Sequence[AnyMessage], context: Context) -> ThreadView:
    said = "\n".join(message.text for message in messages if isinstance(message, HumanMessage))
    replaced = [file["name"] + EARLIER for file in _read_files(messages) if file.get("replaces")]
    supplied = [*(FILE + name for name in [*file_names(messages), *replaced]), *links_in(said)]
    return ThreadView(this_turn(messages)[0].text, citable(messages, context), supplied)


def reading_notes(turn: Sequence[AnyMessage], answer: Answer) -> list[str]:
    """A note for each source that the answer cites though the turn read only part of it."""
    cited = {address_of(passage) for claim in answer.claims for passage in claim.passages}
    in_part = cited.intersection(gathered(turn, "read_in_part"))
    return [read_in_part(one) for one in sorted(in_part.difference(gathered(turn, "read_whole")))]


def room_notes(messages: Sequence[AnyMessage], context: Context) -> list[str]:
    """Each reading of a channel fits the prompt by itself, but several together may not."""
    results = this_turn(messages)[1:]
    if not any(message.name == read_channel.name for message in results):
        return []
    added = zip(results, numbering(messages, context).results, strict=True)
    is_cut = any(each.left_out and message.name == read_channel.name for message, each in added)
    return ["I had no room for all of those messages. Ask about one channel at a time."] * is_cut


def _earlier(messages: Sequence[AnyMessage], context: Context) -> list[Passage]:
    """The thread's files, what its latest answers cited, and the best of what else it found."""
    if context.profile.is_small:  # it cites badly, so it hands over instead
        return []
    turn = this_turn(messages)
    files, room = gathered(turn[:1], "passages"), budget_for("standard", context).found
    before = messages[: len(messages) - len(turn) + 1]  # the question may replace a file
    cited = within(cited_in(before), room.scaled(2 / 3))
    found = gathered(before[:-1], "passages")[-KNOWN_PASSAGES:]
    known = without(_current(found, before), [*files, *cited])
    related = select(known, [turn[0].text], budget_chars=room.tokens, limit=_RELATED_PASSAGES)
    return distinct([*files, *cited, *related], [p for p in found if "edited_by" in p])


def _read_files(messages: Sequence[AnyMessage]) -> list[dict[str, Any]]:
    return [file for file in gathered(messages, "files") if not file.get("unseen")]


def _is_without_files(messages: Sequence[AnyMessage]) -> bool:
    return any(extras_of(asked).get("without_files") for asked in this_turn(messages)[:1])


def _current(passages: Sequence[Passage], messages: Sequence[AnyMessage]) -> list[Passage]:
    """Without those from a file that has been sent again, or a document that has changed."""
    if outdated := set(gathered(this_turn(messages)[:1], "outdated")):
        passages = [passage for passage in passages if key_of(passage) not in outdated]
    if _is_without_files(messages):
        return [passage for passage in passages if passage["origin"] != "file"]
    latest: dict[str, str] = {}
    for file in _read_files(messages):
        if (before := latest.get(file["name"], file["url"])) != file["url"]:
            latest[file["name"] + EARLIER] = before
        latest[file["name"]] = file["url"]
    return [
        p
        for p in passages
        if p["origin"] not in ("file", "query") or latest.get(p["title"], p["url"]) == p["url"]
    ]
