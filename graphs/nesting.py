"""Running one graph inside a node of another."""

from collections.abc import Callable, Mapping
from typing import Any

from langchain_core.runnables import RunnableConfig
from langgraph.config import get_config
from langgraph.graph import StateGraph
from langgraph.graph.state import CompiledStateGraph

# LangGraph has no public names for these keys. `tests/test_private_apis.py` fails if one changes.
# In a node's `config["configurable"]`.
RESUMING = "__pregel_resuming"
REPLAYING = "__pregel_replay_state"
CHECKPOINTER = "__pregel_checkpointer"
DURABILITY = "__pregel_durability"

# Channels in a task's pending writes.
RESUME = "__resume__"  # the answers to its interrupts
INTERRUPT = "__interrupt__"  # also the key under which a run's values list them
ERROR = "__error__"

Update = dict[str, Any]
"""What a node returns."""
Builder = StateGraph[Any, Any, Any, Any]
Subgraph = CompiledStateGraph[Any, Any, Any, Any]
Nest = Callable[[str, Builder], Subgraph]
"""Compiles a subgraph. Builders take one so that step mode can compile breakpoints in."""


def nest(name: str, graph: Builder) -> Subgraph:
    """Compile with a lasting namespace, without which a past step cannot be replayed.

    The price: state survives from one call to the next, so the first node must reset it.
    """
    return graph.compile(checkpointer=True, name=name)


def graphs_in(graph: Subgraph) -> dict[str, Subgraph]:
    """Return the graph itself and all that it nests, by namespace."""
    nested = graph.get_subgraphs(recurse=True)
    return {"": graph, **{name: g for name, g in nested if isinstance(g, CompiledStateGraph)}}


async def call(subgraph: Subgraph, values: Mapping[str, Any]) -> dict[str, Any]:
    """Run a nested graph, or resume it if this node was interrupted inside it."""
    config = get_config()
    if config["configurable"].get(RESUMING) and await _left_from_earlier(subgraph, config):
        config = {**config, "configurable": {**config["configurable"], RESUMING: False}}
    result: dict[str, Any] = await subgraph.ainvoke(values, config)
    return result


async def values_under_way(subgraph: Subgraph) -> Mapping[str, Any]:
    """Return the state of the run that `call` would resume. It is empty if there is none."""
    config = get_config()
    if not config["configurable"].get(RESUMING) or await _left_from_earlier(subgraph, config):
        return {}
    values: Mapping[str, Any] = (await subgraph.aget_state(config)).values
    return values


async def call_unsaved(subgraph: Subgraph, values: Any) -> dict[str, Any]:
    """Run a graph that was compiled with `checkpointer=False` as part of the calling step."""
    config = get_config()  # its "sync" would wait for a checkpoint that is never written
    config = {**config, "configurable": {**config["configurable"], DURABILITY: "exit"}}
    result: dict[str, Any] = await subgraph.ainvoke(values, config)
    return result


async def _left_from_earlier(subgraph: Subgraph, config: RunnableConfig) -> bool:
    """Return True if the subgraph's last checkpoint belongs to an earlier call.

    A parent that stopped before the subgraph's first checkpoint still tells it to resume, and
    it would then hand back the answer to the previous question.
    """
    here = config["configurable"]
    if here.get(REPLAYING):
        return False  # LangGraph's own time travel picks the checkpoint
    last = await subgraph.aget_state(config)
    if not last.metadata or last.metadata.get("parents") == here["checkpoint_map"]:
        return False
    # That time travel also moves the parent to a copy of the checkpoint that made the call.
    root = await here[CHECKPOINTER].aget_tuple(
        {"configurable": {"thread_id": here["thread_id"], "checkpoint_ns": ""}}
    )
    copied = root.metadata.get("source") == "fork" and root.parent_config
    caller = last.metadata.get("parents", {}).get("")
    return not (copied and root.parent_config["configurable"]["checkpoint_id"] == caller)
