"""Settings for how hard research tries. They lie outside it, since every graph gets them."""

from typing import Annotated, Literal, NamedTuple, get_args

from pydantic import BaseModel, Field

from graphs.settings.field_types import AnyCase

Effort = Literal["quick", "standard", "deep"]
EFFORTS: tuple[Effort, ...] = get_args(Effort)
Limit = Annotated[int, Field(ge=1, le=20)]


class Limits(NamedTuple):
    queries: int  # in each round
    rounds: int


class ResearchSettings(BaseModel):
    research_effort: Annotated[Effort, AnyCase] = Field(
        "standard", description="The default effort."
    )
    research_quick_queries: Limit = Field(1, description="Most queries in a quick round.")
    research_quick_rounds: Limit = Field(1, description="Most rounds of quick research.")
    research_standard_queries: Limit = Field(3, description="Most queries in a standard round.")
    research_standard_rounds: Limit = Field(3, description="Most rounds of standard research.")
    research_deep_queries: Limit = Field(5, description="Most queries in a deep round.")
    research_deep_rounds: Limit = Field(
        6, description="Rounds of deep research before it offers Continue."
    )
    research_early_draft: bool = Field(
        True, description="Draft while reflecting, which is faster but may waste a call."
    )
    evidence_max_tokens: int = Field(
        80_000, ge=500, description="Most tokens of evidence in one prompt."
    )

    def research_limits(self, effort: Effort) -> Limits:
        return {
            "quick": Limits(self.research_quick_queries, self.research_quick_rounds),
            "standard": Limits(self.research_standard_queries, self.research_standard_rounds),
            "deep": Limits(self.research_deep_queries, self.research_deep_rounds),
        }[effort]
