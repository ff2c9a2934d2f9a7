"""From evidence to a draft."""

import re

from langgraph.runtime import Runtime

from graphs.check.claims import claims_in
from graphs.context import Context
from graphs.events import Writing, emit
from graphs.models import ModelError
from graphs.research import prompts
from graphs.research.state import State, Update
from graphs.sources.numbering import without_citations

# Small models also write the number into the sentence, where it would read as a figure.
_NAMED_SOURCE = re.compile(r" \((?:source|passage) \d+\)|, (?:source|passage) \d+(?=\.?$)", re.I)


async def write(state: State, runtime: Runtime[Context]) -> Update:
    """Draft the answer. If the model fails, the evidence is quoted and not lost."""
    if early := state.get("early_draft"):
        return {"draft": early, "early_draft": ""}
    emit(Writing())
    try:
        return {"draft": await compose(state, runtime.context)}
    except ModelError as error:
        return {"draft": "", "quoting": str(error)}


async def compose(state: State, context: Context) -> str:
    """Markdown in which `[n]` cites the nth passage. For "Check this", it is the message."""
    if state.get("checking_message"):
        return claims_in(state["question"])
    if context.profile.is_small:
        draft = await _sentence_by_sentence(state, context)
    else:
        draft = (await context.models.chat(prompts.write(state, context))).text
    if not draft.strip():
        raise ModelError("The model returned no answer.")
    return draft.strip()


async def _sentence_by_sentence(state: State, context: Context) -> str:
    """Small models misplace citations in free text, but fill in a form well."""
    reply = await context.models.structured(
        prompts.CitedAnswer, prompts.write_small(state, context)
    )
    sentences: dict[str, str] = {}  # by text, since they also repeat themselves
    for item in reply.sentences if reply else []:
        if text := _NAMED_SOURCE.sub("", without_citations(item.sentence)).strip():
            stop = "" if text.rstrip("\"'”’)")[-1:] in ".!?。！？" else "."
            citation = f" [{item.source}]" if item.source > 0 else ""
            sentences.setdefault(text, f"{text}{stop}{citation}")
    return " ".join(sentences.values())
