"""CPU time of each feature at a usual size and ten times it, with an instant scripted model.

python -m benchmarks.features [slack]

It counts the bot, its reader processes and the stand-ins, on Linux. "Loop" is the longest that the
event loop was kept busy at the larger size. With `slack`, the terminal is left out.
"""

import asyncio
import os
import random
import sys
import tempfile
import time
from collections import defaultdict
from contextlib import asynccontextmanager, suppress
from pathlib import Path

from bot.sandbox.reading import buttons_of, text_of
from graphs.settings.search import DOCUMENTS
from tests.bot.graphs.test_files_to_send import files_in
from tests.bot.graphs.test_rows import GRID, form, questions
from tests.bot.office import open_office
from tests.bot.turns.helpdesk import desk
from tests.bot.turns.helpdesk.test_report import add_question, report
from tests.bot.worker import FOOTNOTE, environment
from tests.graphs.rows.clerk import Clerk
from tests.graphs.tools.tables.asking import workbook
from tests.servers.model import Call

WARM_UP, USUAL, LARGE = 1, 10, 100
WORDS = [f"{a}{b}{c}" for a in "bdfklmnprst" for b in ("al", "en", "or", "um") for c in "aeiouy"]
COMPARE = Call("compare_versions", question="What is new?", old="v1.txt", new="v2.txt")
results = defaultdict(dict)  # by feature and scale: CPU-seconds, and the loop's longest stretch


def cpu_seconds():
    """Of this process and all below it."""
    stats = {}
    for path in Path("/proc").glob("[0-9]*/stat"):
        with suppress(OSError):
            stats[path.parent.name] = path.read_text().rpartition(")")[2].split()
    family = [str(os.getpid())]
    for parent in family:
        family += [pid for pid, fields in stats.items() if fields[1] == parent]
    return sum(int(n) for pid in family for n in stats[pid][11:15]) / os.sysconf("SC_CLK_TCK")


@asynccontextmanager
async def timed(feature, scale):
    stretches = [0]

    async def beat():
        while True:
            before = time.thread_time()
            await asyncio.sleep(0.01)
            stretches.append(time.thread_time() - before)

    started, beating = cpu_seconds(), asyncio.create_task(beat())
    yield
    await asyncio.sleep(0.02)  # for the last beat
    beating.cancel()
    results[feature][scale] = cpu_seconds() - started, max(stretches)


def sentences(count, seed):
    pick = random.Random(seed).choices
    return [f"{' '.join(pick(WORDS, k=14)).capitalize()}." for _ in range(count)]


def write_documents(folder, scale):
    (folder / "vendors").mkdir(parents=True)
    for n in range(10 * scale):
        text = "\n\n".join([f"# Vault{n}", f"The code of vault{n} is {n}7.", *sentences(30, n)])
        (folder / f"vault{n}.md").write_text(text)
    for n in range(scale):
        facts = f"The fee of firm{n} is {n}50. The notice of firm{n} is 30 days."
        (folder / "vendors" / f"firm{n}.md").write_text(f"# firm{n}\n\n{facts}")
    (folder / "travel.md").write_text(f"# Travel policy\n\n{desk.OLD}")
    old = [f"{n}. {text}" for n, text in enumerate(sentences(20 * scale, 0), 1)]
    new = [text if n % 10 else f"{text} It is void." for n, text in enumerate(old)]
    (folder / "v1.txt").write_text("\n\n".join(old))
    (folder / "v2.txt").write_text("\n\n".join(new))


def comparing(request):
    return {"points": []} if request.schema == "Points" else COMPARE


def long_answer(scale):
    rows = "".join(f"\n| Row {n} | {n},000 |" for n in range(4 * scale))
    return "\n\n".join([*sentences(4 * scale, 1), f"| Item | Sum |\n|---|---|{rows}"])


async def answered(office, text, expected, under=None, **details):
    """Ask, approve any card, and wait until all is posted."""
    reply = await office.reply_to(await office.mention(text, under, **details), 300)
    if "Approve" in buttons_of(reply):
        await office.slack.click(reply, "Approve")
        reply = await office.reply_to(reply, 300)
    await office.idle()
    assert expected in text_of(reply), text_of(reply)
    return reply


