"""The running bot's services, gathered in one object."""

import asyncio
from collections.abc import Callable
from dataclasses import dataclass

from bot.background import Background
from bot.backpressure import Backpressure
from bot.domain.thread import Thread
from bot.engine import Engine
from bot.metrics import Metrics
from bot.queue.contract import Queue
from bot.settings import Settings
from bot.slack.api import SlackApi
from bot.slack.channels.access import WorkspaceFacts
from bot.slack.channels.reader import ChannelReader
from bot.slack.identity import Identity
from bot.slack.outbox import Outbox
from bot.slack.people import People
from bot.store.citations import Citations
from bot.store.helpdesk import Cursors, HelpQuestions
from bot.store.inbox import Inbox
from bot.store.ledger import Ledger
from bot.store.offers import Offers
from bot.store.pauses import Pauses
from bot.store.threads import Threads
from bot.store.usage import Usage
from bot.store.watches import Watches
from graphs.sources.team_answers import TeamAnswers


@dataclass(frozen=True)
class RunningTurn:
    """How to reach a turn that is running in this process."""

    stopped_by: asyncio.Future[str]  # to stop the turn, set this to the person's id
    notify: Callable[[int], None]  # takes the number of messages that it has been offered


class Bot:
    """The running bot: its settings, engine, queue, Slack clients and stores."""

    # Plugins may rely on these two.
    settings: Settings
    engine: Engine

    def __init__(
        self, settings: Settings, engine: Engine, slack: SlackApi, me: Identity, queue: Queue
    ) -> None:
        self.settings, self.engine, self.queue = settings, engine, queue
        self.slack, self.me = slack, me
        self.url = ""  # where it serves /healthz, which is known once it has a port
        self.background = Background()
        self.backpressure = Backpressure()
        self.running: dict[str, RunningTurn] = {}  # by the turn's id
        self.metrics = Metrics(lambda: len(self.running))
        self.starting_watches = asyncio.Lock()  # held while more are due than may run
        # For each page behind a team answer: its source's revision when last read, and its digest.
        self.page_digests: dict[str, tuple[int, str]] = {}

        self.database = database = engine.context.database
        self.outbox = Outbox(self.slack, database, self.background)
        self.people = People(self.slack)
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
        self.workspace = WorkspaceFacts(
            self.settings, self.slack, self.me, self.people, self.threads, database
        )

    def channel_reader(
        self, thread: Thread, asker: str, *, is_patient: bool = False
    ) -> ChannelReader:
        """Return a reader of the channels that `asker` may have read in `thread`, for one turn."""
        return ChannelReader(
            self.workspace,
            self.ledger,
            self.offers,
            thread,
            asker,
            is_patient=is_patient,
        )
