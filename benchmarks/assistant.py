"""How well the configured model routes messages and solves word problems.

python -m benchmarks.assistant gsm8k.jsonl [--skip 20]

The routing set is model-labelled. `--skip` takes later problems, to check a change of prompt on
ones that it was not made for.
"""

import argparse
import asyncio
import json
import re
import statistics
import tempfile
import time
from pathlib import Path

from bot.engine import open_engine
from bot.settings import load_settings
from graphs.assistant.state import question
from graphs.context import Person, Place
from graphs.errors import Failure
from graphs.events import Answer
from graphs.timeline.breakpoints import Breakpoints

ROUTING = {
    "chat": [
        "Good morning!",
        "Thanks, that helped a lot.",
        "Who are you?",
        "Write a two-line poem about coffee.",
        "Translate 'see you tomorrow' into French.",
        "Ugh, long day.",
    ],
    "sum": [
        "Multiply 2 and 3",
        "What is a 15 percent tip on 84 dollars?",
        "Add 3 and 4, multiply the result by 2, divide by 5",
        "Split 1,260 euros between 7 people",
        "How many seconds are in 3 days?",
        "What do 14 boxes of 36 pens come to?",
        "Take 17 from 4837 times 2914",
    ],
    "research": [
        "What is the capital of Australia?",
        "Who wrote Middlemarch?",
        "Compare Postgres and MySQL for analytics.",
        "When did the Berlin Wall fall?",
        "How tall is Kilimanjaro?",
        "Find out what changed in the latest Python release.",
        "Wer hat den Buchdruck erfunden?",
    ],
}


async def route_of(engine, text):
    """The first step only: the run is paused before any tool."""
    stops = Breakpoints(before=("act", "research", "coach"))
    conversation = engine.conversation(text, Person(), Place(), breakpoints=stops)
    if isinstance(await conversation.ask(text, [question(text, text)]), Answer):
        return "chat"
    tool = (await conversation.messages())[-1].tool_calls[0]["name"]
    return "research" if tool in ("research", "search") else "chat" if tool == "coach" else "sum"


async def main(problems, folder):
    settings = load_settings(
        data_dir=folder, models_dir=load_settings().models_dir, search_provider="docs"
    )
    async with open_engine(settings) as engine:
        routed = 0
        for wanted, text in [(kind, text) for kind, texts in ROUTING.items() for text in texts]:
            found = await route_of(engine, text)
            routed += found == wanted
            print(f"{wanted:8} {found:8} {text}", flush=True)
        right, seconds = 0, []
        for number, problem in enumerate(problems):
            key, started = str(number), time.monotonic()
            try:
                answer = await engine.conversation(key, Person(), Place()).ask(
                    key, [question(key, problem["question"])]
                )
            except Failure as failure:
                answer = Answer(text=str(failure))
            seconds.append(time.monotonic() - started)
            text = getattr(answer, "text", "paused")
            expected = float(problem["answer"].rpartition("####")[2].replace(",", ""))
            last = re.findall(r"-?\d+(?:\.\d+)?", text.replace(",", ""))[-1:]
            right += (is_right := bool(last) and float(last[0]) == expected)
            print(
                f"{is_right!s:5} [{expected:g}] {text!r} {getattr(answer, 'calculations', '')}",
                flush=True,
            )
    print(f"routed {routed} of {sum(map(len, ROUTING.values()))}")
    print(f"solved {right} of {len(problems)}; median {statistics.median(seconds):.0f} s")


if __name__ == "__main__":
    parser = argparse.ArgumentParser()
    parser.add_argument("file")
    parser.add_argument("--skip", type=int, default=0)
    options = parser.parse_args()
    lines = Path(options.file).read_text("utf-8").splitlines()[options.skip :][:20]
    with tempfile.TemporaryDirectory() as folder:
        asyncio.run(main([json.loads(line) for line in lines], Path(folder)))
