"""`Run`, one attempt at a turn, which its handler is given, and the daily limits on runs."""

from dataclasses import dataclass
from typing import Literal, Self

from bot.domain.lifecycle import Move
from bot.domain.thread import is_bot_id
from bot.services import Bot
from bot.settings import Settings
from bot.slack.channels.access import Access
from bot.slack.channels.reader import ChannelReader
from bot.store.threads import ThreadRecord
from bot.store.turn_records import TurnRecord
from bot.store.usage import Usage, Use
from bot.turns.earlier_messages import Backlog
from bot.turns.progress import Progress
from bot.turns.steering import Steering
from graphs.assistant.conversation import Conversation
from graphs.errors import Failure
from graphs.models.usage import Meter
from graphs.timeline.breakpoints import Breakpoints


class Postponed(Exception):
    """Raised by a handler to give its turn back: to the queue, or to wait for a pause."""

    def __init__(self, move: Literal[Move.REQUEUE, Move.HOLD]) -> None:
        self.move = move


@dataclass(frozen=True)
class Run:
    """One attempt at a turn. `record` and `thread` are as they were when the attempt began."""

    bot: Bot
    record: TurnRecord
    thread: ThreadRecord
    backlog: Backlog
    channels: ChannelReader
    progress: Progress
    steering: Steering
    meter: Meter

    @classmethod
    async def of(cls, bot: Bot, record: TurnRecord, meter: Meter, *, is_rerun: bool) -> Self:
        turn = record.turn
        thread = await bot.threads.get(turn.thread) or ThreadRecord(turn.thread)
        return cls(
            bot,
            record,
            thread,
            Backlog(bot, thread),
            bot.channel_reader(turn.thread, turn.asker, is_patient=turn.is_watch),
            Progress(bot, turn, is_rerun=is_rerun),
            Steering(bot, record),
            meter,
        )

    @property
    def access(self) -> Access:
        """What the turn's asker may see in its thread."""
        return self.channels.access

    async def commit(self) -> bool:
        """Pass the point after which the turn must not start over. Return False if it had."""
        is_first = await self.bot.ledger.move(self.record.turn, Move.COMMIT)
        await self.bot.engine.persistence.syncer.sync()
        return is_first

    async def is_committed(self) -> bool:
        """Return True if this attempt or an earlier one has called `commit`."""
        latest = await self.bot.ledger.get(self.record.turn.id)
        return latest is not None and latest.is_committed

    async def conversation(
        self,
        *,
        breakpoints: Breakpoints | None = None,
        ticket: str = "",
        shows_progress: bool = True,
    ) -> Conversation:
        """Return the thread's graph, set to run for the asker, by default with its breakpoints."""
        turn = self.record.turn
        if shows_progress:
            self.progress.start()
        if breakpoints is None:
            # In a watch, nobody is there to press Continue.
            breakpoints = Breakpoints() if turn.is_watch else self.thread.breakpoints
        await self.access.require_thread()
        return self.bot.engine.conversation(
            turn.thread.id,
            await self.bot.people.get(turn.asker),
            turn.thread.place,
            ticket=ticket,
            breakpoints=breakpoints,
            access=self.access.grants,
            is_attended=not (turn.is_watch or is_bot_id(turn.asker)),
            channels=self.channels if self.bot.settings.read_channels else None,
            listen=self.progress.trail.add,
            meter=self.meter,
            steer=self.steering.follow,
            require_allowance=self._require_calls,
        )

    async def require_allowance(self) -> None:
        await require_allowance(self.bot.usage, self.bot.settings, self.record.turn.asker)

    async def _require_calls(self, calls: int) -> None:
        """Raise `Failure` if that many more calls would pass a limit, with this turn's so far."""
        more = Use(model_calls=self.meter.model_calls + calls - 1, tokens=self.meter.tokens)
        await require_allowance(self.bot.usage, self.bot.settings, self.record.turn.asker, more)


async def require_allowance(
    usage: Usage, settings: Settings, person: str, more: Use | None = None
) -> None:
    """Raise `Failure` if this person or the workspace is at a limit, or would be with `more`."""
    mine, everyone = await usage.used(person)
    calls, tokens = (more.model_calls, more.tokens) if more else (0, 0)
    you = "You would pass" if more else "You have reached"
    team = "This workspace would pass" if more else "This workspace has reached"
    for who, used, setting, unit in (
        (you, mine.model_calls + calls, "daily_person_model_calls", "model calls"),
        (you, mine.tokens + tokens, "daily_person_tokens", "tokens"),
        (team, everyone.model_calls + calls, "daily_model_calls", "model calls"),
        (team, everyone.tokens + tokens, "daily_tokens", "tokens"),
    ):
        if used >= (cap := getattr(settings, setting)):
            raise Failure(
                f"{who} today's limit of {cap:,} {unit}. It starts again at midnight "
                f"UTC, or whoever runs Footnote can raise {setting.upper()}."
            )
