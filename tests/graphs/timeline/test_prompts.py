"""Recorded prompts: whole, stored once, and never rebuilt by running a node."""

import random

import pytest
from hypothesis import given, seed, settings
from hypothesis import strategies as st
from langchain_core.messages import HumanMessage, SystemMessage
from sqlalchemy import func, select
from sqlalchemy.ext.asyncio import create_async_engine

from graphs.timeline.prompts import Recorder, keys_in, load, pieces_of, prompt_pieces, share


@pytest.fixture
async def database():
    database = create_async_engine("sqlite+aiosqlite://")
    async with database.begin() as connection:
        await connection.run_sync(prompt_pieces.create)
    yield database
    await database.dispose()


async def record(database, *messages):
    recorder = Recorder(database, "thread")
    recorder.on_chat_model_start({}, [list(messages)], run_id=1)
    return {"prompts": await recorder.save()}


async def stored_bytes(database):
    async with database.connect() as connection:
        return await connection.scalar(select(func.sum(func.length(prompt_pieces.c.content))))


@seed(1)
@settings(max_examples=40, deadline=None)
@given(st.lists(st.text(max_size=400), max_size=20))
def test_pieces_add_up_to_the_text_and_each_is_text(lines):
    text = "\n".join(lines)
    assert "".join(piece.decode() for piece in pieces_of(text.encode())) == text


async def test_a_document_is_stored_once_whatever_surrounds_it(database):
    chance = random.Random(1)
    document = "\n\n".join(f"[{n}] {chance.randbytes(200).hex()}" for n in range(250))
    for number in range(10):
        prompt = f"{'It is later. ' * number}\n{document}\nQuestion {number}\0"
        stamp = await record(database, SystemMessage("Be brief."), HumanMessage(prompt))
        [call] = await load(database, "thread", stamp)
        assert call.messages == [("system", "Be brief."), ("human", prompt)]
    assert await stored_bytes(database) < 1.3 * len(document)


async def test_a_fork_gets_only_the_prompts_that_it_refers_to(database):
    early = await record(database, HumanMessage("early"))
    late = await record(database, HumanMessage("late"))
    await share(database, "thread", "fork", keys_in(early))
    assert (await load(database, "fork", early))[0].messages == [("human", "early")]
    assert await load(database, "fork", late) == []
