"""The DBOS queue: one workflow for each turn, and one at a time in each thread.

A workflow has no steps. It works through its thread's unfinished turns in the ledger, so running
it again, or once too often, does no harm.
"""

import asyncio
import contextvars
import sqlite3
import time
from collections.abc import AsyncIterator, Awaitable, Callable, Coroutine
from concurrent.futures import ThreadPoolExecutor
from contextlib import asynccontextmanager, closing
from datetime import UTC, datetime
from typing import Any
from uuid import uuid4

from dbos import DBOS, DBOSConfig, SetEnqueueOptions, SetWorkflowID
from sqlalchemy import create_engine, event, make_url

from bot.settings import Settings
from bot.slack.address import Thread
from bot.store.fence import Fence

QUEUE = "turns"
VERSION = "1"  # DBOS never recovers a workflow from another version, so this does not change
KEEP_FINISHED_SECONDS = 3600
BUSY = 16  # running turns

Work = Callable[..., Coroutine[Any, Any, None]]


class _Handlers:
    """DBOS is one to a process, and finds workflows by name."""

    drain: Work
    tick: Work
    workflows: dict[asyncio.Task[Any], str]


def _wake() -> None:
    """Each look at the queue reads all of it, so a busy worker waits for the next poll."""
    if len(_Handlers.workflows) < BUSY:
        DBOS.wake_queue(QUEUE)


async def _outside_dbos(work: Coroutine[Any, Any, None], thread: str = "") -> None:
    """In a workflow's context, DBOS would take the turns that `work` enqueues for its children."""
    workflow = asyncio.current_task()
    assert workflow
    _Handlers.workflows[workflow] = thread
    workflow.add_done_callback(_Handlers.workflows.pop)
    # A finished workflow frees its partition only after it returns, and wakes nobody.
    workflow.add_done_callback(lambda done: None if done.cancelled() else _wake())
    await asyncio.create_task(work, context=contextvars.Context())


@DBOS.workflow(name="turn", max_recovery_attempts=None)
async def _turn(thread: str) -> None:
    await _outside_dbos(_Handlers.drain(thread), thread)


@DBOS.workflow(name="tick")
async def _tick(scheduled: datetime, context: Any) -> None:
    await _outside_dbos(_Handlers.tick())


async def enqueue(thread: str, turn: str = "") -> None:
    with (
        SetWorkflowID(turn or f"{thread}:{uuid4()}"),
        SetEnqueueOptions(queue_partition_key=thread),
    ):
        await DBOS.enqueue_workflow_async(QUEUE, _turn, thread)
    _wake()


async def take_over(worker: str) -> None:
    await DBOS.recover_workflows_async([worker])
    if await DBOS.list_workflows_async(status="PENDING", executor_id=worker, limit=1):
        raise RuntimeError("a workflow was not recovered")  # DBOS only logs that; we try again
    _wake()


async def mend(threads_with_work: Callable[[], Awaitable[set[str]]]) -> None:
    """Put right what a storage fault left: a workflow that never ended, a turn with none."""
    threads = await threads_with_work()
    live = await DBOS.list_workflows_async(
        status=["ENQUEUED", "PENDING"], name="turn", load_input=False, load_output=False
    )
    for workflow in live:
        thread = Thread.parse(workflow.workflow_id).id
        is_mine = workflow.status == "PENDING" and workflow.executor_id == DBOS.executor_id
        is_old = (workflow.updated_at or 0) / 1000 < time.time() - 30
        if is_mine and is_old and thread not in _Handlers.workflows.values():
            await DBOS.delete_workflows_async([workflow.workflow_id])
        else:
            threads.discard(thread)
    for thread in threads:
        await enqueue(thread)


async def prune() -> None:
    cutoff = datetime.fromtimestamp(time.time() - KEEP_FINISHED_SECONDS, UTC).isoformat()
    while old := await DBOS.list_workflows_async(
        completed_before=cutoff, limit=500, load_input=False, load_output=False
    ):
        await DBOS.delete_workflows_async([workflow.workflow_id for workflow in old])


@asynccontextmanager
async def running(settings: Settings, fence: Fence, drain: Work, tick: Work) -> AsyncIterator[None]:
    """Calls `drain(thread)` for each turn, and `tick()` once a minute on one of the workers."""
    _Handlers.drain, _Handlers.tick, _Handlers.workflows = drain, tick, {}
    config: DBOSConfig = {
        "name": "footnote",
        "application_version": VERSION,
        "executor_id": fence.name,
        "log_level": "ERROR",
        "max_executor_threads": 8,
        "use_listen_notify": False,
        "notification_listener_polling_interval_sec": 0.1,  # shutdown waits for one poll
    }
    DBOS(config=config | _storage(settings, fence))
    try:
        DBOS.launch()
        await DBOS.register_queue_async(
            QUEUE,
            partition_concurrency=1,
            worker_concurrency=settings.max_running_turns,
            polling_interval_sec=0.25,
            on_conflict="always_update",
        )
        await DBOS.apply_schedules_async(
            [{"schedule_name": "tick", "workflow_fn": _tick, "schedule": "* * * * *"}]
        )
        yield
    finally:
        # DBOS put in its own executor, and shuts it down.
        asyncio.get_running_loop().set_default_executor(ThreadPoolExecutor())
        await asyncio.to_thread(DBOS.destroy)
        left = list(_Handlers.workflows)  # they stay PENDING, for the next worker
        for workflow in left:
            workflow.cancel()
        await asyncio.gather(*left, return_exceptions=True)


def _storage(settings: Settings, fence: Fence) -> DBOSConfig:
    if settings.database_url:
        url = settings.database_url.get_secret_value()
        engine = create_engine(
            make_url(url).set(drivername="postgresql+psycopg"),
            pool_size=4,
            max_overflow=0,
            pool_timeout=300,
            pool_pre_ping=True,
            connect_args={"application_name": fence.name, "connect_timeout": 10},
        )
        event.listen(engine, "connect", lambda *_: fence.check())
        return {"system_database_url": url, "system_database_engine": engine}
    path = (settings.data_dir / "queue.db").resolve()
    with closing(sqlite3.connect(path)) as connection:
        connection.execute("PRAGMA journal_mode=WAL")
    return {"system_database_url": f"sqlite:///{path}", "sys_db_pool_size": 1}
