"""What a run's model can do, as data. Nodes read it from `context.profile`."""

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from graphs.models.models import Models


@dataclass(frozen=True)
class Profile:
    """The abilities and limits of one class of model. The defaults are a capable model's."""

    has_model: bool = True
    is_capable: bool = True  # it reads long prompts quickly, calls tools and cites in free text
    has_judge: bool = True  # it judges each statement of a draft
    history_chars: int = 8000  # of the conversation, for a specialist
    background_tokens: int = 1500  # of the conversation, beside research's sources
    advice_history_chars: int = 3000  # of the conversation, for a piece of advice
    advice_words: int = 150
    advice_max_tokens: int | None = None
    most_memories: int | None = None  # in a prompt for advice
    most_searches: int | None = None  # queries a round, and rounds, unless research is deep
    calls_at_once: int | None = None


CAPABLE = Profile()
NO_MODEL = Profile(has_model=False, is_capable=False, has_judge=False)
SMALL = Profile(
    is_capable=False,
    has_judge=False,  # SmolLM3 gave no usable verdict on nearly half of a sample of claims
    history_chars=800,
    background_tokens=100,
    advice_history_chars=400,
    advice_words=50,
    advice_max_tokens=160,
    most_memories=5,
    most_searches=2,
    calls_at_once=1,
)
_UNCHECKED = replace(CAPABLE, has_judge=False)


def profile_of(models: "Models", *, check_with_model: bool = True) -> Profile:
    """Return the profile of the models as they are now. An embedded one may still be loading."""
    if not models.available:
        return NO_MODEL
    if models.small:
        return SMALL
    return CAPABLE if check_with_model else _UNCHECKED
