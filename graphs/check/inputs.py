"""The input of the check: a draft with everything that it is checked against."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from datetime import date
from functools import cached_property
from typing import Any, Self

from graphs.check.statements import Statement, keyed, statements_to_judge
from graphs.check.tidy import tidied
from graphs.evidence import Passage
from graphs.reading.layout import PageImage

CONVERSATION_CHARS = 4000  # of its end, for the judge


@dataclass(frozen=True)
class CheckInput:
    """A draft and its evidence.

    `[n]` in the draft cites `passages[n - 1]`. Its properties are slow: use a thread.
    """

    draft: str
    passages: Sequence[Passage]
    question: str = ""
    conversation: str = ""  # like the question, it may be repeated but is no source
    given: Sequence[str] = ()  # results of tools, which support a statement without a citation
    today: date | None = None
    asker: str = ""  # their name, since a source may hold what "you" said
    is_message: bool = False  # the draft is someone's message, to be judged claim by claim
    allows_general: bool = False  # general knowledge may stay, under its label
    has_memories: bool = False  # the writer was shown the place's remembered facts
    # Each query, with the numbers of its best results. With None, the question was searched for.
    searches: Mapping[str, Sequence[int]] | None = None
    images: Mapping[int, PageImage] = field(default_factory=dict)  # by the passages read from them

    @classmethod
    def read(cls, draft: str, passages: Sequence[Passage], setting: Mapping[str, Any]) -> Self:
        today = date.fromisoformat(setting["today"]) if setting["today"] else None
        return cls(draft, passages, **{**setting, "today": today})

    def setting(self) -> dict[str, Any]:
        """Return all but the draft, its passages and their images, as JSON for `read`."""
        return {
            "question": self.question,
            "conversation": self.conversation,
            "given": list(self.given),
            "today": self.today and self.today.isoformat(),
            "asker": self.asker,
            "is_message": self.is_message,
            "allows_general": self.allows_general,
            "has_memories": self.has_memories,
            "searches": {query: list(numbers) for query, numbers in self.searched.items()},
        }

    @cached_property
    def text(self) -> str:
        """The tidied draft, to which the statements' positions refer."""
        return tidied(self.draft, self.passages, [self.question, self.conversation, *self.given])

    @cached_property
    def statements(self) -> dict[str, Statement]:
        """Each statement, by the key under which its verdict is stored."""
        return keyed(statements_to_judge(self.text, len(self.passages)))

    @cached_property
    def evidence(self) -> list[Passage]:
        """What the judge may quote: the passages, then the results of tools."""
        results = (
            Passage(title="A tool's result", url="", text=text, origin="page")
            for text in self.given
        )
        return [*self.passages, *results]

    @property
    def searched(self) -> Mapping[str, Sequence[int]]:
        if self.searches is not None:
            return self.searches
        return {self.question: range(1, len(self.passages) + 1)} if self.question else {}

    @property
    def asked(self) -> str:
        return f"{self.conversation}\n\n{self.question}".strip()
