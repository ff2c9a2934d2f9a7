from contextlib import AsyncExitStack
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from functools import cache
from uuid import uuid4

import pytest
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.store.memory import InMemoryStore
from sqlalchemy.ext.asyncio import create_async_engine

from graphs.assistant.conversation import Conversation
from graphs.assistant.graph import build
from graphs.assistant.state import question
from graphs.coach.store.records import TrainingRecords
from graphs.context import Context, Place
from graphs.events import Decision
from graphs.models import Models
from graphs.resources.database import metadata
from graphs.settings import GraphSettings
from graphs.sources.library import Library
from graphs.tools.registry import TOOLS
from tests.servers.model import ModelServer

FRIDAY = datetime(2026, 12, 25, 12, tzinfo=UTC)


@cache
def _assistant():
    return build().compile()


class Athlete:
    """One person's DM with the assistant, on a day that a test can move."""

    def __init__(self, context, model):
        self.context, self.model = context, model
        self.records = TrainingRecords(context.database, context.asker.id)
        self.graph = _assistant().copy({"checkpointer": InMemorySaver(), "store": InMemoryStore()})

    async def say(self, text, **context):
        context = replace(self.context, thread=str(uuid4()), **context)
        self.conversation = Conversation(self.graph, context)
        key = str(uuid4())
        return await self.conversation.ask(key, [question(key, text)])

    async def in_channel(self, text):
        return await self.say(text, place=Place("team:C1", direct=False))

    async def decide(self, waiting, choice="approve", **arguments):
        decision = Decision(choice=choice, arguments=arguments)
        return await self.conversation.decide(str(uuid4()), waiting, decision)

    def wait(self, days):
        self.context = replace(self.context, now=self.context.now + timedelta(days))

    async def distances(self):
        return [activity.metres / 1000 for activity in await self.records.all_activities()]


@pytest.fixture
async def athlete_with(tmp_path):
    async with AsyncExitStack() as stack:

        async def make(*, model):
            server = await stack.enter_async_context(ModelServer()) if model else None
            values = server.settings if model else {"llm_provider": "none"}
            settings = GraphSettings(
                data_dir=tmp_path,
                search_provider="docs",
                embedding_model="none",
                llm_retries=0,
                **values,
            )
            database = create_async_engine(f"sqlite+aiosqlite:///{tmp_path}/coach.db")
            stack.push_async_callback(database.dispose)
            async with database.begin() as connection:
                await connection.exec_driver_sql("PRAGMA synchronous=OFF")
                await connection.run_sync(metadata.create_all)
            models = await stack.enter_async_context(Models(settings, tmp_path))
            library = await stack.enter_async_context(Library(settings, tmp_path))
            return Athlete(Context(settings, models, library, database, TOOLS, now=FRIDAY), server)

        yield make
