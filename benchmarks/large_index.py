"""How long a query takes at 100,000 passages, by keyword alone and with embeddings.

    python -m benchmarks.large_index hotpotqa.jsonl [--passages 100000]

The passages are HotpotQA paragraphs drawn at random, and the queries are its questions. Queries
are embedded by the real model. The passages get random vectors, which cost the same to search.
"""

import argparse
import asyncio
import random
import statistics
import tempfile
import time
from pathlib import Path

import numpy as np

from benchmarks.hotpotqa import read
from graphs.settings import GraphSettings
from graphs.settings.search import DEFAULT_EMBEDDING_MODEL
from graphs.sources.index.embeddings.local import LocalEncoder
from graphs.sources.library import Library

PASSAGES_PER_DOCUMENT = 100


def write(folder, paragraphs, count):
    draw, pool = random.Random(0), [text for text in paragraphs.values() if len(text) < 650]
    folder.mkdir()
    for number in range(count // PASSAGES_PER_DOCUMENT):
        texts = draw.choices(pool, k=PASSAGES_PER_DOCUMENT)
        sections = (f"## Part {part}\n\n{text}\n\n" for part, text in enumerate(texts))
        (folder / f"{number}.md").write_text(f"# Volume {number}\n\n{''.join(sections)}", "utf-8")


async def embed_at_random(library):
    await library.check()  # loads the real model
    real, draw = LocalEncoder.encode, np.random.default_rng(0)

    async def encode(self, texts, role):
        return draw.standard_normal((len(texts), dimensions), dtype=np.float32)

    dimensions = (await library._embedder.query("size")).size
    LocalEncoder.encode, LocalEncoder.batch_size = encode, 1000
    await library.documents.embed()
    LocalEncoder.encode = real


async def measure(root, model, questions):
    settings = GraphSettings(search_provider="docs", docs_dir=root / "docs", embedding_model=model)
    async with Library(settings, root / "data", watch=False) as library:
        contents = await library.documents.contents()
        if model != "none":
            await embed_at_random(library)
        await library.search("the first query loads the vectors")
        wall, cpu = [], []
        for question in questions:
            started = time.perf_counter(), time.process_time()
            await library.search(question)
            wall.append((time.perf_counter() - started[0]) * 1000)
            cpu.append((time.process_time() - started[1]) * 1000)
    for clock, times in (("elapsed", wall), ("CPU", cpu)):
        print(
            f"{contents.passages:,} passages, {model}: {clock} median "
            f"{statistics.median(times):.0f} ms, 95th percentile "
            f"{statistics.quantiles(times, n=20)[-1]:.0f} ms"
        )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("file")
    parser.add_argument("--passages", type=int, default=100_000)
    options = parser.parse_args()
    cases, paragraphs = read(options.file)
    with tempfile.TemporaryDirectory() as scratch:
        write(Path(scratch, "docs"), paragraphs, options.passages)
        for model in ("none", DEFAULT_EMBEDDING_MODEL):
            asyncio.run(measure(Path(scratch), model, [case["question"] for case in cases]))
