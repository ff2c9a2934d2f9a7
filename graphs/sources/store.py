"""A thread's evidence, which the assistant, research and plugins share.

It is kept on the thread's messages: a `ToolResult` on each tool's result and on each question.
`EvidenceStore` reads what a new question may still cite. Every key is stored, so none is renamed.
"""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Self

from langchain_core.messages import AnyMessage, HumanMessage, ToolMessage
from typing_extensions import TypedDict

from graphs.evidence import FROM_THE_WEB, Passage
from graphs.sources.budget import TokenBudget, fitting
from graphs.sources.files import EARLIER
from graphs.sources.passages import distinct, is_relevant, key_of, without
from graphs.sources.ranking import select

KNOWN_PASSAGES = 200
_CITING_ANSWERS = 3  # the latest answers with sources, whose passages a follow-up is shown
KEPT_SHARE = 2 / 3  # of the room, for what was cited or kept, so that new evidence has some
KEPT_FINGERPRINTS, KEPT_OF_A_KIND = 5000, 200
_RELATED_PASSAGES = 8

Json = dict[str, Any]


class SectionNote(TypedDict):
    """A main point of a long source, with the keys of the passages that it rests on."""

    text: str
    keys: list[str]


@dataclass(frozen=True)
class ToolResult:
    """What a tool adds to its thread beside its text. A question's files add the same."""

    passages: list[Passage] = field(default_factory=list)
    matches: list[Passage] = field(default_factory=list)  # of the index, for a question as typed
    answers: list[Json] = field(default_factory=list)  # `Answer.stored()`; they precede the turn's
    notes: list[str] = field(default_factory=list)  # they go under the answer
    details: list[str] = field(default_factory=list)  # they go behind Evidence
    calculations: list[str] = field(default_factory=list)  # "2 × 3 = 6"
    queries: list[str] = field(default_factory=list)  # SQL
    attachments: list[Json] = field(default_factory=list)  # `Attachment.stored()`
    suggestions: list[Json] = field(default_factory=list)  # `Source.stored()`
    section_notes: list[SectionNote] = field(default_factory=list)
    read_whole: list[str] = field(default_factory=list)  # addresses
    read_in_part: list[str] = field(default_factory=list)  # addresses of sources that are too long
    outlines: list[str] = field(default_factory=list)  # the headings of each of those
    files: list[Json] = field(default_factory=list)  # see `graphs.sources.supplied`
    outdated: list[str] = field(default_factory=list)  # keys of passages that have since changed
    seen: list[str] = field(default_factory=list)  # see `Brief.seen`
    permits: list[Json] = field(default_factory=list)  # `Permit.stored()`
    audiences: list[str] = field(default_factory=list)  # of the sources that its text names
    breakdowns: list[str] = field(default_factory=list)  # the faults for which it gave nothing
    fallbacks: list[str] = field(default_factory=list)  # the steps that it went on without

    @classmethod
    def read(cls, *stored: object) -> Self:
        """Return the sum of stored results. A plugin's artifact of another shape adds nothing."""
        total = cls()
        lists = vars(total)
        for record in stored:
            if not isinstance(record, dict):
                continue
            for key, items in record.items():
                if key in lists and isinstance(items, list):
                    lists[key] += items
        return total

    def stored(self) -> Json:
        return {key: items for key, items in vars(self).items() if items}


def results_in(messages: Iterable[AnyMessage]) -> ToolResult:
    """Return all that came with these questions and tool results, oldest first."""
    return ToolResult.read(
        *(m.artifact if isinstance(m, ToolMessage) else m.additional_kwargs for m in messages)
    )


