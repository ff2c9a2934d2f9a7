"""Notes in each checkpoint's metadata how the step before it went.

| Key | Holds |
|---|---|
| `cost` | The step's `seconds`, `model_calls` and `tokens` |
| `prompts` | Its calls to a model; see `graphs.timeline.prompts` |
| `author` | The id of the person whose words started this run or made this edit, or "" |
| `edited_by` | The name of the person who made this edit |
| `erased` | True where a conversation was put back without something that was deleted |

Checkpoints from 0.1 have only `cost`. A step that fails, stops or pauses reaches no checkpoint, so
its calls are a pending write of the checkpoint that it started from.
"""

import time
from collections.abc import AsyncIterator, Mapping, Sequence
from typing import Any, cast
from uuid import UUID

from langchain_core.runnables import RunnableConfig
from langgraph.checkpoint.base import (
    BaseCheckpointSaver,
    ChannelVersions,
    Checkpoint,
    CheckpointMetadata,
    CheckpointTuple,
)

from graphs.models.usage import Meter
from graphs.nesting import ERROR, INTERRUPT
from graphs.timeline.prompts import UNFINISHED_CALLS, Recorder

_CUT_SHORT = (ERROR, INTERRUPT)  # the channels that such a task writes


class StampingSaver(BaseCheckpointSaver[Any]):
    """Wraps a saver for one run, and stamps each checkpoint with its cost and prompts."""

    def __init__(
        self, saver: BaseCheckpointSaver[Any], meter: Meter, recorder: Recorder | None = None
    ) -> None:
        super().__init__(serde=saver.serde)
        self._saver, self._meter, self._recorder = saver, meter, recorder
        self._last = self._reading()

    async def aput(
        self,
        config: RunnableConfig,
        checkpoint: Checkpoint,
        metadata: CheckpointMetadata,
        new_versions: ChannelVersions,
    ) -> RunnableConfig:
        now = self._reading()
        cost = {name: round(now[name] - self._last[name], 3) for name in now}
        self._last = now
        stamp: dict[str, Any] = {"cost": cost}
        if self._recorder and (calls := await self._recorder.save()):
            stamp["prompts"] = calls
        stamped = cast(CheckpointMetadata, {**metadata, **stamp})
        return await self._saver.aput(config, checkpoint, stamped, new_versions)

    async def aput_writes(
        self,
        config: RunnableConfig,
        writes: Sequence[tuple[str, Any]],
        task_id: str,
        task_path: str = "",
    ) -> None:
        await self._saver.aput_writes(config, writes, task_id, task_path)
        is_cut_short = any(channel in _CUT_SHORT for channel, _ in writes)
        if is_cut_short and self._recorder and (calls := await self._recorder.save()):
            # Under an id that no task has, so that a run ignores it. These ids sort by time.
            attempt = str(UUID(int=time.time_ns()))
            await self._saver.aput_writes(config, [(UNFINISHED_CALLS, calls)], attempt)

    async def aget_tuple(self, config: RunnableConfig) -> CheckpointTuple | None:
        return await self._saver.aget_tuple(config)

    async def alist(
        self, config: RunnableConfig | None, **options: Any
    ) -> AsyncIterator[CheckpointTuple]:
        async for saved in self._saver.alist(config, **options):
            yield saved

    async def aget_delta_channel_history(
        self, *, config: RunnableConfig, channels: Sequence[str]
    ) -> Mapping[str, Any]:
        return await self._saver.aget_delta_channel_history(config=config, channels=channels)

    def get_next_version(self, current: Any, channel: None) -> Any:
        return self._saver.get_next_version(current, channel)

    def _reading(self) -> dict[str, float]:
        return {
            "seconds": time.monotonic(),
            "model_calls": self._meter.model_calls,
            "tokens": self._meter.tokens,
        }
