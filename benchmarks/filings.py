"""How often a question, as asked, finds its file and its page among company filings.

    python -m benchmarks.filings filings.jsonl [--data-dir FOLDER] [--keyword]

Each line has a `question`, its `file` and its `pages`. The files are in the folder of the same name
beside it. No language model is used. DATABASE_URL and EMBEDDING_MODEL apply, and `--data-dir`
keeps the index for another run.
"""

import argparse
import asyncio
import json
import resource
import tempfile
import time
from pathlib import Path

from bot.engine import open_library
from bot.settings import load_settings


def cpu_seconds():
    uses = map(resource.getrusage, (resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN))
    return sum(use.ru_utime + use.ru_stime for use in uses)


async def timed(label, work):
    wall, cpu = time.monotonic(), cpu_seconds()
    await work
    print(
        f"{label}: {time.monotonic() - wall:.0f} s, {cpu_seconds() - cpu:.0f} s of CPU", flush=True
    )


async def measure(file, data_dir, by_keyword):
    cases = [json.loads(line) for line in file.read_text("utf-8").splitlines()]
    model = {"embedding_model": "none"} if by_keyword else {}
    settings = load_settings(data_dir=data_dir, docs_dir=file.with_suffix(""), **model)
    files = pages = 0
    async with open_library(settings, watch=False) as library:
        await timed("Reading", library.documents.sync("documents"))
        await timed("Embedding", library.documents.embed())
        for case in cases:
            found = await library.search(case["question"], scope="documents", strong_only=True)
            passages = found.passages[:20]
            files += case["file"] in list(dict.fromkeys(each["path"] for each in passages))[:3]
            right = {(case["file"], f"page {page}") for page in case["pages"]}
            pages += any((each["path"], each.get("place")) in right for each in passages)
    print(f"The right file is among the first three for {files} of {len(cases)}.")
    print(f"A right page is among the first twenty passages for {pages} of {len(cases)}.")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("file", type=Path)
    parser.add_argument("--data-dir", type=Path)
    parser.add_argument("--keyword", action="store_true", help="Embed nothing.")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        asyncio.run(measure(options.file, options.data_dir or Path(scratch), options.keyword))
