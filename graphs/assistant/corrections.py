"""Changing course: the input that puts a corrected question in the place of the running one."""

from collections.abc import Sequence

from langchain_core.messages import AIMessage, AnyMessage, RemoveMessage, ToolMessage

from graphs.assistant.approval import needs_approval
from graphs.assistant.extras import extras_of
from graphs.assistant.specialists import SPECIALISTS, node_for
from graphs.assistant.state import answer_in, open_calls, question, tool_result
from graphs.context import Context
from graphs.events import Value
from graphs.sources.store import ToolResult
from graphs.text.phrases import clipped
from graphs.timeline.fields import CORRECTED
from graphs.timeline.steps import Step

UNFINISHED = "Not finished, since the question was corrected."
MAY_HAVE_RUN = "This was approved, and may have run before the question was corrected."
NOTE_CHARS = 200
_MARK = "/corrected/"


class Correction(Value):
    """What the asker changed while their question was being answered."""

    key: str  # tells it from the question's other corrections
    question: str  # the whole question as it now stands
    said: str = ""  # the message that corrected it; empty if the question was edited

    def id_for(self, original: str) -> str:
        """Return the id of the corrected question, or the key of its run."""
        return f"{original_id(original)}{_MARK}{self.key}"

    def is_in(self, id: str) -> bool:
        return id == self.id_for(id)


def original_id(id: str) -> str:
    """Return the id that a question had before it was corrected."""
    return id.partition(_MARK)[0]


def as_settled(asked: AnyMessage) -> AnyMessage:
    """Return a question to run again, without the record of its corrections."""
    extras = {name: value for name, value in extras_of(asked).items() if name != "corrections"}
    return asked.model_copy(update={"additional_kwargs": extras})


def corrected_turn(
    turn: Sequence[AnyMessage],
    corrections: Sequence[Correction],
    context: Context,
    unfinished: Step | None = None,
    *,
    may_have_run: bool = False,
) -> list[AnyMessage | RemoveMessage]:
    """Return the messages that close `turn` and ask its question as corrected.

    What tools did and found stays in the thread, so the model need not repeat it. An answer to
    the old question goes. `may_have_run` says that the open call was approved and then cut short.
    """
    old, latest = turn[0], corrections[-1]
    work = [message for message in turn if not answer_in(message)]
    work += _closing_results(work, unfinished, may_have_run=may_have_run)
    kept = work if any(isinstance(message, ToolMessage) for message in work) else []

    applied = next((n for n, each in enumerate(corrections, 1) if each.is_in(str(old.id))), 0)
    extras = extras_of(old).copy()
    extras["corrections"] = [each.said for each in corrections[applied:]]
    extras["notes"] = [
        CORRECTED + clipped(latest.question, NOTE_CHARS),
        *(note for note in extras.get("notes", []) if not note.startswith(CORRECTED)),
        *_notes_on_approvals(work, context),
    ]
    return [
        *(RemoveMessage(id=str(message.id)) for message in turn if message not in kept),
        *kept,  # written again, since a new input drops the writes of a step that was cut short
        question(latest.id_for(str(old.id)), latest.question, **extras),
    ]


def _closing_results(
    work: list[AnyMessage], unfinished: Step | None, *, may_have_run: bool
) -> list[ToolMessage]:
    """Return results for the open calls that have something to leave behind."""
    specialists = {specialist.name: specialist for specialist in SPECIALISTS}
    for call in open_calls(work)[:1]:
        if (specialist := specialists.get(call["name"])) is None:
            return [tool_result(call, MAY_HAVE_RUN, failed=True)] if may_have_run else []
        is_inside = unfinished and unfinished.start.outermost == node_for(call["name"], work[0])
        if unfinished and is_inside and specialist.evidence_so_far:
            passages = specialist.evidence_so_far(unfinished.before.values)
            return (
                [tool_result(call, UNFINISHED, ToolResult(passages=passages))] if passages else []
            )
    return []


def _notes_on_approvals(work: list[AnyMessage], context: Context) -> list[str]:
    """Return a note for each approved tool that ran, since a correction cannot undo it."""
    calls = {c["id"]: c for m in work if isinstance(m, AIMessage) for c in m.tool_calls}
    specialists = {specialist.name for specialist in SPECIALISTS}
    notes = []
    for message in work:
        if not isinstance(message, ToolMessage) or message.name in specialists:
            continue
        if message.text == MAY_HAVE_RUN:
            notes.append(f"{message.name} was approved, and may have run before the correction.")
        elif message.status == "success" and needs_approval(
            calls[message.tool_call_id], work[0], context
        ):
            notes.append(f"{message.name} had already run before the correction.")
    return list(dict.fromkeys(notes))
