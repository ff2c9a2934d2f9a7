"""The research graph on one thread, with real clients and a scripted model."""

from collections import defaultdict, deque
from contextlib import asynccontextmanager
from dataclasses import replace
from datetime import UTC, datetime
from functools import cache

from langgraph.checkpoint.memory import InMemorySaver
from langgraph.types import Command

from graphs.assistant.provenance import read_provenance
from graphs.assistant.specialists import VARIANTS
from graphs.context import Context
from graphs.events import Answer, Decision, Pause
from graphs.models import Models
from graphs.nesting import nest
from graphs.research.graph import RESEARCH
from graphs.settings import GraphSettings
from graphs.sources.library import Library
from tests.graphs.research.script import researcher, step_of

THREAD = {"configurable": {"thread_id": "thread"}}
GRAPHS = {each.name: each for each in (RESEARCH, *VARIANTS)}
NOW = datetime(2026, 3, 14, 12, tzinfo=UTC)


def gap(*queries, what="Something is missing."):
    return {"sufficient": False, "gap": what, "queries": list(queries)}


def passage(title, text, origin="page", **more):
    url = f"https://example.org/{title.replace(' ', '_')}"
    return {"title": title, "url": url, "text": text, "origin": origin, **more}


@cache
def _compiled(name):
    return GRAPHS[name].build(nest).compile()


class Desk:
    def __init__(self, model, context):
        self.model, self.context = model, context
        self.graph = _compiled("research").copy({"checkpointer": InMemorySaver()})
        self._graphs = {"research": self.graph} | {
            name: _compiled(name).copy({"checkpointer": InMemorySaver()})
            for name in GRAPHS
            if name != "research"
        }
        self.context = replace(
            context, provenance=lambda: read_provenance(self.graph, THREAD, context)
        )
        self.events = []
        self._replies = defaultdict(deque)
        model.respond = self._respond

    def script(self, **replies):
        """Replies by step, ahead of the scripted researcher's. A tuple gives several in turn."""
        for step, reply in replies.items():
            self._replies[step].extend(reply if isinstance(reply, tuple) else [reply])

    @property
    def steps(self):
        return [step_of(request) for request in self.model.requests]

    def prompt(self, step):
        return [request for request in self.model.requests if step_of(request) == step][-1].text

    async def ask(self, question, **request):
        """A flag such as `watch=True` sends it to that variant, on a thread of its own."""
        specialist = next((one for one in VARIANTS if request.pop(one.name, False)), RESEARCH)
        self.graph = self._graphs[specialist.name]
        brief = {**RESEARCH.defaults, "known": [], "cited": [], "files": []}
        return await self.run({"question": question, **brief, **request})

    async def decide(self, choice, **details):
        return await self.run(Command(resume=Decision(choice=choice, **details).stored()))

    async def fork(self, before, **edits):
        """Run again from the last time that the node `before` was next."""
        history = self.graph.aget_state_history(THREAD)
        config = await anext(step.config async for step in history if before in step.next)
        return await self.run(None, await self.graph.aupdate_state(config, edits))

    async def run(self, value, config=THREAD):
        """The answer, or the pause that the run has come to."""
        stream = self.graph.astream(
            value, config, context=self.context, stream_mode="custom", durability="sync"
        )
        self.events += [event async for event in stream]
        state = await self.graph.aget_state(THREAD)
        self.state = state.values
        if state.interrupts:
            return Pause.model_validate(state.interrupts[0].value)
        return Answer.model_validate(self.state["answer"])

    def _respond(self, request):
        waiting = self._replies[step_of(request)]
        return waiting.popleft() if waiting else researcher(request)


@asynccontextmanager
async def open_desk(model, folder, values):
    settings = GraphSettings(data_dir=folder, **values)
    async with Models(settings, folder) as models, Library(settings, folder) as library:
        yield Desk(model, Context(settings, models, library, database=None, now=NOW))
