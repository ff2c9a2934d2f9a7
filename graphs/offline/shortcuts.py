"""Turns that need no model, or have none: code picks the tool and words the answer."""

import re
from collections.abc import Iterable, Sequence
from contextlib import suppress
from uuid import uuid4

from langchain_core.messages import AIMessage, AnyMessage, ToolMessage

from graphs.context import Context
from graphs.errors import Failure
from graphs.events import Answer
from graphs.reading.sheets.cells import folded
from graphs.sources.channels.names import may_name_channel
from graphs.sources.memory import DIGEST_FACTS, Fact, closest, listed
from graphs.sources.store import results_in
from graphs.specialist import Specialist
from graphs.text.dates import read_date
from graphs.text.terms import terms
from graphs.tools.arithmetic import expression_in

NEEDS_MODEL = (
    "With no model I can work out sums, total a table's column, remember facts and quote sources. "
    "Writing, summarising, follow-ups and conversation need a model."
)
GREETING = re.compile(
    r"(hi|hello|hey|thanks|thank you|ok|okay|good (morning|afternoon|evening))( there)?\W*",
    re.IGNORECASE,
)
MEMORY = re.compile(
    r"(?:please )?(remember|forget)(?: that)?[:,]? "
    r"(?!wh(?:en|o|at|ere|y|ich) |how |it\W*$)(.+[^?])",
    re.IGNORECASE | re.DOTALL,
)
RECALL = re.compile(r"what do you remember(?: about (?P<subject>.+)|\W*)", re.IGNORECASE)
MANAGE_MEMORIES = "/footnote memory lists and deletes memories. /research searches instead."
COLUMN = re.compile(
    r"(?:what(?: is|'s) )?(?:the )?(total|sum|average|mean|count|min|max)(?:imum)?"
    r"(?: up| of)?(?: the)?(?: column)? (.+?)(?: column)?"
    r"(?: in (\S+\.(?:[ct]sv|xls[xm]?|ods)))?(?: where (.+?))?[?.]?",
    re.IGNORECASE,
)
AS_A_FILE = re.compile(
    r"(?:please )?(?:(?:send|give)(?: me)? )?(?:(?:that|this|it) )?as (?:an? )?"
    r"(?:(word|docx)|excel|xlsx|workbook|spreadsheet)(?: (?:file|document|doc|workbook))?"
    r"(?:,? please)?[.!?]?",
    re.IGNORECASE,
)
DAYS_UNTIL = re.compile(r"how many days (?:until|till|to) (.+?)\??", re.IGNORECASE)
OPERATIONS = {"sum": "total", "mean": "average"}


def shortcut(
    messages: Sequence[AnyMessage],
    facts: list[Fact],
    specialists: Sequence[Specialist],
    default: str,
    context: Context,
) -> AIMessage | Answer | None:
    """Return what a documented wording asks for. With None, a small model reads the question."""
    text, has_model = messages[-1].text.strip(), context.profile.has_model
    if RECALL.fullmatch(text):
        return recalled(facts, text)
    if call := memory_change(text) or recognised(text, specialists) or _column_summary(messages):
        return call
    if asked := DAYS_UNTIL.fullmatch(text):
        with suppress(Failure):  # "until Christmas" is for a model
            return request("days_between", {"end": str(read_date(asked[1]))})
    if context.channels and may_name_channel(text):
        return request(default, {"question": text})
    if has_model:
        return recalled(facts, text)
    if GREETING.fullmatch(text):
        return Answer(text=f"Hello. {NEEDS_MODEL}", notes=[context.models.missing])
    if expression := expression_in(text):
        return request("calculate", {"expression": expression})
    return recalled(facts, text) or request(default, {"question": text})


def _column_summary(messages: Sequence[AnyMessage]) -> AIMessage | None:
    """Return the call for "total revenue", on the question's own files if it came with any."""
    if not (asked := COLUMN.fullmatch(messages[-1].text.strip())):
        return None
    sent = [file for file in results_in(messages[-1:]).files if not file.get("earlier")]
    files = sent or results_in(messages).files
    column = "" if asked[2].lower() == "rows" else asked[2]
    tables = [file for file in files if file["layout"]]
    heading = folded(column.partition(" in ")[0])  # a sheet's name may follow
    holders = [file["name"] for file in tables if heading in folded(file["layout"])]
    if not tables or (not holders and len(files) > len(tables)):
        return None  # "the total contract value" may be in a document
    names = holders or [file["name"] for file in tables]
    arguments = {
        "column": column,
        "operation": OPERATIONS.get(asked[1].lower(), asked[1].lower()),
        "file": asked[3] or (names[0] if sent and len(names) == 1 else ""),
        "where": asked[4] or "",
    }
    return request("summarise_column", arguments)


def export_request(text: str) -> AIMessage | None:
    """Return the tool call for "Send that as a Word file" and the like."""
    if asked := AS_A_FILE.fullmatch(text):
        return request("send_as_file", {"format": "docx" if asked[1] else "xlsx", "answer": "last"})
    return None


def memory_change(text: str) -> AIMessage | None:
    """Return the tool call for "remember that …" or "forget …"."""
    asked = MEMORY.fullmatch(text.strip())
    return request(asked[1].lower(), {"fact": asked[2]}) if asked else None


def recognised(text: str, specialists: Iterable[Specialist]) -> AIMessage | None:
    """Return a handoff to the specialist that knows this wording without a model."""
    for specialist in specialists:
        if specialist.recognises and specialist.recognises(text):
            return request(specialist.name, {"question": text})
    return None


def recalled(facts: list[Fact], text: str) -> Answer | None:
    """Quote the memories that a question is about, for when no capable model can use them."""
    if MEMORY.fullmatch(text):
        return None
    if (asked := RECALL.fullmatch(text)) and not asked["subject"]:
        newest = listed(facts[:DIGEST_FACTS])
        return Answer(text=newest or "I remember nothing here yet.", notes=[MANAGE_MEMORIES])
    subject = re.sub(r"(?i)^(?:what )?do you remember(?: about)?", "", text)
    words = len(set(terms(subject)))
    # Most of the question's words, and two of them unless it asks outright what is remembered.
    least = max(words * 2 / 3, 1 if subject != text else 2)
    if found := [fact for shared, fact in closest(facts, subject)[:3] if shared >= least]:
        return Answer(text=f"I was asked to remember:\n{listed(found)}", notes=[MANAGE_MEMORIES])
    return Answer(text="I remember nothing about that.", notes=[MANAGE_MEMORIES]) if asked else None


def conclude(turn: Sequence[AnyMessage]) -> Answer:
    """Return the last tool's result as the answer."""
    last = turn[-1]
    sums = results_in(turn).calculations
    if sums and isinstance(last, ToolMessage) and last.status == "success":
        value = re.split(" [=≈] ", sums[-1])[-1]
        return Answer(text=f"**{value}**", calculations=sums, notes=results_in(turn).notes)
    return Answer(text=last.text, notes=results_in(turn).notes)


def request(name: str, arguments: dict[str, str]) -> AIMessage:
    """Return a tool call that code chose, whose result is the answer with no model call."""
    return AIMessage(
        "",
        id=str(uuid4()),
        tool_calls=[{"name": name, "args": arguments, "id": f"call_{uuid4().hex[:24]}"}],
        additional_kwargs={"shortcut": True},
    )
