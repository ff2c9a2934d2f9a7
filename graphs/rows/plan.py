"""From a request to a job: the model says what is meant, and code finds the rows."""

import asyncio
import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from graphs.attachments import File
from graphs.context import Context
from graphs.errors import Failure
from graphs.evidence import EVERYONE, Passage
from graphs.models.request import UNREADABLE, tagged_prompt
from graphs.reading.workers import in_worker
from graphs.rows import prompts
from graphs.rows.evidence import read_whole
from graphs.rows.job import MOST_CELLS, MOST_COLUMNS, Job, JobColumn, JobRow, fits_message
from graphs.rows.listing import part_tokens, parts_of
from graphs.rows.prompts import RowPlan
from graphs.rows.questionnaire.file import guess_layout, list_questions, sketch_file
from graphs.rows.questionnaire.layout import Question
from graphs.settings.search import DOCUMENTS, MANUAL
from graphs.sources.files import attached, original_of
from graphs.sources.index.scope import Within
from graphs.sources.passages import FILE
from graphs.sources.plugin_sources import plugin_sources
from graphs.sources.search import coverage, documents_within
from graphs.text.phrases import shorten

NO_FILE = "Attach the questionnaire as an .xlsx, .csv or .docx file, and say “fill this in”."
NO_JOB = "There is no job here whose rows I can do again. Ask for the whole of it."
NO_SOURCES = (
    "I have no sources to answer from here. Attach them beside the questionnaire, or have "
    "whoever runs Footnote set DOCS_DIR or SOURCES."
)
_FILL = re.compile(r"(?:please )?fill (?:(?:this|it|that) )?(?:in|out)\b.*", re.I | re.S)
_REDO = re.compile(r"(?:please )?redo rows? ((?:\d+(?:,? and |, ?)?)+)(.*)", re.I | re.S)
_GO_ON = re.compile(r"(?:please )?do the remaining rows\W*", re.I)
_SKETCHED_FILES, _OPENED_AT_ONCE = 3, 25


def recognises(text: str) -> bool:
    """Return True for the documented wordings, which need no model."""
    return any(wording.fullmatch(text.strip()) for wording in (_FILL, _REDO, _GO_ON))


