import io
import random
import re
import textwrap
from datetime import UTC, datetime

import docx
import pytest

from graphs.reading.documents import read_document
from graphs.reading.layout import Document
from graphs.reading.office.word_styles import W
from graphs.reading.passages import passages_of
from graphs.rows.changes.differences import Version, compare
from graphs.rows.changes.summary import with_all_changes
from graphs.text.rows import table_row
from tests.graphs.check.script import check

VOCABULARY = "the party shall not may pay fee 30 1,000.50 days (net) notice, a_b <&> 条款"
TERMS = """\
# Terms

1. The Customer pays a fee of $1,000.50 each month, within 30 days of the invoice.

2. Either party may end this agreement by giving 60 days' notice in writing.

3. The Supplier keeps the Customer's data secret, and deletes it when asked.

4. This agreement is governed by the law of England and Wales.

| Plan | Seats | Support |
| --- | --- | --- |
| Basic | 5 | |
| Team | 50 | Phone |
"""


def compared(old, new):
    versions = (
        Version(name, {"title": name, "url": name, "text": "", "origin": "file"}, content)
        for name, content in (("old", old), ("new", new))
    )
    return compare(*versions, datetime.now(UTC), 900)


def listed(old, new):
    return [(change["kind"], change["name"]) for change in compared(old, new).changes]


def resolved(redline, *dropped):
    """The paragraphs and rows that are left once these kinds of revision are gone."""
    body = docx.Document(io.BytesIO(redline)).element.body
    for tag in dropped:
        for mark in list(body.iter(W + tag)):
            owners = {W + "trPr": W + "tr", W + "rPr": W + "p"}
            owner = owners.get(mark.getparent().tag)
            gone = next(mark.iterancestors(owner)) if owner else mark
            if owner == W + "p":  # Word would join what is left to the next paragraph
                assert all(run.getparent().tag[len(W) :] in dropped for run in gone.iter(W + "r"))
            if gone.getparent() is not None:
                gone.getparent().remove(gone)

    def text(element):
        return "".join(each.text for each in element.iter(W + "t", W + "delText"))

    lines = [
        table_row(map(text, each.tc_lst)) if each.tag == W + "tr" else text(each)
        for each in body.xpath("w:p | w:tbl/w:tr")
    ]
    return [line for line in lines if line]


@pytest.mark.parametrize("seed", range(25))
def test_accepting_all_changes_gives_the_new_text_and_rejecting_them_the_old(seed):
    chance = random.Random(seed)
    vocabulary = VOCABULARY.split()

    def words(most):
        return chance.choices(vocabulary, k=chance.randint(1, most))

    def clause():
        return [words(2) for _ in range(3)] if chance.random() < 0.25 else [["The", *words(25)]]

    old = [clause() for _ in range(chance.randint(1, 25))]
    new = [[list(part) for part in each] for each in old]
    for _ in range(chance.randint(1, 12)):
        at, edit = chance.randrange(len(new)), chance.choice("eeemmcdi")
        if edit == "e":
            part = chance.choice(new[at])
            start = chance.randint(1, len(part))
            part[start : start + chance.randint(0, 3)] = words(3)[1:]
        elif edit == "m":
            new.insert(chance.randrange(len(new)), new.pop(at))
        elif edit == "d" and len(new) > 1:
            del new[at]
        else:
            new.insert(chance.randrange(len(new)), new[at] if edit == "c" else clause())
    new.append([["The", "end"]])

    def lines(clauses):
        texts = ([" ".join(part) for part in each] for each in clauses)
        return [table_row(t) if len(t) > 1 else f"{n}. {t[0]}." for n, t in enumerate(texts, 1)]

    def text(clauses):
        rows = (f"{line}\n|---|---|---|" if line[0] == "|" else line for line in lines(clauses))
        return "\n\n".join(rows)

    redline = compared(text(old), text(new)).redline
    assert resolved(redline, "del", "moveFrom") == lines(new)
    assert resolved(redline, "ins", "moveTo") == lines(old)


