"""Stores an installation with one of everything in it, for later versions to open and finish.

    python -m tests.bot.turns.store_installation format-N [postgres]

Run it on the release whose format it is. It never replaces an archive.
"""

import asyncio
import json
import re
import subprocess
import sys
import tempfile
import zipfile
from contextlib import ExitStack
from dataclasses import asdict
from pathlib import Path

from bot.sandbox.reading import buttons_of, text_of
from tests.bot.coach.test_conversations import REQUEST
from tests.bot.graphs.test_tables import SALES, SQL, workbook
from tests.bot.listeners.test_history import fork
from tests.bot.office import open_office
from tests.bot.slack.channels.company import DECISION, write
from tests.bot.turns.installation import (
    FACTS,
    MUDDLED,
    QUESTION,
    STORED,
    furnish,
    respond,
    settings_in,
)
from tests.bot.worker import Worker
from tests.graphs.coach.exports import export
from tests.graphs.reading.pictures import screenshot
from tests.graphs.research.script import step_of
from tests.servers.model import Call, Hold
from tests.servers.postgres import Postgres, programs

DOCUMENTS = {
    "visitors.md": "# Visitors\n\nVisitors collect a badge at the north gate.",
    "cars.md": "# Cars\n\nParking is free on level 3.",
}
CLAIM = "Oslo has 900,000 inhabitants."
CHECK = ("judge", "revise", "rejudge", "check")
RESEARCH = ("plan", "search", "reflect", "write", *CHECK)


async def step_to(office, card, node):
    while card["text"] != f"Next: {node}":
        card = await office.press(card, "Continue")
    return card


async def stepped(office, question, node):
    return await step_to(office, await office.ask(question, await office.ask("step on")), node)


async def check_this(office, claim):
    last = office.thread(claim)[-1]
    await office.slack.shortcut("check_this", claim)
    return await office.reply_to(await office.reply_to(last))


async def watch(office, subject):
    command = office.slack.command("/footnote", f"watch daily {subject}")
    return await office.reply_to(await office.new_thread(command))


async def with_no_model(office):
    return {
        "quotes": await office.ask(QUESTION),
        "quoting: quote": await stepped(office, QUESTION, "research/quote"),
    }


async def at_limits(office):
    office.model.script(*(Call("add", a=n, b=1) for n in range(2)))
    return {"cap": await office.ask("count"), "cap in research": await office.ask(QUESTION)}


async def finished(office):
    office.slack.add_channel("CLAUNCH")
    write(office.slack, "CLAUNCH", DECISION, days_ago=2)
    lease = ("lease.txt", b"The lease runs for nine years. Pets are allowed.")
    named = {
        "research": await office.ask(QUESTION),
        "corrected research": await office.reply_to(await office.research(MUDDLED)),
        "check this": await check_this(office, await office.say(CLAIM, user="UBOB")),
        "sources": await office.ask("Muddle Oslo capital"),
        "document": await office.ask("Cite nine", files=[lease]),
        "image": await office.ask("Cite gateway", files=[("image.png", screenshot())]),
        "channel": await office.ask("Read <#CLAUNCH|>"),
        "docs": await office.ask("Search badge"),
        "watch": await watch(office, "When does the Tromso ferry sail?"),
        "digest": await watch(office, "<#CLAUNCH|launch>"),
        "channel memory": await office.ask(f"Remember {FACTS[0]}"),
        "dm memory": await office.dm(f"Remember {FACTS[1]}"),
        "csv": await office.ask(f"Query {SQL}", files=[("sales.csv", SALES)]),
    }
    named["xlsx"] = await office.ask(
        "Query SELECT sum(Amount) - min(Target) FROM sales NATURAL JOIN plan_targets",
        await office.reply_to(named["csv"]),  # its chart
        files=[("plan.xlsx", workbook())],
    )
    named["fork"] = await office.reply_to(
        await fork(office, named["research"], "research/search", Passage="Oslo has 12 inhabitants.")
    )
    assert "36 runs" in text_of(await office.dm("", files=[("activities.csv", export())]))
    return named


