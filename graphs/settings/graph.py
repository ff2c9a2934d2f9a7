"""The groups of settings joined, with those that belong to no group."""

from pathlib import Path

from pydantic import Field, PositiveFloat, PositiveInt

from graphs.evidence import MEMBERS
from graphs.settings.coach import CoachSettings
from graphs.settings.field_types import Audience, Names
from graphs.settings.models import ModelSettings
from graphs.settings.research import ResearchSettings
from graphs.settings.search import SearchSettings


class GraphSettings(CoachSettings, ResearchSettings, SearchSettings, ModelSettings):
    data_dir: Path = Field(Path(".footnote"), description="Folder for stored data.")
    approve_tools: Names = Field((), description="Tools that wait for approval.")
    footnote_plugins: Names = Field((), description="Modules to load as plugins.")
    mcp_config: Path | None = Field(None, description="A JSON file of MCP servers.")
    mcp_audience: Audience = Field(MEMBERS, description="The audience of MCP tools.")
    mcp_safe_tools: Names = Field(
        (), description="MCP tools that need no approval, as `server:tool`."
    )
    turn_max_model_calls: PositiveInt = Field(
        40, description="Model calls before a turn offers Continue."
    )
    turn_max_tokens: PositiveInt = Field(
        400_000, description="Tokens before a turn offers Continue."
    )
    turn_max_seconds: PositiveFloat = Field(
        900, description="Seconds before a turn offers Continue."
    )
