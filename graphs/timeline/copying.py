"""Copying a thread's checkpoints, to fork it or to move it to another database."""

from itertools import groupby
from operator import itemgetter
from typing import Any

from langgraph.checkpoint.base import BaseCheckpointSaver, CheckpointTuple

from graphs.errors import Failure
from graphs.timeline.points import Point, backwards
from graphs.timeline.prompts import keys_in, unfinished_calls

Saver = BaseCheckpointSaver[Any]


async def branch(saver: Saver, source: str, point: Point, target: str) -> set[str]:
    """Make `target` a thread that has run as far as `point`, and no further.

    Returns the keys of the recorded prompts that it needs.
    """
    tip = await saver.aget_tuple(point.within(source))
    if tip is None:
        raise Failure("That step is no longer stored. Open History again and pick another.")
    await saver.adelete_thread(target)  # half a copy, left by a crash
    # With their writes, the steps under way would count as done, and approvals as given.
    under_way = set(tip.metadata.get("parents", {}).values())
    prompts = keys_in(tip.metadata)
    async for saved in backwards(saver, source, before=point.id):
        prompts |= keys_in(saved.metadata)
        if with_writes := saved.checkpoint["id"] not in under_way:
            prompts |= keys_in({"prompts": unfinished_calls(saved)})
        await put(saver, saved, target, with_writes=with_writes)
    await put(saver, tip, target, with_writes=False)
    return prompts


async def put(saver: Saver, saved: CheckpointTuple, thread: str, *, with_writes: bool) -> None:
    point = Point.of(saved.config)
    parent = point.within(thread)
    parent["configurable"]["checkpoint_id"] = (
        saved.parent_config and Point.of(saved.parent_config).id
    )
    checkpoint = saved.checkpoint
    await saver.aput(parent, checkpoint, saved.metadata, checkpoint["channel_versions"])
    if with_writes:
        in_tasks = sorted(saved.pending_writes or [], key=itemgetter(0))
        for task, writes in groupby(in_tasks, key=itemgetter(0)):
            await saver.aput_writes(point.within(thread), [write[1:] for write in writes], task)
