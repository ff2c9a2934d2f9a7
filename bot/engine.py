"""The graphs with all that they run on. It knows nothing of Slack, so the terminal uses it too."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from difflib import get_close_matches
from typing import Any

from langgraph.graph.state import CompiledStateGraph

from bot.settings import Settings
from bot.store.checkpoints import Persistence, open_persistence
from bot.store.database import open_database
from graphs.assistant.graph import build
from graphs.assistant.specialists import SPECIALISTS
from graphs.context import Context, Person, Place
from graphs.conversation import Conversation
from graphs.errors import Failure
from graphs.models import Models
from graphs.search import Library
from graphs.tools.registry import TOOLS


@dataclass(frozen=True)
class Engine:
    context: Context
    persistence: Persistence
    graph: CompiledStateGraph[Any, Context, Any, Any]

    def conversation(
        self, thread_id: str, asker: Person, place: Place, ticket: str = ""
    ) -> Conversation:
        context = replace(
            self.context, asker=asker, place=place, ticket=ticket, now=datetime.now(UTC)
        )
        graph = self.graph.copy({"checkpointer": self.persistence.saver()})
        return Conversation(graph, thread_id, context)


@asynccontextmanager
async def open_engine(settings: Settings) -> AsyncIterator[Engine]:
    _check_tool_names(settings)
    async with (
        open_database(settings) as database,
        open_persistence(settings) as persistence,
        Models(settings, settings.models_dir) as models,
        Library(settings, settings.data_dir) as library,
    ):
        context = Context(settings, models, library, database, TOOLS)
        graph = build().compile(name="assistant", store=persistence.store)
        yield Engine(context, persistence, graph)


def _check_tool_names(settings: Settings) -> None:
    """A mistyped name would let the tool run unasked."""
    known = [*(tool.name for tool in TOOLS), *(specialist.name for specialist in SPECIALISTS)]
    for name in settings.approve_tools:
        if name not in known:
            close = get_close_matches(name.lower(), known, 1)
            fix = f"Did you mean {close[0]}?" if close else f"The tools are {', '.join(known)}."
            raise Failure(f"APPROVE_TOOLS names {name}, which is not a tool. {fix}")
