"""What has become of an answer since it was posted. It is stored with the answer's ending."""

from datetime import date

from graphs.events import Value
from graphs.helpdesk.recheck import Lapse


class OutdatedNote(Value):
    """The statements that one recheck found out of date."""

    day: date
    claims: list[int]  # their indexes among the answer's claims
    is_judged: bool
    untold: list[Lapse]  # the sources' words, which are kept only until the asker has them
