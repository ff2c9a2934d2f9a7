"""Reading a thread's steps, and changing the state between two of them."""

from collections.abc import AsyncGenerator, Mapping
from dataclasses import dataclass, field
from typing import Any, cast

from langchain_core.messages import HumanMessage
from langgraph.checkpoint.base import BaseCheckpointSaver, CheckpointTuple
from langgraph.graph import START
from langgraph.types import StateSnapshot

from graphs.errors import Failure
from graphs.events import Decision, Value
from graphs.narration import Narration, narration_in
from graphs.nesting import RESUME, Subgraph
from graphs.timeline.breakpoints import is_step
from graphs.timeline.checkpoints import Point, backwards, latest
from graphs.timeline.fields import QUESTION, argument_name, edited, fields_in, handed_on, reworded
from graphs.timeline.migration import FORMER_STEP
from graphs.timeline.prompts import unfinished_calls
from graphs.timeline.steps import Step


class Departure(Value):
    """Where a branch leaves its thread, and what is different in it."""

    point: Point
    changes: dict[str, Any] = {}  # by field name
    step: str = ""  # the step's name; empty for a branch from the present
    title: str = ""  # the step in plain words
    kept: dict[str, Any] = {}  # changes that were made at the step's approval
    kept_by: str = ""


@dataclass
class History:
    """Reads checkpoints only. It never runs a node."""

    graph: Subgraph
    thread: str
    _states: dict[Point, StateSnapshot] = field(default_factory=dict)
    # By each graph's name, which is empty for `graph` itself.
    narrations: Mapping[str, Narration] = field(default_factory=dict)

    @property
    def saver(self) -> BaseCheckpointSaver[Any]:
        return cast(BaseCheckpointSaver[Any], self.graph.checkpointer)

    async def steps(self, before: str = "") -> AsyncGenerator[Step]:
        """Yield the steps, newest first. `before` is the id of a step's end."""
        if not before and (pending := await self.pending()):
            yield pending
        amended: dict[Point, Point] = {}  # where each unbroken run of edits ends
        async for saved in backwards(self.saver, self.thread, before, batch=25):
            source = saved.metadata.get("source")
            if source in ("loop", "update") and saved.parent_config:
                start, end = Point.of(saved.parent_config), Point.of(saved.config)
                if source == "update":
                    amended[start] = amended.get(end, end)
                step = await self._between(start, end, amended.get(end))
                if _is_shown(step):
                    yield step
            elif source == "input" and saved.parent_config and not saved.metadata.get("parents"):
                # A new question drops whatever had failed, paused or been stopped.
                last, asked = Point.of(saved.parent_config), Point.of(saved.config)
                if (await self._stored(last)).tasks:
                    dropped = await self._unfinished(
                        await latest(self.saver, self.thread, asked.id)
                    )
                    if dropped and _is_shown(dropped) and dropped.node != START:
                        yield dropped

    async def pending(self) -> Step | None:
        """Return the step that would run next, in the innermost graph that is under way."""
        state = await self.graph.aget_state({"configurable": {"thread_id": self.thread}})
        if not state.tasks:
            return None
        return await self._unfinished(await latest(self.saver, self.thread))

    async def step(self, key: str) -> Step:
        namespace, first, *others = key.split(",")
        start = Point(namespace=namespace, id=first)
        if not (await self.state(start)).tasks:
            raise Failure("That step is no longer stored. Open History again and pick another.")
        end, amended = (
            Point(namespace=namespace, id=id) if id else None for id in [*others, ""][:2]
        )
        return await self._between(start, end, amended)

    async def state(self, point: Point) -> StateSnapshot:
        """Return the state at a point, without what a subgraph still holds from its last call."""
        state = await self._stored(point)
        if point.namespace and (last := await self._last_run(state)) and last.next == (START,):
            given = last.tasks[0].result or state.values
            return state._replace(values={k: v for k, v in state.values.items() if k in given})
        return state

    async def producer(self, point: Point) -> str:
        """Return the node that ran last before `point`."""
        last = await self._last_run(await self._stored(point))
        return last.tasks[0].name if last else START

    async def question_at(self, point: Point, changes: Mapping[str, Any] = {}) -> str:
        """Return the question that a run from `point` would answer, with edits and `changes`."""
        state = await self._stored(point)
        messages = state.values.get("messages", [])
        if asked := changes.get(QUESTION) or handed_on(messages, changes, self.narrations):
            return str(asked)
        if callers := (state.metadata or {}).get("parents"):
            while state.parent_config and (state.metadata or {}).get("source") != "input":
                parent = await self._stored(Point.of(state.parent_config))
                asked = state.values.get(QUESTION)
                if _is_edit(state) and asked != parent.values.get(QUESTION):
                    return str(asked)
                state = parent
            namespace = max(callers, key=len)
            caller = Point(namespace=namespace, id=callers[namespace])
            saved = await self.saver.aget_tuple(caller.within(self.thread))
            at_card = _decisions(saved)[:1] if saved else []
            before = (await self._stored(caller)).values.get("messages", [])
            approved = {argument_name(0, QUESTION): d.arguments.get(QUESTION) for d in at_card}
            return handed_on(before, approved, self.narrations) or await self.question_at(caller)
        return next((str(m.text) for m in reversed(messages) if isinstance(m, HumanMessage)), "")

    async def editors(self) -> list[str]:
        """Return the names of those who changed a step of the latest question's run."""
        names = []
        async for saved in backwards(self.saver, self.thread, batch=25):
            if saved.metadata.get("source") == "input" and not saved.metadata.get("parents"):
                break
            names.append(str(saved.metadata.get("edited_by", "")))
        return list(dict.fromkeys(filter(None, reversed(names))))

    async def edit(
        self, point: Point, changes: Mapping[str, Any], by: str, author: str = ""
    ) -> None:
        """Change the thread's latest state as if its last step had given that, and route anew.

        `by` is the person's name, and `author` their id.
        """
        values = (await self.state(point)).values
        if update := edited(values, changes, by, self._narration(point).editable):
            messages = values.get("messages", [])
            if asked := handed_on(messages, changes, self.narrations):  # it is the thread's too
                question = next(m for m in reversed(messages) if isinstance(m, HumanMessage))
                update["messages"].insert(0, reworded(question, asked, by))
            config = point.within(self.thread)
            config["metadata"] = {"edited_by": by, "author": author}
            await self.graph.aupdate_state(config, update, as_node=await self.producer(point))

    async def _unfinished(self, point: Point | None) -> Step | None:
        """Return the step that was to follow a run's last checkpoint."""
        if point is None:
            return None
        state = await self.state(point)
        while not state.tasks and (callers := (state.metadata or {}).get("parents")):
            namespace = max(callers, key=len)  # the subgraph has ended, and its caller has not
            state = await self.state(Point(namespace=namespace, id=callers[namespace]))
        return await self._between(Point.of(state.config), None) if state.tasks else None

    async def _between(self, start: Point, end: Point | None, amended: Point | None = None) -> Step:
        saved = await self.saver.aget_tuple(start.within(self.thread))
        return Step(
            await self.state(start),
            await self.state(end) if end else None,
            self._narration(start),
            await self.state(amended) if amended else None,
            _decisions(saved) if saved and end else (),
            unfinished_calls(saved) if saved else (),
        )

    async def _last_run(self, state: StateSnapshot) -> StateSnapshot | None:
        """Return the state in which the last node before this one started."""
        while state.parent_config:
            parent = await self._stored(Point.of(state.parent_config))
            is_merged = FORMER_STEP in (parent.metadata or {}) and parent.next == state.next
            if (state.metadata or {}).get("source") == "loop" and parent.tasks and not is_merged:
                return parent
            state = parent
        return None

    async def _stored(self, point: Point) -> StateSnapshot:
        if point not in self._states:
            self._states[point] = await self.graph.aget_state(point.within(self.thread))
        return self._states[point]

    def _narration(self, point: Point) -> Narration:
        return narration_in(point.namespace, self.narrations)


