"""A help channel in the local Slack, with the model that the settings name.

    python -m benchmarks.help_desk HANDBOOK

It posts all of help_desk.yml's messages at once, over a copy of the sample handbook. Then an answer
is corrected, two pages are edited and a remembered fact is changed. It prints all that the bot
posts, since a pattern cannot tell that an answer is right, and then the counts.
"""

import argparse
import asyncio
import re
import shutil
import tempfile
import time
from collections import Counter
from pathlib import Path

import yaml

from bot.app import serve
from bot.sandbox.reading import buttons_of, text_of
from bot.sandbox.server import LocalSlack
from bot.settings import load_settings
from bot.slack.manifest import required_scopes
from bot.turns.helpdesk.rechecks import start_rechecks
from tests.bot.office import Office
from tests.bot.slack.channels.company import add_people
from tests.bot.turns.helpdesk.desk import HELP, correct, dms, post

CASES = yaml.safe_load(Path(__file__).with_suffix(".yml").read_text("utf-8"))
KINDS = ("answerable", "unanswerable", "outdated", "other")


def show(label, *messages):
    print(f"\n## {label}", *map(text_of, messages), sep="\n", flush=True)


async def replies_to(office, message):
    """Wait until the thread has no more work, and return what the bot has said in it."""
    ts, work = message.get("thread_ts", message["ts"]), office.bot.ledger.threads_with_work
    while any(thread.endswith(ts) for thread in await work(float("inf"))):  # noqa: ASYNC110
        await asyncio.sleep(3)
    return office.replies(message)


async def ask(office, kind, case, counts):
    replies = await replies_to(office, await post(office, case["text"]))
    result = "called an owner" if replies else "silent"
    if replies and "That solved it" in buttons_of(replies[-1]):
        is_right = "right" in case and re.search(case["right"], text_of(replies[0]), re.IGNORECASE)
        result = "answered" if is_right else "answered unexpectedly"
    counts[kind, result] += 1
    show(f"{kind}, {result}: {case['text']}", *replies)
    return replies


async def correct_an_answer(office, asking, counts):
    case = CASES["correction"]
    for answered in asyncio.as_completed(asking):
        if (replies := await answered) and case["wrong"] in text_of(replies[0]):
            break
    await correct(office, replies[-1], case["text"])
    await replies_to(office, replies[-1])
    show("the card", *(cards := [each for each in dms(office) if "Edit" in buttons_of(each)]))
    for card in cards:
        await office.slack.click(card, "Approve")
    await asyncio.sleep(3)
    asked = {
        "dm": await post(office, case["dm"], "UCAROL", "DCAROL"),
        "channel": await office.mention(case["channel"], user="UCAROL"),
        "research": await office.research(case["research"], user="UCAROL"),
        "guest": await post(office, case["guest"], "UGUEST", "DGUEST"),
    }
    for place, message in asked.items():
        show(f"after the correction, {place}", *(said := await replies_to(office, message)))
        is_told = any(case["right"] in text_of(each) for each in said)
        counts[place, "has the correction" if is_told else "does not have it"] += 1


async def edit_pages(office, asking, folder):
    await asyncio.gather(*asking)
    for name, (old, new) in CASES["edits"].items():
        (folder / name).write_text((folder / name).read_text("utf-8").replace(old, new), "utf-8")
    await office.bot.engine.context.library.documents.sync("documents")
    await start_rechecks(office.bot, time.time())


async def change_a_fact(office):
    for text in CASES["facts"]:
        show(text, *await replies_to(office, await post(office, text, "UBOB", "DBOB")))


async def show_the_rest(office):
    """Print the answers that were found to be out of date, the memory and the owner's side."""
    slack = office.slack
    await start_rechecks(office.bot, time.time())
    for message in slack.messages(HELP):
        if "bot_id" not in message and (await replies_to(office, message))[1:]:
            show("an old answer", *office.thread(message))
    await slack.command("/footnote", "memory", user="UBOB", channel="DBOB")
    await slack.command("/footnote", "report", channel=HELP)
    show("the memory", await office.whisper("manager", "UBOB"))
    show("the owner", *dms(office), await office.whisper("Commonest themes"))


def copy_of(handbook, folder):
    for page in handbook.glob("*/*"):
        (folder / page.parent.name).mkdir(parents=True, exist_ok=True)
        shutil.copyfile(page, folder / page.relative_to(handbook))
    for name, text in CASES["pages"].items():
        (folder / name).write_text(text, "utf-8")
    return folder


async def measure(handbook, scratch):
    folder, counts = copy_of(handbook, scratch / "handbook"), Counter()
    async with LocalSlack(scopes=required_scopes(), rate_limits=False) as slack:
        add_people(slack)
        slack.workspace.add_user("UCAROL", "Carol")
        slack.workspace.direct("UCAROL")
        for channel in (HELP, "CGENERAL"):
            slack.add_channel(channel, members=("UALICE", "UBOB", "UCAROL"))
        settings = load_settings(
            slack_bot_token=slack.bot_token,
            slack_app_token=slack.app_token,
            slack_api_url=slack.api_url,
            port=0,
            data_dir=scratch / "data",
            docs_dir=folder,
            search_provider="docs",
            help_channels=f"{HELP}:UALICE",
        )
        office = Office(slack, None, None, {})
        async with serve(settings) as office.bot:
            await office.bot.engine.context.library.documents.sync("documents")
            await office.bot.engine.context.library.documents.embed()
            asking = [
                asyncio.create_task(ask(office, kind, case, counts))
                for kind in KINDS
                for case in CASES[kind]
            ]
            await asyncio.gather(
                correct_an_answer(office, asking, counts),
                edit_pages(office, asking, folder),
                change_a_fact(office),
            )
            await show_the_rest(office)
    print("", *(f"{kind}, {result}: {n}" for (kind, result), n in sorted(counts.items())), sep="\n")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("handbook", type=Path)
    with tempfile.TemporaryDirectory() as temporary:
        asyncio.run(measure(parser.parse_args().handbook, Path(temporary)))
