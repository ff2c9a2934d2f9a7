"""Reading a thread's steps, and changing the state between two of them."""

from collections.abc import AsyncGenerator, Mapping
from dataclasses import dataclass, field
from typing import Any, cast

from langgraph.checkpoint.base import BaseCheckpointSaver
from langgraph.graph import START
from langgraph.types import StateSnapshot

from graphs.errors import Failure
from graphs.events import Value
from graphs.nesting import Subgraph
from graphs.timeline.breakpoints import is_step
from graphs.timeline.editing import edited
from graphs.timeline.points import Point, backwards, latest
from graphs.timeline.steps import Step


class Departure(Value):
    """Where a branch leaves its thread, and what is different in it."""

    point: Point
    changes: dict[str, Any] = {}  # by field name
    step: str = ""  # the step's name; empty for a branch from the present


@dataclass
class History:
    graph: Subgraph
    thread: str
    _states: dict[Point, StateSnapshot] = field(default_factory=dict)

    @property
    def saver(self) -> BaseCheckpointSaver[Any]:
        return cast(BaseCheckpointSaver[Any], self.graph.checkpointer)

    async def steps(self, before: str = "") -> AsyncGenerator[Step]:
        """Newest first, and read as they are asked for. `before` is the id of a step's end."""
        if not before and (pending := await self.pending()):
            yield pending
        async for saved in backwards(self.saver, self.thread, before, batch=25):
            if saved.metadata.get("source") == "loop" and saved.parent_config:
                start, end = Point.of(saved.parent_config), Point.of(saved.config)
                step = Step(await self.state(start), await self.state(end))
                if _is_shown(step):
                    yield step

    async def pending(self) -> Step | None:
        """The step that would run next, in the innermost graph that is under way."""
        state = await self.graph.aget_state({"configurable": {"thread_id": self.thread}})
        if not state.tasks:
            return None
        if (point := await latest(self.saver, self.thread)) is None:
            return None
        state = await self.state(point)
        while not state.tasks and (callers := (state.metadata or {}).get("parents")):
            namespace = max(callers, key=len)  # the subgraph has ended, and its caller has not
            state = await self.state(Point(namespace=namespace, id=callers[namespace]))
        return Step(state, None) if state.tasks else None

    async def step(self, key: str) -> Step:
        namespace, start, end = key.split(",")
        before = await self.state(Point(namespace=namespace, id=start))
        if not before.tasks:
            raise Failure("That step is no longer stored. Open History again and pick another.")
        return Step(before, await self.state(Point(namespace=namespace, id=end)) if end else None)

    async def state(self, point: Point) -> StateSnapshot:
        if point not in self._states:
            self._states[point] = await self.graph.aget_state(point.within(self.thread))
        return self._states[point]

    async def producer(self, point: Point) -> str:
        """The node that ran last before `point`."""
        state = await self.state(point)
        while state.parent_config:
            parent = await self.state(Point.of(state.parent_config))
            if (state.metadata or {}).get("source") == "loop" and parent.tasks:
                return parent.tasks[0].name
            state = parent
        return START

    async def edit(self, point: Point, changes: Mapping[str, Any], by: str) -> None:
        """Change the thread's latest state as if its last step had given that, and route anew."""
        if update := edited((await self.state(point)).values, changes, by):
            await self.graph.aupdate_state(
                point.within(self.thread), update, as_node=await self.producer(point)
            )


def departure(step: Step, values: Mapping[str, Any]) -> Departure:
    """The branch that runs `step` again, or runs on from it, with its fields set to `values`."""
    inputs, outputs = (
        {f.name: values[f.name] for f in fields if values.get(f.name, f.value) != f.value}
        for fields in (step.inputs, step.outputs)
    )
    if inputs and outputs:
        raise Failure(
            "Change what went in or what came out, not both: with new input the step runs again."
        )
    point = step.end if step.end and (outputs or step.node == START) else step.start
    return Departure(point=point, changes=inputs or outputs, step=step.name)


def _is_shown(step: Step) -> bool:
    if not step.before.tasks:
        return False
    return is_step(step.node) or (step.node == START and not step.start.namespace)
