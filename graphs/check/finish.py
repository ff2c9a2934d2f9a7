"""The last step of every answer, checked or not: adding what the turn's tools did."""

from graphs.events import Answer, Attachment, Source
from graphs.sources.store import ToolResult

UNCITED = "This answer cites none of the sources."


def finish(answer: Answer, results: ToolResult, question: str = "") -> Answer:
    """Add what the turn's tools did. With its `question`, the answer can be dug into further."""
    queries = list(dict.fromkeys([*results.queries, *answer.queries]))
    suggestions = {each["url"]: Source.model_validate(each) for each in results.suggestions}
    overridden = (
        f"“{title}” disagrees with the team answer, which overrides it."
        for claim in answer.claims
        for passage in claim.passages
        for title in passage.get("overrides", ())
    )
    update = {
        "notes": list(dict.fromkeys(filter(None, [*overridden, *answer.notes, *results.notes]))),
        "details": list(dict.fromkeys(filter(None, [*answer.details, *results.details]))),
        "calculations": [*results.calculations, *answer.calculations],
        "queries": queries,
        "attachments": [*map(Attachment.model_validate, results.attachments), *answer.attachments],
        "suggestions": [*answer.suggestions, *suggestions.values()][:5],  # as Gemini's terms ask
        "retryable": answer.retryable or bool(results.fallbacks),
    }
    if question:
        update |= {"question": question, "researched": bool(answer.sources) and not queries}
    return answer.model_copy(update=update)


def noting_no_citation(answer: Answer) -> Answer:
    """Say that it cites nothing. That is a warning only if no judge has ruled on its statements."""
    is_judged = bool(answer.claims) and all(claim.verdict for claim in answer.claims)
    field = "details" if is_judged else "notes"
    return answer.model_copy(update={field: [*getattr(answer, field), UNCITED]})
