"""Language models: hosted, OpenAI-compatible or embedded, behind one small interface."""

from typing import TYPE_CHECKING, Any

from graphs.models.failures import ModelError

if TYPE_CHECKING:
    from graphs.models.models import Models

__all__ = ["ModelError", "Models"]


def __getattr__(name: str) -> Any:
    # The embedded model's child processes import this package, and have no use for LangChain.
    if name == "Models":
        from graphs.models.models import Models

        return Models
    raise AttributeError(name)