@dataclass
class Planner:
    """Plans one request. Its methods raise `Failure` with words for the asker."""

    context: Context
    request: str
    request_id: str
    message: str  # in the asker's own words
    file_names: Sequence[str]  # the newest first
    earlier: Job | None

    async def understand(self, conversation: str = "", column: str = "") -> RowPlan:
        """Return what the person wants. `column` is a heading that they gave in `footnote fill`."""
        if column or not self.context.profile.is_capable:
            return await self._by_wording(column)
        room = self.context.models.context_tokens // 2  # in characters, for each list
        documents = await documents_within(Within(), self.context)
        rows = self.earlier.rows if self.earlier else []
        asked = tagged_prompt(
            prompts.PLAN,
            sources=await coverage(self.context),
            documents=_listed([_path(one.source, one.path) for one in documents], room // 4),
            attached_files=await self._sketches(),
            earlier_job=_listed([f"{r.label}: {shorten(_about(r), 120)}" for r in rows], room),
            conversation=conversation[-room // 4 :],
            request=self.request,
            message=self.message if self.message != self.request else "",
        )
        if (plan := await self.context.models.structured(RowPlan, asked)) is None:
            raise Failure(f"{UNREADABLE} Ask again.")
        return plan

    async def make_job(self, plan: RowPlan) -> tuple[Job, list[str]]:
        """Return the job, and the labels of the rows to do."""
        if plan.kind == "unclear":
            raise Failure(plan.question or "Say which rows you mean, and what to find for each.")
        said = [self._statement()] if plan.states_facts else []
        if plan.kind == "redo":
            return self._again(plan.rows, said)
        if len(plan.columns) > MOST_COLUMNS:
            raise Failure(f"A grid can have {MOST_COLUMNS} columns. Ask for fewer at a time.")
        columns = [] if plan.kind == "fill" else plan.columns
        audiences = await self.context.source_audiences()
        job = Job(
            kind=plan.kind,
            title=plan.title.strip() or shorten(self.request, 60),
            request=self.request,
            request_id=self.request_id,
            rows=[],
            columns=[JobColumn(**column.model_dump()) for column in columns],
            subject=plan.subject.strip() or ("Item" if plan.kind == "list" else "Name"),
            within=plan.within.strip(),
            files=[file.name for file in await self._files()],
            searches_web=plan.searches_web and bool(plan.things),
            audiences=sorted({EVERYONE, *audiences}),
        )
        find_rows = {"fill": self._questions, "grid": self._grid, "list": self._parts}[plan.kind]
        job = job.model_copy(update=await find_rows(plan, job))
        job = await self._held_within(job)
        rows = [row.model_copy(update={"said": said}) for row in job.rows]
        labels = [row.label for row in rows if not row.is_filled]
        _require_size(len(labels), job)
        return job.model_copy(update={"rows": rows}), labels

    async def _by_wording(self, column: str) -> RowPlan:
        """Read the documented wordings, with no model."""
        if again := _REDO.fullmatch(self.message.strip()):
            has_more = bool(re.search(r"\w", again[2]))
            return RowPlan(kind="redo", rows=re.findall(r"\d+", again[1]), states_facts=has_more)
        if _GO_ON.fullmatch(self.message.strip()):
            return RowPlan(kind="redo")
        if not column:
            named = re.search(r"\bcolumn [\"“]?([^\"”]+?)[\"”]?\.?$", self.message.strip(), re.I)
            column = named[1] if named else ""
        failures = []
        for file, data in await self._fillable(self.message):
            try:
                layout = await in_worker(guess_layout, file.name, data, column, name=file.name)
                return RowPlan(kind="fill", file=file.name, layout=layout)
            except Failure as failure:
                failures.append(failure)
        raise failures[0] if failures else Failure(NO_FILE)

    async def _files(self) -> list[File]:
        """Return the files that people sent, the newest first."""
        every = {f.name: f for f in await attached(self.context.database, self.context.thread)}
        return [every[n] for n in self.file_names if n in every and not every[n].made_for]

    async def _fillable(self, naming: str) -> list[tuple[File, bytes]]:
        """Return the newest files that could be filled in, or those that `naming` names."""
        files = await self._files()
        files = [file for file in files if file.name.casefold() in naming.casefold()] or files
        database, thread = self.context.database, self.context.thread
        kept = [(file, await original_of(database, thread, file.id)) for file in files]
        return [(file, data) for file, data in kept if data][:_SKETCHED_FILES]

    async def _sketches(self) -> str:
        sketches = {file.name: "" for file in await self._files()}
        for file, data in await self._fillable(""):
            with suppress(Failure):
                sketches[file.name] = await in_worker(sketch_file, file.name, data, name=file.name)
        return "\n\n".join(f"File: {name}\n{sketch}".strip() for name, sketch in sketches.items())

    async def _questions(self, plan: RowPlan, job: Job) -> dict[str, Any]:
        """Return the job's fields for a questionnaire, with a row for each question."""
        fillable = [f for f in await self._fillable(plan.file) if plan.file in ("", f[0].name)]
        if not fillable:
            raise Failure(NO_FILE)
        (file, data), layout = fillable[0], plan.layout
        if not (layout and layout.tables):
            layout = await in_worker(guess_layout, file.name, data, name=file.name)
        questions = await in_worker(list_questions, file.name, data, layout, name=file.name)
        if all(question.answer for question in questions):
            raise Failure(f"Every question in {file.name} has an answer. Clear those to fill in.")
        has_tables = len({question.table for question in questions}) > 1
        rows = [
            JobRow(
                label=f"{one.table} {one.row}" if has_tables else str(one.row),
                name=one.text,
                details="; ".join(filter(None, [one.section, one.details, _under(one)])),
                cell=one.id,
                choices=one.choices,
                is_filled=bool(one.answer),
            )
            for one in questions
        ]
        others = [name for name in job.files if name != file.name]
        indexed = self.context.library.team_sources(job.audiences)
        if not (others or job.within or indexed or await plugin_sources(self.context)):
            raise Failure(NO_SOURCES)
        found = {"file_id": file.id, "layout": layout.model_dump(exclude_defaults=True)}
        return found | {"title": file.name, "rows": rows, "files": others}

    async def _grid(self, plan: RowPlan, job: Job) -> dict[str, Any]:
        """Return the job's fields for a grid, with a row for each document or thing."""
        documents, unread = await self._documents(plan.documents, job)
        things = dict.fromkeys(filter(None, map(str.strip, plan.things)))
        named = [*documents.items(), *((thing, "") for thing in things)]
        if not (named and job.columns):
            raise Failure(" ".join([*unread[:3], "Name the rows, and what to find for each."]))
        first = 1 if fits_message(len(named), job.width) else 2  # as the workbook will number it
        rows = [
            JobRow(label=str(number), name=name, address=address)
            for number, (name, address) in enumerate(named, first)
        ]
        return {"rows": rows, "unread": unread}

    async def _parts(self, plan: RowPlan, job: Job) -> dict[str, Any]:
        """Return the job's fields for a list, with a row for each part of each document."""
        everything = [*self.context.library.team_sources(job.audiences), *job.files]
        places = plan.documents or ([job.within] if job.within else everything)
        documents, unread = await self._documents(places, job)
        _require_size(len(documents), job)
        rows: list[JobRow] = []
        named, most = list(documents.items()), part_tokens(self.context)
        for start in range(0, len(named), _OPENED_AT_ONCE):
            some = named[start : start + _OPENED_AT_ONCE]
            reading = (read_whole(address, self.context) for _, address in some)
            opened = await asyncio.gather(*reading, return_exceptions=True)
            for (name, address), document in zip(some, opened, strict=True):
                if isinstance(document, BaseException):
                    unread.append(f"{name}: {document}")
                    continue
                for span, tokens in parts_of(document, most):
                    label = str(len(rows) + 1)
                    rows.append(
                        JobRow(label=label, name=name, address=address, span=span, tokens=tokens)
                    )
            _require_size(len(rows), job)
        if not rows:
            raise Failure(" ".join(["I have no documents to go through here.", *unread[:3]]))
        return {"rows": rows, "unread": unread}

    async def _documents(self, places: Sequence[str], job: Job) -> tuple[dict[str, str], list[str]]:
        """Return the documents' addresses by name, and a sentence on each that is unreadable."""
        every = await documents_within(Within(), self.context) if places else []
        by_path = {_path(one.source, one.path): one for one in every}
        addresses, unread = {}, []
        for place in filter(None, map(str.strip, places)):
            if place in job.files:
                addresses[place] = FILE + place
                continue
            exact = [by_path[place]] if place in by_path else []
            if not (found := exact or await documents_within(Within(place), self.context)):
                unread.append(f"I have no document or folder called {shorten(place, 200)}.")
            unread += [one.problem for one in found if one.problem]
            addresses |= {_path(one.source, one.path): one.url for one in found if not one.problem}
        return addresses, list(dict.fromkeys(unread))

    async def _held_within(self, job: Job) -> Job:
        """Keep the job to the file or folder that was named. Raises if there is no such one."""
        if job.within in job.files:
            return job.model_copy(update={"files": [job.within]})
        is_used = job.within and not all(row.address for row in job.rows)
        if is_used and not await documents_within(Within(job.within), self.context):
            raise Failure(f"I have no source or folder called {shorten(job.within, 200)}.")
        return job

    def _again(self, labels: Sequence[str], said: list[Passage]) -> tuple[Job, list[str]]:
        """Return the earlier job and the rows to redo. With none, the caller takes the open."""
        if (job := self.earlier) is None:
            raise Failure(NO_JOB)
        labels = list(dict.fromkeys(self._label(job, each) for each in labels))
        remark = {"remark": shorten(self.message, 1000)} if labels else {}
        rows = [
            row.model_copy(update={"said": [*row.said, *said], **remark})
            if row.label in labels or not labels
            else row
            for row in job.rows
        ]
        return job.model_copy(update={"rows": rows}), labels

    def _label(self, job: Job, named: str) -> str:
        """Return the label of the row that was named. Its sheet may be left out if clear."""
        every = [row.label for row in job.rows]
        if named in every:
            return named
        sheets = {label: label.removesuffix(f" {named}") for label in every}
        if not (found := [label for label in every if sheets[label] != label]):
            span = f"from {every[0]} to {every[-1]}"
            raise Failure(f"There is no row {shorten(named, 50)} to do. They go {span}.")
        meant = [label for label in found if sheets[label].casefold() in self.message.casefold()]
        found = meant or found
        if len(found) > 1:
            ways = " or ".join(f"“redo row {named} of {sheets[label]}”" for label in found[:3])
            raise Failure(f"There is more than one row {named}. Say {ways}.")
        return found[0]

    def _statement(self) -> Passage:
        """Return the asker's message as a source."""
        title = f"{self.context.asker.name or 'The asker'}, in this thread on {self.context.today}"
        return Passage(title=title, url="", text=self.message, origin="message")


def _require_size(rows: int, job: Job) -> None:
    if (cells := rows * job.width) > MOST_CELLS:
        raise Failure(
            f"That is at least {cells:,} cells, and a job can have {MOST_CELLS:,}. "
            "Split the file, name a smaller folder or ask for fewer columns."
        )


def _path(source: str, path: str) -> str:
    return path if source in (DOCUMENTS, MANUAL) else f"{source}/{path}"


def _about(row: JobRow) -> str:
    return " ".join(f"{shorten(row.name, 80)} {row.details}".split())


def _under(question: Question) -> str:
    return question.answer_heading and f"the answer goes under “{question.answer_heading}”"


def _listed(lines: Sequence[str], most_chars: int) -> str:
    """Join as many lines as fit, and say how many more there are."""
    text = "\n".join(lines)
    if len(text) <= most_chars:
        return text
    shown = text[:most_chars].rpartition("\n")[0]
    return f"{shown}\n(and {len(lines) - len(shown.splitlines()):,} more)"
