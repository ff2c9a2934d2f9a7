"""Settings for web search, fetching pages, the team's sources and embeddings."""

from pathlib import Path
from typing import Annotated, Literal

from pydantic import BaseModel, Field, SecretStr, ValidationInfo, field_validator

from graphs.evidence import MEMBERS
from graphs.resources.addresses import AllowList
from graphs.settings.field_types import AnyCase, Audience, BaseUrl, Names, Url, require_one_of
from graphs.settings.models import require_key

ProviderName = Literal["tavily", "searxng", "gemini", "ddgs", "docs"]

DEFAULT_EMBEDDING_MODEL = "Xenova/all-MiniLM-L6-v2"
DEFAULT_SOURCES = Path("sources.yml")
DOCUMENTS, MANUAL = "documents", "manual"  # the sources that are DOCS_DIR and Footnote's manual

_NEEDS = {
    "tavily": ("tavily_api_key",),
    "searxng": ("searxng_url",),
    "gemini": ("gemini_api_key", "google_api_key"),
}


class SearchSettings(BaseModel):
    tavily_api_key: SecretStr | None = Field(None, description="Key for Tavily's web search.")
    tavily_base_url: Url = Field("https://api.tavily.com", description="Address of Tavily's API.")
    searxng_url: Url | None = Field(None, description="Address of a SearXNG server.")
    # After the fields that it needs, because its validator sees only earlier ones.
    search_provider: Annotated[ProviderName | None, AnyCase] = Field(
        None, description="`tavily`, `searxng`, `gemini`, `ddgs` or `docs`."
    )
    gemini_search_model: str = Field(
        "gemini-flash-latest", description="The model for `gemini` searches."
    )
    search_timeout: float = Field(
        8, gt=0, description="Seconds for a web search. Gemini gets five times as long."
    )
    sources: Path | None = Field(
        None, description="The YAML file of sources. Unset, `sources.yml`."
    )
    docs_dir: Path | None = Field(None, description="A folder of documents.")
    docs_url: BaseUrl | None = Field(
        None, description="The address that serves `DOCS_DIR`, for citations."
    )
    docs_audience: Audience = Field(MEMBERS, description="The audience of `DOCS_DIR`.")
    embedding_model: str | None = Field(
        None,
        description="For search by meaning: a Hugging Face repository, a folder, `openai:NAME`, "
        f"`gemini:NAME` or `none`. Unset, `{DEFAULT_EMBEDDING_MODEL}`.",
    )
    fetch_pages: int = Field(4, ge=0, le=8, description="Results of each search to read in full.")
    fetch_timeout: float = Field(6, gt=0, description="Seconds to download a page.")
    fetch_allow_hosts: Names = Field(
        (),
        description="Private hosts whose pages may be read: `wiki.corp`, `wiki.corp:8080`, "
        "`*.corp` or `10.1.0.0/16`.",
    )
    fetch_trust_proxy: bool = Field(
        False, description="Give `HTTPS_PROXY` host names. It must then refuse private addresses."
    )
    fetch_contact: str | None = Field(
        None,
        description="Your email or web address, sent when pages are read. Wikipedia requires one.",
    )

    @property
    def sources_file(self) -> Path | None:
        return self.sources or (DEFAULT_SOURCES if DEFAULT_SOURCES.is_file() else None)

    @property
    def has_sources(self) -> bool:
        """Whether the team has sources of its own."""
        return bool(self.docs_dir or self.sources_file)

    @property
    def chosen_embedding_model(self) -> str:
        return self.embedding_model or DEFAULT_EMBEDDING_MODEL

    @property
    def chosen_search_provider(self) -> ProviderName:
        if self.search_provider:
            return self.search_provider
        return "tavily" if self.tavily_api_key else "searxng" if self.searxng_url else "ddgs"

    @field_validator("search_provider")
    @classmethod
    def _is_configured(cls, name: str | None, info: ValidationInfo) -> str | None:
        require_one_of(_NEEDS.get(name or "", ()), info, name or "")
        return name

    @field_validator("embedding_model")
    @classmethod
    def _names_a_model(cls, name: str | None, info: ValidationInfo) -> str | None:
        name = (name or "").strip()
        provider, _, model = name.partition(":")
        provider = provider.lower()
        if name.lower() in ("none", "off"):
            return "none"
        if provider not in ("gemini", "openai"):
            return name or None
        if not model.strip():
            raise ValueError(f"must name a model, as in {provider}:NAME")
        require_key(provider, info.data.get("llm_provider"), info)
        return f"{provider}:{model.strip()}"

    @field_validator("sources")
    @classmethod
    def _is_a_file(cls, path: Path | None) -> Path | None:
        if path and not path.expanduser().is_file():
            raise ValueError(f"must be a YAML file, and {path} is not a file")
        return path and path.expanduser()

    @field_validator("fetch_contact")
    @classmethod
    def _fits_a_header(cls, contact: str | None) -> str | None:
        if contact and not (contact.isascii() and contact.isprintable()):
            raise ValueError("must be an email or web address in ASCII, on one line")
        return contact

    @field_validator("docs_dir")
    @classmethod
    def _is_a_folder(cls, path: Path | None) -> Path | None:
        if path and not path.expanduser().is_dir():
            raise ValueError(f"must be a folder, and {path} is not one")
        return path and path.expanduser()

    @field_validator("fetch_allow_hosts")
    @classmethod
    def _are_hosts(cls, entries: tuple[str, ...]) -> tuple[str, ...]:
        AllowList(entries)
        return entries
