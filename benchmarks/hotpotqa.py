"""Research over HotpotQA's pooled paragraphs.

    python -m benchmarks.hotpotqa hotpotqa.jsonl             # no model, as a DOCS_DIR
    python -m benchmarks.hotpotqa hotpotqa.jsonl --model 15  # the configured model, as SearXNG

With a model, "check off" reads the citations in the writer's draft of the same run.
"""

import argparse
import asyncio
import json
import re
import statistics
import tempfile
import time
from pathlib import Path

from bot.engine import open_engine
from bot.settings import load_settings
from graphs.assistant.state import question
from graphs.context import Person, Place
from graphs.sources.citations import cited_numbers, find_citations
from tests.servers.search import SearchServer


def read(path):
    cases = [json.loads(line) for line in Path(path).read_text("utf-8").splitlines()]
    pages = {
        title: "".join(sentences)
        for case in cases
        for title, sentences in zip(
            case["context"]["title"], case["context"]["sentences"], strict=True
        )
    }
    return cases, pages


async def research(engine, key, text):
    conversation = engine.conversation(key, Person(), Place())
    answer = await conversation.ask(key, [question(key, text, handoff={"name": "research"})])
    where = {"configurable": {"thread_id": key, "checkpoint_ns": "research"}}
    return answer, (await conversation.graph.aget_state(where)).values


async def without_model(cases, pages, folder):
    (documents := folder / "documents").mkdir()
    for number, (title, text) in enumerate(pages.items()):
        (documents / f"{number}.md").write_text(f"# {title}\n\n{text}", "utf-8")
    settings = load_settings(
        data_dir=folder, docs_dir=documents, search_provider="docs", llm_provider="none"
    )
    shares = {3: [], 6: []}
    async with open_engine(settings) as engine:
        await engine.context.library.documents.sync("documents")
        await engine.context.library.documents.embed()
        for case in cases:
            answer, _ = await research(engine, case["id"], case["question"])
            gold = set(case["supporting_facts"]["title"])
            for first, found in shares.items():
                found.append(len(gold & {one.title for one in answer.sources[:first]}) / len(gold))
    for first, found in shares.items():
        print(f"gold pages among the first {first} sources: {statistics.mean(found):.3f}")


async def with_model(cases, pages, folder):
    right, seconds, off, on, marked = 0, [], [], [], 0
    async with SearchServer() as web:
        for title, text in pages.items():
            web.add(title, text)
        own = {"data_dir": folder, "models_dir": load_settings().models_dir}
        async with open_engine(load_settings(**own, **web.settings)) as engine:
            for case in cases:
                started = time.monotonic()
                answer, state = await research(engine, case["id"], case["question"])
                seconds.append(time.monotonic() - started)
                gold, passages = set(case["supporting_facts"]["title"]), state["passages"]
                drafted = [
                    n for m in find_citations(state["draft"]) for n in cited_numbers(m[0], 99)
                ]
                off += [n <= len(passages) and passages[n - 1]["title"] in gold for n in drafted]
                on += [p["title"] in gold for claim in answer.claims for p in claim.passages]
                marked += len(answer.unsupported)
                is_right = f" {_words(case['answer'])} " in f" {_words(answer.text)} "
                right += is_right
                print(
                    f"{is_right!s:5} {case['question']} [{case['answer']}] {answer.text!r}",
                    flush=True,
                )
    print(
        f"answers that hold the gold answer: {right} of {len(cases)}; "
        f"median {statistics.median(seconds):.0f} s"
    )
    print(
        f"citations on gold pages: check off {sum(off)} of {len(off)}, "
        f"on {sum(on)} of {len(on)}; {marked} marked"
    )


def _words(text):
    return " ".join(re.findall(r"\w+", text.lower()))


if __name__ == "__main__":
    parser = argparse.ArgumentParser()
    parser.add_argument("file")
    parser.add_argument("--model", type=int, metavar="QUESTIONS")
    options = parser.parse_args()
    cases, pages = read(options.file)
    with tempfile.TemporaryDirectory() as folder:
        measure = with_model if options.model else without_model
        asyncio.run(measure(cases[: options.model], pages, Path(folder)))
