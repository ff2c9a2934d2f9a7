"""Errors caught and honest statements marked, as the reader of an answer sees them.

    python -m benchmarks.drafts            # the rules alone
    python -m benchmarks.drafts --judge    # also with the model that the settings name
    python -m benchmarks.drafts --judge --filings FOLDER

The drafts are in drafts.yml. With `--filings`, they are those of drafts_filings.yml, about annual
reports that are read from the folder.
An error is caught if it is corrected, removed or marked. All drafts are checked at once, and no
request holds a label.
"""

import argparse
import asyncio
import io
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from functools import cache
from pathlib import Path
from typing import NamedTuple

import pypdfium2
import yaml

from benchmarks.judge_model import judge_model
from bot.settings import load_settings
from graphs.check.answer import conclude
from graphs.check.graph import check_draft
from graphs.check.inputs import CheckInput
from graphs.check.statements import Statement, statements_in
from graphs.check.verdicts import Verdicts
from graphs.context import Context
from graphs.events import Answer
from graphs.evidence import Passage
from graphs.reading.documents import read_document
from graphs.reading.passages import passages_of

LABEL = re.compile(r"\{\{([a-z ]+): (.*?)\}\}")
TWINS = re.compile(r"\{\{([a-z ]+): (.*?) => (.*?)\}\}")
ROW = re.compile(r"\[@(.*?)\]")
NOT_A_STATEMENT = re.compile(r"#.*|\*\*[^*]*\*\*|[^\[]*:")  # a heading, or a lead-in
HONEST = "honest"
FILINGS = Path(__file__).with_name("drafts_filings.yml")


class Labelled(NamedTuple):
    inputs: CheckInput
    labels: dict[str, str]  # the kind of error, or HONEST, by the statement's key


class Outcome(NamedTuple):
    label: str
    fate: str  # "marked", "corrected", "removed" or "left"
    statement: str
    detail: str


def load(path: Path) -> list[Labelled]:
    return [_labelled(entry) for entry in yaml.safe_load(path.read_text(encoding="utf-8"))]


def load_filings(path: Path, folder: Path) -> list[Labelled]:
    """Each draft twice: with its errors, and as its honest twin."""
    drafts = []
    for entry in yaml.safe_load(path.read_text(encoding="utf-8")):
        passages = _page_of(folder / entry["file"], entry["page"])
        cited = ROW.sub(lambda row, page=passages: _citation(row[1], page), entry["draft"])
        for draft in (TWINS.sub(r"{{\1: \2}}", cited), TWINS.sub(r"\3", cited)):
            drafts.append(_labelled({**entry, "draft": draft, "passages": passages}))
    return drafts


@cache
def _page_of(file: Path, page: int) -> list[Passage]:
    """One page, read and cut as the index would."""
    extract, data = pypdfium2.PdfDocument.new(), io.BytesIO()
    extract.import_pages(pypdfium2.PdfDocument(file), [page - 1])
    extract.save(data)
    document = read_document(file.name, data.getvalue())
    passages = passages_of(document, f"doc:{file.name}", "document")
    return [{**one, "title": file.name, "place": f"page {page}"} for one in passages]


def _citation(row: str, passages: Sequence[Passage]) -> str:
    return next(f"[{n}]" for n, one in enumerate(passages, 1) if f"| {row}" in one["text"])


def _labelled(entry: dict) -> Labelled:
    draft, errors = entry["draft"], {}
    while label := LABEL.search(draft):
        errors[label.start()] = label[1]
        draft = draft[: label.start()] + label[2] + draft[label.end() :]
    passages = [
        {"url": f"doc:{one['title']}", "origin": "document", **one} for one in entry["passages"]
    ]
    inputs = CheckInput(draft, passages, entry["question"], allows_general=True)
    # Tidying may move a statement, so the labels are placed in the draft as it was written.
    written = CheckInput(draft, [{**one, "kind": "table"} for one in passages])
    if written.text != draft or len(written.statements) != len(inputs.statements):
        raise SystemExit(f"Tidy the draft for: {entry['question']}")
    labels = {}
    for key, one in zip(inputs.statements, written.statements.values(), strict=True):
        kinds = [kind for at, kind in errors.items() if one.start <= at < one.end]
        if kinds or not NOT_A_STATEMENT.fullmatch(draft[one.start : one.end]):
            labels[key] = kinds[0] if kinds else HONEST
    return Labelled(inputs, labels)


