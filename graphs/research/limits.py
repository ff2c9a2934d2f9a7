"""Limits on a run's searches, its question and the conversation that it is shown."""

from graphs.context import Context
from graphs.errors import Failure
from graphs.models import Models
from graphs.settings.research import Effort, Limits

MAX_QUESTION_TOKENS = 4000
_BYTES_A_TOKEN = 3  # cautious for English, and right for Chinese, where a character is a token


def limits(depth: Effort, context: Context) -> Limits:
    """The configured limits, which a small model only gets in full for deep research."""
    allowed = context.settings.research_limits(depth)
    if (most := context.profile.most_searches) and depth != "deep":
        return Limits(min(allowed.queries, most), min(allowed.rounds, most))
    return allowed


def recent(conversation: str, context: Context) -> str:
    """The end of the conversation."""
    tokens = context.profile.background_tokens
    if context.profile.has_model:
        tokens = min(tokens, context.models.context_tokens // 10)
    end = conversation.strip().encode(errors="replace")[-tokens * _BYTES_A_TOKEN :]
    return end.decode(errors="ignore")


def refuse_oversized(question: str, models: Models) -> None:
    most = MAX_QUESTION_TOKENS
    if models.available:
        most = min(most, models.context_tokens // 5)
    if (tokens := _tokens(question)) > most:
        raise Failure(
            f"That question is too long to research. Keep it to about "
            f"{len(question) * most // tokens:,} characters, and attach long text as a file."
        )


def _tokens(text: str) -> int:
    return len(text.encode(errors="replace")) // _BYTES_A_TOKEN + 1
