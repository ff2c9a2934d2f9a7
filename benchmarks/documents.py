"""Ordinary tasks over real documents: was the text that each needs in the writer's prompt?

    python -m benchmarks.documents WORK --python DIR --postgres DIR --handbook DIR \
        --bzip2 PDF --nettle PDF

The folders are the HTML manuals of Python 3.11 and PostgreSQL 15, and a company handbook. The PDFs,
which may be gzipped, are the manuals of bzip2 and Nettle. Tasks whose source is not given are left
out. All run at once, against the configured model. WORK keeps the index for the next run, and gets
each task's answer and the writer's prompt. `--index` stops once the index is built.
"""

import argparse
import asyncio
import gzip
import shutil
from dataclasses import dataclass
from pathlib import Path
from uuid import uuid4

from benchmarks.document_tasks import PAGES, TASKS
from bot.engine import open_engine
from bot.settings import load_settings
from graphs.assistant.state import question
from graphs.attachments import read_file
from graphs.context import Person, Place
from graphs.errors import Failure
from graphs.events import Answer
from graphs.models.usage import Meter, estimate_tokens
from graphs.settings.research import EFFORTS
from graphs.sources.files import attach
from graphs.sources.supplied import for_question

PDFS = ("bzip2", "nettle")


class WriterWatch(Meter):
    """Keeps the last prompt from which an answer could be written."""

    prompt = ""

    def on_chat_model_start(self, serialized, messages, **options):
        super().on_chat_model_start(serialized, messages, **options)
        text = "\n\n".join(message.text for message in messages[0])
        if text.startswith("You are Footnote") or "\n\nWrite the answer " in text:
            self.prompt = text


@dataclass
class Outcome:
    answer: Answer
    watch: WriterWatch
    missing: list[str]


async def run(task, engine, files):
    thread = f"task-{uuid4().hex}"
    new = [files[task.source]] if task.source in files else []
    for message in task.messages:
        watch = WriterWatch()
        conversation = engine.conversation(thread, Person(), Place(), meter=watch)
        for file in new:
            await attach(conversation.context.database, thread, file)
        text, handoff = parse(message)
        extras, key = await for_question(text, new, conversation.context), uuid4().hex
        try:
            answer = await conversation.ask(key, [question(key, text, handoff=handoff, **extras)])
        except Failure as failure:
            answer = Answer(text=f"Failed: {failure}")
        if not isinstance(answer, Answer):
            answer = Answer(text=f"Paused: {answer.pause.title}")
        new = []
    return Outcome(answer, watch, [text for text in task.needed if not holds(watch.prompt, text)])


def parse(message):
    if not message.startswith("/research "):
        return message, {}
    text = message.removeprefix("/research ")
    effort, _, rest = text.partition(" ")
    if effort in EFFORTS:
        return rest, {"name": "research", "args": {"effort": effort}}
    return text, {"name": "research"}


def holds(prompt, text):
    if "\n" in text:
        return text in prompt
    return text in " ".join(prompt.replace("`", "").replace("*", "").split())


def copy_pages(given, target):
    for name, patterns in PAGES.items():
        folder = given[name]
        for page in (page for pattern in patterns if folder for page in folder.glob(pattern)):
            copy = target / name / page.relative_to(folder)
            copy.parent.mkdir(parents=True, exist_ok=True)
            shutil.copy2(page, copy)


def read_pdf(name, path):
    data = gzip.decompress(path.read_bytes()) if path.suffix == ".gz" else path.read_bytes()
    return read_file(name, f"{name}.pdf", f"https://files.example/{name}.pdf", data)


def report(tasks, outcomes, work):
    print("| # | Kind | Task | Needed text shown | Writer's tokens | Calls | All tokens |")
    print("|---|---|---|---|---|---|---|")
    for (number, task), outcome in zip(tasks.items(), outcomes, strict=True):
        watch, answer = outcome.watch, outcome.answer
        shown = f"no: {outcome.missing}".replace("|", "\\|") if outcome.missing else "yes"
        figures = f"{estimate_tokens(watch.prompt):,} | {watch.model_calls} | {watch.tokens:,}"
        print(f"| {number} | {task.kind} | {task.messages[-1]} | {shown} | {figures} |")
        sources = [f"[{n}] {source.title}" for n, source in enumerate(answer.sources, 1)]
        written = "\n\n".join([*task.messages, answer.text, *sources, *answer.notes])
        (work / f"{number}.answer.md").write_text(written + "\n", "utf-8")
        (work / f"{number}.prompt.txt").write_text(watch.prompt, "utf-8")
    print(f"\nShown in {sum(not outcome.missing for outcome in outcomes)} of {len(outcomes)}.")
    for number in tasks:
        print(f"\n## {number}\n\n{(work / f'{number}.answer.md').read_text('utf-8')}")


async def main(given):
    work = given["work"]
    (work / "documents").mkdir(parents=True, exist_ok=True)
    copy_pages(given, work / "documents")
    own = {"data_dir": work / "data", "docs_dir": work / "documents", "search_provider": "docs"}
    settings = load_settings().model_copy(update=own)
    async with open_engine(settings) as engine:
        documents = engine.context.library.documents
        contents = await documents.sync("documents")
        if settings.chosen_embedding_model != "none":
            await documents.embed()
        print(f"{contents.documents} documents, {contents.passages:,} passages.\n", flush=True)
        if given["index"]:
            return
        files = {name: read_pdf(name, given[name]) for name in PDFS if given[name]}
        tasks = {
            number: task
            for number, task in enumerate(TASKS, 1)
            if given[task.source] and number in (given["only"] or [number])
        }
        outcomes = await asyncio.gather(*(run(task, engine, files) for task in tasks.values()))
    report(tasks, outcomes, work)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("work", type=Path)
    for source in (*PAGES, *PDFS):
        parser.add_argument(f"--{source}", type=Path)
    parser.add_argument("--only", type=int, nargs="+", help="the numbers of the tasks to run")
    parser.add_argument("--index", action="store_true")
    asyncio.run(main(vars(parser.parse_args())))