def departure(step: Step, values: Mapping[str, Any]) -> Departure:
    """Return the branch that runs `step` again, or on from it, with its fields at `values`."""
    inputs, outputs = (
        {f.name: values[f.name] for f in fields if values.get(f.name, f.value) != f.value}
        for fields in (step.inputs, step.outputs)
    )
    if inputs and outputs:
        raise Failure(
            "Change what went in or what came out, not both: with new input the step runs again."
        )
    named: dict[str, Any] = {"step": step.name, "title": step.wording.to_do if step.wording else ""}
    if (last := step.amended or step.after) and (outputs or step.node == START or step.is_edit):
        return Departure(point=Point.of(last.config), changes=outputs, **named)
    editor = next((d.by for d in reversed(step.decisions) if d.choice == "edit"), None)
    if editor is not None:
        editable = step.narration.editable
        stored = {f.name: f.value for f in fields_in(step.before.values, editable)}
        ran_with = fields_in(step.given, editable)
        named["kept"] = {f.name: f.value for f in ran_with if stored.get(f.name) != f.value}
        named["kept_by"] = editor
    return Departure(point=step.start, changes=inputs, **named)


def _decisions(saved: CheckpointTuple) -> list[Decision]:
    writes = saved.pending_writes or ()
    answers = (v for _, channel, v in writes if channel == RESUME and isinstance(v, list))
    return [
        Decision.model_validate(answer)
        for answer in next(answers, ())
        if isinstance(answer, dict) and "choice" in answer
    ]


def _is_edit(state: StateSnapshot) -> bool:
    return (state.metadata or {}).get("source") == "update"


def _is_shown(step: Step) -> bool:
    if not step.before.tasks or (step.stamp.get("erased") and not step.is_edit):
        return False
    return is_step(step.node) or (step.node == START and not step.start.namespace)
