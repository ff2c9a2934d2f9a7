"""Asks questions while workers are killed and Slack misbehaves, then counts the answers."""

import asyncio
import random
import re
from contextlib import AsyncExitStack, suppress

from bot.sandbox.reading import buttons_of, text_of
from tests.bot.office import colleague
from tests.bot.worker import Worker
from tests.servers.model import Slow

SLACK_FAULTS = [
    {"status": 429, "retry_after": 1},
    {"status": 503, "times": 2},
    {"drop_after_accepting": True},
    {"error": "internal_error"},
]


async def run_chaos(office, folder, *, kills, workers=1, seed=0):
    """Returns how many requests were asked, lost, doubled and stuck."""
    chance, slack, asked = random.Random(seed), office.slack, []
    office.model.respond = lambda request: Slow(colleague(request), chance.uniform(0, 0.5))
    async with AsyncExitStack() as stack:
        fleet = [Worker(office.settings, folder / f"worker{n}.log") for n in range(workers)]
        await asyncio.gather(*map(stack.enter_async_context, fleet))
        for number in range(kills):
            slack.fail(
                chance.choice(["chat.postMessage", "chat.update"]), **chance.choice(SLACK_FAULTS)
            )
            for text, expected in [
                (f"Multiply {number + 2} and 7", f"The tool said: {(number + 2) * 7}"),
                ("How many inhabitants has Oslo?", "717,710"),
            ]:
                asked.append((await office.mention(text), expected))
            await asyncio.sleep(chance.uniform(0, 1.5))
            victim = chance.choice(fleet)
            await victim.kill()
            await victim.start()
            # Five crashes give a turn up, by design, so each meets at most three.
            await _settled(office, [message for message, _ in asked[:-4]])
        slack.recover()
        await _settled(office, [message for message, _ in asked])
        probes = [await office.mention("1+1", message) for message, _ in asked]
        await _settled(office, probes)
        await asyncio.sleep(1)

    answers = [[text_of(reply) for reply in office.replies(message)] for message, _ in asked]
    found = [
        sum(expected in text for text in texts)
        for texts, (_, expected) in zip(answers, asked, strict=True)
    ]
    return {
        "asked": len(asked),
        "lost": found.count(0),
        "doubled": sum(len(texts) > 2 for texts in answers),
        "stuck": sum(not any(re.search(r"\*\*2\*\*", text) for text in texts) for texts in answers)
        + sum("Stop" in buttons_of(message) for message in slack.messages()),
    }


async def _settled(office, messages):
    with suppress(TimeoutError, AssertionError):
        await office.slack.until(lambda: all(map(office.replies, messages)), timeout=90)
