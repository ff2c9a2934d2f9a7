"""The short calls that decide whether Footnote should speak in a help channel at all."""

from collections.abc import Sequence

from graphs.context import Context
from graphs.helpdesk import prompts
from graphs.helpdesk.prompts import HelpTaken, HelpTriage, tagged
from graphs.models import ModelError
from graphs.text.phrases import shorten

READ_CHARS = 3000
UNREADABLE = "The model's reply could not be read."


async def triage(message: str, earlier: str, themes: Sequence[str], context: Context) -> HelpTriage:
    """Read a message that follows the `earlier` ones of its thread. Raises `ModelError`."""
    asked = prompts.messages(
        prompts.TRIAGE,
        tagged("themes", "; ".join(themes)),
        tagged("earlier_messages", earlier[-READ_CHARS:]),
        tagged("message", shorten(message, READ_CHARS)),
    )
    if (found := await context.models.structured(HelpTriage, asked, fast=True)) is None:
        raise ModelError(UNREADABLE)
    return found


async def is_taken(question: str, replies: str, context: Context) -> bool:
    """Return True if colleagues' replies deal with a question, or if the model cannot say."""
    asked = prompts.messages(
        prompts.TAKEN, tagged("question", question), tagged("replies", replies[-READ_CHARS:])
    )
    try:
        found = await context.models.structured(HelpTaken, asked, fast=True)
    except ModelError:
        return True
    return found is None or found.is_taken