@dataclass(frozen=True)
class EvidenceStore:
    """The evidence that a thread holds for its latest question."""

    known: list[Passage]  # gathered lately, ending with what was cited
    cited: list[Passage]  # what the latest answers rest on, the newest first
    files: list[str]  # the names of its files, the newest first

    @classmethod
    def from_messages(cls, messages: Sequence[AnyMessage]) -> Self:
        """Read the store, less what came from a replaced file or a document that has changed."""
        asked = [m for m in messages if isinstance(m, HumanMessage)][-1:]
        own, every = results_in(asked), results_in(messages)
        has_files = not any(message.additional_kwargs.get("without_files") for message in asked)
        files = [file for file in every.files if has_files and not file.get("unseen")]
        urls, outdated = _current_urls(files), set(own.outdated)

        def is_current(passage: Passage) -> bool:
            if outdated and key_of(passage) in outdated:
                return False
            if passage["origin"] == "file" and not has_files:
                return False
            is_of_a_file = passage["origin"] in ("file", "query")
            return not is_of_a_file or urls.get(passage["title"]) in (None, passage["url"])

        renewed = [passage for passage in own.passages if passage["origin"] == "document"]
        cited = distinct([*renewed, *filter(is_current, cited_lately(messages))])
        newest_first = [*cited, *reversed(every.passages)][: 4 * KNOWN_PASSAGES]
        known = distinct(filter(is_current, newest_first))[:KNOWN_PASSAGES][::-1]
        names, times = [file["name"] for file in reversed(files)], _times_read(messages)
        return cls(_dated(known, times), _dated(cited, times), list(dict.fromkeys(names)))

    @classmethod
    def from_brief(cls, brief: Mapping[str, Any]) -> Self:
        """Return the store that a specialist was handed."""
        return cls(brief.get("known") or [], brief.get("cited") or [], brief.get("files") or [])

    def as_brief(self) -> Json:
        return {"known": self.known, "cited": self.cited, "files": self.files}

    def relevant_to(self, question: str, room: TokenBudget, *, with_cited: bool) -> "EvidenceStore":
        """Return the few passages that bear on a question. `with_cited` keeps all cited ones."""
        cited = [passage for passage in self.cited if with_cited or is_relevant(question, passage)]
        known = [p for p in self.known if p["origin"] == "file" or is_relevant(question, p)]
        edited = [passage for passage in known if "edited_by" in passage]
        others = without(known, cited)
        best = select(others, [question], budget_chars=room.tokens * 4, limit=_RELATED_PASSAGES)
        return EvidenceStore([*edited, *best], cited, self.files)

    def fitted(self, question: str, room: TokenBudget) -> list[Passage]:
        """Return what fits: a person's edits, then what was cited, then the best of the rest."""
        edited = [passage for passage in self.known if "edited_by" in passage]
        ranked = select(self.known, [question], budget_chars=room.tokens * 4, limit=room.passages)
        cited = fitting(self.cited, room.scaled(KEPT_SHARE))
        return fitting(distinct([*cited, *edited, *ranked]), room)


def cited_lately(messages: Sequence[AnyMessage]) -> list[Passage]:
    """Return what the latest answers rest on, even if its source has changed since.

    A remembered fact is left out: it is read afresh, since it may have been forgotten.
    """
    answers = (message.additional_kwargs.get("answer", {}) for message in reversed(messages))
    citing = [answer for answer in answers if answer.get("claims") and answer.get("sources")]
    claims = [claim for answer in citing[:_CITING_ANSWERS] for claim in answer["claims"]]
    cited = [passage for claim in claims for passage in claim.get("passages", [])]
    return [passage for passage in cited if passage["origin"] != "memory"]


def bounded(seen: Sequence[str]) -> list[str]:
    """Return the latest entries of a watch's `seen`, with a limit for each kind of entry.

    An entry is a fingerprint, or a kind and a value, such as `reported Oslo grew.` With one limit,
    the fingerprints of busy pages would crowd out the reports.
    """
    counts: Counter[str] = Counter()
    kept = []
    for entry in dict.fromkeys(reversed(seen)):
        kind = entry.partition(" ")[0] if " " in entry else ""
        counts[kind] += 1
        if counts[kind] <= (KEPT_OF_A_KIND if kind else KEPT_FINGERPRINTS):
            kept.append(entry)
    return kept[::-1]


def _times_read(messages: Sequence[AnyMessage]) -> dict[str, str]:
    """Return when each web passage was last read, in words, by its key. It is "" for this turn."""
    questions = [message for message in messages if isinstance(message, HumanMessage)]
    times, when = {}, ""
    for message in messages:
        if isinstance(message, HumanMessage):
            asked_at = message.additional_kwargs.get("asked_at")
            when = f"on {asked_at}" if asked_at else "earlier in this thread"
            if message is questions[-1]:
                when = ""
        for passage in results_in([message]).passages:
            if passage["origin"] in FROM_THE_WEB:
                times[key_of(passage)] = passage.get("read_at", when)
    return times


def _dated(passages: list[Passage], times: Mapping[str, str]) -> list[Passage]:
    """Return the passages, with `read_at` on those that an earlier turn read."""
    if not times:  # keys are dear
        return passages
    dated: list[Passage] = []
    for passage in passages:
        when = times.get(key_of(passage))
        dated.append({**passage, "read_at": when} if when else passage)
    return dated


def _current_urls(files: Sequence[Json]) -> dict[str, str]:
    """Return each file's latest `url` by its name, and that of the version which it replaced."""
    latest: dict[str, str] = {}
    for file in files:
        before = latest.get(file["name"])
        if before is not None and before != file["url"]:
            latest[file["name"] + EARLIER] = before
        latest[file["name"]] = file["url"]
    return latest
