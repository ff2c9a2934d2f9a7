"""Any sequence of ask, pause, stop, replay and fork."""

import asyncio
import random
from itertools import count

import pytest

from bot.engine import open_engine
from bot.settings import Settings
from graphs.assistant.conversation import PausedRun
from graphs.assistant.state import question
from graphs.context import Person, Place
from graphs.events import Decision
from graphs.timeline.breakpoints import Breakpoints
from graphs.timeline.checkpoints import backwards
from graphs.timeline.history import departure
from tests.bot.office import open_office

QUESTIONS = ["hello", "Multiply 2 and 3", "6*7", "When was Bergen founded?"]


@pytest.mark.parametrize("seed", range(5))
async def test_every_thread_stays_answerable_and_no_other_is_altered(seed, tmp_path):
    chance, keys, pauses = random.Random(seed), map(str, count()), {"first": None}
    async with (
        open_office(tmp_path, approve_tools="multiply") as office,
        open_engine(Settings(**office.settings)) as engine,
    ):

        def talk(thread, key="", stepped=False):
            stops = Breakpoints(everywhere=stepped)
            return engine.conversation(thread, Person(), Place(), ticket=key, breakpoints=stops)

        async def stored(thread):
            saved = backwards(engine.persistence.saver(), thread)
            return [(each.checkpoint["id"], len(each.pending_writes)) async for each in saved]

        async def act(thread, key):
            """Returns the thread that it wrote to, and the outcome."""
            conversation = talk(thread, key, stepped=chance.random() < 0.2)
            steps = [step async for step in conversation.history.steps()]
            action = (
                chance.choice(["ask", "stop", "fork", "replay", "retry", "decide"])
                if steps
                else "ask"
            )
            if action == "decide" and isinstance(waiting := pauses[thread], PausedRun):
                decision = Decision(choice=chance.choice(["approve", "reject"]), ticket=key)
                return thread, await conversation.decide(key, waiting, decision)
            if action in ("fork", "replay"):
                step, branch = chance.choice(steps), talk(key, key)
                fields = chance.choice([step.inputs, step.outputs]) if action == "fork" else []
                edits = {field.name: "Oslo" for field in fields[:1] if isinstance(field.value, str)}
                await branch.branch_from(thread, departure(step, edits))
                return key, await branch.resume(key)
            if action == "retry":
                return thread, await conversation.again(key)
            asking = asyncio.create_task(
                conversation.ask(key, [question(key, chance.choice(QUESTIONS))])
            )
            if action == "stop":
                for _ in range(chance.randrange(150)):
                    await asyncio.sleep(0)
                asking.cancel()
            await asyncio.wait([asking])
            return thread, None if asking.cancelled() else asking.result()

        for _ in range(14):
            before = {thread: await stored(thread) for thread in pauses}
            written, pauses[written] = await act(chance.choice(list(pauses)), next(keys))
            assert all([await stored(t) == was for t, was in before.items() if t != written])

        for thread in pauses:
            answer = await talk(thread).ask(
                key := next(keys), [question(key, "How many inhabitants has Oslo?")]
            )
            assert "717,710" in answer.text
        assert not office.model.refused
