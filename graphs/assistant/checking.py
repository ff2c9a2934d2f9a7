"""From the model's last words to an answer. One that rests on sources is checked first."""

import asyncio
import re
from collections.abc import Sequence
from typing import Any, Literal
from uuid import uuid4

from langchain_core.messages import AnyMessage, ToolMessage
from langgraph.runtime import Runtime

from graphs.assistant.evidence import citable, file_names, reading_notes, room_notes
from graphs.assistant.prompts import transcript
from graphs.assistant.state import State, gathered, reply, this_turn
from graphs.check import steps
from graphs.check.case import Case
from graphs.check.citations.tidy import with_plain_citations
from graphs.check.reviews import conclude
from graphs.check.verdicts import Verdicts
from graphs.context import Context
from graphs.events import Answer, Attachment, Source
from graphs.reading.sentences import split_sentences
from graphs.sources.numbering import find_citations
from graphs.sources.words import terms

CONVERSATION_CHARS = 4000
_SHARED_TERMS = 3
_FILE = re.compile(
    r"\b(?:(?:the|this|that|these|those|my|our) (?:file|doc|document|pdf|attachment)s?"
    r"|(?:it|they) (?:say|mention|cover)s?|datei|dokument|fichier|archivo|documento)\b"
    r"|文件|文档|附件|ファイル|資料",
    re.IGNORECASE,
)


async def judge(state: State, runtime: Runtime[Context]) -> dict[str, Any]:
    """Have a model judge every statement of the draft."""
    return await steps.judge(await _case_in(state, runtime.context), runtime.context)


async def revise(state: State, runtime: Runtime[Context]) -> dict[str, Any]:
    """Correct the statements that failed, once."""
    context = runtime.context
    return await steps.revise(await _case_in(state, context), steps.verdicts_in(state), context)


async def rejudge(state: State, runtime: Runtime[Context]) -> dict[str, Any]:
    """Judge the statements that were changed."""
    context = runtime.context
    return await steps.rejudge(await _case_in(state, context), steps.verdicts_in(state), context)


def check(state: State, runtime: Runtime[Context]) -> dict[str, Any]:
    """Confirm the verdicts in code, and end the turn with the answer."""
    answer = finish(state["draft"], state["messages"], runtime.context, steps.verdicts_in(state))
    return {"messages": [reply(answer, str(uuid4()))], "draft": "", "verdicts": {}}


def after_judge(state: State) -> Literal["revise", "check"]:
    return "revise" if steps.needs_repair(state) else "check"


def finish(
    text: str, messages: Sequence[AnyMessage], context: Context, verdicts: Verdicts | None = None
) -> Answer:
    """Check what rests on sources, and add what the tools did. It is slow: use a thread."""
    turn = this_turn(messages)
    answer = Answer(text=text)
    if (verdicts and verdicts.rulings) or is_sourced(text, messages, context):
        answer = conclude(_case(text, messages, context), verdicts or Verdicts())
    failures = _failures(turn, has_source=bool(answer.sources))
    notes = [*failures, *answer.notes, *gathered(turn, "notes"), *reading_notes(turn, answer)]
    notes += room_notes(messages, context)
    queries = list(dict.fromkeys(gathered(turn, "queries")))
    if gathered(turn[1:], "passages") and not (answer.sources or queries):
        notes.append("This answer cites none of the search results.")
    return answer.model_copy(
        update={
            "calculations": gathered(turn, "calculations"),
            "queries": queries,
            "attachments": [Attachment.model_validate(f) for f in gathered(turn, "attachments")],
            "notes": list(dict.fromkeys(notes)),
            "suggestions": [Source.model_validate(s) for s in gathered(turn, "suggestions")],
            "researched": bool(answer.sources) and not queries,
            "question": turn[0].text if answer.sources else "",
            "retryable": answer.retryable or bool(failures or gathered(turn, "fallbacks")),
        }
    )


def is_sourced(text: str, messages: Sequence[AnyMessage], context: Context) -> bool:
    """Whether the reply follows a search, cites something or draws on the thread's files."""
    turn = this_turn(messages)
    if gathered(turn[1:], "passages"):
        return True
    if any(find_citations(with_plain_citations(text))):
        return bool(citable(messages, context))
    if not (excerpts := gathered(turn[:1], "passages")) or len(turn) > 1:
        return False  # no file has been read, or a tool gave the answer
    if gathered(turn[:1], "files") or _speaks_of_a_file(turn[0].text, file_names(messages)):
        return True
    known = {term for passage in excerpts for term in terms(passage["text"])}
    said = (set(terms(sentence)) for sentence in split_sentences(text) if sentence[-1] != "?")
    return any(len(words & known) >= max(_SHARED_TERMS, len(words) * 0.6) for words in said)


def _speaks_of_a_file(question: str, names: Sequence[str]) -> bool:
    """An invention shares no words with the file, so the question has to show what it is about."""
    stems = (set(terms(name.rpartition(".")[0] or name)) for name in names)
    asked = set(terms(question))
    return bool(_FILE.search(question)) or any(stem and stem <= asked for stem in stems)


async def _case_in(state: State, context: Context) -> Case:
    return await asyncio.to_thread(_case, state["draft"], state["messages"], context)


def _case(draft: str, messages: Sequence[AnyMessage], context: Context) -> Case:
    turn = this_turn(messages)
    earlier = messages[: len(messages) - len(turn)][-20:]
    results = [
        _with_working(message)
        for message in turn
        if isinstance(message, ToolMessage)
        and message.status == "success"
        and not gathered([message], "passages")
    ]
    return Case(
        draft,
        citable(messages, context),
        question=turn[0].text,
        conversation=transcript(earlier)[-CONVERSATION_CHARS:],
        given=results,
        today=context.today,
        asker=context.asker.name,
    )


def _with_working(result: ToolMessage) -> str:
    working = "\n".join(gathered([result], "calculations"))
    return working if working.endswith(result.text) else f"{working}\n{result.text}".strip()


def _failures(turn: Sequence[AnyMessage], *, has_source: bool) -> list[str]:
    """A note for each tool that broke down and did not work later in the turn."""
    last = {message.name: message for message in turn if isinstance(message, ToolMessage)}
    outcome = "this answer may be incomplete" if has_source else "this answer has no source"
    return [
        f"{'The search' if name == 'search' else name} failed, so {outcome}. {problem}"
        for name, message in last.items()
        for problem in gathered([message], "breakdowns")
    ]
