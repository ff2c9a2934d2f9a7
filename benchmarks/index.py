"""How long a folder takes to index and to search by keyword, and how that grows with its size.

    python -m benchmarks.index hotpotqa.jsonl [--documents 10000]

Each document is a Markdown file of HotpotQA paragraphs drawn at random, and the queries are
HotpotQA's questions. It also reports how often one search finds a question's gold pages.
"""

import argparse
import asyncio
import json
import random
import statistics
import tempfile
import time
from pathlib import Path
from typing import Any

from graphs.settings import GraphSettings
from graphs.sources.library import Library
from graphs.sources.ranking import select

PARAGRAPHS_PER_DOCUMENT = 8


def open_library(root: Path) -> Library:
    settings = GraphSettings(search_provider="docs", docs_dir=root / "docs", embedding_model="none")
    return Library(settings, root / "data")


def write(root: Path, documents: list[list[tuple[str, str]]]) -> int:
    """One file for each list of (heading, paragraph). Returns the bytes written."""
    size = 0
    for number, sections in enumerate(documents):
        path = root / "docs" / str(number // 100) / f"{number}.md"
        path.parent.mkdir(parents=True, exist_ok=True)
        size += path.write_bytes("".join(f"# {h}\n\n{text}\n\n" for h, text in sections).encode())
    return size


async def speed(root: Path, paragraphs: dict[str, str], questions: list[str], count: int) -> float:
    draw, pool = random.Random(0), list(paragraphs.items())
    size = write(root, [draw.sample(pool, PARAGRAPHS_PER_DOCUMENT) for _ in range(count)])
    started, cpu_started = time.perf_counter(), time.process_time()
    async with open_library(root) as library:
        await library.documents.sync("documents")
        indexing, cpu = time.perf_counter() - started, time.process_time() - cpu_started
        queries = []
        for question in questions:
            started = time.perf_counter()
            await library.search(question)
            queries.append((time.perf_counter() - started) * 1000)
        (root / "docs/0/0.md").write_text("# Changed\n\nOne file is different now.")
        started = time.perf_counter()
        await library.documents.sync("documents")
        update = time.perf_counter() - started
    print(
        f"{count:>6,} documents, {size / 1e6:4.1f} MB: index {indexing:.1f} s (CPU {cpu:.1f} s), "
        f"query median {statistics.median(queries):.0f} ms, "
        f"95th percentile {statistics.quantiles(queries, n=20)[-1]:.0f} ms, "
        f"one file changed {update:.2f} s"
    )
    return cpu


async def recall(root: Path, paragraphs: dict[str, str], rows: list[dict[str, Any]]) -> None:
    write(root, [[section] for section in paragraphs.items()])
    shares = []
    async with open_library(root) as library:
        for row in rows:
            found = (await library.search(row["question"])).passages
            chosen = select(found, [row["question"]], budget_chars=20_000, limit=20)
            first_six = list(dict.fromkeys(passage["title"] for passage in chosen))[:6]
            gold = set(row["supporting_facts"]["title"])
            shares.append(len(gold.intersection(first_six)) / len(gold))
    print(f"Gold pages among the first six sources of one search: {statistics.mean(shares):.2f}")


async def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("hotpotqa", type=Path)
    parser.add_argument("--documents", type=int, default=10_000)
    arguments = parser.parse_args()
    rows = [json.loads(line) for line in arguments.hotpotqa.read_bytes().splitlines()]
    paragraphs = {
        title: "".join(sentences)
        for row in rows
        for title, sentences in zip(
            row["context"]["title"], row["context"]["sentences"], strict=True
        )
    }
    questions = [row["question"] for row in rows]
    with tempfile.TemporaryDirectory() as scratch:
        await recall(Path(scratch, "recall"), paragraphs, rows)
        small = await speed(Path(scratch, "small"), paragraphs, questions, arguments.documents // 4)
        large = await speed(Path(scratch, "large"), paragraphs, questions, arguments.documents)
    print(f"Four times the documents took {large / small:.1f} times the CPU to index.")


if __name__ == "__main__":
    asyncio.run(main())
