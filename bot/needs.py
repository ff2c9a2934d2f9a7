"""What each handler needs of the running bot.

A handler that uses one or two services takes them as arguments. One that uses more, or whose
signature was released, names a protocol from here. `Bot` satisfies them all, and a test can pass
any object with these members.
"""

import asyncio
from collections.abc import Callable
from typing import Protocol

from bot.background import Background
from bot.backpressure import Backpressure
from bot.engine import Engine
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


class HasSettings(Protocol):
    settings: Settings


class HasSlack(Protocol):
    slack: SlackApi


class ForAdmission(HasSettings, Protocol):
    """Deciding whether a person is served."""

    me: Identity
    people: People


class ForRequests(Protocol):
    """Reading what has become of a request: its turns, its corrections and its pause."""

    ledger: Ledger
    offers: Offers
    pauses: Pauses
    people: People


class ForIntake(HasSettings, Protocol):
    """Storing a turn, and telling the running turns that it concerns."""

    background: Background
    backpressure: Backpressure
    engine: Engine
    ledger: Ledger
    outbox: Outbox
    steerable: dict[str, Callable[[int], None]]
    stops: dict[str, asyncio.Queue[str]]


class ForRevisions(ForIntake, ForRequests, Protocol):
    """Storing a turn that edits or replaces an earlier request."""


class ForWatches(ForIntake, Protocol):
    """Starting the watches that are due."""

    watches: Watches


class ForProgress(HasSlack, Protocol):
    """Showing a turn under way."""

    me: Identity
    outbox: Outbox


class ForDelivery(Protocol):
    """Posting an ending, and tidying up if Slack refuses it."""

    me: Identity
    outbox: Outbox
    pauses: Pauses
    watches: Watches


class ForAccess(ForAdmission, HasSlack, Protocol):
    """Deciding who may have a channel read."""

    directory: Directory
    engine: Engine
    threads: Threads


class ForReading(ForAccess, ForRequests, Protocol):
    """Reading the messages of a channel or a thread."""

    spare_calls: SpareCalls


class ForReplies(ForProgress, Protocol):
    """Answering a click, a command or a form."""

    background: Background


class ForGate(ForAdmission, ForReplies, Protocol):
    """Turning away a click, a command or a form."""


class ForDecisions(ForReplies, ForIntake, Protocol):
    """Taking a decision on a pause."""

    pauses: Pauses


class ForHistory(ForReplies, ForIntake, ForAccess, Protocol):
    """Showing a thread's steps, and starting a fork from one."""


class ForAnswers(ForHistory, ForRequests, Protocol):
    """Acting on the buttons under an answer."""

    usage: Usage


class ForSchedules(ForReplies, ForWatches, Protocol):
    """Making a watch."""

    people: People
    usage: Usage


class ForHome(ForGate, ForDelivery, Protocol):
    """Drawing a person's Home."""

    engine: Engine
    threads: Threads
    usage: Usage


class ForDeletions(ForIntake, ForDelivery, Protocol):
    """Withdrawing what a deleted message asked for."""

    inbox: Inbox
