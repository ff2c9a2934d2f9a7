"""Running one graph inside a node of another."""

from collections.abc import Callable, Mapping
from typing import Any

from langgraph.graph import StateGraph
from langgraph.graph.state import CompiledStateGraph

Subgraph = CompiledStateGraph[Any, Any, Any, Any]
Nest = Callable[[str, StateGraph[Any, Any, Any, Any]], Subgraph]
"""Compiles a subgraph. Builders take one so that step mode can compile breakpoints in."""


def nest(name: str, graph: StateGraph[Any, Any, Any, Any]) -> Subgraph:
    """Compile with a lasting namespace, without which a past step cannot be replayed.

    The price: state survives from one call to the next, so the first node must reset it.
    """
    return graph.compile(checkpointer=True, name=name)


async def call(subgraph: Subgraph, values: Mapping[str, Any]) -> dict[str, Any]:
    """Run a nested graph, or resume it if this node was interrupted inside it."""
    result: dict[str, Any] = await subgraph.ainvoke(values)
    return result
