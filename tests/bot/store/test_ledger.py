"""What the ledger accepts, in what order it gives turns out, and whom a stop reaches."""

import pytest

from bot.domain.ending import Ending
from bot.domain.kinds import Ask, Stop
from bot.domain.lifecycle import Move, Stage
from bot.domain.thread import Thread
from bot.settings import Settings
from bot.store.backend.database import open_database
from bot.store.ledger import Ledger
from bot.store.usage import Usage, Use
from graphs.events import Answer
from graphs.models.usage import Meter

THREAD = Thread(team="T", channel="C1", ts="1.0")


@pytest.fixture
async def ledger(tmp_path):
    async with open_database(Settings(data_dir=tmp_path)) as database:
        yield Ledger(database)


def ask(at, user="UANN", thread=THREAD, **more):
    return Ask(thread=thread, user=user, at=f"{at}.0", text="hello", **more)


async def added(ledger, *turns):
    for turn in turns:
        await ledger.add(turn, most_waiting=100)
    return turns


async def test_a_second_copy_or_click_is_not_new_even_to_another_worker(ledger):
    (first,) = await added(ledger, ask(1, deepens="answer"))
    other = Ledger(ledger.database)
    for worker, turn in [(ledger, first), (other, first), (other, ask(2, deepens="answer"))]:
        assert not (await worker.add(turn, 100)).is_new
    await ledger.free_key(first)
    assert (await other.add(ask(3, deepens="answer"), 100)).is_new


async def test_a_full_thread_refuses_a_question_but_not_a_stop(ledger):
    receipts = [await ledger.add(ask(at), most_waiting=1) for at in (1, 2, 3)]
    assert [(r.is_refused, r.ahead) for r in receipts] == [(False, 0), (False, 1), (True, 2)]
    assert (await ledger.get(ask(3).id)).stage is Stage.DONE
    assert not (await ledger.add(Stop(thread=THREAD, user="UANN", at="4.0"), 1)).is_refused


async def test_turns_held_for_others_leave_room_for_the_asker(ledger):
    for turn in await added(ledger, ask(1, "UBOB"), ask(2, "UBOB")):
        await ledger.take(THREAD.id)
        await ledger.put_back(turn, Move.HOLD)
    assert await ledger.take(THREAD.id) is None
    assert (await ledger.add(ask(3, "UBOB"), 1)).is_refused
    assert not (await ledger.add(ask(4), 1)).is_refused


async def test_turns_run_by_slacks_clock_after_one_that_was_cut_short(ledger):
    _, started = await added(ledger, ask(10), ask(9))
    assert (await ledger.take(THREAD.id)).turn == started
    await added(ledger, ask(8))
    again = await ledger.take(THREAD.id)
    assert (again.turn, again.is_resumed, again.attempts) == (started, True, 2)
    assert (await ledger.finish_and_take(started)).turn == ask(8)
    assert (await ledger.finish_and_take(ask(8))).turn == ask(10)
    assert await ledger.finish_and_take(ask(10)) is None
    assert await ledger.threads_with_work(float("inf")) == set()


async def test_the_first_ending_stands_and_is_charged_once(ledger):
    (turn,), meter = await added(ledger, ask(1)), Meter()
    meter.model_calls, meter.input_tokens = 2, 50
    for text in ("first", "second"):
        await ledger.end(turn, Ending(answer=Answer(text=text)), meter)
    assert (await ledger.latest_answer(THREAD, among=5)).text == "first"
    assert (await Usage(ledger.database).used("UANN"))[0] == Use(1, 2, 50)


async def test_a_stop_word_reaches_only_its_speakers_earlier_turns(ledger):
    mine, his, later = await added(ledger, ask(1), ask(2, "UBOB"), ask(4))
    word = Stop(thread=THREAD, user="UANN", at="3.0")
    assert (await ledger.add(word, 100)).stopped == (mine.id,)
    assert await ledger.stopped_by_word(word)
    assert await ledger.stop(his.id, "UANN", lambda asker: asker == "UANN") == []
    assert await ledger.stop(his.id, "UANN", lambda asker: True) == [his.id]
    assert await ledger.withdraw(later)
    records = await ledger.stopped_or_offered([mine.id, his.id, later.id])
    assert [record.is_withdrawn for record in records] == [True, False, False]


async def test_a_channel_is_not_confused_with_one_whose_id_is_longer(ledger):
    elsewhere = Thread(team="T", channel="C12", ts="1.0")
    await added(ledger, ask(5, thread=elsewhere))
    assert await ledger.busy_in(Thread(team="T", channel="C1")) is None
    assert await ledger.busy_in(Thread(team="T", channel="C12")) == elsewhere
    assert await ledger.question_before(ask(6), seconds=60) is None
    assert await ledger.question_before(ask(6, thread=elsewhere), seconds=60)
    assert await ledger.question_before(ask(99, thread=elsewhere), seconds=60) is None
