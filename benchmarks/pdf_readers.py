"""Compares PDF readers on tables, columns and speed.

    pip install pdfplumber  # and poppler, for pdftotext
    python -m benchmarks.pdf_readers [REAL.pdf ...]

Chromium prints seeded pages whose rows and sentences are known. Speed is measured on the files.
"""

import io
import random
import re
import resource
import shutil
import subprocess
import sys
import time
from pathlib import Path

import pdfplumber
import pypdf
import pypdfium2
from pdfminer.high_level import extract_text
from playwright.sync_api import sync_playwright

from graphs.reading.documents import read_for_index
from graphs.reading.passages import passages_of

WORDS = re.findall(
    r"\w+",
    "harbour ferry cargo winter timber copper northern station market bridge valley engine "
    "supplies the of and with under carries reaches leaves",
)
TABLE_STYLES = [
    "table{border-collapse:collapse} td,th{border:1px solid;padding:3px}",
    "td,th{border:1px solid}",
    "table{border-collapse:collapse} td,th{border-bottom:1px solid;padding:4px 12px}",
    "td,th{padding:4px 12px} tr:nth-child(even){background:#eee}",
]


def with_plumber(data):
    with pdfplumber.open(io.BytesIO(data)) as pdf:
        return "\n".join(
            "\n".join([page.extract_text(), *map(_row, sum(page.extract_tables(), []))])  # noqa: RUF017
            for page in pdf.pages
        )


def _row(cells):
    return "| " + " | ".join(cell or "" for cell in cells) + " |"


def with_pdftotext(data):
    command = ["pdftotext", "-layout", "-", "-"]
    return subprocess.run(command, input=data, capture_output=True, check=True).stdout.decode()


def with_footnote(data):
    document = read_for_index("a.pdf", data)
    passages_of(document, "", "document")  # for its share of the time
    return document.text


def cpu_seconds():
    return time.process_time() + sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])


READERS = {
    "pdftotext": with_pdftotext,
    "pypdf": lambda data: "\n".join(
        p.extract_text() for p in pypdf.PdfReader(io.BytesIO(data)).pages
    ),
    "pdfminer.six": lambda data: extract_text(io.BytesIO(data)),
    "pdfplumber": with_plumber,
    "PDFium alone": lambda data: "\n".join(
        page.get_textpage().get_text_range() for page in pypdfium2.PdfDocument(data)
    ),
    "Footnote": with_footnote,
}


def sentence(chance, words):
    return " ".join(chance.choices(WORDS, k=words)).capitalize()


def table_page(chance, style):
    """Some cells wrap and some are empty."""
    rows = [
        [f"Site {number}", sentence(chance, chance.choice([2, 3, 12]))]
        + [str(chance.randrange(10, 9999)) if chance.random() < 0.85 else "" for _ in range(3)]
        for number in range(45)
    ]
    body = "".join("<tr>" + "".join(f"<td>{cell}" for cell in row) for row in rows)
    style += (
        " td{vertical-align:" + chance.choice(["top", "middle"]) + "} td:first-child{width:5em}"
    )
    head = "<thead><tr><th>Site<th>Remark<th>2024<th>2025<th>2026</thead>"
    return f"<style>{style}</style><h1>Sites</h1><table>{head}{body}</table>", rows


def column_page(chance, count):
    sentences = [f"{sentence(chance, chance.randrange(8, 24))}." for _ in range(120)]
    body = "".join(f"<p>{' '.join(sentences[at : at + 4])}" for at in range(0, 120, 4))
    align = chance.choice(["left", "justify"])
    return f"<h1>Report</h1><div style='columns:{count};text-align:{align}'>{body}</div>", sentences


def printed(pages):
    with sync_playwright() as playwright:
        tab = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        for html, truth in pages:
            tab.set_content(html)
            margin = dict.fromkeys(("top", "bottom", "left", "right"), "2cm")
            yield tab.pdf(margin=margin, display_header_footer=True, print_background=True), truth


def share(files, read, wanted, flatten):
    found = [
        flatten(wanted(item)) in text
        for data, truth in files
        for text in [flatten(read(data))]
        for item in truth
    ]
    return sum(found) / len(found)


def main(paths, seed=2):
    chance = random.Random(seed)
    tables = list(printed(table_page(chance, style) for style in TABLE_STYLES * 2))
    columns = list(printed(column_page(chance, count) for count in (2, 3) * 3))
    real = [Path(path).read_bytes() for path in paths] or [data for data, _ in columns]
    pages = sum(len(pypdfium2.PdfDocument(data)) for data in real)
    print(f"reader | rows in order | rows as cells | sentences | CPU ms a page ({pages} pages)")
    for name, read in READERS.items():
        shares = [
            share(tables, read, " ".join, lambda text: " ".join(text.replace("|", " ").split())),
            share(tables, read, _row, lambda text: " ".join(text.split())),
            share(columns, read, str, lambda text: " ".join(text.split())),
        ]
        started = cpu_seconds()
        for data in real:
            read(data)
        spent = (cpu_seconds() - started) / pages
        print(name, *(f"{value:.2f}" for value in shares), f"{spent * 1000:.1f}", sep=" | ")


if __name__ == "__main__":
    main(sys.argv[1:])
