"""People use the bot while workers are killed and Slack misbehaves, and answers are counted."""

import asyncio
import random
import re
from collections import Counter
from contextlib import AsyncExitStack, suppress
from dataclasses import dataclass, field
from itertools import cycle

from bot.sandbox.reading import buttons_of, text_of
from bot.sandbox.wire import ApiError
from tests.bot.office import colleague
from tests.bot.worker import ForkedWorker
from tests.servers.model import Call, Slow

SLACK_FAULTS = [
    {"status": 429, "retry_after": 1},
    {"status": 503, "times": 2},
    {"drop_after_accepting": True},
    {"error": "internal_error"},
]
SETTINGS = {
    "approve_tools": "multiply",
    "embedding_model": "none",
    "daily_person_model_calls": 10**6,
    "daily_person_tokens": 10**9,
    "daily_tokens": 10**9,
}
PATIENCE_SECONDS = 90
KILLS_A_CHANNEL = 10  # the local Slack reads a whole channel to find a thread


@dataclass
class Errand:
    """One person's request, from the question through every click to the answer."""

    office: object
    number: int  # tells its answer from all others
    channel: str
    expected: list = field(default_factory=list)  # a thread, and words that it must show once
    approvals: set = field(default_factory=set)  # the cards that were approved
    is_done: bool = False

    async def tool(self):
        asked = await self._mention(f"Add {self.number} and 7")
        await self._expect(asked, f"The tool said: {self.number + 7}")

    async def research(self):
        await self._expect(await self._mention("How many inhabitants has Oslo?"), "717,710")

    async def approval(self):
        await self._approve(await self._mention(f"Multiply {self.number} and 7"))

    async def fork(self):
        """From an approval, so that the copy has to run."""
        asked = await self._mention(f"Multiply {self.number} and 7")
        await _until(lambda: self.office.replies(asked))
        await self.office.mention("fork", asked)
        await self._expect(asked, "forked this into")
        await self._approve((await _until(self.branches))[0])

    def branches(self):
        openings = (m for m in self.office.slack.messages(self.channel) if "bot_id" in m)
        return [
            m
            for m in openings
            if m.get("thread_ts", m["ts"]) == m["ts"] and f"Multiply {self.number} " in text_of(m)
        ]

    def showing(self, thread, words):
        return [reply for reply in self.office.replies(thread) if words in text_of(reply)]

    async def run(self, kind):
        with suppress(TimeoutError):
            await getattr(self, kind)()
            self.is_done = True

    async def _mention(self, text):
        return await self.office.mention(text, channel=self.channel)

    async def _expect(self, thread, words):
        self.expected.append((thread, words))
        await _until(lambda: self.showing(thread, words))

    async def _approve(self, thread):
        """Click again if a click was not acked, and approve again if a kill made the bot ask."""
        words, acked = f"The tool said: {self.number * 7}", set()
        self.expected.append((thread, words))

        def next_move():
            cards = [m for m in self.office.replies(thread) if "Approve" in buttons_of(m)]
            return self.showing(thread, words) or [m for m in cards if m["ts"] not in acked]

        while "Approve" in buttons_of(message := (await _until(next_move))[0]):
            self.approvals.add(message["ts"])
            with suppress(ApiError):
                await self.office.slack.click(message, "Approve")
                acked.add(message["ts"])


async def run_chaos(office, folder, *, kills, workers=1, seed=0):
    """Returns how many requests were asked, lost, doubled and stuck."""
    chance, slack, products = random.Random(seed), office.slack, folder / "products"
    office.model.respond = lambda request: Slow(_respond(request), chance.uniform(0, 0.3))
    kinds, errands, tasks = cycle(["fork", "research", "approval", "tool"]), [], []
    async with AsyncExitStack() as stack:
        fleet = [
            ForkedWorker(office.settings | SETTINGS, folder / f"worker{n}.log", products)
            for n in range(workers)
        ]
        await asyncio.gather(*map(stack.enter_async_context, fleet))
        for number in range(kills):
            channel = f"C{number // KILLS_A_CHANNEL}"
            if number % KILLS_A_CHANNEL == 0:
                slack.add_channel(channel)
            slack.fail(
                chance.choice(["chat.postMessage", "chat.update"]), **chance.choice(SLACK_FAULTS)
            )
            for _ in range(2):
                errands.append(Errand(office, len(errands) + 2, channel))
                tasks.append(asyncio.create_task(errands[-1].run(next(kinds))))
            await asyncio.sleep(chance.uniform(0, 1))
            victim = chance.choice(fleet)
            await victim.kill()
            await victim.start()
            # Five crashes give a turn up, by design, so each meets at most four.
            await asyncio.gather(*tasks[-8:-6])
        slack.recover()
        await asyncio.gather(*tasks)
        stuck = 0
        for errand in errands:
            stuck += sum([not await _answers_again(office, t) for t, _ in errand.expected])
        with suppress(TimeoutError):
            await _until(lambda: not _stop_buttons(slack, errands), seconds=15)

    lines = products.read_text().splitlines() if products.exists() else []
    runs = Counter(int(float(line.split()[0])) for line in lines if line.split()[1] != "+")
    return {
        "asked": len(errands),
        "lost": sum(not errand.is_done for errand in errands),
        "doubled": sum(_is_doubled(errand, runs[errand.number]) for errand in errands),
        "stuck": stuck + _stop_buttons(slack, errands),
    }


def _respond(request):
    if request.last_role != "tool" and (terms := re.search(r"Add (\d+) and (\d+)", request.last)):
        return Call("add", a=int(terms[1]), b=int(terms[2]))
    return colleague(request)


def _is_doubled(errand, runs):
    """A second answer, a second branch, or more runs of the tool than approvals."""
    is_repeated = any(len(errand.showing(*expected)) > 1 for expected in errand.expected)
    return is_repeated or len(errand.branches()) > 1 or runs > len(errand.approvals)


async def _answers_again(office, thread):
    probe = await office.mention("1+1", thread)
    try:
        return "**2**" in text_of((await _until(lambda: office.replies(probe)))[0])
    except TimeoutError:
        return False


def _stop_buttons(slack, errands):
    channels = {errand.channel for errand in errands}
    return sum("Stop" in buttons_of(m) for channel in channels for m in slack.messages(channel))


async def _until(found, seconds=PATIENCE_SECONDS):
    """Looks less often than `LocalSlack.until`, which would take a core from the workers."""
    async with asyncio.timeout(seconds):
        while not (result := found()):  # noqa: ASYNC110
            await asyncio.sleep(0.05)
    return result
