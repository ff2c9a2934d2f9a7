"""`Run`, one attempt at a turn, which its handler is given, and the daily limits on runs."""

from dataclasses import dataclass, replace
from typing import Literal

from bot.domain.kinds import Ask
from bot.domain.thread import is_bot_id
from bot.services import Bot
from bot.settings import Settings
from bot.slack.channels.access import Access
from bot.store.threads import ThreadRecord
from bot.store.turn_records import TurnRecord
from bot.store.usage import Usage, Use
from bot.turns.progress import Progress
from bot.turns.steering import Steering
from graphs.assistant.conversation import Conversation
from graphs.errors import Failure
from graphs.models.usage import Meter
from graphs.timeline.breakpoints import Breakpoints


class Postponed(Exception):
    """The turn goes back in the ledger, as `queued` or, behind a pause, as `held`."""

    def __init__(self, state: Literal["queued", "held"]) -> None:
        self.state = state


@dataclass
class Run:
    """One attempt at a turn."""

    bot: Bot
    record: TurnRecord
    progress: Progress
    steering: Steering
    meter: Meter
    read_ts: str = ""  # how far the graph now knows the Slack thread
    access: Access | None = None  # that of its latest conversation
    _thread: ThreadRecord | None = None

    async def thread_record(self) -> ThreadRecord:
        thread = self.record.turn.thread
        self._thread = self._thread or await self.bot.threads.get(thread) or ThreadRecord(thread)
        return self._thread

    async def commit(self) -> None:
        """Note that the turn has passed the point after which a crash must not start it over."""
        await self.bot.ledger.commit(self.record.turn)
        await self.bot.engine.persistence.syncer.sync()
        self.record = replace(self.record, is_committed=True)

    async def conversation(
        self, *, stepped: bool = True, ticket: str = "", shows_progress: bool = True
    ) -> Conversation:
        """The thread's graph, set to run for this turn's asker."""
        turn = self.record.turn
        if shows_progress:
            self.progress.start()
        is_watch = isinstance(turn, Ask) and turn.is_watch
        stepped &= not is_watch  # nobody is there to press Continue
        channels = self.bot.channel_reader(turn.thread, turn.asker, is_patient=is_watch)
        self.access = channels.access
        await self.access.require_thread()
        return self.bot.engine.conversation(
            turn.thread.id,
            await self.bot.people.get(turn.asker),
            turn.thread.place,
            ticket=ticket,
            breakpoints=(await self.thread_record()).breakpoints if stepped else Breakpoints(),
            access=self.access.grants,
            is_attended=not (is_watch or is_bot_id(turn.asker)),
            channels=channels if self.bot.settings.read_channels else None,
            listen=self.progress.trail.add,
            meter=self.meter,
            steer=self.steering.follow,
            require_allowance=self._require_calls,
        )

    async def require_allowance(self) -> None:
        await require_allowance(self.bot.usage, self.bot.settings, self.record.turn.asker)

    async def _require_calls(self, calls: int) -> None:
        """A turn's use is stored only when it ends, so its meter counts too."""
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
