"""One step of a run, read back from the checkpoints on each side of it."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import datetime
from functools import cached_property
from math import ceil
from typing import Any

from langgraph.graph import START
from langgraph.types import StateSnapshot

from graphs.events import Decision
from graphs.narration import Narration, Wording
from graphs.timeline.breakpoints import qualified
from graphs.timeline.checkpoints import Point
from graphs.timeline.fields import Field, fields_in
from graphs.timeline.migration import FORMER_STEP, FORMER_WORDINGS
from graphs.timeline.prompts import StoredCall

QUESTION = "question"
"""The name of the step in which a message enters the thread."""
EDIT = "edit"
"""The name of the step in which a person changed the state."""

PASSAGES_PER_PAGE = 30  # a form holds 100 blocks, and a long passage takes two


@dataclass(frozen=True)
class Step:
    before: StateSnapshot
    after: StateSnapshot | None  # None if it has paused, failed or not yet ended
    narration: Narration = field(default_factory=Narration)
    amended: StateSnapshot | None = None  # the state after the edits that followed it, if any did
    decisions: Sequence[Decision] = ()  # the answers to the pauses in it
    earlier_calls: Sequence[StoredCall] = ()  # to a model, before it failed, stopped or paused
    page: int | None = 0  # which of its passages are among its fields; None for all

    @property
    def start(self) -> Point:
        return Point.of(self.before.config)

    @property
    def end(self) -> Point | None:
        return Point.of(self.after.config) if self.after else None

    @property
    def key(self) -> str:
        """Finds the step again. Not for people to see."""
        ids = [self.start.id, self.end.id if self.end else ""]
        ids += [Point.of(self.amended.config).id] if self.amended else []
        return ",".join([self.start.namespace, *ids])

    @property
    def stamp(self) -> dict[str, Any]:
        """What was noted when it ended: see `graphs.timeline.stamps`."""
        return dict(self.after.metadata or {}) if self.after else {}

    @property
    def is_edit(self) -> bool:
        return self.stamp.get("source") == "update"

    @property
    def node(self) -> str:
        return EDIT if self.is_edit else self._former_name or self.before.tasks[0].name

    @property
    def _former_name(self) -> str:
        """The name under which it ran, if today's graph has another node in its place."""
        has_run = self.after and self.before.tasks and self.before.tasks[0].result is None
        return str((self.before.metadata or {}).get(FORMER_STEP, "")) if has_run else ""

    @property
    def name(self) -> str:
        """Parallel tasks are one step: `research/search ×3`."""
        if self.node == START:
            return QUESTION
        count = 1 if self.is_edit else len(self.before.tasks)
        return qualified(self.start.namespace, self.node) + (f" ×{count}" if count > 1 else "")

    @property
    def wording(self) -> Wording | None:
        return self.narration.steps.get(self.node) or FORMER_WORDINGS.get(self._former_name)

    @cached_property
    def given(self) -> dict[str, Any]:
        """What it ran with. Arguments that were edited at an approval are the edited ones."""
        if self.node == START:
            return {}
        values = dict(self.before.values)
        for decision in self.decisions:
            if decision.choice == "edit":
                values |= {k: v for k, v in decision.arguments.items() if k in values}
                if messages := values.get("messages"):
                    corrected = {message.id: message for message in self.result.get("messages", ())}
                    values["messages"] = [corrected.get(each.id, each) for each in messages]
        return values

    @cached_property
    def result(self) -> dict[str, Any]:
        if self.after and (self.is_edit or self._former_name):
            return {k: v for k, v in self.after.values.items() if v != self.before.values.get(k)}
        merged: dict[str, Any] = {}
        for task in self.before.tasks if self.after else ():
            for key, value in (task.result or {}).items():
                is_part = isinstance(value, dict) and isinstance(merged.get(key), dict)
                merged[key] = merged[key] | value if is_part else value
        return merged

    @property
    def following(self) -> str:
        if (last := self.amended or self.after) is None:
            return "not finished"
        names = (qualified(self.start.namespace, task.name) for task in last.tasks)
        return ", ".join(dict.fromkeys(names)) or "end"

    @property
    def at(self) -> datetime:
        return datetime.fromisoformat((self.after or self.before).created_at or "")

    def cost(self, measure: str) -> float:
        """Return the step's `seconds`, `model_calls` or `tokens`."""
        return float(self.stamp.get("cost", {}).get(measure, 0))

    @property
    def fields(self) -> list[Field]:
        return [*self.inputs, *self.outputs]

    @property
    def inputs(self) -> list[Field]:
        """Changing one of these runs the step again."""
        return self._on_page(self._inputs)

    @property
    def outputs(self) -> list[Field]:
        """Changing one of these runs on from the next step. They include later edits."""
        return self._on_page(self._outputs)

    @property
    def pages(self) -> int:
        """How many pages its passages fill."""
        return max(ceil(len(self._passages) / PASSAGES_PER_PAGE), 1)

    @property
    def changes(self) -> list[tuple[Field, Any]]:
        """The fields that an edit changed, as they were, each with its new value."""
        if not (self.after and self.is_edit):
            return []
        editable = self.narration.editable
        new = {f.name: f.value for f in fields_in(self.after.values, editable)}
        old = fields_in(self.before.values, editable)
        return [(f, new.get(f.name, "")) for f in old if new.get(f.name) != f.value]

    @cached_property
    def _inputs(self) -> list[Field]:
        if self.is_edit:
            return []
        produced = {each for f in self._outputs for each in (f.name, f.identity)}
        if self.amended and self.after:  # nor does a passage come back in its words before an edit
            produced |= {f.identity for f in self._written(self.after)}
        given = fields_in(self.given, self.narration.editable)
        return [f for f in given if produced.isdisjoint((f.name, f.identity))]

    @cached_property
    def _outputs(self) -> list[Field]:
        last = self.amended or self.after
        return self._written(last) if last and last.tasks else []

    @property
    def _passages(self) -> list[str]:
        return [f.name for f in (*self._outputs, *self._inputs) if f.url is not None]

    def _on_page(self, fields: list[Field]) -> list[Field]:
        if self.page is None:
            return fields
        shown = self._passages[self.page * PASSAGES_PER_PAGE :][:PASSAGES_PER_PAGE]
        return [f for f in fields if f.url is None or f.name in shown]

    def _written(self, state: StateSnapshot) -> list[Field]:
        editable = self.narration.editable
        # Keys that it did not write stay out, but may still fix a field that it did.
        kept = {*self.result, *(key for each in editable or () for key in each.until)}
        fields = fields_in({k: v for k, v in state.values.items() if k in kept}, editable)
        return [f for f in fields if f.key in self.result]
