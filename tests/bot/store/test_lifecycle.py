"""The ledger makes exactly the moves of the state machine."""

from itertools import product

from bot.domain.ending import Ending
from bot.domain.kinds import Ask
from bot.domain.lifecycle import TRANSITIONS, Move, Stage
from bot.domain.thread import Thread
from bot.settings import Settings
from bot.store.backend.database import open_database
from bot.store.ledger import Ledger
from graphs.models.usage import Meter

THREAD = Thread(team="T", channel="C", ts="1.0")
WAYS_THERE = {
    Stage.QUEUED: [],
    Stage.RUNNING: [Move.START],
    Stage.HELD: [Move.START, Move.HOLD],
    Stage.COMMITTED: [Move.START, Move.COMMIT],
    Stage.ENDED: [Move.START, Move.END],
    Stage.DONE: [Move.START, Move.END, Move.FINISH],
}


async def make(ledger, turn, move):
    if move is Move.END:
        await ledger.end(turn, Ending(), Meter())
    elif move is Move.REQUEST_STOP:
        await ledger.stop(turn.id, turn.user, lambda asker: True)
    else:
        await ledger.move(turn, move)


async def test_each_move_from_each_stage_does_what_the_table_says(tmp_path, storage):
    async with open_database(Settings(data_dir=tmp_path, **storage)) as database:
        ledger = Ledger(database)
        for number, (stage, move) in enumerate(product(Stage, Move)):
            turn = Ask(thread=THREAD, user="U", at=f"{number}.0", text="hello")
            await ledger.add(turn, most_waiting=100)
            for step in [*WAYS_THERE[stage], move]:
                await make(ledger, turn, step)
            transition, record = TRANSITIONS[move], await ledger.get(turn.id)
            expected = (stage in transition.sources and transition.target) or stage
            if move is Move.REQUEST_STOP:
                assert bool(record.stopped_by) == (stage in transition.sources)
                expected = Stage.QUEUED if stage is Stage.HELD else stage  # so that it can end
            assert record.stage is expected, (stage, move)


async def test_a_turn_that_is_stopped_on_its_way_to_being_held_is_not_held(tmp_path):
    async with open_database(Settings(data_dir=tmp_path)) as database:
        ledger, turn = Ledger(database), Ask(thread=THREAD, user="U", text="hello")
        await ledger.add(turn, most_waiting=1)
        await ledger.take(THREAD.id)
        await ledger.stop(turn.id, "U", lambda asker: True)
        await ledger.put_back(turn, Move.HOLD)
        assert (await ledger.take(THREAD.id)).stopped_by == "U"
