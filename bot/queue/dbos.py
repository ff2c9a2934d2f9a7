"""The queue that workers share on Postgres: a DBOS workflow for each turn, partitioned by thread.

A workflow has no steps, since the ledger and the checkpoints already say what is done.
"""

import asyncio
import contextvars
import time
from collections.abc import AsyncIterator, Coroutine
from concurrent.futures import ThreadPoolExecutor
from contextlib import asynccontextmanager
from datetime import UTC, datetime
from typing import Any, ClassVar
from uuid import uuid4

from dbos import DBOS, DBOSClient, SetEnqueueOptions, SetWorkflowID
from sqlalchemy import Engine, create_engine, event, inspect

from bot.background import Background
from bot.domain.thread import Thread
from bot.queue.contract import Drain, Tick
from bot.settings import Settings
from bot.store.backend.database import engine_options, pool_sizes
from bot.store.backend.faults import Fence

APPLICATION = "footnote"
QUEUE = "turns"
VERSION = "1"  # DBOS never recovers a workflow from another version, so this does not change
KEEP_FINISHED_SECONDS = 3600
ENQUEUE_SECONDS = 1  # an ack waits no longer for DBOS
STALE_SECONDS = 30
BUSY_WORKFLOWS = 16


class DbosQueue:
    current: ClassVar["DbosQueue"]  # DBOS is one to a process, and finds workflows by name

    def __init__(self, settings: Settings, fence: Fence, drain: Drain, tick: Tick) -> None:
        self._settings, self._fence, self._drain, self._tick = settings, fence, drain, tick
        self._workflows: dict[asyncio.Task[Any], str] = {}  # each with its thread
        self._background = Background()

    @asynccontextmanager
    async def running(self) -> AsyncIterator[None]:
        settings, fence = self._settings, self._fence
        assert settings.database_url
        url = settings.database_url.get_secret_value()
        engine = create_engine(**engine_options(url, pool_sizes(settings).queue, fence))
        event.listen(engine, "connect", lambda *_: fence.check())
        options: dict[str, Any] = {
            "partition_concurrency": 1,
            "worker_concurrency": settings.max_running_turns,
            "polling_interval_sec": 0.25,
            "on_conflict": "always_update",
        }
        DbosQueue.current = self
        try:
            await asyncio.to_thread(_register_if_new, url, engine, options)
            DBOS(
                config={
                    "name": APPLICATION,
                    "application_version": VERSION,
                    "executor_id": fence.name,
                    "system_database_url": url,
                    "system_database_engine": engine,
                    "log_level": "ERROR",
                    "max_executor_threads": 8,
                    "use_listen_notify": False,
                    "notification_listener_polling_interval_sec": 0.1,  # shutdown waits one poll
                }
            )
            DBOS.launch()
            await DBOS.register_queue_async(QUEUE, **options)
            await DBOS.apply_schedules_async(
                [{"schedule_name": "tick", "workflow_fn": _tick, "schedule": "* * * * *"}]
            )
            yield
        finally:
            await self._close()
            engine.dispose()

    async def enqueue(self, thread: str, turn: str) -> None:
        enqueuing = self._background.start(self._enqueue(thread, turn))
        await asyncio.wait([enqueuing], timeout=ENQUEUE_SECONDS)

    async def sweep(self, threads: set[str]) -> None:
        """Enqueue the threads that have no workflow.

        A workflow that a storage fault kept from ending blocks its thread, so it is deleted.
        """
        live = await DBOS.list_workflows_async(
            status=["ENQUEUED", "PENDING"], name="turn", load_input=False, load_output=False
        )
        for workflow in live:
            thread = Thread.parse(workflow.workflow_id).id
            is_mine = workflow.status == "PENDING" and workflow.executor_id == DBOS.executor_id
            is_old = (workflow.updated_at or 0) / 1000 < time.time() - STALE_SECONDS
            if is_mine and is_old and thread not in self._workflows.values():
                await DBOS.delete_workflows_async([workflow.workflow_id])
            else:
                threads = threads - {thread}
        for thread in threads:
            await self._enqueue(thread, "")

    async def take_over(self, worker: str) -> None:
        """Run the workflows that a dead worker was running."""
        await DBOS.recover_workflows_async([worker])
        # DBOS only logs a failure. The caller tries again.
        if await DBOS.list_workflows_async(status="PENDING", executor_id=worker, limit=1):
            raise RuntimeError("a workflow was not recovered")
        self._wake()

    async def prune(self) -> None:
        """Delete DBOS's records of finished workflows."""
        cutoff = datetime.fromtimestamp(time.time() - KEEP_FINISHED_SECONDS, UTC).isoformat()
        while old := await DBOS.list_workflows_async(
            completed_before=cutoff, limit=500, load_input=False, load_output=False
        ):
            await DBOS.delete_workflows_async([workflow.workflow_id for workflow in old])

    async def run_turn_workflow(self, thread: str) -> None:
        await self._run_in_workflow(self._drain(thread), thread)

    async def run_tick_workflow(self) -> None:
        async def tick_and_prune() -> None:
            await self._tick()
            await self.prune()

        await self._run_in_workflow(tick_and_prune())

    async def _run_in_workflow(self, work: Coroutine[Any, Any, None], thread: str = "") -> None:
        workflow = asyncio.current_task()
        assert workflow
        self._workflows[workflow] = thread
        workflow.add_done_callback(self._workflows.pop)
        # A finished workflow frees its partition only after it returns, and wakes nobody.
        workflow.add_done_callback(lambda done: None if done.cancelled() else self._wake())
        # In the workflow's context, DBOS would take the turns that `work` enqueues for children.
        await asyncio.create_task(work, context=contextvars.Context())

    async def _close(self) -> None:
        await self._background.close()
        # DBOS put in its own executor, and shuts it down.
        asyncio.get_running_loop().set_default_executor(ThreadPoolExecutor())
        await asyncio.to_thread(DBOS.destroy)
        left = list(self._workflows)  # they stay PENDING, for the next worker
        for workflow in left:
            workflow.cancel()
        await asyncio.gather(*left, return_exceptions=True)

    async def _enqueue(self, thread: str, turn: str) -> None:
        with (
            SetWorkflowID(turn or f"{thread}:{uuid4()}"),
            SetEnqueueOptions(queue_partition_key=thread),
        ):
            await DBOS.enqueue_workflow_async(QUEUE, _turn, thread)
        self._wake()

    def _wake(self) -> None:
        """Have DBOS read the whole queue now. A busy worker waits for the next poll."""
        if len(self._workflows) < BUSY_WORKFLOWS:
            DBOS.wake_queue(QUEUE)


@DBOS.workflow(name="turn", max_recovery_attempts=None)
async def _turn(thread: str) -> None:
    await DbosQueue.current.run_turn_workflow(thread)


@DBOS.workflow(name="tick")
async def _tick(scheduled: datetime, context: Any) -> None:
    await DbosQueue.current.run_tick_workflow()


def _register_if_new(url: str, engine: Engine, options: dict[str, Any]) -> None:
    """Give a new database the queue before launch, since DBOS looks for new ones once a second."""
    if not inspect(engine).has_schema("dbos"):
        DBOS.migrate(url)
        client = DBOSClient(system_database_engine=engine, application_name=APPLICATION)
        try:
            client.register_queue(QUEUE, **options)
        finally:
            client.destroy()
