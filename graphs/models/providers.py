"""Picks the client for an endpoint."""

from graphs.models.client import Client
from graphs.models.endpoints import Endpoint


def connect(endpoint: Endpoint) -> Client:
    """Import the one library that is needed: each takes about a second to load."""
    if endpoint.kind == "gemini":
        from graphs.models.gemini import GeminiClient

        return GeminiClient(endpoint)
    from graphs.models.openai import OpenAIClient

    return OpenAIClient(endpoint)