async def in_slack(office, scale):
    model = office.model
    await office.start()
    async with timed("Sync a folder (100 documents)", scale):
        await office.bot.engine.context.library.documents.sync(DOCUMENTS)
    model.respond = desk.clerk
    async with timed("Search it", scale):
        model.script(Call("search", query="meal allowance"))
        await answered(office, "Look it up", "40 euros")
    async with timed("A question, with the first search", scale):
        await answered(office, desk.MEALS, "40 euros")
    async with timed("A help-channel question", scale):
        assert "40 euros" in text_of(await desk.answer_to(office, desk.MEALS))
        await office.idle()

    rows = ([n, WORDS[n % 9], WORDS[n % 99], n % 7, n / 4] for n in range(500 * scale))
    book = [("sales.xlsx", workbook([["Order", "Region", "Item", "Units", "Amount"], *rows]))]
    async with timed("Attach a workbook (5,000 rows)", scale):
        kept = await answered(office, "Keep this", "You said", files=book)
    async with timed("Query it", scale):
        model.script(Call("query_table", sql="SELECT Region, sum(Amount) FROM sales GROUP BY 1"))
        await answered(office, "Total by region", "GROUP BY", kept)

    model.respond, blank = Clerk(), form(questions(3 * scale))
    async with timed("Fill a questionnaire (30 rows)", scale):
        await answered(office, "Fill this in", f"{3 * scale} answered", files=blank)
    model.respond = Clerk(GRID)
    async with timed("A grid (10 documents)", scale):
        await answered(office, "Make a grid", f"{2 * scale} answered")
    model.respond = comparing
    async with timed("Compare two versions (200 clauses)", scale):
        await answered(office, "How do they differ", f"{2 * scale} differences")

    model.respond = desk.clerk
    async with timed("A long answer (40 paragraphs, 40 rows)", scale):
        model.script(long_answer(scale))
        long = await answered(office, "Write it up", "")
    async with timed("Export it to Word", scale):
        await answered(office, "Send that as a Word file", "", long)
        await files_in(office, long)

    first = await office.ask("Hello")
    await office.reply_to(secret := await office.mention("Pineapple", first))
    for n in range(scale):
        async with timed("A follow-up (after 10 turns)", scale):
            await answered(office, f"Remark {n}", "You said", first)
    async with timed("Delete an early message there", scale):
        await office.slack.delete(secret)
        await office.idle()

    for n in range(10 * scale):
        await add_question(office, time.time() - 60 * n, theme=WORDS[n % 30], summary=f"Q{n}?")
    async with timed("The report (100 questions)", scale):
        assert "questions" in text_of(await report(office))


async def in_terminal(office, folder, scale):
    settings = office.settings | {"data_dir": folder / "terminal"}

    async def run(feature, expected, *arguments):
        async with timed(f"Terminal: {feature}", scale):
            process = await asyncio.create_subprocess_exec(
                *FOOTNOTE, *arguments, env=environment(settings), cwd=folder, stdout=-1, stderr=-2
            )
            printed = (await process.communicate())[0].decode()
        assert process.returncode == 0 and expected in printed, printed

    await run("index", "", "index")
    await run("search", "40 euros", "search", "meal allowance")
    office.model.respond = Clerk()
    (folder / "form.xlsx").write_bytes(form(questions(3 * scale))[0][1])
    await run("fill", f"{3 * scale} answered", "fill", "form.xlsx", "--output", "filled.xlsx")
    office.model.respond = Clerk(GRID)
    await run("a grid", f"{2 * scale} answered", "ask", "Make a grid")
    office.model.respond = comparing
    await run("compare, with a Word file", ".docx", "ask", "How do they differ")
    office.model.respond = desk.clerk
    await run("a question", "40 euros", "ask", desk.MEALS)


async def measure(folder, scale):
    write_documents(folder / "docs", scale)
    sources = {"docs_dir": folder / "docs", "embedding_model": "none", "search_provider": "docs"}
    async with open_office(folder, help_channels=f"{desk.HELP}:UALICE", **sources) as office:
        office.slack.add_channel(desk.HELP)
        await in_slack(office, scale)
        await office.stop()
        if scale != WARM_UP and "slack" not in sys.argv:
            await in_terminal(office, folder, scale)


async def main():
    for scale in (WARM_UP, USUAL, LARGE):
        with tempfile.TemporaryDirectory() as name:
            await measure(Path(name), scale)
    print("| Feature (usual size) | CPU, s | Ten times | Loop, s |\n|---|---|---|---|")
    for feature, by_scale in results.items():
        (usual, _), (large, loop) = by_scale[USUAL], by_scale[LARGE]
        print(f"| {feature} | {usual:.2f} | {large:.2f} | {loop:.2f} |")


if __name__ == "__main__":
    asyncio.run(main())
