"""The running bot's services, gathered in one object."""

import asyncio
from collections.abc import Callable
from dataclasses import dataclass, field

from bot.background import Background
from bot.backpressure import Backpressure
from bot.engine import Engine
from bot.metrics import Metrics
from bot.settings import Settings
from bot.slack.api import SlackApi
from bot.slack.directory import Directory
from bot.slack.identity import Identity
from bot.slack.outbox import Outbox
from bot.slack.people import People
from bot.slack.spare import SpareCalls
from bot.store.inbox import Inbox
from bot.store.ledger import Ledger
from bot.store.offers import Offers
from bot.store.pauses import Pauses
from bot.store.threads import Threads
from bot.store.usage import Usage
from bot.store.watches import Watches


@dataclass
class Bot:
    """The running bot: its settings, engine, Slack clients and stores.

    Handlers that need only part of it name that part with a protocol from `bot.needs`.
    """

    settings: Settings
    engine: Engine
    slack: SlackApi
    me: Identity
    background: Background = field(default_factory=Background)
    backpressure: Backpressure = field(default_factory=Backpressure)
    metrics: Metrics = field(default_factory=Metrics)
    # For each turn that runs in this process: put a person's id there to stop it.
    stops: dict[str, asyncio.Queue[str]] = field(default_factory=dict)
    url: str = ""  # where it serves /healthz
    # For the same turns: call this with the number of messages that the turn has been offered.
    steerable: dict[str, Callable[[int], None]] = field(default_factory=dict)

    def __post_init__(self) -> None:
        database = self.engine.context.database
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
