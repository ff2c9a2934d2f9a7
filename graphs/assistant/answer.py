"""From the model's last words to an answer. One that rests on sources is checked first."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any
from uuid import uuid4

from langchain_core.messages import AIMessage, AnyMessage, ToolMessage

from graphs.assistant.evidence import reading_notes, room_notes, without_unused_queries
from graphs.assistant.exports import with_files
from graphs.assistant.state import State, reply, this_turn, whole_question
from graphs.check.finish import finish, noting_no_citation
from graphs.context import Context
from graphs.events import Answer, CheckSummary, Source
from graphs.nesting import Update
from graphs.sources.citations import cited_numbers, with_citations
from graphs.sources.store import results_in


def deliver(answer: Answer, state: State, context: Context) -> Update:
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
    whole = _joined([*earlier, answer] if answer else list(earlier))
    return reply(with_files(whole, messages, context), str(uuid4()))


def finished(answer: Answer, messages: Sequence[AnyMessage], context: Context) -> Answer:
    """Add what the turn's tools did, and what the reader should know of how they fared."""
    turn = without_unused_queries(this_turn(messages), answer)
    results, failures = results_in(turn), _failures(turn, has_source=bool(answer.sources))
    notes = [*results.notes, *reading_notes(turn, answer), *room_notes(messages, context)]
    if results_in(turn[1:]).passages and not (answer.sources or results.queries or results.answers):
        answer = noting_no_citation(answer)
    answer = answer.model_copy(update={"notes": [*failures, *answer.notes]})
    results = replace(results, notes=notes, fallbacks=[*results.fallbacks, *failures])
    return finish(answer, results, whole_question(messages) if answer.sources else "")


def _failures(turn: Sequence[AnyMessage], *, has_source: bool) -> list[str]:
    """Return a note for each tool that broke down and did not work later in the turn."""
    last = {message.name: message for message in turn if isinstance(message, ToolMessage)}
    outcome = "this answer may be incomplete" if has_source else "this answer has no source"
    return [
        f"{'The search' if name == 'search' else name} failed, so {outcome}. {problem}"
        for name, message in last.items()
        for problem in results_in([message]).breakdowns
    ]


def _joined(answers: Sequence[Answer]) -> Answer:
    """Join the answers to a message's several requests, in order, over one list of sources."""
    if len(answers) == 1:
        return answers[0]
    whole: dict[str, Any] = {}
    for name, usual in Answer(text=""):
        values = [getattr(answer, name) for answer in answers]
        if isinstance(usual, list):
            items = [item for value in values for item in value]
            whole[name] = [item for at, item in enumerate(items) if item not in items[:at]]
        else:
            whole[name] = next((value for value in values if value != usual), usual)

    def renumbered(texts: Sequence[str]) -> str:
        parts = zip(texts, answers, strict=True)
        return "\n\n".join(
            _renumbered(text, each.sources, whole["sources"]) for text, each in parts
        )

    whole["text"] = renumbered([answer.text for answer in answers])
    if whole["report"]:
        whole["report"] = renumbered([answer.report or answer.text for answer in answers])
    if checks := [answer.check for answer in answers if answer.check]:
        counts = {name: sum(getattr(each, name) for each in checks) for name, _ in checks[0]}
        whole["check"] = CheckSummary(**counts)
    outcomes = {answer.outcome for answer in answers}
    if len(outcomes) > 1:
        whole["outcome"] = "asks_back" if "asks_back" in outcomes else "partly"
    return Answer(**whole)


def _renumbered(text: str, own: list[Source], every: list[Source]) -> str:
    def numbers(run: str) -> str:
        cited = cited_numbers(run, len(own))
        return "".join(f"[{every.index(own[n - 1]) + 1}]" for n in cited) or run

    return with_citations(text, numbers)
