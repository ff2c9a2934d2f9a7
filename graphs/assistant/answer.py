"""From the model's last words to an answer. One that rests on sources is checked first."""

import re
from collections.abc import Sequence
from dataclasses import replace
from typing import Any
from uuid import uuid4

from langchain_core.messages import AIMessage, AnyMessage, ToolMessage

from graphs.assistant.evidence import citable, reading_notes, room_notes, without_unused_queries
from graphs.assistant.exports import with_files
from graphs.assistant.joining import joined
from graphs.assistant.prompts import transcript
from graphs.assistant.state import State, reply, this_turn, whole_question
from graphs.check.citations.tidy import with_plain_citations
from graphs.check.graph import finish
from graphs.check.inputs import CheckInput
from graphs.context import Context
from graphs.events import Answer
from graphs.reading.sentences import split_sentences
from graphs.sources.numbering import find_citations
from graphs.sources.store import EvidenceStore, results_in
from graphs.sources.words import terms

CONVERSATION_CHARS = 4000
_SHARED_TERMS = 3
_FILE = re.compile(
    r"\b(?:(?:the|this|that|these|those|my|our) (?:file|doc|document|pdf|attachment)s?"
    r"|(?:it|they) (?:say|mention|cover)s?|datei|dokument|fichier|archivo|documento)\b"
    r"|文件|文档|附件|ファイル|資料",
    re.IGNORECASE,
)


def deliver(answer: Answer, state: State, context: Context) -> dict[str, Any]:
    """End the turn with the checked answer."""
    messages = state["messages"]
    answer = answer.model_copy(
        update={"calculations": [*state.get("sums", []), *answer.calculations]}
    )
    message = last_message(finished(answer, messages, context), messages, context)
    return {"messages": [message], "draft": "", "verdicts": {}}


def last_message(
    answer: Answer | None, messages: Sequence[AnyMessage], context: Context
) -> AIMessage:
    """Return the turn's reply: what its other requests got, the answer, and files. It may block."""
    earlier = map(Answer.model_validate, results_in(this_turn(messages)).answers)
    whole = joined([*earlier, answer] if answer else list(earlier))
    return reply(with_files(whole, messages, context), str(uuid4()))


def finished(answer: Answer, messages: Sequence[AnyMessage], context: Context) -> Answer:
    """Add what the turn's tools did, and what the reader should know of how they fared."""
    turn = without_unused_queries(this_turn(messages), answer)
    results, failures = results_in(turn), _failures(turn, has_source=bool(answer.sources))
    notes = [*results.notes, *reading_notes(turn, answer), *room_notes(messages, context)]
    if results_in(turn[1:]).passages and not (answer.sources or results.queries):
        notes.append("This answer cites none of the search results.")
    answer = answer.model_copy(update={"notes": [*failures, *answer.notes]})
    results = replace(results, notes=notes, fallbacks=[*results.fallbacks, *failures])
    return finish(answer, results, whole_question(messages) if answer.sources else "")


def is_sourced(text: str, messages: Sequence[AnyMessage], context: Context) -> bool:
    """Whether the reply follows a search, cites something or draws on the thread's files."""
    turn = this_turn(messages)
    if results_in(turn[1:]).passages or (len(turn) == 1 and results_in(turn).matches):
        return True
    if any(find_citations(with_plain_citations(text))):
        return bool(citable(messages, context))
    if not (excerpts := results_in(turn[:1]).passages) or len(turn) > 1:
        return False  # no file has been read, or a tool gave the answer
    if results_in(turn[:1]).files or _speaks_of_a_file(
        turn[0].text, EvidenceStore.from_messages(messages).files
    ):
        return True
    known = {term for passage in excerpts for term in terms(passage["text"])}
    said = (set(terms(sentence)) for sentence in split_sentences(text) if sentence[-1] != "?")
    return any(len(words & known) >= max(_SHARED_TERMS, len(words) * 0.6) for words in said)


def _speaks_of_a_file(question: str, names: Sequence[str]) -> bool:
    """An invention shares no words with the file, so the question has to show what it is about."""
    stems = (set(terms(name.rpartition(".")[0] or name)) for name in names)
    asked = set(terms(question))
    return bool(_FILE.search(question)) or any(stem and stem <= asked for stem in stems)


def check_input(state: State, context: Context) -> CheckInput:
    draft, messages = state["draft"], state["messages"]
    turn = this_turn(messages)
    earlier = messages[: len(messages) - len(turn)][-20:]
    results = [
        _with_working(message)
        for message in turn
        if isinstance(message, ToolMessage)
        and message.status == "success"
        and not results_in([message]).passages
    ]
    return CheckInput(
        draft,
        citable(messages, context),
        question=turn[0].text,
        conversation=transcript(earlier)[-CONVERSATION_CHARS:],
        given=[*results, *state.get("sums", [])],
        today=context.today,
        asker=context.asker.name,
    )


def _with_working(result: ToolMessage) -> str:
    working = "\n".join(results_in([result]).calculations)
    return working if working.endswith(result.text) else f"{working}\n{result.text}".strip()


def _failures(turn: Sequence[AnyMessage], *, has_source: bool) -> list[str]:
    """A note for each tool that broke down and did not work later in the turn."""
    last = {message.name: message for message in turn if isinstance(message, ToolMessage)}
    outcome = "this answer may be incomplete" if has_source else "this answer has no source"
    return [
        f"{'The search' if name == 'search' else name} failed, so {outcome}. {problem}"
        for name, message in last.items()
        for problem in results_in([message]).breakdowns
    ]
