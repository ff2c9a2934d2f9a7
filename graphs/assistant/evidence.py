"""The evidence that the assistant's prompt shows, and the numbers that it gives to it."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

from langchain_core.messages import AnyMessage, HumanMessage

from graphs.assistant.extras import extras_of
from graphs.assistant.state import this_turn, whole_question
from graphs.context import Context
from graphs.events import Answer, Found, Searching, emit
from graphs.evidence import Passage
from graphs.sources.budget import (
    MAX_PASSAGES,
    TokenBudget,
    budget_for,
    fitting,
    left_after,
    shortened,
)
from graphs.sources.files import EARLIER
from graphs.sources.passages import FILE, address_of, distinct, key_of, without
from graphs.sources.search import strong_matches
from graphs.sources.store import EvidenceStore, results_in
from graphs.sources.supplied import read_in_part
from graphs.text.links import links_in
from graphs.tools.channels import read_channel
from graphs.tools.read_source import ThreadView

NO_ROOM = "I had no room for all of those messages. Ask about one channel at a time."


class Added(NamedTuple):
    """What one tool result adds to the prompt's sources."""

    start: int  # the number of its first passage
    passages: list[Passage]
    repeated: list[int]  # the numbers that its other passages already have
    left_out: bool  # there was no room for some


@dataclass(frozen=True)
class SourceNumbers:
    earlier: list[Passage]  # shown with the question
    results: list[Added]  # one for each later message of the turn

    @property
    def passages(self) -> list[Passage]:
        return [*self.earlier, *(p for result in self.results for p in result.passages)]


def has_images(messages: Sequence[AnyMessage]) -> bool:
    return any(file.get("has_images") for file in _read_files(messages))


def citable(messages: Sequence[AnyMessage], context: Context) -> list[Passage]:
    """Return the passages that the prompt numbers: the earlier ones, then this turn's."""
    return numbering(messages, context).passages


def numbering(messages: Sequence[AnyMessage], context: Context) -> SourceNumbers:
    """Give each passage one number, for as long as there is room."""
    turn, budget = this_turn(messages), budget_for("standard", context)
    edits = [
        shortened(passage, budget.found.tokens)
        for passage in results_in(turn).passages
        if "edited_by" in passage
    ]
    room = TokenBudget(budget.total, MAX_PASSAGES)
    earlier = fitting(distinct(_earlier(messages, context), edits), room)
    numbers = {key_of(passage): n for n, passage in enumerate(earlier, 1)}
    room, results = left_after(earlier, room), []
    for message in turn[1:]:
        result = results_in([message])  # a specialist that has answered is done with its evidence
        found = [] if result.answers else distinct(result.passages, edits)
        repeated = [numbers[key] for key in map(key_of, found) if key in numbers]
        new = fitting((passage for passage in found if key_of(passage) not in numbers), room)
        results.append(Added(len(numbers) + 1, new, repeated, len(new + repeated) < len(found)))
        numbers |= {key_of(passage): n for n, passage in enumerate(new, len(numbers) + 1)}
        room = left_after(new, room)
    return SourceNumbers(earlier, results)


def view_of(messages: Sequence[AnyMessage], context: Context) -> ThreadView:
    said = "\n".join(message.text for message in messages if isinstance(message, HumanMessage))
    replaced = [file["name"] + EARLIER for file in _read_files(messages) if file.get("replaces")]
    supplied = [
        *(FILE + name for name in [*EvidenceStore.from_messages(messages).files, *replaced]),
        *links_in(said),
    ]
    return ThreadView(this_turn(messages)[0].text, citable(messages, context), supplied)


def reading_notes(turn: Sequence[AnyMessage], answer: Answer) -> list[str]:
    """Return a note for each source that the answer cites though the turn read only part of it."""
    cited = {address_of(passage) for claim in answer.claims for passage in claim.passages}
    in_part = cited.intersection(results_in(turn).read_in_part)
    return [read_in_part(one) for one in sorted(in_part.difference(results_in(turn).read_whole))]


def without_unused_queries(turn: Sequence[AnyMessage], answer: Answer) -> list[AnyMessage]:
    """Return the turn without the table queries that the answer does not rest on.

    Nothing corrected the last one, so it stays if none is cited or it made a chart or a file.
    """
    cited = {key_of(passage) for claim in answer.claims for passage in claim.passages}
    results = {at: found for at, each in enumerate(turn) if (found := results_in([each])).queries}
    unused = {at for at, found in results.items() if cited.isdisjoint(map(key_of, found.passages))}
    if results and (len(unused) == len(results) or results[max(results)].attachments):
        unused.discard(max(results))
    return [message for at, message in enumerate(turn) if at not in unused]


def room_notes(messages: Sequence[AnyMessage], context: Context) -> list[str]:
    """Return a note if several readings of channels did not fit the prompt together."""
    results = this_turn(messages)[1:]
    if not any(message.name == read_channel.name for message in results):
        return []
    added = zip(results, numbering(messages, context).results, strict=True)
    is_cut = any(each.left_out and message.name == read_channel.name for message, each in added)
    return [NO_ROOM] if is_cut else []


def _earlier(messages: Sequence[AnyMessage], context: Context) -> list[Passage]:
    """Return the thread's files, what it cited, the best of what else it found, and the matches."""
    if not context.profile.is_capable:  # a small model cites badly, so it hands over instead
        return []
    turn, room = this_turn(messages), budget_for("standard", context).found
    files, question = results_in(turn[:1]).passages, turn[0].text
    store = EvidenceStore.from_messages(messages[: len(messages) - len(turn) + 1])
    store = replace(
        store, known=without(store.known, files) + [p for p in store.known if "edited_by" in p]
    )
    known = store.relevant_to(question, room, with_cited=True).fitted(question, room)
    return distinct([*files, *known, *results_in(turn[:1]).matches])


def _read_files(messages: Sequence[AnyMessage]) -> list[dict[str, Any]]:
    return [file for file in results_in(messages).files if not file.get("unseen")]


async def with_matches(messages: Sequence[AnyMessage], context: Context) -> AnyMessage:
    """Return the last message with the passages of the index that very likely answer it.

    The matches are stored on it, so that the guards on audiences and on the web know of them.
    """
    asked, query = messages[-1], whole_question(messages)
    matches = await strong_matches(query, context) if context.profile.is_capable else []
    if matches:
        emit(Searching(queries=[query]))
        emit(Found.among(matches))
    if matches == extras_of(asked).get("matches", []):  # a question may be run again
        return asked
    return asked.model_copy(update={"additional_kwargs": extras_of(asked) | {"matches": matches}})
