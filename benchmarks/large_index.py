"""How long a query takes at a million passages, and how much memory searching them needs.

    python -m benchmarks.large_index hotpotqa.jsonl [--passages 1000000] [--data-dir FOLDER]

The passages are HotpotQA paragraphs drawn at random, and the queries are its questions. With so few
distinct paragraphs, even a rare word is in a thousand passages. Queries are embedded by the real
model. The passages get random vectors, which cost the same to search.
"""

import argparse
import asyncio
import random
import re
import statistics
import tempfile
import time
from collections import Counter
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import numpy as np

from benchmarks.hotpotqa import read
from graphs.settings import GraphSettings
from graphs.settings.search import DEFAULT_EMBEDDING_MODEL
from graphs.sources.connectors.contract import Connector, Entry
from graphs.sources.connectors.registry import TeamSource
from graphs.sources.index import vectors
from graphs.sources.index.analysis import Analysis, analyse, tokens_of
from graphs.sources.index.embeddings.embedder import Embedder, encoder_for
from graphs.sources.index.embeddings.encoder import pack
from graphs.sources.index.storage import writes
from graphs.sources.index.storage.sqlite import SqliteDatabase
from graphs.sources.library import Library

PASSAGES_PER_DOCUMENT, DOCUMENTS_AT_ONCE = 100, 250


class Filled(Connector):
    """Stands for a service whose documents are in the index already."""

    entries = fetch = None


async def build(folder, paragraphs, count):
    embedder = Embedder(encoder_for(GraphSettings()))
    await embedder.load()
    model, size = embedder.encoder.identity, len(embedder.scale.centre)
    await embedder.close()
    text = "\n\n".join(f"## {title}\n\n{text}" for title, text in paragraphs.items())
    _, *pool = analyse("wiki", "all.md", "", "All", text.encode()).rows
    tokens = {row: tokens_of(row.words) for row in pool}
    draw, noise, database = random.Random(0), np.random.default_rng(0), SqliteDatabase(folder)
    for first in range(0, count // PASSAGES_PER_DOCUMENT, DOCUMENTS_AT_ONCE):
        updates, digests = [], {}
        for number in range(first, first + DOCUMENTS_AT_ONCE):
            drawn, path = draw.choices(pool, k=PASSAGES_PER_DOCUMENT), f"{number}.md"
            head = analyse("wiki", path, "", drawn[0].section, drawn[0].text.encode())
            digests[path] = [draw.getrandbits(62) for _ in drawn]
            rows = [row._replace(digest=key) for row, key in zip(drawn, digests[path], strict=True)]
            holders = Counter(tokens_of(head.rows[0].words)[0])
            for row in drawn:
                holders.update(tokens[row][0])
            joined = [head.tokens[0], *(tokens[row][1] for row in drawn)]
            analysis = Analysis(head.title, [head.rows[0], *rows], holders=holders, tokens=joined)
            updates.append(writes.DocumentUpdate(Entry(path, path, "1"), "", path, analysis, False))
        keys = sorted(key for own in digests.values() for key in own)
        packed = dict(zip(keys, pack(noise.random((len(keys), size), "f") - 0.5), strict=True))
        await database.write(save, updates, model, embedder.scale, digests, packed)
    await database.write(writes.note_listing, "wiki", "", [])
    await database.write(writes.note_end, "wiki", "")
    await database.close()


def save(db, updates, model, scale, digests, packed):
    db.run("PRAGMA cache_size = -500000")
    writes.save(db, "wiki", updates)
    ids = dict(db.run("SELECT key, id FROM documents WHERE embedded = ''"))
    vectors._store(db, model, packed)
    vectors._place(db, model, scale, {ids[path]: digests[path] for path in ids}, packed)


def megabytes(name):
    return int(re.search(rf"{name}:\s+(\d+)", Path("/proc/self/status").read_text())[1]) // 1024


async def measure(data_dir, model, questions):
    settings = GraphSettings(search_provider="docs", embedding_model=model)
    async with Library(settings, data_dir, watch=False) as library:
        index = library.documents
        index.add(TeamSource("wiki", "everyone", lambda: Filled(None, settings, data_dir)))
        await library.why_keyword_only()  # loads the model
        before = megabytes("VmRSS")
        await library.search("the first query loads the vectors")
        wall, cpu = [], []
        for question in questions:
            started = time.perf_counter(), time.process_time()
            assert (await index.search(question, ["wiki"])).ranking.matches
            wall.append((time.perf_counter() - started[0]) * 1000)
            cpu.append((time.process_time() - started[1]) * 1000)
        (status,) = await index.statuses(["wiki"])
    for clock, times in (("elapsed", wall), ("CPU", cpu)):
        print(
            f"{status.passages:,} passages, {model}: {clock} median "
            f"{statistics.median(times):.0f} ms, 95th percentile "
            f"{statistics.quantiles(times, n=20)[-1]:.0f} ms"
        )
    print(f"Memory: {before} MB before, {megabytes('VmRSS')} after, {megabytes('VmHWM')} at most")


def run(function, *arguments):
    asyncio.run(function(*arguments))


def apart(*work):
    """In a process of its own, whose memory holds nothing of the others'."""
    with ProcessPoolExecutor(1) as process:
        process.submit(run, *work).result()


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("file")
    parser.add_argument("--passages", type=int, default=1_000_000)
    parser.add_argument("--data-dir", type=Path, help="Keeps the index for another run.")
    options = parser.parse_args()
    cases, paragraphs = read(options.file)
    with tempfile.TemporaryDirectory() as scratch:
        data_dir = options.data_dir or Path(scratch)
        if not (file := SqliteDatabase(data_dir / "index").path).exists():
            apart(build, file.parent, paragraphs, options.passages)
        print(f"The index takes {file.stat().st_size / 10**9:.1f} GB on disk.", flush=True)
        for model in ("none", DEFAULT_EMBEDDING_MODEL):
            apart(measure, data_dir, model, [case["question"] for case in cases])
