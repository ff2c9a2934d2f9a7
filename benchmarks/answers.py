"""Whole answers, asked by mention in the local Slack, with their calls, prompt tokens and marks.

    python -m benchmarks.answers QUESTIONS.jsonl FOLDER --output ANSWERS.jsonl [--data-dir DATA]

Each line has a `question`, and its other fields are copied to the output, to label it by. All are
asked at once, each in its own thread, of the model that the settings name. FOLDER is the only
source, and `--data-dir` keeps its index for another run.
"""

import argparse
import asyncio
import json
import tempfile
from pathlib import Path
from statistics import mean

from bot.app import serve
from bot.sandbox.reading import text_of
from bot.sandbox.server import LocalSlack
from bot.settings import load_settings
from bot.slack.manifest import required_scopes
from tests.bot.office import Office


def watch_endings(ledger):
    """Return each turn's ending and meter, by its message's `ts`. The ledger keeps only totals."""
    ended, end = {}, ledger.end

    async def noting(turn, ending, meter, *more, **options):
        ended[turn.at] = ending, meter
        return await end(turn, ending, meter, *more, **options)

    object.__setattr__(ledger, "end", noting)
    return ended


async def ask(office, case, ended):
    question = await office.mention(case["question"])
    while not office.replies(question):  # noqa: ASYNC110
        await asyncio.sleep(1)
    ending, meter = ended[question["ts"]]
    posted = "\n".join(map(text_of, office.replies(question)))
    return case | {
        "posted": posted,
        "outcome": ending.answer.outcome if ending.answer else "none",
        "marks": posted.count("⚠"),
        "calls": meter.model_calls,
        "prompt_tokens": meter.input_tokens,
    }


async def measure(cases, folder, data_dir, output):
    rows = []
    async with LocalSlack(scopes=required_scopes(), rate_limits=False) as slack:
        settings = load_settings(
            slack_bot_token=slack.bot_token,
            slack_app_token=slack.app_token,
            slack_api_url=slack.api_url,
            port=0,
            data_dir=data_dir,
            docs_dir=folder,
            search_provider="docs",
            max_running_turns=len(cases),
        )
        office = Office(slack, None, None, {})
        async with serve(settings) as office.bot:
            index = office.bot.engine.context.library.documents
            await index.sync("documents")
            await index.embed()
            ended = watch_endings(office.bot.ledger)
            for answered in asyncio.as_completed([ask(office, case, ended) for case in cases]):
                rows.append(await answered)
                print(json.dumps(rows[-1], ensure_ascii=False), file=output, flush=True)
    calls, tokens = (mean(row[name] for row in rows) for name in ("calls", "prompt_tokens"))
    print(f"{len(rows)} questions: {calls:.2f} calls and {tokens:,.0f} prompt tokens on average.")
    print(f"{sum(row['marks'] > 0 for row in rows)} answers have a mark.")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("questions", type=Path)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--output", type=Path, required=True)
    parser.add_argument("--data-dir", type=Path)
    options = parser.parse_args()
    lines = options.questions.read_text("utf-8").splitlines()
    with tempfile.TemporaryDirectory() as scratch, options.output.open("w") as file:
        data = options.data_dir or Path(scratch)
        asyncio.run(measure(list(map(json.loads, lines)), options.folder, data, file))
