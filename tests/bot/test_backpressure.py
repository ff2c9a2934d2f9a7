import asyncio
from contextlib import ExitStack

from bot.backpressure import BATCH, CROWD, Backpressure


async def rounds(count):
    for _ in range(count):
        await asyncio.sleep(0)


async def test_no_turn_starts_until_a_crowd_of_arrivals_is_stored():
    backpressure = Backpressure()
    with ExitStack() as arrivals:
        for _ in range(CROWD + 1):
            arrivals.enter_context(backpressure.arrival())
        starting = asyncio.create_task(backpressure.admit())
        await rounds(10)
        assert not starting.done()
    await asyncio.wait_for(starting, 1)


async def test_turns_start_in_batches():
    backpressure = Backpressure()
    starting = [asyncio.create_task(backpressure.admit()) for _ in range(3 * BATCH)]
    await rounds(2)
    assert sum(task.done() for task in starting) == BATCH
    await asyncio.wait_for(asyncio.gather(*starting), 1)
