"""The search of the team's index that comes before a turn's first model call."""

from collections.abc import Sequence

from langchain_core.messages import AnyMessage

from graphs.assistant.extras import extras_of
from graphs.assistant.state import whole_question
from graphs.context import Context
from graphs.events import Found, Searching, emit
from graphs.sources.search import strong_matches


async def with_matches(messages: Sequence[AnyMessage], context: Context) -> AnyMessage:
    """Return the question, which is the last message, with what very likely answers it.

    The matches are stored on it, so that the guards on audiences and on the web know of them.
    """
    asked, query, matches = messages[-1], whole_question(messages), []
    if context.profile.is_capable and "search" not in context.settings.approve_tools:
        matches = await strong_matches(query, context)
    if matches:
        emit(Searching(queries=[query]))
        emit(Found.among(matches))
    if matches == extras_of(asked).get("matches", []):  # a question may be run again
        return asked
    return asked.model_copy(update={"additional_kwargs": extras_of(asked) | {"matches": matches}})
