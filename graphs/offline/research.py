"""Research's plan, reflection and draft without a capable model.

A small model gets short tasks and short forms, and code does the rest.
"""

import asyncio
import re
from collections.abc import Callable, Sequence
from itertools import chain

from langchain_core.messages import BaseMessage
from pydantic import BaseModel

from graphs.context import Context
from graphs.events import Working, emit
from graphs.sources.citations import without_citations
from graphs.sources.open import open_whole
from graphs.sources.passages import is_relevant
from graphs.sources.search import Scope
from graphs.text.terms import terms

Prompt = Callable[[str], list[BaseMessage]]
"""Puts a task after the question and its sources."""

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


async def plan(prompt: Prompt, limit: int, context: Context) -> list[str]:
    """Return a small model's queries. With no model there are none."""
    if not context.profile.has_model:
        return []
    emit(Working(label="Planning"))
    planned = await context.models.structured(Plan, prompt(PLAN.format(limit=limit)), fast=True)
    return planned.queries if planned else []


async def scope(question: str, files: Sequence[str], is_new: bool, context: Context) -> Scope:
    """Choose where to search in a thread with `files`, of which one `is_new` with this question.

    It keeps off the web where it can, since the words may be a file's and would take a card.
    """
    if not files:
        return "all"
    if len(terms(question)) <= (2 if is_new else 1):
        return "thread"  # "summarise this document" has no subject of its own
    matches = (is_relevant(question, one) for one in chain(*await open_whole(files, context)))
    return "documents" if is_new or await asyncio.to_thread(any, matches) else "all"


async def reflect(prompt: Prompt, limit: int, context: Context) -> Reflection | None:
    asked = prompt(REFLECT.format(limit=limit))
    return await context.models.structured(Reflection, asked, fast=True)


async def write(prompt: Prompt, is_long: bool, context: Context) -> str:
    asked = prompt(WRITE.format(most="six" if is_long else "three"))
    form = await context.models.structured(CitedAnswer, asked)
    return form.markdown() if form else ""
