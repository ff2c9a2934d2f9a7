"""How a turn's stage is stored, and the UPDATE that makes each move."""

from typing import Any, Literal

from sqlalchemy import ColumnElement, Update, and_, literal_column, or_, update

from bot.domain.lifecycle import TRANSITIONS, Move, Stage
from bot.store.tables import turns

State = Literal["queued", "held", "running", "done"]
"""The column `state`. The columns `marked` and `ending` tell the stages of "running" apart."""


def in_state(*states: State) -> ColumnElement[bool]:
    """With the values written out, since SQLAlchemy expands a bound list at every execution."""
    return turns.c.state.in_([literal_column(f"'{state}'") for state in states])


_NO_ENDING = turns.c.ending.is_(None)
_CONDITIONS = {
    Stage.QUEUED: in_state("queued"),
    Stage.HELD: in_state("held"),
    Stage.RUNNING: and_(in_state("running"), _NO_ENDING, ~turns.c.marked),
    Stage.COMMITTED: and_(in_state("running"), _NO_ENDING, turns.c.marked),
    Stage.ENDED: and_(in_state("running"), ~_NO_ENDING),
    Stage.DONE: in_state("done"),
}
_COLUMNS: dict[Stage | None, dict[str, Any]] = {
    Stage.QUEUED: {"state": "queued"},
    Stage.HELD: {"state": "held"},
    Stage.RUNNING: {"state": "running"},
    Stage.COMMITTED: {"marked": True},
    Stage.ENDED: {"state": "running"},  # the caller gives the `ending`
    Stage.DONE: {"state": "done"},
    None: {},
}
# `attempts` counts the runs that may have crashed, so a run that steps back takes its count back.
_ATTEMPTS = {Move.START: 1, Move.RESUME: 1, Move.SUSPEND: -1, Move.REQUEUE: -1, Move.HOLD: -1}


def stage_of(state: State, *, is_committed: bool, has_ending: bool) -> Stage:
    if state != "running":
        return Stage[state.upper()]
    return Stage.ENDED if has_ending else Stage.COMMITTED if is_committed else Stage.RUNNING


def updating(move: Move) -> Update:
    """An UPDATE of the turns that may make this move. The caller adds which of them."""
    transition, values = TRANSITIONS[move], {}
    if move in _ATTEMPTS:
        values["attempts"] = turns.c.attempts + _ATTEMPTS[move]
    if move is Move.OFFER:
        values["offers"] = turns.c.offers + 1
    allowed = or_(*(_CONDITIONS[stage] for stage in Stage if stage in transition.sources))
    return update(turns).where(allowed).values(**_COLUMNS[transition.target], **values)
