"""What the guards on searching and reading go by. A context carries both values."""

from collections.abc import Sequence
from dataclasses import dataclass

from pydantic import Field

from graphs.events import Value
from graphs.evidence import Passage


@dataclass(frozen=True)
class Provenance:
    """Where the words that a run's models have seen came from. The default allows nothing."""

    is_private: bool = True  # they have seen something that must stay off the web
    is_incidental: bool = False  # but only what comes with any question, such as the overview
    typed: Sequence[str] = ()  # the asker's own messages, oldest first
    is_own_question: bool = False  # the last of those is what the run is answering
    links: Sequence[str] = ()  # that any person typed
    passages: Sequence[Passage] = ()  # that the thread holds, public or not, oldest first


class Permit(Value):
    """What one request has been allowed so far. States store it, so never rename a field."""

    tools: tuple[str, ...] = ()  # of `APPROVE_TOOLS`, those that a person has approved
    # For each query, what goes to the web in its place, if anything.
    web: dict[str, str] = Field(default_factory=dict)
    is_web_refused: bool = False  # nothing more goes out, and nobody is asked again

    def with_tools(self, *names: str) -> "Permit":
        return self.model_copy(update={"tools": tuple(sorted({*self.tools, *names}))})

    def with_web(self, outgoing: dict[str, str]) -> "Permit":
        return self.model_copy(update={"web": self.web | outgoing})
