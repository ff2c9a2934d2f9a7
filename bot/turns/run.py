"""`Run`: one attempt at a turn, which is what the turn's handler is given."""

from dataclasses import dataclass, field, replace
from typing import Literal

from bot.domain.kinds import Ask
from bot.services import Bot
from bot.slack.channels.access import require_access
from bot.slack.channels.reader import ChannelReader
from bot.store.threads import ThreadRecord
from bot.store.turn_records import TurnRecord
from bot.turns.allowance import require_allowance
from bot.turns.progress import Progress
from bot.turns.steering import Steering
from graphs.assistant.conversation import Conversation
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
    meter: Meter = field(default_factory=Meter)
    read_ts: str = ""  # how far the graph now knows the Slack thread
    _thread: ThreadRecord | None = None

    def __post_init__(self) -> None:
        self.steering = Steering(self.bot, self.record)

    async def thread_record(self) -> ThreadRecord:
        thread = self.record.turn.thread
        self._thread = self._thread or await self.bot.threads.get(thread) or ThreadRecord(thread)
        return self._thread

    async def commit(self) -> None:
        """Note that the turn has passed the point after which a crash must not start it over."""
        await self.bot.ledger.commit(self.record.turn)
        self.record = replace(self.record, is_committed=True)

    async def conversation(
        self, *, stepped: bool = True, ticket: str = "", shows_progress: bool = True
    ) -> Conversation:
        """The thread's graph, set to run for this turn's asker."""
        turn = self.record.turn
        if shows_progress:
            self.progress.start()
        is_watch = isinstance(turn, Ask) and turn.is_watch
        await require_access(self.bot, turn.thread, turn.asker, is_patient=is_watch)
        stepped &= not is_watch  # nobody is there to press Continue
        conversation = self.bot.engine.conversation(
            turn.thread.id,
            await self.bot.people.get(turn.asker),
            turn.thread.place,
            ticket=ticket,
            breakpoints=(await self.thread_record()).breakpoints if stepped else Breakpoints(),
        )
        if self.bot.settings.read_channels:
            channels = ChannelReader(self.bot, turn.thread, turn.asker, is_patient=is_watch)
            conversation.context = replace(conversation.context, channels=channels)
        conversation.listen, conversation.meter = self.progress.trail.add, self.meter
        conversation.steer = self.steering.follow
        return conversation

    async def require_allowance(self) -> None:
        await require_allowance(self.bot.usage, self.bot.settings, self.record.turn.asker)