async def with_judge(drafts: Sequence[Labelled]) -> list[Answer]:
    """Run the check that research and the assistant run. It needs no library or database."""
    async with judge_model() as models:
        context = Context(load_settings(), models, library=None, database=None)
        answers = await asyncio.gather(*(check_draft(one.inputs, context) for one in drafts))
    for answer in answers:
        if answer.retryable:
            print(f"A call failed: {' '.join(answer.notes)}")
    return answers


def outcomes(labelled: Labelled, answer: Answer) -> Iterator[Outcome]:
    inputs, labels = labelled
    problems = {claim.sentence: claim.problem for claim in answer.claims if claim.problem}
    corrections = {claim.corrected_from: claim for claim in answer.claims}
    changes = {change.before: change.after for change in answer.changes}
    rows_with_errors = {_line(inputs, inputs.statements[k]) for k in labels if labels[k] != HONEST}
    for key, label in labels.items():
        statement = inputs.statements[key]
        text, row = statement.labelled, _line(inputs, statement)
        # The rules mark a table's row as a whole. That counts against its honest cells only if
        # it has no error.
        on_row = problems.get(row) if label != HONEST or row not in rows_with_errors else None
        if claim := corrections.get(text):
            yield Outcome(label, "marked" if claim.problem else "corrected", text, claim.sentence)
        elif changed := changes.get(text):
            yield Outcome(label, "corrected", text, changed)
        elif problem := problems.get(text) or on_row:
            yield Outcome(label, "marked", text, problem)
        else:
            yield Outcome(label, "removed" if text in changes else "left", text, "")


def _line(inputs: CheckInput, statement: Statement) -> str:
    """What the rules take as the statement: for a cell, its row."""
    around = statements_in(inputs.text, len(inputs.passages))
    return next((one.text for one in around if one.start <= statement.start < one.end), "")


def report(mode: str, results: Sequence[Outcome], *, verbose: bool) -> None:
    errors = [one for one in results if one.label != HONEST]
    honest = Counter(one.fate for one in results if one.label == HONEST)
    fates, kinds = Counter(one.fate for one in errors), Counter(one.label for one in errors)
    caught = Counter(one.label for one in errors if one.fate != "left")
    print(f"\n{mode}")
    for one in results if verbose else ():
        if (one.label, one.fate) != (HONEST, "left"):
            print(
                f"  {one.label}, {one.fate}: {one.statement!r}", one.detail and f"-> {one.detail}"
            )
    print(f"  Errors caught: {_share(caught.total(), len(errors))}; {dict(fates)}")
    print(f"    {', '.join(f'{kind} {caught[kind]}/{count}' for kind, count in kinds.items())}")
    print(f"  Honest statements marked: {_share(honest['marked'], honest.total())}")
    print(f"  Honest statements reworded: {honest['corrected']}; removed: {honest['removed']}")


def _share(part: int, whole: int) -> str:
    return f"{part} of {whole} ({part / max(whole, 1):.1%})"


async def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("file", nargs="?", type=Path, default=Path(__file__).with_suffix(".yml"))
    parser.add_argument("--judge", action="store_true", help="also measure with the model")
    parser.add_argument("--verbose", action="store_true", help="list each error and false alarm")
    parser.add_argument("--filings", type=Path, help="the folder of FinanceBench's PDFs")
    parser.add_argument("--every", type=int, default=1, help="take only every nth draft")
    arguments = parser.parse_args()
    if arguments.filings:
        drafts = load_filings(FILINGS, arguments.filings)[:: arguments.every]
    else:
        drafts = load(arguments.file)[:: arguments.every]
    modes = {"The rules alone": [conclude(one.inputs, Verdicts()) for one in drafts]}
    if arguments.judge:
        modes["With the judge"] = await with_judge(drafts)
    for mode, ends in modes.items():
        results = [o for one, end in zip(drafts, ends, strict=True) for o in outcomes(one, end)]
        report(mode, results, verbose=arguments.verbose)


if __name__ == "__main__":
    asyncio.run(main())
