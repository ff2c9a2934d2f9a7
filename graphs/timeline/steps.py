"""One step of a run, read back from the checkpoints on each side of it."""

from dataclasses import dataclass
from datetime import datetime
from functools import cached_property
from typing import Any

from langgraph.graph import START
from langgraph.types import StateSnapshot

from graphs.timeline.breakpoints import qualified
from graphs.timeline.editing import Field, fields_in
from graphs.timeline.points import Point

QUESTION = "question"
"""The name of the step in which a message enters the thread."""


@dataclass(frozen=True)
class Step:
    before: StateSnapshot
    after: StateSnapshot | None  # None if it has paused, failed or not yet ended

    @property
    def start(self) -> Point:
        return Point.of(self.before.config)

    @property
    def end(self) -> Point | None:
        return Point.of(self.after.config) if self.after else None

    @property
    def key(self) -> str:
        """Finds the step again. Not for people to see."""
        return ",".join([self.start.namespace, self.start.id, self.end.id if self.end else ""])

    @property
    def node(self) -> str:
        return self.before.tasks[0].name

    @property
    def name(self) -> str:
        """Parallel tasks are one step: `research/search ×3`."""
        if self.node == START:
            return QUESTION
        count = len(self.before.tasks)
        return qualified(self.start.namespace, self.node) + (f" ×{count}" if count > 1 else "")

    @property
    def given(self) -> dict[str, Any]:
        return {} if self.node == START else dict(self.before.values)

    @property
    def result(self) -> dict[str, Any]:
        merged: dict[str, Any] = {}
        for task in self.before.tasks if self.after else ():
            for key, value in (task.result or {}).items():
                is_part = isinstance(value, dict) and isinstance(merged.get(key), dict)
                merged[key] = merged[key] | value if is_part else value
        return merged

    @property
    def following(self) -> str:
        if self.after is None:
            return "not finished"
        names = (qualified(self.start.namespace, task.name) for task in self.after.tasks)
        return ", ".join(dict.fromkeys(names)) or "end"

    @property
    def at(self) -> datetime:
        return datetime.fromisoformat((self.after or self.before).created_at or "")

    def cost(self, measure: str) -> float:
        """`seconds`, `model_calls` or `tokens`."""
        metadata: dict[str, Any] = dict(self.after.metadata or {}) if self.after else {}
        return float(metadata.get("cost", {}).get(measure, 0))

    @property
    def fields(self) -> list[Field]:
        return [*self.inputs, *self.outputs]

    @cached_property
    def inputs(self) -> list[Field]:
        """Changing one of these runs the step again."""
        produced = {field.name for field in self.outputs}
        return [field for field in fields_in(self.given) if field.name not in produced]

    @cached_property
    def outputs(self) -> list[Field]:
        """Changing one of these runs on from the next step."""
        if self.after is None or not self.after.tasks:
            return []
        written = self.result
        return fields_in({k: v for k, v in self.after.values.items() if k in written})
