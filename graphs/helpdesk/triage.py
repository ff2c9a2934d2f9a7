"""The short calls that decide whether Footnote should speak in a help channel at all."""

from collections.abc import Sequence

from graphs.context import Context
from graphs.helpdesk import prompts
from graphs.helpdesk.prompts import HelpTaken, HelpTriage
from graphs.models import ModelError
from graphs.models.request import UNREADABLE, tagged_prompt
from graphs.text.phrases import shorten

READ_CHARS = 3000


async def triage(message: str, earlier: str, themes: Sequence[str], context: Context) -> HelpTriage:
    """Read a message that follows the `earlier` ones of its thread. Raises `ModelError`."""
    asked = tagged_prompt(
        prompts.TRIAGE,
        themes="; ".join(themes),
        earlier_messages=earlier[-READ_CHARS:],
        message=shorten(message, READ_CHARS),
    )
    if (found := await context.models.structured(HelpTriage, asked, fast=True)) is None:
        raise ModelError(UNREADABLE)
    return found


async def is_taken(question: str, replies: str, context: Context) -> bool:
    """Return True if colleagues' replies deal with a question, or if the model cannot say."""
    asked = tagged_prompt(prompts.TAKEN, question=question, replies=replies[-READ_CHARS:])
    try:
        found = await context.models.structured(HelpTaken, asked, fast=True)
    except ModelError:
        return True
    return found is None or found.is_taken
