"""The daily limits on model calls and tokens."""

from bot.settings import Settings
from bot.store.usage import Usage
from graphs.errors import Failure


async def require_allowance(usage: Usage, settings: Settings, person: str) -> None:
    """Raise `Failure` if this person or the workspace has reached a limit."""
    mine, everyone = await usage.used(person)
    for who, used, setting, unit in (
        ("You have", mine.model_calls, "daily_person_model_calls", "model calls"),
        ("You have", mine.tokens, "daily_person_tokens", "tokens"),
        ("This workspace has", everyone.model_calls, "daily_model_calls", "model calls"),
        ("This workspace has", everyone.tokens, "daily_tokens", "tokens"),
    ):
        if used >= (cap := getattr(settings, setting)):
            raise Failure(
                f"{who} reached today's limit of {cap:,} {unit}. It starts again at midnight "
                f"UTC, or whoever runs Footnote can raise {setting.upper()}."
            )
