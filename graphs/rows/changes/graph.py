"""The graph that compares two versions of a document."""

from pathlib import PurePosixPath
from typing import Any, Literal

from langgraph.graph import END, START, StateGraph
from langgraph.runtime import Runtime
from pydantic import BaseModel, Field

from graphs.check.graph import CheckState, add_check
from graphs.check.inputs import CheckInput
from graphs.check.markup import literal
from graphs.check.narration import CHECK
from graphs.context import Context
from graphs.errors import Failure
from graphs.events import Answer, Attachment, Working, emit
from graphs.evidence import Passage
from graphs.export.names import file_name
from graphs.narration import Editable, Narration, Values, Wording
from graphs.nesting import Builder, Nest, Update, nest
from graphs.plugins.contract import Plugin
from graphs.reading.workers import in_worker
from graphs.rows.changes.differences import Difference, compare
from graphs.rows.changes.summary import weigh, with_all_changes
from graphs.rows.changes.versions import names_for, open_versions, recognises
from graphs.sources.budget import MAX_PASSAGES
from graphs.specialist import Brief, Report, Specialist
from graphs.text.phrases import counted

UNRELATED = "These two share little text, so they may not be versions of one document."
SCANNED = "A model read some of this from images, so a difference may be a misreading."
UNWEIGHED = "These are listed in order. Saying which of them matter takes a capable model."
_LEAST_SHARED = 0.15


class Arguments(BaseModel):
    question: str = Field(description="What the person wants to know about the changes.")
    old: str = Field("", description="The earlier version's file name, path, title or link.")
    new: str = Field("", description="The later one's. Leave both out for a file that was resent.")


class CompareRequest(Brief):
    old: str
    new: str


class State(CompareRequest, Report, CheckState):
    changes: list[Difference]
    passages: list[Passage]
    redline: dict[str, Any]  # `Attachment.stored()`
    warnings: list[str]


def build(nest: Nest = nest) -> Builder:
    """Find every difference, then say which matter.

    align -> explain -> check
      '---------'-----> list_changes, with no model or nothing to explain
    """
    graph = StateGraph(
        State, context_schema=Context, input_schema=CompareRequest, output_schema=Report
    )
    graph.add_node(align)
    graph.add_node(explain)
    graph.add_node(list_changes)
    add_check(graph, nest, check_input, deliver)

    graph.add_edge(START, "align")
    graph.add_conditional_edges("align", after_align)
    graph.add_conditional_edges("explain", after_explain)
    graph.add_edge("list_changes", END)
    return graph


async def align(state: State, runtime: Runtime[Context]) -> Update:
    context = runtime.context
    emit(Working(label="Comparing the versions"))
    cleared: Update = {"changes": [], "passages": [], "redline": {}, "warnings": [], "evidence": []}
    cleared |= {"draft": "", "verdicts": {}, "answer": {}}
    try:
        asked = (state["question"], state["old"], state["new"], state.get("files", []))
        old, new = await open_versions(await names_for(*asked, context), context)
    except Failure as failure:  # trying again would not help
        return cleared | {"answer": Answer(text=literal(str(failure))).stored()}
    found = await in_worker(compare, old, new, context.now, MAX_PASSAGES, name="The comparison")
    if not found.changes:
        text = f"{literal(old.name)} and {literal(new.name)} have the same text."
        note = "I compared their words and tables, and not their formatting or pictures."
        return cleared | {"answer": Answer(text=text, notes=[note]).stored()}
    name = file_name(f"redline {PurePosixPath(new.name).stem}", "docx")
    warnings = [UNRELATED] if found.shared < _LEAST_SHARED else []
    if any(version.source.get("from_image") for version in (old, new)):
        warnings.append(SCANNED)
    return cleared | {
        "old": old.name,
        "new": new.name,
        "changes": found.changes,
        "passages": found.passages,
        "redline": Attachment(name=name, content=found.redline).stored(),
        "warnings": warnings,
    }


async def explain(state: State, runtime: Runtime[Context]) -> Update:
    if not runtime.context.profile.is_capable:
        return {"warnings": [*state["warnings"], UNWEIGHED]}
    emit(Working(label="Weighing", detail=counted(len(state["changes"]), "change")))
    draft, notes = await weigh(state["question"], state["changes"], runtime.context)
    return {"draft": draft, "warnings": [*state["warnings"], *notes]}


def list_changes(state: State, runtime: Runtime[Context]) -> Update:
    return deliver(Answer(text=""), state, runtime.context)


def after_align(state: State) -> Literal["explain", "__end__"]:
    return "explain" if state["changes"] else "__end__"


def after_explain(state: State) -> Literal["check", "list_changes"]:
    return "check" if state["draft"] else "list_changes"


def check_input(state: State, context: Context) -> CheckInput:
    return CheckInput(state["draft"], state["passages"], state["question"], today=context.today)


def deliver(checked: Answer, state: State, context: Context) -> Update:
    """Add the changes that the checked text leaves out, the warnings and the redline."""
    checked = checked if checked.claims else Answer(text="")  # the check may have cut every point
    names = (state["old"], state["new"])
    answer = with_all_changes(checked, state["changes"], state["passages"], names)
    update = {
        "notes": [*state["warnings"], *answer.notes],
        "attachments": [Attachment.model_validate(state["redline"])],
        "question": state["question"],
    }
    return {"answer": answer.model_copy(update=update).stored(), "evidence": state["passages"]}


def _aligned(given: Values, result: Values) -> str:
    return f"Aligned the clauses and found {counted(len(result.get('changes', ())), 'difference')}."


COMPARE = Specialist(
    name="compare_versions",
    description=(
        "Find everything that changed between two versions of one document, attached or in the"
        " team's sources. It reads both whole, says what matters and sends a Word redline."
    ),
    arguments=Arguments,
    build=build,
    recognises=recognises,
    narration=Narration(
        steps={
            "align": Wording("Align the two versions", _aligned),
            "explain": Wording("Weigh the changes", "Weighed the changes."),
            "list_changes": Wording("List the changes", "Listed the changes."),
            "check": CHECK,
        },
        editable=[Editable("question", until=["draft"])],
    ),
)
PLUGIN = Plugin(
    name="changes",
    specialists=[COMPARE],
    help="Attach two versions of a document and ask `what changed?` for a summary and a redline.",
)
