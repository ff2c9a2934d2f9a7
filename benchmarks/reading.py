"""Measures how reading grows with size, and what large files cost everybody else.

python -m benchmarks.reading [LARGE.pdf]
"""

import asyncio
import resource
import sys
import time
from pathlib import Path

from graphs.reading.documents import read_document, read_page
from graphs.reading.passages import passages_of
from graphs.reading.workers import in_worker

# A file's name, its opening, and the piece that is repeated.
SHAPES = {
    "log with icons": ("a.html", "<body>", "<svg></svg>12:00 the job ended well<br>"),
    "log in <pre>": ("a.html", "<pre>", "<svg></svg>12:00 the job ended well\n"),
    "HTML table": ("a.html", "<table>", "<tr><td>Oslo<td>12<sup>3</sup><td>a ferry"),
    "HTML sections": ("a.html", "<body>", "<h2>Part</h2><p>It costs <del>9</del> 6 euros.</p>"),
    "Markdown": ("a.md", "", "## Part\n\nSome *text* [here](x).\n\n```\ncode\n```\n\n"),
    "unclosed Markdown": ("a.md", "", "<del> [a]( ~~ <span style `x **b "),
    "one long line": ("a.txt", "", "word and . . . "),
    "CSV": ("a.csv", "site,staff\n", "Oslo,12\n"),
}


def sample(shape, size):
    name, opening, piece = SHAPES[shape]
    return name, (opening + piece * (size // len(piece))).encode()


def cpu_seconds(name, data):
    started = time.process_time()
    passages_of(read_document(name, data), "", "file")
    if name.endswith(".html"):
        read_page(name, data, "text/html", 60)
    return time.process_time() - started


async def small_job():
    started = time.monotonic()
    await in_worker(read_document, "a.html", b"<p>A short page.")
    return time.monotonic() - started


async def under_load(name, data):
    """The longest wait of a small page and of the event loop while eight large files are read."""
    await small_job()
    large = asyncio.gather(*(in_worker(read_document, name, data) for _ in range(8)))
    started, waits, lags = time.monotonic(), [], []
    while not large.done():
        before = time.monotonic()
        await asyncio.sleep(0.1)
        lags.append(time.monotonic() - before - 0.1)
        waits.append(await small_job())
    await large
    spent = time.monotonic() - started
    print(
        f"8 × {name} took {spent:.1f} s. Meanwhile a small page waited at most {max(waits):.2f} s"
    )
    print(f"(median {sorted(waits)[len(waits) // 2]:.3f} s), and the loop {max(lags):.2f} s.")


def main(paths):
    for name, data in [(Path(p).name, Path(p).read_bytes()) for p in paths]:
        asyncio.run(under_load(name, data))
    asyncio.run(under_load(*sample("log with icons", 3_000_000)))
    print(
        f"This process peaked at {resource.getrusage(resource.RUSAGE_SELF).ru_maxrss // 1024} MB."
    )
    print("shape | CPU s at 1 MB | times that at 100 kB")
    for shape in SHAPES:
        cpu_seconds(*sample(shape, 10_000))  # imports
        small, large = (cpu_seconds(*sample(shape, size)) for size in (100_000, 1_000_000))
        print(f"{shape} | {large:.2f} | {large / small:.0f}", flush=True)


if __name__ == "__main__":
    main(sys.argv[1:])
