"""`footnote verify --judge`: many claims judged at once, with the results in their order."""

import asyncio
from collections.abc import Callable, Iterator
from concurrent.futures import Future
from threading import Semaphore, Thread

from bot.cli.terminal.output import wait_for_model
from bot.settings import Settings
from graphs.check.claims import ClaimWithPassages, verify
from graphs.errors import Failure
from graphs.models import Models
from graphs.models.profile import profile_of

AT_ONCE = 8

Result = dict[str, object]
Rows = Iterator[ClaimWithPassages | Result]


def judge_claims(rows: Rows, show: Callable[[Result], None], settings: Settings) -> None:
    """Call `show` with each row's result, in order. A row that is a result is passed on."""
    asyncio.run(_judge(rows, show, settings))


async def _judge(rows: Rows, show: Callable[[Result], None], settings: Settings) -> None:
    async with Models(settings, settings.models_dir) as models:
        await wait_for_model(models)
        if not models.available:
            raise Failure(f"--judge needs a model. {models.missing}")
        loop = asyncio.get_running_loop()
        slots = Semaphore(profile_of(models).calls_at_once or AT_ONCE)
        started: asyncio.Queue[Future[Result] | None] = asyncio.Queue()

        async def result_of(row: ClaimWithPassages | Result) -> Result:
            return row if isinstance(row, dict) else (await verify([row], models))[0]

        def read() -> None:
            try:
                for row in rows:
                    slots.acquire()
                    result = asyncio.run_coroutine_threadsafe(result_of(row), loop)
                    loop.call_soon_threadsafe(started.put_nowait, result)
            finally:
                loop.call_soon_threadsafe(started.put_nowait, None)

        # A daemon, so that Ctrl-C does not wait for a line of standard input.
        Thread(target=read, daemon=True).start()
        while result := await started.get():
            show(await asyncio.wrap_future(result))
            slots.release()
