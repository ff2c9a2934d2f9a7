"""Works out from the settings which service to call, at what address and with what key."""

import re
from dataclasses import dataclass, replace
from typing import Any, Literal
from urllib.parse import urlsplit

from pydantic import SecretStr

from graphs.settings.models import ModelSettings

Kind = Literal["gemini", "openai", "anthropic", "compatible", "local"]

GEMINI_URL = "https://generativelanguage.googleapis.com"
ANTHROPIC_URL = "https://api.anthropic.com"
OPENAI_URL = "https://api.openai.com/v1"
_DEPLOYMENT = re.compile(r"/openai/deployments/([^/]+)$")
_TITLES = {
    "gemini": "Gemini",
    "openai": "OpenAI",
    "anthropic": "Anthropic",
    "local": "the embedded model",
}

# The main model, then the fast one. OpenAI's two call tools over plain chat completions.
_DEFAULT_MODELS = {
    "gemini": ("gemini-3.8-flash", "gemini-3.5-flash-lite"),
    "openai": ("gpt-5.5", "gpt-5.4-mini"),
    "anthropic": ("claude-sonnet-5-6", "claude-haiku-4-5"),
    "api.deepseek.com": ("deepseek-flash", "deepseek-flash"),
}


@dataclass(frozen=True)
class Endpoint:
    kind: Kind
    url: str
    key: SecretStr | None = None
    key_setting: str = "LLM_API_KEY"
    url_setting: str = "LLM_BASE_URL"
    query: str = ""
    """Goes with every request, as Azure's `api-version` must."""

    @property
    def host(self) -> str:
        return urlsplit(self.url).hostname or ""

    @property
    def title(self) -> str:
        """The service as a sentence would name it. Never its address, which may hold a secret."""
        return _TITLES.get(self.kind, "the model server")

    @property
    def capital_title(self) -> str:
        return self.title[0].upper() + self.title[1:]

    @property
    def is_azure(self) -> bool:
        return self.host.endswith(".azure.com") or "api-version=" in self.query

    @property
    def routing(self) -> dict[str, Any]:
        """Fields for each request that keep OpenRouter from providers that may train on it."""
        return {"provider": {"data_collection": "deny"}} if "openrouter" in self.url.lower() else {}

    def of_deployment(self, name: str) -> "Endpoint":
        """Return the endpoint of another Azure deployment. Other addresses serve every model."""
        return replace(self, url=_DEPLOYMENT.sub(lambda _: f"/openai/deployments/{name}", self.url))

    @property
    def default_models(self) -> tuple[str, str]:
        """The main model and the fast one. They are empty for a server that is not known."""
        if deployment := _DEPLOYMENT.search(self.url):
            return deployment[1], deployment[1]
        return _DEFAULT_MODELS.get(self.kind) or _DEFAULT_MODELS.get(self.host, ("", ""))


def hosted_endpoint(settings: ModelSettings) -> Endpoint | None:
    """Return the service that `LLM_PROVIDER` names, or else the first whose settings are set."""
    match settings.llm_provider:
        case "gemini":
            return _gemini(settings)
        case "openai":
            return _compatible(settings) if settings.llm_base_url else _openai(settings)
        case "anthropic":
            return _anthropic(settings)
        case "local" | "none":
            return None
    if settings.llm_base_url:
        return _compatible(settings)
    if settings.gemini_key:
        return _gemini(settings)
    if settings.openai_api_key or settings.openai_base_url:
        return _openai(settings)
    return _anthropic(settings) if settings.anthropic_api_key else None


def fallback_endpoint(settings: ModelSettings) -> tuple[Endpoint | None, str] | None:
    """Return `LLM_FALLBACK_MODEL`'s service and name. With no service, it is the main model's."""
    if not settings.llm_fallback_model:
        return None
    provider, _, name = settings.llm_fallback_model.partition(":")
    if name and provider == "gemini":
        return _gemini(settings), name
    if name and provider == "anthropic":
        return _anthropic(settings), name
    if name and provider == "openai":
        is_compatible = settings.llm_base_url and not settings.openai_api_key
        return (_compatible(settings) if is_compatible else _openai(settings)), name
    return None, settings.llm_fallback_model


def _compatible(settings: ModelSettings) -> Endpoint:
    url, query = _base_and_query(settings.llm_base_url or "")
    if url.removesuffix("/v1") == ANTHROPIC_URL:  # its imitation of OpenAI enforces no schema
        return Endpoint("anthropic", ANTHROPIC_URL, settings.llm_api_key)
    kind: Kind = "openai" if url == OPENAI_URL else "compatible"
    return Endpoint(kind, url, settings.llm_api_key, query=query)


def _gemini(settings: ModelSettings) -> Endpoint:
    key, name = _key_of("gemini", settings, "gemini_api_key", "google_api_key")
    return Endpoint("gemini", settings.gemini_base_url or GEMINI_URL, key, name, "GEMINI_BASE_URL")


def _openai(settings: ModelSettings) -> Endpoint:
    key, name = _key_of("openai", settings, "openai_api_key")
    url, query = _base_and_query(settings.openai_base_url or OPENAI_URL)
    return Endpoint("openai", url, key, name, "OPENAI_BASE_URL", query)


def _anthropic(settings: ModelSettings) -> Endpoint:
    key, name = _key_of("anthropic", settings, "anthropic_api_key")
    url = re.sub(r"/v1(/messages)?$", "", settings.anthropic_base_url or ANTHROPIC_URL)
    return Endpoint("anthropic", url, key, name, "ANTHROPIC_BASE_URL")


def _base_and_query(address: str) -> tuple[str, str]:
    """Split an address, which people may paste whole as their provider's console shows it."""
    parts = urlsplit(address)
    path = re.sub(r"/(chat/completions|responses|embeddings)$", "", parts.path.rstrip("/"))
    if not path and (parts.hostname or "").endswith(".azure.com"):
        path = "/openai/v1"
    return f"{parts.scheme}://{parts.netloc}{path}", parts.query


def _key_of(provider: str, settings: ModelSettings, *fields: str) -> tuple[SecretStr | None, str]:
    """Return the first of a provider's keys that is set, with the name of its setting."""
    # LLM_API_KEY belongs to the main model's service, and must go nowhere else.
    if not settings.llm_base_url and settings.llm_provider in (provider, None):
        fields += ("llm_api_key",)
    for field in fields:
        if key := getattr(settings, field):
            return key, field.upper()
    return None, fields[0].upper()
