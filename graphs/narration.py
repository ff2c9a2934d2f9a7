"""How a graph's steps are worded for people, and which of its fields they may edit."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

Values = Mapping[str, Any]


@dataclass(frozen=True)
class Wording:
    """One node in plain words, for History and step mode."""

    to_do: str  # "Plan the searches"
    # A sentence, or a function that makes one from the state that went in and the node's update.
    done: str | Callable[[Values, Values], str]
    starts_early: bool = False  # its model call may have been made during the step before


@dataclass(frozen=True)
class Editable:
    """A state key that a person may change.

    Text, a number or a list of lines is one field. Messages give a field for the question, each
    argument or each result. Any other value gives a field for each passage in it.
    """

    key: str
    title: str = ""
    until: Sequence[str] = ()  # it is fixed once one of these keys has a value


@dataclass(frozen=True)
class Narration:
    """A node that `steps` leaves out is called by its name."""

    # By node. The nodes of a graph nested in this one are written like "planner/draft".
    steps: Mapping[str, Wording] = field(default_factory=dict)
    editable: Sequence[Editable] | None = None  # None offers the question, queries and passages


def narration_in(namespace: str, narrations: Mapping[str, Narration]) -> Narration:
    """Return the narration of the graph that runs in a namespace, such as "coach|planner".

    A nested graph is told by the outermost one, unless it has a narration of its own.
    """
    outermost, _, nested = namespace.partition("|")
    outer = narrations.get(outermost, Narration())
    if not nested:
        return outer
    name = nested.rpartition("|")[2]
    prefix = f"{name}/"
    steps = {
        key.removeprefix(prefix): w for key, w in outer.steps.items() if key.startswith(prefix)
    }
    return replace(outer, steps=steps) if steps or name not in narrations else narrations[name]
