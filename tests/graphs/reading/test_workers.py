import asyncio
import os
import signal
import sys
import threading
import time
from asyncio.subprocess import PIPE
from contextlib import ExitStack
from pathlib import Path

import pytest

from graphs.errors import Failure
from graphs.reading import workers
from graphs.reading.documents import read_document
from graphs.reading.workers import (
    OutOfMemory,
    Stopped,
    TimedOut,
    WorkerDied,
    in_worker,
    in_worker_sync,
)
from graphs.resources.priority import background


async def has_ended(pid):
    for _ in range(500):
        try:
            os.kill(pid, 0)
        except ProcessLookupError:
            return True
        await asyncio.sleep(0.02)
    return False


async def test_a_job_runs_in_another_process_and_its_errors_come_back():
    assert await in_worker(os.getpid) != os.getpid()
    with pytest.raises(Failure, match=r"empty\.txt has no text"):
        await in_worker(read_document, "empty.txt", b" ")
    with pytest.raises(ValueError, match="invalid literal"):
        await in_worker(int, "many")


async def test_a_job_that_raises_stop_iteration_does_not_hang():
    with pytest.raises(RuntimeError, match="StopIteration"):
        await asyncio.wait_for(in_worker(next, iter([])), 20)


async def test_cancelling_kills_the_worker():
    await in_worker(os.getpid)
    pid = await in_worker(os.getpid)
    job = asyncio.create_task(in_worker(time.sleep, 100))
    await asyncio.sleep(0.3)
    job.cancel()
    assert await has_ended(pid)


async def test_a_job_starts_again_when_its_worker_is_sent_sigterm(tmp_path):
    once = f"test -e {tmp_path}/sent || (touch {tmp_path}/sent; kill -TERM $PPID)"
    assert await in_worker(os.system, once) == 0
    with pytest.raises(WorkerDied, match="kept ending its process"):
        await in_worker(signal.raise_signal, signal.SIGTERM)


async def test_background_jobs_keep_no_person_waiting(monkeypatch):
    monkeypatch.setattr(workers, "SLOTS", 1)
    monkeypatch.setattr(workers, "MAX_JOBS", 1)
    with background():
        jobs = [asyncio.create_task(in_worker(time.sleep, 100)) for _ in range(5)]
    await asyncio.sleep(0.1)
    assert await asyncio.wait_for(in_worker(len, "a larger job" * 100), 20) == 1200
    for job in jobs:
        job.cancel()


async def test_a_deadline_a_memory_cap_and_a_crash_each_end_only_their_job(monkeypatch):
    monkeypatch.setattr(workers, "MEMORY_MB", 200)
    with pytest.raises(TimedOut, match=r"a\.pdf took more than 0\.1 seconds"):
        await in_worker(time.sleep, 100, seconds=0.1, name="a.pdf")
    with pytest.raises(OutOfMemory, match="more than 200 MB"):
        await in_worker(bytearray, 400_000_000)
    with pytest.raises(WorkerDied):
        await in_worker(os._exit, 1)
    assert await in_worker(abs, -2) == 2


async def test_a_worker_is_given_no_secrets(monkeypatch):
    monkeypatch.setenv("SLACK_BOT_TOKEN", "xoxb-secret")
    monkeypatch.setattr("graphs.reading.workers._idle", [])
    assert await in_worker(os.getenv, "SLACK_BOT_TOKEN") is None


def test_a_thread_can_stop_its_job():
    stop = threading.Event()
    threading.Timer(0.1, stop.set).start()
    with pytest.raises(Stopped):
        in_worker_sync(time.sleep, 100, stop=stop)


@pytest.mark.parametrize(
    ("large", "count"),
    [(workers.LARGE_BYTES + 1, workers.MAX_LARGE_JOBS), (300_000, workers.MAX_LIKE_JOBS)],
)
def test_slow_jobs_wait_for_each_other_while_a_small_one_passes(monkeypatch, large, count):
    monkeypatch.setattr(workers, "QUICK_SECONDS", 0)
    queue, stop = workers.Admission(), threading.Event()
    with ExitStack() as running:
        for _ in range(count):
            running.enter_context(queue.admit(large, stop))
        running.enter_context(queue.admit(100, stop))
        threading.Timer(0.15, stop.set).start()
        with pytest.raises(Stopped):
            running.enter_context(queue.admit(large, stop))


@pytest.mark.slow
async def test_a_running_job_neither_delays_exit_nor_outlives_it():
    program = (
        "import asyncio, os, time; from graphs.reading.workers import in_worker\n"
        "async def main():\n"
        "    print(await in_worker(os.getpid))\n"
        "    await asyncio.wait([asyncio.create_task(in_worker(time.sleep, 500))], timeout=0.3)\n"
        "asyncio.run(main())"
    )
    process = await asyncio.create_subprocess_exec(
        sys.executable, "-c", program, stdout=PIPE, stderr=PIPE, cwd=Path(__file__).parents[3]
    )
    # The worker shares the pipe for errors, so this also waits for it to end.
    printed, _ = await asyncio.wait_for(process.communicate(), 60)
    assert int(printed) != process.pid
