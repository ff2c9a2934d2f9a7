"""How a turn ended. The ending is stored before it is posted, so a restart posts the same."""

from datetime import date

from graphs.assistant.conversation import Outcome, PausedRun
from graphs.events import Answer, Value
from graphs.helpdesk.recheck import Lapse


class OutdatedNote(Value):
    """The statements of a posted answer that one recheck found out of date."""

    day: date
    claims: list[int]  # their indexes among the answer's claims
    is_judged: bool
    untold: list[Lapse]  # the sources' words, which are kept only until the asker has them


class Ending(Value):
    """What a turn posts: the first of the first six fields that is set.

    A stop may have a remark too. With none of them set, the turn ends without a word.
    """

    answer: Answer | None = None
    referral: Answer | None = None  # what a help channel's owner is called with
    waiting: PausedRun | None = None
    failure: str = ""  # shown with Retry
    stopped_by: str = ""
    remark: str = ""  # plain text
    summary: str = ""  # one line on the work that it took, which Evidence shows
    unstepped: bool = False  # after "Run to end", later pauses resume without breakpoints
    corrected: str = ""  # the turn that took this message as a correction, and answers for it
    # Added later, when the answer's sources change.
    outdated: tuple[OutdatedNote, ...] = ()
    upheld: tuple[str, ...] = ()  # the digests of doubts that the judge has dismissed


def ending_of(outcome: Outcome) -> Ending:
    return Ending(answer=outcome) if isinstance(outcome, Answer) else Ending(waiting=outcome)
