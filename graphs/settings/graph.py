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
    data_dir: Path = Field(Path(".footnote"), description="Folder for everything stored on disk.")
    approve_tools: Names = Field((), description="Tools that wait for Approve before they run.")
    footnote_plugins: Names = Field(
        (), description="Modules to load as plugins, besides those that are installed as such."
    )
    mcp_config: Path | None = Field(
        None, description="A JSON file that lists MCP servers under `mcpServers`."
    )
    mcp_audience: Audience = Field(
        MEMBERS, description="Who may use MCP tools: `members`, `everyone` or a channel's ID."
    )
    mcp_safe_tools: Names = Field(
        (), description="MCP tools that may run without approval, each as `server:tool`."
    )
    turn_max_model_calls: PositiveInt = Field(
        40, description="Model calls in one turn before it asks whether to continue."
    )
    turn_max_tokens: PositiveInt = Field(
        400_000, description="Tokens in one turn before it asks whether to continue."
    )
    turn_max_seconds: PositiveFloat = Field(
        900, description="Seconds in one turn before it asks whether to continue."
    )
