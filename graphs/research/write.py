"""From evidence to the answer: a draft for the check, or else quotes."""

import re
from collections.abc import Callable, Coroutine, Sequence
from dataclasses import replace
from typing import Any

from langgraph.runtime import Runtime, get_runtime

from graphs.check.graph import finish, noting_no_citation
from graphs.check.inputs import CONVERSATION_CHARS, CheckInput
from graphs.context import Context
from graphs.events import Answer, Writing, emit
from graphs.evidence import Passage
from graphs.models import ModelError
from graphs.offline import quoting, short_forms
from graphs.offline.shortcuts import NEEDS_MODEL, recalled
from graphs.research import prompts
from graphs.research.disagreement import disagreements
from graphs.research.state import State, Update, adding, results_of, updated
from graphs.sources.memory import Fact, Memory, as_passages, in_digest
from graphs.text.sentences import sentence_spans
from graphs.tools.arithmetic.in_text import work_out

Composer = Callable[[State, Context], Coroutine[Any, Any, str]]

LONG_CHARS = 3500
SUMMARY_CHARS = 1200
_LEADING_HEADINGS = re.compile(r"\A\s*(?:#{1,6} .*\s*)*")
_SECTION = re.compile(r"^ {0,3}(?:#{1,6} |\||```|~~~)", re.MULTILINE)


async def write(state: State, runtime: Runtime[Context]) -> Update:
    return await drafted(state, runtime.context, compose_with_memories)


async def quote(state: State, runtime: Runtime[Context]) -> Update:
    """Let the best passages speak. With none, no writer is asked: it would answer from memory."""
    context = runtime.context
    done = await quoted(state, is_complete=False)
    state = updated(state, {"passages": done.passages, **adding(state, done.results)})
    answer = with_reason(done.answer, state, context)
    if not answer.claims and (told := recalled(await _facts(context), state["question"])):
        answer = Answer(text=told.text)
    elif not answer.claims:
        answer = answer.model_copy(update={"outcome": "not_found"})
    return deliver(answer, state, context)


async def drafted(state: State, context: Context, compose: Composer) -> Update:
    """Return the update with a draft. If the model fails, the evidence is quoted and not lost."""
    if early := state.get("early_draft"):
        return _with_sums(early, state, context) | {"early_draft": ""}
    emit(Writing())
    try:
        return _with_sums(await compose(state, context), state, context)
    except ModelError as error:
        return {"draft": "", "quoting": str(error)}


def _with_sums(draft: str, state: State, context: Context) -> Update:
    worked = work_out(draft, context.settings)
    results = replace(results_of(state), calculations=worked.calculations)
    return {"draft": worked.text, "results": results.stored()}


async def compose_with_memories(state: State, context: Context) -> str:
    """They are numbered after the passages, as the check numbers them, and no state holds them."""
    facts = in_digest(await _facts(context), state["question"])
    return await compose(state, context, memories=as_passages(facts))


async def _facts(context: Context) -> list[Fact]:
    store = get_runtime(Context).store
    return await Memory(store, context.place).facts() if store else []


async def compose(
    state: State, context: Context, more: str = "", memories: Sequence[Passage] = ()
) -> str:
    """Return Markdown in which `[n]` cites the nth passage. `more` adds to the instructions."""
    if context.profile.is_small:
        asked = prompts.write_small(state, context)
        form = await context.models.structured(short_forms.CitedAnswer, asked)
        draft = form.markdown() if form else ""
    else:
        draft = (await context.models.chat(prompts.write(state, context, more, memories))).text
    if not draft.strip():
        raise ModelError("The model returned no answer.")
    return draft.strip()


async def quoted(state: State, *, is_complete: bool) -> quoting.Quoting:
    """Quote the evidence. If it `is_complete`, nothing more is searched or opened."""
    results = results_of(state)
    asked = quoting.Quoting(
        state["question"],
        state["passages"],
        state["supplied"],
        read_in_part=[] if is_complete else results.read_in_part,
        searched=[] if is_complete or results.breakdowns else state["searched"],
        scope=state["scope"],
        permit=state.get("permit"),
        already_said=state["conversation"] if state["deeper"] else "",
    )
    return await quoting.run(asked)


def with_reason(answer: Answer, state: State, context: Context) -> Answer:
    """Say why it only quotes, and if there is nothing to quote, what takes a model."""
    has_model = context.profile.has_model
    text = answer.text if has_model or answer.claims else f"{answer.text}\n\n{NEEDS_MODEL}"
    notes, has_failed = [*answer.notes, state["quoting"]], has_model and bool(state["quoting"])
    return answer.model_copy(update={"text": text, "notes": notes, "retryable": has_failed})


def check_input(state: State, context: Context) -> CheckInput:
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
        searches=searches,
    )


def deliver(answer: Answer, state: State, context: Context) -> Update:
    return report(_with_summary(finished(answer, state)), state)


def finished(answer: Answer, state: State) -> Answer:
    notes = [*disagreements(answer, state["passages"]), *answer.notes]
    answer = answer.model_copy(update={"notes": notes})
    if state["draft"] and not answer.sources:
        answer = noting_no_citation(answer)
    return finish(answer, results_of(state), state["question"])


def report(answer: Answer, state: State) -> Update:
    return {"answer": answer.stored(), "evidence": state["passages"]}


def _with_summary(answer: Answer) -> Answer:
    """Make a long answer a report. Its summary is its own opening, so that is checked too."""
    if len(answer.text) <= LONG_CHARS:
        return answer
    return answer.model_copy(update={"text": _opening(answer.text), "report": answer.text})


def _opening(text: str) -> str:
    """The prose before the first section, table or code block, else the first paragraph."""
    for part in _SECTION.split(_LEADING_HEADINGS.sub("", text))[:1] + re.findall(
        r"\n\n(\w.*)", text
    ):
        if ends := [end for _, end in sentence_spans(part) if end <= SUMMARY_CHARS]:
            return part[: ends[-1]].strip()
    return "The answer is too long for a message."
