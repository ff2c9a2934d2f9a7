"""Each provider that a setting names has a key, and gets no other provider's."""

import pytest
from pydantic import ValidationError

from graphs.models.endpoints import fallback_endpoint, hosted_endpoint
from graphs.settings import GraphSettings

CLAUDE = {"llm_provider": "anthropic", "llm_api_key": "claudes"}
OWN_SERVER = {"llm_base_url": "http://127.0.0.1:1/v1", "llm_api_key": "ours"}


@pytest.mark.parametrize(
    ("settings", "needed"),
    [
        (CLAUDE | {"llm_fallback_model": "gemini:spare"}, "GEMINI_API_KEY"),
        (CLAUDE | {"embedding_model": "openai:small"}, "OPENAI_API_KEY"),
        (OWN_SERVER | {"llm_fallback_model": "anthropic:spare"}, "ANTHROPIC_API_KEY"),
        (OWN_SERVER | {"llm_provider": "gemini"}, "GEMINI_API_KEY"),
        ({"search_provider": "tavily"}, "TAVILY_API_KEY"),
    ],
)
def test_a_provider_without_a_key_of_its_own_is_refused(settings, needed):
    with pytest.raises(ValidationError, match=f"which needs {needed}"):
        GraphSettings(**settings)


def test_the_general_key_serves_the_provider_that_is_named():
    settings = GraphSettings(**CLAUDE, llm_fallback_model="anthropic:spare")
    endpoints = hosted_endpoint(settings), fallback_endpoint(settings)[0]
    assert [endpoint.key.get_secret_value() for endpoint in endpoints] == ["claudes"] * 2


def test_a_fallback_that_needs_no_key_is_not_sent_the_main_models():
    spare = {"openai_base_url": "http://127.0.0.1:1/v1", "llm_fallback_model": "openai:spare"}
    assert fallback_endpoint(GraphSettings(**CLAUDE, **spare))[0].key is None
