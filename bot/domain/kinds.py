"""The kinds of turn. Turns are stored, so kinds and fields keep their names."""

from datetime import date
from typing import Any, ClassVar, Self
from zlib import crc32

from bot.domain.mrkdwn import plain_text
from bot.domain.schedule import Schedule
from bot.domain.thread import Thread
from bot.domain.turn import Turn
from graphs.assistant.conversation import PausedRun
from graphs.assistant.extras import Handoff
from graphs.events import Decision
from graphs.timeline.breakpoints import Breakpoints
from graphs.timeline.history import Departure

TITLE_CHARS = 120


def decision_key(pause: str) -> str:
    """Return the `once` key that all decisions on a pause share."""
    return f"decide/{pause}"


class Ask(Turn):
    """A question, from a message, a button or a watch."""

    kind = "ask"

    text: str  # as Slack sent it, less the mention of the bot
    files: list[dict[str, Any]] = []
    handoff: Handoff = {}
    is_spoken: bool = True  # False when a button or a watch asks
    is_early: bool = False  # it came while its thread was being opened
    deepens: str = ""  # the turn whose answer it digs into
    reading: str = ""  # the button of the reading that it chooses, as TURN@NUMBER
    edits: str = ""  # the turn whose message was edited to read `text`
    is_aside: bool = False  # it may be meant for a colleague, so it counts only as a correction
    is_overheard: bool = False  # it was asked in a help channel, with no mention

    @property
    def title(self) -> str:
        named = ", ".join(str(file.get("name", "")) for file in self.files)
        return " ".join(plain_text(self.text).split())[:TITLE_CHARS] or named

    @property
    def once(self) -> str | None:
        if self.reading:
            return f"reading/{self.reading}"
        return f"deeper/{self.deepens}" if self.deepens else None

    @property
    def is_message(self) -> bool:
        return self.is_spoken

    @property
    def description(self) -> str:
        doing = "digging deeper into" if self.deepens else "the question"
        return f"{doing} “{self.title}”" if self.title else "the question"

    @property
    def is_watch(self) -> bool:
        return self.handoff.get("brief", {}).get("watch", False)

    @property
    def is_background(self) -> bool:
        return self.is_watch and not self.is_spoken

    @property
    def is_steerable(self) -> bool:
        return not (self.is_watch or self.is_overheard)

    @property
    def is_quiet(self) -> bool:
        return self.is_overheard

    @property
    def is_unthreaded(self) -> bool:
        """True if this is a message at the top of a DM, or an edit of one."""
        message = self.edits or self.id
        return self.thread.place.direct and message == f"{self.thread.id}:{self.thread.ts}"

    def may_correct(self, turn: Turn) -> bool:
        """Return True if this message could correct `turn`, an unended one of the same person."""
        return turn.is_steerable and not (turn.is_message and float(turn.at) > float(self.at))


class OpenThread(Turn):
    """Posts a question that came by command or shortcut, and asks it under that post."""

    kind = "open"
    may_be_refused = False

    text: str
    effort: str = ""
    schedule: Schedule | None = None
    under: str = ""  # the thread of a message to check
    response_url: str = ""
    click: str = ""  # the form or the message that it came from, which a double click shares

    @property
    def once(self) -> str | None:
        return f"open/{self.user}/{self.click}" if self.click else None


class Decide(Turn):
    """A decision on a pause, such as a click on Approve."""

    kind = "decide"
    may_be_refused = False

    pause: str
    for_asker: str
    decision: Decision

    @property
    def asker(self) -> str:
        return self.for_asker

    @property
    def once(self) -> str:
        return decision_key(self.pause)


class Stop(Turn):
    """The word “stop”.

    Running turns are stopped as soon as this one is stored. When its own turn comes, it only closes
    a pause, or says that nothing was running.
    """

    kind = "stop"
    may_be_refused = False

    @property
    def once(self) -> str:
        return _word_key(self)

    @property
    def is_message(self) -> bool:
        return True

    def covers(self, turn: Turn) -> bool:
        """Return True if the word stops this turn. Later messages and housekeeping are spared."""
        is_later = turn.is_message and float(turn.at) > float(self.at)
        return not is_later and not isinstance(
            turn, Stop | Withdraw | Supersede | Caution | SettleAnswer
        )


class Withdraw(Turn):
    """Erases from its thread a message or file that was deleted, or words that were edited out."""

    kind = "withdraw"
    may_be_refused = False

    request: str = ""  # the message's id
    marks: list[str] = []  # the ids and links by which a thread's state may name what goes
    kept: str | None = None  # what an edited message now says
    edited_at: str = ""

    @classmethod
    def of(cls, thread: Thread, **fields: Any) -> Self:
        return cls(thread=thread, user="", **fields).to(thread)

    def to(self, thread: Thread) -> Self:
        """Return a copy for `thread`, timed to go ahead of all its turns but the first."""
        return self.model_copy(update={"thread": thread, "at": f"{float(thread.ts) + 1e-6:.6f}"})

    @property
    def ids(self) -> list[str]:
        """The ids and links to erase. A withdrawal from release 0.1 has only `request`."""
        return self.marks or [self.request]

    @property
    def id(self) -> str:
        key = crc32(" ".join([self.edited_at, *self.marks]).encode())
        return f"{super().id}/{key:x}" if self.marks else super().id


