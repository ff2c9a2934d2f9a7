"""What research asks of a small model. A capable model's forms add to these."""

import re

from pydantic import BaseModel

from graphs.sources.citations import without_citations

PLAN = "Plan the search: up to {limit} short web queries, one for each thing to find out."
REFLECT = (
    "Are the sources sufficient to answer? If not, give the gap and up to {limit} new queries."
)
WRITE = (
    "Write the answer from the sources only, in the question's language, in one to {most} "
    "sentences, each with its number as source. If they do not say, write that, source 0."
)
# Small models also write the number into the sentence, where it would read as a figure.
_NAMED_SOURCE = re.compile(r" \((?:source|passage) \d+\)|, (?:source|passage) \d+(?=\.?$)", re.I)


class Plan(BaseModel):
    """Search queries for a question."""

    queries: list[str]


class Reflection(BaseModel):
    """Whether the sources answer the question, and what to search if not."""

    sufficient: bool
    gap: str = ""
    queries: list[str] = []


class CitedSentence(BaseModel):
    sentence: str
    source: int


class CitedAnswer(BaseModel):
    """An answer, sentence by sentence, each with the number of its source."""

    sentences: list[CitedSentence]

    def markdown(self) -> str:
        """Return the draft. Small models misplace citations in free text, so code places them."""
        sentences: dict[str, str] = {}  # by text, since they also repeat themselves
        for item in self.sentences:
            if text := _NAMED_SOURCE.sub("", without_citations(item.sentence)).strip():
                stop = "" if text.rstrip("\"'”’)")[-1:] in ".!?。！？" else "."
                citation = f" [{item.source}]" if item.source > 0 else ""
                sentences.setdefault(text, f"{text}{stop}{citation}")
        return " ".join(sentences.values())
