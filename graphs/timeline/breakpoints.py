"""Where a run pauses for inspection."""

from collections.abc import Mapping
from typing import Any

from pydantic import field_validator

from graphs.events import Value
from graphs.narration import Narration, narration_in
from graphs.nesting import Builder, Subgraph, graphs_in
from graphs.timeline.migration import step_name


def is_step(node: str) -> bool:
    """Return False for bookkeeping nodes, such as `PIIMiddleware.before_model`."""
    return not node.startswith("__") and "." not in node


def qualified(namespace: str, node: str) -> str:
    """Return a step's name: `think` in the assistant, and `research/plan` in a subgraph."""
    return f"{namespace.rpartition('|')[2]}/{node}" if namespace else node


def nodes_of(graph: Subgraph) -> list[str]:
    """Return every step's qualified name. A subgraph that several graphs nest is listed once."""
    return list(dict.fromkeys(qualified(namespace, node) for namespace, node in _steps(graph)))


def titles_of(graph: Subgraph, narrations: Mapping[str, Narration]) -> dict[str, str]:
    """Return what each step is for, by its name in `nodes_of`, where its graph says."""
    return {
        qualified(namespace, node): wording.to_do
        for namespace, node in _steps(graph)
        if (wording := narration_in(namespace, narrations).steps.get(node))
    }


def _steps(graph: Subgraph) -> list[tuple[str, str]]:
    graphs = graphs_in(graph).items()
    return [(name, node) for name, each in graphs for node in each.nodes if is_step(node)]


class Breakpoints(Value):
    """The steps at which a thread pauses.

    They are compiled in, because those given at run time never reach a subgraph.
    """

    everywhere: bool = False
    before: tuple[str, ...] = ()
    after: tuple[str, ...] = ()

    @field_validator("before", "after")
    @classmethod
    def _renamed(cls, names: tuple[str, ...]) -> tuple[str, ...]:
        return tuple(dict.fromkeys(map(step_name, names)))

    def __bool__(self) -> bool:
        return bool(self.everywhere or self.before or self.after)

    def stops_before(self, node: str) -> bool:
        return self.everywhere or node in self.before

    def compile(self, name: str, graph: Builder, namespace: str = "", **options: Any) -> Subgraph:
        nodes = {node: qualified(namespace, node) for node in graph.nodes if is_step(node)}
        return graph.compile(
            name=name,
            interrupt_before=[node for node in nodes if self.stops_before(nodes[node])],
            interrupt_after=[node for node in nodes if nodes[node] in self.after],
            **options,
        )

    def nest(self, name: str, graph: Builder) -> Subgraph:
        return self.compile(name, graph, name, checkpointer=True)