def test_each_kind_of_change_is_told_apart():
    title, fee, notice, secrecy, law, table = TERMS.split("\n\n")
    audit = "2. The Customer may audit the Supplier once a year."
    moved = "5" + fee[1:].replace("30", "45")
    table = table.replace("| 5 | |", "| | 5 |") + "| Large | 500 | Visits |"
    new = "\n\n".join([title, "1" + notice[1:], audit, secrecy, law, moved, table])
    found = compared(TERMS, new)
    assert listed(TERMS, new)[:3] == [
        ("renumbered", "Clause 1"),
        ("added", "Clause 2"),
        ("moved", "Clause 5"),
    ]
    assert [change["kind"] for change in found.changes[3:]] == ["changed", "added"]
    assert "[-30-]{+45+}" in found.changes[2]["marked"]
    assert "it was Clause 1" in found.changes[2]["brief"]


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("1,000.50", "1.000,50"),
        ("may end", "may not end"),
        ("$", "€"),
        ("Customer pays", "customer pays"),
    ],
)
def test_the_smallest_change_is_found(old, new):
    assert [kind for kind, _ in listed(TERMS, TERMS.replace(old, new))] == ["changed"]


@pytest.mark.parametrize("width", range(18, 80, 7))
def test_wrapping_pages_and_typography_are_no_change(width):
    title, *clauses, table = TERMS.split("\n\n")
    lines = [line for clause in clauses for line in textwrap.wrap(clause, width)]
    lines.insert(3, "\n<!-- page 2 -->\n\n2\n")
    header, rule, basic, team = table.splitlines()
    split = f"{header}\n{rule}\n{basic}\n\n<!-- page 3 -->\n\n{header}\n{rule}\n{team}"
    printed = "\n\n".join([title, "\n".join(lines).replace("'", "’"), split])
    assert listed(TERMS, printed) == listed(printed, TERMS) == []
    assert listed(printed, TERMS.replace("60", "90")) == [("changed", "Clause 2")]


def test_an_indexed_document_reads_as_its_file_does():
    long = " ".join(f"Rule {n} says that the office opens at {n} o'clock." for n in range(40))
    rows = "\n".join(f"| Item {n} | {n * 7} |" for n in range(90))
    items = "\n".join(f"  - Damage of the {n}th kind, however it came about" for n in range(40))
    source = f"{TERMS}\n## Hours\n\n{long}\n\nPrices are:\n\n| Item | Price |\n|---|---|\n{rows}"
    text = read_document("a.md", f"{source}\n\n- Not covered\n{items}".encode()).text

    def indexed(text):
        return passages_of(Document("Terms", text), "doc:a.md", "document")

    assert listed(indexed(text), text) == []
    longer = text.replace("Rule 2 says", "Rule 2, which is old and often forgotten by all, says")
    longer = longer.replace("| Item 80 | 560 |", "| Item 80 | 561 |")
    assert listed(indexed(text), indexed(longer)) == [("changed", "Hours")] * 2


def test_each_citation_in_a_comparison_leads_to_its_own_clause():
    new = TERMS.replace("30 days", "45 days").replace("60", "90").replace("Wales", "Ulster")
    found = compared(TERMS, new)
    draft = "- Notice is now 90 days [3][4].\n- The fee is due within 45 days [1][2]."
    checked = check(draft, found.passages)
    answer = with_all_changes(checked, found.changes, found.passages, ["old", "new"])
    cited = [
        [answer.sources[int(n) - 1].locations[0].name for n in re.findall(r"\[(\d)\]", line)]
        for line in answer.text.splitlines()
        if line.startswith("- ")
    ]
    assert cited == [
        [f"Clause {n} (earlier version)", f"Clause {n} (later version)"] for n in (2, 1, 4)
    ]
