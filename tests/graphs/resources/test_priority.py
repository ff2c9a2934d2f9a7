import asyncio
import math
import random

from graphs.resources.priority import Slots, background, foreground, is_background, patience


class Desk:
    """Work that holds a place until it is let go."""

    def __init__(self, slots):
        self.slots, self.inside, self.tasks = slots, [], {}

    async def enter(self, *names):
        for name in names:
            with background() if name.startswith("job") else foreground():
                self.tasks[name] = asyncio.create_task(self._work(name))
        await asyncio.sleep(0)

    async def leave(self, *names):
        for name in names:
            self.tasks[name].cancel()
        await asyncio.wait([self.tasks.pop(name) for name in names])
        await asyncio.sleep(0)

    async def _work(self, name):
        async with self.slots.hold():
            self.inside.append(name)
            try:
                await asyncio.Future()
            finally:
                self.inside.remove(name)


async def test_tasks_and_threads_inherit_the_priority():
    with background() as priority:
        assert await asyncio.create_task(asyncio.to_thread(is_background))
        assert patience(5) is None
        priority.is_background = False
        assert patience(5) == 5
    assert not is_background()


async def test_people_pass_waiting_background_work():
    desk = Desk(Slots(3, share=2))
    await desk.enter("job1", "job2", "job3", "ann", "bob")
    assert desk.inside == ["job1", "job2", "ann"]
    await desk.leave("job1")
    assert desk.inside == ["job2", "ann", "bob"]
    await desk.leave("ann", "bob")
    assert desk.inside == ["job2", "job3"]
    await desk.leave(*desk.tasks)


async def test_background_work_shrinks_to_one_place_among_people():
    desk = Desk(Slots(math.inf, share=2))
    await desk.enter("ann", "bob", "cy", "job1", "job2")
    assert desk.inside == ["ann", "bob", "cy", "job1"]
    await desk.leave(*desk.tasks)


async def test_no_order_of_cancellations_loses_a_place():
    dice, desk = random.Random(1), Desk(Slots(4, share=2))
    for number in range(200):
        await desk.enter(f"{dice.choice(['job', 'person'])}{number}")
        if len(desk.tasks) > 8:
            await desk.leave(*dice.sample(list(desk.tasks), 5))
        assert 0 < len(desk.inside) <= 4
        assert sum(name.startswith("job") for name in desk.inside) <= 2
    await desk.leave(*desk.tasks)
    await desk.enter(*"abcde")
    assert desk.inside == list("abcd")
    await desk.leave(*desk.tasks)
