"""The graphs for LangGraph Studio, which brings its own checkpointer and store."""

from collections.abc import AsyncIterator
from dataclasses import replace
from functools import partial
from typing import Any

from langgraph.graph.state import CompiledStateGraph

from bot.engine import open_engine
from bot.plugins import load_plugins
from bot.settings import load_settings
from graphs.assistant.diagrams import every_graph
from graphs.assistant.provenance import read_provenance


class WithContext(CompiledStateGraph[Any, Any, Any, Any]):
    """A graph that opens its own context for each run, since Studio can pass only JSON."""

    async def astream(self, *arguments: Any, **options: Any) -> AsyncIterator[Any]:
        async with open_engine(_settings) as engine:
            config: Any = arguments[1] if arguments[1:] else options["config"]
            provenance = partial(read_provenance, self, config, engine.context)
            options["context"] = replace(engine.context, provenance=provenance)
            async for chunk in super().astream(*arguments, **options):
                yield chunk


def _equipped(name: str) -> WithContext:
    graph = every_graph()[name].builder.compile(name=name)
    graph.__class__, graph.context_schema = WithContext, None
    assert isinstance(graph, WithContext)
    return graph


_settings = load_settings()
load_plugins(_settings)
assistant, research, coach, planner = map(_equipped, ("assistant", "research", "coach", "planner"))
