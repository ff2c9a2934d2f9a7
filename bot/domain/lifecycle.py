"""The state machine of a turn: its stages, and the moves between them.

    HELD <-> QUEUED <-> RUNNING -> COMMITTED -> ENDED -> DONE
                           '----------------------^

The ledger builds each of its updates from `TRANSITIONS`, so a move from any other stage changes
nothing. A stop is not a stage: it is a request, on which the runner ends the turn.
"""

from dataclasses import dataclass
from enum import Enum, auto


class Stage(Enum):
    QUEUED = auto()
    HELD = auto()  # it waits for the thread's open pause to close
    RUNNING = auto()  # after a crash it may start over
    COMMITTED = auto()  # it has done what must not be done twice, so after a crash it only goes on
    ENDED = auto()  # its ending is stored, so after a crash it is only posted
    DONE = auto()


class Move(Enum):
    START = auto()
    RESUME = auto()  # after a crash or a shutdown
    SUSPEND = auto()  # at a shutdown
    REQUEUE = auto()
    HOLD = auto()
    RELEASE = auto()
    COMMIT = auto()
    REQUEST_STOP = auto()
    OFFER = auto()  # its asker has sent a message that may correct it
    END = auto()
    FINISH = auto()


@dataclass(frozen=True)
class Transition:
    sources: frozenset[Stage]
    target: Stage | None = None  # None leaves the stage as it is


UNDER_WAY = frozenset({Stage.RUNNING, Stage.COMMITTED, Stage.ENDED})
UNENDED = frozenset({Stage.QUEUED, Stage.HELD, Stage.RUNNING, Stage.COMMITTED})

TRANSITIONS = {
    Move.START: Transition(frozenset({Stage.QUEUED}), Stage.RUNNING),
    Move.RESUME: Transition(UNDER_WAY),
    Move.SUSPEND: Transition(UNDER_WAY),
    Move.REQUEUE: Transition(frozenset({Stage.RUNNING}), Stage.QUEUED),
    Move.HOLD: Transition(frozenset({Stage.RUNNING}), Stage.HELD),
    Move.RELEASE: Transition(frozenset({Stage.HELD}), Stage.QUEUED),
    Move.COMMIT: Transition(frozenset({Stage.RUNNING}), Stage.COMMITTED),
    Move.REQUEST_STOP: Transition(UNENDED),
    Move.OFFER: Transition(UNENDED),
    # A turn that is still waiting can be ended or finished on its behalf, without ever running.
    Move.END: Transition(UNENDED, Stage.ENDED),
    Move.FINISH: Transition(UNENDED | {Stage.ENDED}, Stage.DONE),
}