class Supersede(Turn):
    """Closes a pause that a newer card, or an answer, in another thread has replaced."""

    kind = "supersede"
    may_be_refused = False

    pause: str

    @property
    def once(self) -> str:
        return f"supersede/{self.pause}"


class CloseQuestion(Turn):
    """A click on "That solved it" or "Ask a person"."""

    kind = "close"
    may_be_refused = False

    answer: str  # the turn whose button it was
    is_solved: bool

    @staticmethod
    def key_for(answer: str) -> str:
        return f"close/{answer}"

    @property
    def once(self) -> str:
        return self.key_for(self.answer)


class SettleAnswer(Turn):
    """Brings cards and the index into line with a changed team answer, of which it has no words."""

    kind = "settle"
    may_be_refused = False

    answer: str
    attempt: str  # the answer's version, and the span of time in which it is tried

    @property
    def once(self) -> str:
        return f"settle/{self.answer}/{self.attempt}"


class Caution(Turn):
    """Notes on an open card what has become of the same call in another branch."""

    kind = "caution"
    may_be_refused = False

    pause: str


class Recheck(Turn):
    """Judges an answer again after its sources changed. `user` is its asker."""

    kind = "recheck"
    may_be_refused = False

    answer: str  # the turn that gave it
    attempt: str  # the number of the change, and the span of time in which it is tried

    @staticmethod
    def key_for(answer: str, attempt: str) -> str:
        return f"recheck/{answer}/{attempt}"

    @property
    def once(self) -> str:
        return self.key_for(self.answer, self.attempt)


class SendReport(Turn):
    """Sends an owner the help desk's report on a week."""

    kind = "report"
    may_be_refused = False

    first_day: date

    @property
    def once(self) -> str:
        return f"report/{self.user}/{self.first_day}"


class Retry(Turn):
    """The Retry button, or the word “retry”."""

    kind = "retry"

    failed: str = ""  # the turn whose button it was; empty for the word
    for_asker: str = ""  # whose turn that was

    @property
    def asker(self) -> str:
        return self.for_asker or self.user

    @property
    def once(self) -> str | None:
        return f"retry/{self.failed}" if self.failed else _word_key(self)

    @property
    def is_message(self) -> bool:
        return not self.failed


class SetBreakpoints(Turn):
    """“step on”, “step off”, or a choice of the steps at which a thread pauses."""

    kind = "breakpoints"

    breakpoints: Breakpoints
    is_further: bool = False  # the same word has made such a turn in another thread

    @property
    def once(self) -> str | None:
        return None if self.is_further else _word_key(self)

    @property
    def description(self) -> str:
        if self.breakpoints.before or self.breakpoints.after:
            return "the change of breakpoints"
        return "“step on”" if self.breakpoints.everywhere else "“step off”"


class Fork(Turn):
    """Opens a new Slack thread as a branch of this one. A `Begin` then fills it."""

    kind = "fork"

    departure: Departure | None = None  # None branches from the present
    view: str = ""  # the state of the modal that asked for it, which a double click shares

    @property
    def once(self) -> str | None:
        return f"fork/{self.view}" if self.view else _word_key(self)

    @property
    def is_message(self) -> bool:
        return self.departure is None

    @property
    def description(self) -> str:
        return _describe_fork(self.departure)


class Begin(Turn):
    """The first turn of a fork."""

    kind = "begin"
    may_be_refused = False
    is_spoken: ClassVar[bool] = True

    source: Thread
    departure: Departure
    title: str
    runs: bool
    standing: PausedRun | None = None  # a pause between two steps, to show again

    @property
    def description(self) -> str:
        return _describe_fork(self.departure)


def _word_key(turn: Turn) -> str:
    """Return the `once` key of a command word.

    It leaves out the thread. At the top of a DM a word means the latest thread, and that may be
    another by the time that Slack sends the event again.
    """
    return f"word/{turn.thread.channel}/{turn.at}"


def _describe_fork(departure: Departure | None) -> str:
    if departure is None or not departure.step:
        return "the fork"
    step = departure.title or departure.step
    return f"the {'edited fork' if departure.changes else 'replay'} from “{step}”"


KINDS = {kind.kind: kind for kind in Turn.__subclasses__()}


def read_turn(kind: str, stored: dict[str, Any]) -> Turn:
    return KINDS[kind].model_validate(stored)