async def paused(office):
    named = {
        "approval": await office.ask("Multiply 2 and 3"),
        "deep plan": await office.reply_to(await office.research(f"deep {QUESTION}")),
        "coach plan": await office.dm(REQUEST),
    }
    branch = await office.new_thread(office.say("fork", named["approval"]))
    named["forked approval"] = await office.reply_to(branch)

    plan = await office.reply_to(await office.research(f"deep {QUESTION}"))
    office.model.script({"sufficient": False, "gap": "Its ports", "queries": ["western port"]})
    named["search more"] = await office.press(plan, "Approve")

    form = await office.open(on := await office.ask("step on"), "Breakpoints")
    await office.slack.submit(form, {"before": ["research/check"], "after": ["research/plan"]})
    named["breakpoints"] = await office.ask(MUDDLED, await office.reply_to(on))

    for node in ("judge", "check"):
        claim = await office.say(CLAIM, user="UBOB")
        await office.ask("step on", claim)
        card = await check_this(office, claim)
        named[f"checking this: {node}"] = await step_to(office, card, f"fact_check/{node}")

    questions = dict.fromkeys(("act", *CHECK), "Muddle Oslo capital")
    questions |= dict.fromkeys(("research", *(f"research/{n}" for n in RESEARCH)), MUDDLED)
    cards = await asyncio.gather(*(stepped(office, q, node) for node, q in questions.items()))
    return named | {f"step: {node}": card for node, card in zip(questions, cards, strict=True)}


async def killed(office, approval, log):
    writing = Hold()
    office.model.respond = lambda r: writing if step_of(r) == "write" else respond(r)
    async with Worker(office.settings, log):
        await office.mention("hello", approval, user="UBOB")
        await office.whisper("waits", "UBOB")
        opening = await office.research("quick When was Bergen founded?")
        await writing.reached.wait()
        await office.mention("6*7", opening)
        await office.mention("hello", opening, user="UBOB")
        await office.stop_button(opening)
    return {"killed": opening}


async def store(folder, log, **storage):
    (folder / "docs").mkdir()
    for name, text in DOCUMENTS.items():
        (folder / "docs" / name).write_text(text)
    async with open_office(folder, **settings_in(folder), **storage) as office:
        furnish(office)
        usual, named = office.settings, {}
        for make, settings in [
            (with_no_model, {"llm_provider": "none"}),
            (at_limits, {"turn_max_model_calls": 2}),
            (finished, {}),
            (paused, {"research_deep_rounds": 1}),
        ]:
            office.settings = usual | settings
            await office.start()
            named |= await make(office)
            await office.idle()
            await office.stop()
        office.settings = usual
        named |= await killed(office, named["approval"], log)
        store_slack(office.slack.workspace, named, folder)
    for name, message in named.items():
        print(f"{name}: {message['text'][:70]!r} {buttons_of(message)}")


def store_slack(workspace, named, folder):
    (folder / "uploads").mkdir()
    for id, content in workspace.contents.items():
        (folder / "uploads" / id).write_bytes(content)
    saved = {
        "url": workspace.url,
        "channels": [asdict(channel) for channel in workspace.channels.values()],
        "messages": [each for held in workspace.messages.values() for each in held.values()],
        "files": workspace.files,
        "named": {name: [message["channel"], message["ts"]] for name, message in named.items()},
    }
    (folder / "slack.json").write_text(json.dumps(saved))


def dump(url):
    """Plain SQL, without psql's own commands or a setting that Postgres 15 lacks."""
    options = ["--no-owner", "--no-privileges", "--rows-per-insert=200"]
    sql = subprocess.check_output([programs() / "pg_dump", *options, url])
    return re.sub(rb"(?m)^(\\(un)?restrict |SET transaction_timeout ).*\n", b"", sql)


def main(name, database="sqlite"):
    archive = STORED / (f"{name}-postgres.zip" if database == "postgres" else f"{name}.zip")
    if archive.exists():
        sys.exit(f"{archive.name} is what a release stored, and is never made again.")
    with ExitStack() as stack:
        temporary = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        (folder := temporary / "installation").mkdir()
        if database == "postgres":
            url = stack.enter_context(Postgres()).new_database()
            asyncio.run(store(folder, temporary / "log", database_url=url))
            (folder / "postgres.sql").write_bytes(dump(url))
        else:
            asyncio.run(store(folder, temporary / "log"))
        with zipfile.ZipFile(archive, "x", zipfile.ZIP_LZMA) as zipped:
            for path in sorted(folder.rglob("*")):  # with the write-ahead logs that the kill left
                if path.is_file() and not path.name.endswith((".lock", "-shm")):
                    zipped.write(path, path.relative_to(folder))


if __name__ == "__main__":
    main(*sys.argv[1:])
