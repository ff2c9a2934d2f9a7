"""The replies that a small model is asked for. A capable model's forms add to these."""

from pydantic import BaseModel


class Plan(BaseModel):
    """Search queries for a question."""

    queries: list[str]


class Reflection(BaseModel):
    """Whether the sources answer the question, and what to search if not."""

    sufficient: bool
    gap: str = ""
    queries: list[str] = []
