"""Which model to call, and how patiently."""

from typing import Annotated, Literal

from pydantic import AfterValidator, BaseModel, Field, SecretStr, ValidationInfo, field_validator

from graphs.settings.field_types import AnyCase, Url, require_one_of


def _fits_a_header(key: SecretStr) -> SecretStr:
    text = key.get_secret_value().strip()
    if not (text.isascii() and text.isprintable()):
        raise ValueError("holds a character that no key has; copy it again")
    return SecretStr(text)


Key = Annotated[SecretStr, AfterValidator(_fits_a_header)]
Provider = Literal["gemini", "openai", "anthropic", "local", "none"]

_NEEDS_ONE_OF: dict[str, tuple[str, ...]] = {
    "gemini": ("gemini_api_key", "google_api_key"),
    "openai": ("openai_api_key", "llm_base_url", "openai_base_url"),
    "anthropic": ("anthropic_api_key",),
}


def require_key(provider: str, main_provider: str | None, info: ValidationInfo) -> None:
    """Raise `ValueError` unless a provider has a key. `LLM_API_KEY` serves only the main one."""
    fields = _NEEDS_ONE_OF.get(provider, ())
    if fields and provider == main_provider and not info.data.get("llm_base_url"):
        fields += ("llm_api_key",)
    require_one_of(fields, info, provider)


class ModelSettings(BaseModel):
    llm_base_url: Url | None = Field(
        None, description="An OpenAI-compatible server, such as `http://localhost:11434/v1`."
    )
    llm_api_key: Key | None = Field(None, description="The key for `LLM_BASE_URL`.")
    gemini_api_key: Key | None = Field(None, description="A Gemini key, of a project with billing.")
    google_api_key: Key | None = Field(None, description="Another name for `GEMINI_API_KEY`.")
    gemini_base_url: Url | None = Field(None, description="Another address for Gemini's API.")
    openai_api_key: Key | None = Field(None, description="An OpenAI key.")
    openai_base_url: Url | None = Field(None, description="Another address for OpenAI's API.")
    anthropic_api_key: Key | None = Field(None, description="A key for Claude.")
    anthropic_base_url: Url | None = Field(None, description="Another address for Anthropic's API.")
    # These two follow the keys because their validators read them.
    llm_provider: Annotated[Provider | None, AnyCase] = Field(
        None,
        description="`gemini`, `openai`, `anthropic`, `local` or `none`. Unset, the keys decide.",
    )
    llm_fallback_model: str | None = Field(
        None,
        description="Takes over when the first model fails. "
        "`gemini:NAME`, `openai:NAME` or `anthropic:NAME` picks another provider.",
    )
    llm_model: str | None = Field(None, description="The model's name, which `LLM_BASE_URL` needs.")
    llm_fast_model: str | None = Field(None, description="The model for short jobs.")
    llm_check_model: str | None = Field(None, description="The judge. Unset, `LLM_MODEL`.")
    llm_vision: bool | None = Field(
        None,
        description="Send images to the model. Unset, on unless it is small or refuses them.",
    )
    llm_vision_model: str | None = Field(
        None, description="The model for images. Unset, `LLM_MODEL`."
    )
    check_with_model: bool = Field(True, description="Have a model judge answers.")
    llm_timeout: float | None = Field(
        None,
        gt=0,
        allow_inf_nan=False,
        description="Seconds that a model may stay silent. Unset, 90, or 600 for a small model.",
    )
    llm_retries: int = Field(2, ge=0, le=10, description="Retries of a model call.")
    llm_small: bool | None = Field(None, description="Use short prompts and few tools.")
    llm_context_tokens: int | None = Field(
        None,
        ge=1024,
        description="Unset, what the server says, up to 128,000, or else 32,000 (4,096 if small).",
    )
    llm_threads: int | None = Field(
        None, ge=1, description="CPU threads for the embedded model. Unset, one per core, up to 8."
    )
    hf_endpoint: Url = Field(
        "https://huggingface.co", description="The hub that models are downloaded from."
    )
    hf_token: Key | None = Field(None, description="A Hugging Face token, for gated repositories.")

    @property
    def gemini_key(self) -> SecretStr | None:
        return self.gemini_api_key or self.google_api_key

    @field_validator("llm_provider")
    @classmethod
    def _provider_has_a_key(cls, name: str | None, info: ValidationInfo) -> str | None:
        require_key(name or "", name, info)
        return name

    @field_validator("llm_fallback_model")
    @classmethod
    def _fallback_has_a_key(cls, name: str | None, info: ValidationInfo) -> str | None:
        require_key((name or "").partition(":")[0], info.data.get("llm_provider"), info)
        return name
