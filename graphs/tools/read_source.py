"""`read_source`: a whole source or one section of it."""

from dataclasses import dataclass
from typing import Annotated, Any

from langchain_core.tools import InjectedToolArg, tool
from langgraph.runtime import get_runtime
from pydantic import Field

from graphs.context import Context
from graphs.errors import Failure
from graphs.events import Found, Source, Working, emit
from graphs.evidence import Passage
from graphs.sources.budget import (
    MAX_PASSAGES,
    TokenBudget,
    budget_for,
    fits,
    left_after,
    lookup_room,
)
from graphs.sources.open import contents_of, document_called, open_source, with_team_answers
from graphs.sources.passages import FILE, address_of, without
from graphs.sources.store import ToolResult
from graphs.sources.summary import summarise
from graphs.sources.supplied import best_parts
from graphs.text.links import canonical, is_web_link

_LEAST_TOKENS = 500


@dataclass(frozen=True)
class ThreadView:
    """What the model has before it when it calls."""

    question: str
    numbered: list[Passage]
    supplied: list[str]  # the addresses of files, and of links that people wrote


@tool(response_format="content_and_artifact")
async def read_source(
    source: Annotated[str, Field(description="Its number, path or file name, or a link.")],
    section: Annotated[str, Field(description='A heading, or a place such as "page 4".')] = "",
    look_for: Annotated[str, Field(description="What to find in it. Empty for a summary.")] = "",
    view: Annotated[Any, InjectedToolArg] = None,
    permit: Annotated[Any, InjectedToolArg] = None,
) -> tuple[str, ToolResult]:
    """Read a source or one section. A long one is searched for `look_for`, or else summarised."""
    context = get_runtime(Context).context.with_permit(permit)
    view = view or ThreadView("", [], [])
    address = await _address(source.strip(), view, context)
    emit(Working(label="Reading", detail=section))
    findings = await open_source(address, context, section)
    if not (passages := findings.passages):
        raise Failure(" ".join(findings.problems) or f"{source} has no text in it.")
    emit(Found(sources=[Source(title=passages[0]["title"], url=passages[0]["url"])]))

    budget = budget_for("deep", context)
    left = left_after(view.numbered, TokenBudget(budget.total, MAX_PASSAGES))
    most = budget.supplied if address in view.supplied else budget.found.tokens
    room = TokenBudget(min(most, left.tokens), left.passages)
    notes = findings.problems
    if fits(without(passages, view.numbered), room):
        read = [] if section else [address]
        passages = await with_team_answers(passages, context)
        return "All of it:", ToolResult(passages=passages, notes=notes, read_whole=read)
    if room.tokens < _LEAST_TOKENS:
        raise Failure("There is no room to read more in this turn. Answer from what you have.")
    if look_for.strip():
        room = TokenBudget(*map(min, room, lookup_room(context, 2)))
        best = await best_parts([passages], look_for, room, context)
        best = await with_team_answers(best, context)
        text = f"Too long to show whole: {contents_of(passages)}. Its best matches:"
        return text, ToolResult(passages=best, notes=notes, read_in_part=[address])
    summary = await summarise(passages, view.question, room, context)
    return " ".join([summary.method, *summary.remarks]), ToolResult(
        passages=await with_team_answers(summary.passages, context),
        section_notes=summary.notes,
        notes=[*notes, *summary.remarks],
        details=[summary.method],
        fallbacks=["read_source"] if summary.fell_back else [],
        read_whole=[address],
    )


async def _address(source: str, view: ThreadView, context: Context) -> str:
    """Find a source's address. A link must be in the thread, as a made-up one could leak text."""
    number = source.strip("[] ")
    if number.isdecimal() and 0 < int(number[:9]) <= len(view.numbered):
        return address_of(view.numbered[int(number[:9]) - 1])
    names = {passage["title"]: address_of(passage) for passage in view.numbered}
    for address in [*names.values(), *view.supplied]:
        names[address.removeprefix(FILE)] = address
    for name, address in names.items():
        if canonical(name).casefold() == canonical(source).casefold():
            return address
    if not is_web_link(source) and (address := await document_called(source, context)):
        return address
    raise Failure(
        f"{source[:200]} is not a source in this thread. Give a source's number, an attached "
        "file's name or a link that someone wrote, or search first."
    )
