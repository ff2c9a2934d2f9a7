"""The card that shows a job before it runs, and the plan that an edit of it makes."""

import re
from collections.abc import Mapping, Sequence
from typing import Any

from pydantic import ValidationError

from graphs.check.markup import literal
from graphs.errors import Failure
from graphs.events import Pause
from graphs.rows.job import Job, JobRow
from graphs.rows.prompts import PlannedColumn, RowPlan
from graphs.text.phrases import counted, shorten

_LINES = {"type": "array", "items": {"type": "string"}}
_FIELDS: dict[str, dict[str, Any]] = {
    "tables": {"title": "Where the questions are", **_LINES},
    "documents": {"title": "Documents or folders", **_LINES},
    "things": {"title": "Things", **_LINES},
    "subject": {"title": "What to list", "type": "string"},
    "columns": {"title": "Questions, a column each", **_LINES},
    "within": {"title": "Answer only from", "description": "A source or folder.", "type": "string"},
    "rows": {"title": "Rows", **_LINES},
}
_EXAMPLES = 3
_TABLE = re.compile(r"(.+), from row (\d+): questions in (.+), answers in (.+)")
_NEW_COLUMN = "a new column"


def card_for(
    plan: RowPlan, job: Job, rows: Sequence[JobRow], calls: int, problem: str, *, is_harmless: bool
) -> Pause:
    """Return the card that asks for approval. `problem` says why the last edit was not used."""
    arguments = _editable(plan, job, rows)
    cost = f"about {counted(calls, 'model call')}" if calls else "no model calls: I can only quote"
    lines = [
        problem and f"⚠ {literal(problem)}",
        f"{_understood(job, rows)} It will take {cost}.",
        "\n".join(f"- ⚠ {literal(each)}" for each in job.unread[:_EXAMPLES]),
    ]
    if job.kind == "fill":
        examples = (f"- Row {r.label}: {literal(shorten(r.name, 120))}" for r in rows[:_EXAMPLES])
        lines.append("\n".join(examples))
    return Pause(
        kind="approval",
        title=f"Fill in {job.title}?" if job.kind == "fill" else f"{job.title}: go ahead?",
        text="\n\n".join(filter(None, lines)),
        arguments={name: value for name, value in arguments.items() if value},
        form={"type": "object", "properties": {name: _FIELDS[name] for name in arguments}},
        harmless=is_harmless,
    )


def edited(plan: RowPlan, job: Job, arguments: Mapping[str, Any]) -> RowPlan:
    """Return the plan with the form's values. A field that is left out has been cleared."""
    values = plan.model_dump()
    for name, was in _editable(plan, job, []).items():
        values[name] = arguments.get(name) or ([] if isinstance(was, list) else "")
    if plan.kind == "fill":
        lines = [line.strip() for line in values["tables"]]
        values["layout"] = {
            "tables": [_parsed_layout(line, job.layout["tables"]) for line in lines]
        }
    elif plan.kind != "redo":
        known = {column.question: column for column in plan.columns}
        values["columns"] = [
            known.get(line) or PlannedColumn(heading=shorten(line, 60), question=line)
            for line in values["columns"]
        ]
    try:
        return RowPlan.model_validate(values)
    except ValidationError as error:
        fault = error.errors()[0]
        raise Failure(f"I could not use that edit. {fault['loc'][-1]}: {fault['msg']}.") from None


def _editable(plan: RowPlan, job: Job, rows: Sequence[JobRow]) -> dict[str, Any]:
    """Return the values of the card's form, by the name of the plan's field."""
    if plan.kind == "redo":
        return {"rows": plan.rows}
    if job.kind == "fill":
        return {"tables": list(map(_layout_line, job.layout["tables"])), "within": job.within}
    questions = [column.question for column in job.columns]
    if job.kind == "list":
        return {"subject": job.subject, "documents": plan.documents, "columns": questions}
    return {
        "documents": [row.name for row in rows if row.address],
        "things": [row.name for row in rows if not row.address],
        "columns": questions,
        "within": job.within,
    }


def _layout_line(table: Mapping[str, Any]) -> str:
    """Return a `TableLayout` in words that a person can change."""
    answers = " or ".join(table.get("tick_columns", ())) or table.get("answer_column")
    return (
        f"{table['table']}, from row {table['header_row'] + 1}: "
        f"questions in {table['question_column']}, answers in {answers or _NEW_COLUMN}"
    )


def _parsed_layout(line: str, known: Sequence[dict[str, Any]]) -> dict[str, Any]:
    """Read a line back into a `TableLayout`, whose other fields come from the nearest known one."""
    if not (found := _TABLE.fullmatch(line)):
        raise Failure(f"I could not use that edit. Word each line like “{_layout_line(known[0])}”.")
    name, header, question, answers = found[1], int(found[2]) - 1, found[3], found[4].split(" or ")
    same = [table for table in known if table["table"].strip() == name]
    table = min(same, key=lambda each: abs(each["header_row"] - header), default={})
    others = ("comment_column", "section_column")  # which give way to the columns that are named
    taken = [column.upper() for column in (question, *answers)]
    return {k: v for k, v in table.items() if not (k in others and v in taken)} | {
        "table": name,
        "header_row": header,
        "question_column": question,
        "answer_column": "" if answers == [_NEW_COLUMN] else answers[0],
        "tick_columns": answers if answers[1:] else [],
    }


def _understood(job: Job, rows: Sequence[JobRow]) -> str:
    """Say in a sentence what the job will do, and from which sources."""
    if job.kind == "list":
        documents = counted(len({row.address for row in rows}), "document")
        return f"I will read {documents} whole, and list each {literal(job.subject.lower())}."
    places = [job.within] if job.within else ["the team's sources", *job.files]
    sources = literal(" and ".join([*places, "the web"] if job.searches_web else places))
    if job.kind == "fill":
        filled = sum(row.is_filled for row in job.rows)
        kept = f" I will leave the {filled:,} that had an answer." if filled else ""
        return f"I will answer {counted(len(rows), 'row')} from {sources}.{kept}"
    size = f"{counted(len(rows), 'row')} by {counted(job.width, 'column')}"
    held = "each row from its own document" if all(r.address for r in rows) else f"from {sources}"
    return f"I will fill {size}, {held}."
