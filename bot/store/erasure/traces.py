"""Finding the traces of a deleted message or file in a thread's checkpoints. This only reads."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from langchain_core.messages import BaseMessage, HumanMessage
from langgraph.checkpoint.base import CheckpointTuple
from langgraph.types import Send

from bot.domain.kinds import Withdraw
from bot.domain.mrkdwn import plain_text
from bot.store.erasure.authors import messages_entering
from graphs.assistant.conversation import Conversation
from graphs.assistant.corrections import original_id
from graphs.assistant.state import answer_in
from graphs.text.terms import terms

COPY_MARK = "/before/"  # in the id of a message that was copied from the DM thread before
# The other extras of a question were worked out for its turn, and may quote anything.
_OWN_EXTRAS = ("speaker", "author", "overheard", "handoff")


@dataclass(frozen=True)
class Traces:
    """Recognises what a withdrawal erases: by its ids and links, or by its words."""

    withdrawal: Withdraw
    words: frozenset[str]  # those that the erased text has, and nobody's standing message

    def are_named_in(self, value: Any) -> bool:
        return _is_named(self.withdrawal, value)

    def are_repeated_in(self, value: Any) -> bool:
        return any(not self.words.isdisjoint(terms(text)) for text in strings_in(value))

    def sort(self, messages: Sequence[BaseMessage]) -> tuple[list[BaseMessage], list[BaseMessage]]:
        """Return the messages that are put back after the cut, and those that are dropped."""
        restored, dropped = [], []
        edited_at = self.withdrawal.edited_at
        # If no message names the erased text, then a specialist read it, in the first turn.
        is_drawn_on = not self.are_named_in(messages)
        for message in messages:
            if edited_at and str(message.id).endswith(edited_at):  # the question as edited
                is_drawn_on = False
            elif COPY_MARK not in str(message.id):
                is_drawn_on |= self.are_named_in(message)
            kept: BaseMessage | None = None
            if isinstance(message, HumanMessage):
                kept = self._as_it_stands(message)
            elif answer := answer_in(message):  # type: ignore[arg-type]
                if not (is_drawn_on or answer.attachments or self.are_repeated_in(answer.stored())):
                    kept = message
                is_drawn_on = False
            if kept:
                restored.append(kept)
            else:
                dropped.append(message)
        return restored, dropped

    def _as_it_stands(self, message: HumanMessage) -> HumanMessage | None:
        """Return a person's message without the erased words and files, or None if it must go."""
        id, text, edit = str(message.id), str(message.text), self.withdrawal
        if edit.kept and original_id(id) in edit.ids:
            asked_at = float(re.split("[:/]", id)[-1])
            if asked_at < float(edit.edited_at):  # or it has the words of this edit or a later one
                text = plain_text(edit.kept)
        elif self.are_named_in(id) or (
            not _is_own_words(edit, message) and self.are_repeated_in(text)
        ):
            return None
        old = message.additional_kwargs
        extras = {name: old[name] for name in _OWN_EXTRAS if old.get(name)}
        if sent := [file for file in old.get("files", []) if not self.are_named_in(file["id"])]:
            extras["files"] = sent
        return HumanMessage(text, id=id, additional_kwargs=extras)


def start_of_cut(withdrawal: Withdraw, line: Sequence[CheckpointTuple]) -> int:
    """Return the index of the input with which the erased text came in, or the line's length."""
    start = 0
    for index, saved in enumerate(line):
        if saved.metadata.get("source") == "input" and not saved.metadata.get("parents"):
            start = index
        if _is_named(withdrawal, _contents(saved)):
            return start
    return len(line)


def find_traces(
    withdrawal: Withdraw, line: Sequence[CheckpointTuple], start: int, stored_texts: Sequence[str]
) -> Traces:
    """Learn the erased words from the checkpoints, and from `stored_texts`, which tables hold."""
    erased, standing = list(stored_texts), [withdrawal.kept or ""]
    for saved in line[start:]:
        for part in _parts(_contents(saved)):
            if isinstance(part, HumanMessage) and _is_named(withdrawal, part.id):
                erased.append(str(part.text))
            elif isinstance(part, dict) and _is_named(withdrawal, part.get("url")):
                erased.append(str(part.get("text", "")))
    for saved in line:
        standing += [str(m.text) for m in messages_entering(saved) if _is_own_words(withdrawal, m)]
    words = frozenset(terms(" ".join(erased))).difference(terms(" ".join(standing)))
    return Traces(withdrawal, words)


async def messages_from(
    withdrawal: Withdraw, line: Sequence[CheckpointTuple], start: int, conversation: Conversation
) -> list[BaseMessage]:
    """Return the messages from the cut on, with the questions that a summary has replaced."""
    entered = {
        message.id: (message, dict(saved.metadata).get("author", ""))
        for saved in line[start:]
        for message in messages_entering(saved)
        if isinstance(message, HumanMessage)
    }
    known = set()
    if roots := [saved for saved in line[:start] if not saved.metadata.get("parents")]:
        state = await conversation.graph.aget_state(roots[-1].config)
        known = {message.id for message in state.values.get("messages", [])}
    current = [m for m in await conversation.messages() if "summary" not in m.additional_kwargs]
    present = {original_id(str(m.id)) for m in current if not _is_named(withdrawal, m.id)}
    present |= {original_id(str(m.id)) for m in current} & set(withdrawal.ids)
    older = [m for m, _ in entered.values() if original_id(str(m.id)) not in present]
    messages: list[BaseMessage] = [m for m in (*older, *current) if m.id not in known]
    for message in messages:
        if message.id in entered:  # so that forgetting its author still finds it
            message.additional_kwargs.setdefault("author", entered[message.id][1])
    return messages


def strings_in(value: Any) -> Iterator[str]:
    return (part for part in _parts(value) if isinstance(part, str))


def _is_named(withdrawal: Withdraw, value: Any) -> bool:
    return any(mark in text for text in strings_in(value) for mark in withdrawal.ids)


def _is_own_words(withdrawal: Withdraw, message: BaseMessage) -> bool:
    """Return True if a person wrote the message as it stands, and has not taken it back."""
    id = str(message.id)
    is_derived = COPY_MARK in id or id != original_id(id)
    return isinstance(message, HumanMessage) and not is_derived and not _is_named(withdrawal, id)


def _contents(saved: CheckpointTuple) -> list[Any]:
    return [saved.checkpoint["channel_values"], saved.pending_writes]


def _parts(value: Any) -> Iterator[Any]:
    """Yield the value and all that is nested in it."""
    yield value
    nested: Iterable[Any] = ()
    if isinstance(value, dict):
        nested = value.values()
    elif isinstance(value, list | tuple):
        nested = value
    elif isinstance(value, Send):
        nested = [value.arg]
    elif isinstance(value, BaseMessage):
        nested = vars(value).values()
    for part in nested:
        yield from _parts(part)
