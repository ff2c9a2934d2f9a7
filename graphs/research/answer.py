"""What research hands to the check, and the report that it makes of the checked answer."""

import re

from graphs.check.finish import finish, noting_no_citation
from graphs.check.inputs import CONVERSATION_CHARS, CheckInput
from graphs.context import Context
from graphs.events import Answer
from graphs.nesting import Update
from graphs.research.disagreement import disagreements
from graphs.research.state import State, results_of
from graphs.text.sentences import sentence_spans

LONG_CHARS = 3500
SUMMARY_CHARS = 1200
_LEADING_HEADINGS = re.compile(r"\A\s*(?:#{1,6} .*\s*)*")
_SECTION = re.compile(r"^ {0,3}(?:#{1,6} |\||```|~~~)", re.MULTILINE)
_PARAGRAPH = re.compile(r"\n\n(\w.*)")


def check_input(state: State, context: Context, *, has_memories: bool = True) -> CheckInput:
    passages = state["passages"]
    # The rounds' results are merged, the best first, so no query has a list of its own.
    searches = dict.fromkeys([*state["searched"], state["question"]], range(1, len(passages) + 1))
    return CheckInput(
        state["draft"],
        passages,
        state["question"],
        conversation=state["conversation"][-CONVERSATION_CHARS:],
        given=results_of(state).calculations,
        today=context.today,
        asker=context.asker.name,
        allows_general=True,
        has_memories=has_memories,
        searches=searches,
    )


def deliver(answer: Answer, state: State, context: Context) -> Update:
    """Return the report. A long answer becomes a file, with its own checked opening as summary."""
    if len(answer.text) > LONG_CHARS:
        answer = answer.model_copy(update={"text": _opening(answer.text), "report": answer.text})
    return report(answer, state)


def report(answer: Answer, state: State) -> Update:
    """Return the graph's output: the answer with the run's notes, and its evidence."""
    notes = [*disagreements(answer, state["passages"]), *answer.notes]
    answer = answer.model_copy(update={"notes": notes})
    if state["draft"] and not answer.sources:
        answer = noting_no_citation(answer)
    answer = finish(answer, results_of(state), state["question"])
    return {"answer": answer.stored(), "evidence": state["passages"]}


def _opening(text: str) -> str:
    """Return the prose before the first section, table or code block, or else a paragraph."""
    introduction = _SECTION.split(_LEADING_HEADINGS.sub("", text))[0]
    for part in [introduction, *_PARAGRAPH.findall(text)]:
        if ends := [end for _, end in sentence_spans(part) if end <= SUMMARY_CHARS]:
            return part[: ends[-1]].strip()
    return "The answer is too long for a message."
