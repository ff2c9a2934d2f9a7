"""Adds the files that a turn asked for to its answer, and a long report's Word file."""

from collections.abc import Iterator, Sequence
from itertools import pairwise

from langchain_core.messages import AIMessage, AnyMessage, HumanMessage, ToolMessage

from graphs.assistant.state import answer_in, this_turn
from graphs.context import Context
from graphs.errors import Failure
from graphs.events import Answer
from graphs.export.names import SUMMARY_NOTE, Format
from graphs.tools.send_as_file import SENT_LAST, send_as_file

NO_ANSWER = "I have given no answer in this thread yet. Ask a question first."


def only_sends_last(turn: Sequence[AnyMessage]) -> bool:
    """Return True if all that the turn has done is to ask for the last answer as a file."""
    results = [message.text for message in turn if isinstance(message, ToolMessage)]
    return bool(results) and set(results) == {SENT_LAST}


def with_files(answer: Answer, messages: Sequence[AnyMessage], context: Context) -> Answer:
    """Return the answer with its files, or a reply that only brings them. It blocks to write."""
    turn = this_turn(messages)
    answers = {"next": (turn[0].text, answer), "last": _last(messages[: -len(turn)])}
    wanted: list[tuple[str, Format]] = [("next", "docx")] if answer.report else []
    files, notes = [], []
    for which, format in dict.fromkeys([*wanted, *_asked_for(turn)]):
        from graphs.export.answers import export  # few turns need Word's and Excel's libraries

        try:
            if not (chosen := answers[which]):
                raise Failure(NO_ANSWER)
            files.append(export(chosen[1], format, context, question=chosen[0]))
        except Failure as failure:
            notes.append(str(failure))
    if only_sends_last(turn):
        names = " and ".join(f"`{file.name}`" for file in files)
        said = [f"Here is {names}.", *notes] if files else notes
        return Answer(text=" ".join(said), attachments=files)
    notes += [f"{SUMMARY_NOTE}{files[0].name}."] if answer.report else []
    update = {"attachments": [*answer.attachments, *files], "notes": [*answer.notes, *notes]}
    return answer.model_copy(update=update)


def _asked_for(turn: Sequence[AnyMessage]) -> Iterator[tuple[str, Format]]:
    done = {m.tool_call_id for m in turn if isinstance(m, ToolMessage) and m.status == "success"}
    for message in turn:
        for call in message.tool_calls if isinstance(message, AIMessage) else ():
            if call["name"] == send_as_file.name and call["id"] in done:
                yield call["args"]["answer"], call["args"]["format"]


def _last(messages: Sequence[AnyMessage]) -> tuple[str, Answer] | None:
    """Return the latest question and its answer, passing over replies that only brought a file."""
    starts = [n for n, message in enumerate(messages) if isinstance(message, HumanMessage)]
    for start, end in reversed(list(pairwise([*starts, len(messages)]))):
        if not only_sends_last(messages[start:end]) and (answer := answer_in(messages[end - 1])):
            return messages[start].text, answer
    return None
