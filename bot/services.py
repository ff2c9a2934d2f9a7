"""The running bot's services, gathered in one object."""

import asyncio
from collections.abc import Callable
from dataclasses import dataclass, field

from bot.background import Background
from bot.backpressure import Backpressure
from bot.domain.thread import Thread
from bot.engine import Engine
from bot.metrics import Metrics
from bot.settings import Settings
from bot.slack.api import SlackApi
from bot.slack.channels.access import Workspace
from bot.slack.channels.reader import ChannelReader
from bot.slack.directory import Directory
from bot.slack.identity import Identity
from bot.slack.outbox import Outbox
from bot.slack.people import People
from bot.slack.spare_calls import SpareCalls
from bot.store.citations import Citations
from bot.store.cursors import Cursors
from bot.store.help_questions import HelpQuestions
from bot.store.inbox import Inbox
from bot.store.ledger import Ledger
from bot.store.offers import Offers
from bot.store.pauses import Pauses
from bot.store.threads import Threads
from bot.store.usage import Usage
from bot.store.watches import Watches
from graphs.sources.team_answers import TeamAnswers


@dataclass
class Bot:
    """The running bot: its settings, engine, Slack clients and stores."""

    settings: Settings
    engine: Engine
    slack: SlackApi
    me: Identity
    background: Background = field(default_factory=Background)
    backpressure: Backpressure = field(default_factory=Backpressure)
    metrics: Metrics = field(default_factory=Metrics)
    # For each turn that runs in this process: put a person's id there to stop it.
    stops: dict[str, asyncio.Queue[str]] = field(default_factory=dict)
    starting_watches: asyncio.Task[None] | None = None  # while more are due than may run
    url: str = ""  # where it serves /healthz
    # For the same turns: call this with the number of messages that the turn has been offered.
    steerable: dict[str, Callable[[int], None]] = field(default_factory=dict)
    # Of the pages behind team answers: their source's revision when last read, and their digest.
    page_digests: dict[str, tuple[int, str]] = field(default_factory=dict)

    def __post_init__(self) -> None:
        self.database = database = self.engine.context.database
        self.outbox = Outbox(self.slack, database, self.background)
        self.people = People(self.slack)
        self.directory = Directory(self.slack, self.people)
        self.spare_calls = SpareCalls(self.slack)
        self.inbox = Inbox(database)
        self.ledger = Ledger(database)
        self.offers = Offers(database)
        self.threads = Threads(database)
        self.pauses = Pauses(database)
        self.usage = Usage(database)
        self.watches = Watches(database)
        self.help_questions = HelpQuestions(database)
        self.citations = Citations(database)
        self.cursors = Cursors(database)
        self.team_answers = TeamAnswers(database)
        self.workspace = Workspace(
            self.settings, self.slack, self.me, self.people, self.directory, self.threads, database
        )

    def channel_reader(
        self, thread: Thread, asker: str, *, is_patient: bool = False
    ) -> ChannelReader:
        """Return a reader of the channels that `asker` may have read in `thread`, for one turn."""
        return ChannelReader(
            self.workspace,
            self.spare_calls,
            self.ledger,
            self.offers,
            thread,
            asker,
            is_patient=is_patient,
        )
