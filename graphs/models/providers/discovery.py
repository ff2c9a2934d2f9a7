"""What an OpenAI-compatible server can say about its models: which can chat, and their context."""

import re
from collections.abc import Awaitable, Callable
from typing import Any

from graphs.models.providers.client import ContextWindow

Entry = dict[str, Any]
Fetch = Callable[[str, Entry | None], Awaitable[Any]]
"""Gets an address, or posts a body to it. Returns the JSON, or None if there is none."""

_OLLAMA_DEFAULT = 4096

_NOT_FOR_CHAT = re.compile(
    r"embed|rerank|\bbge\b|minilm|\be5\b|whisper|\btts\b|speech|transcri|\basr\b|audio|realtime"
    r"|orpheus|kokoro|moderation|guard|dall-e|image|\bflux\b|diffusion|\bsora\b|\bveo\b|davinci"
    r"|babbage",
    re.IGNORECASE,
)
_CHAT_TYPES = (None, "model", "chat", "llm", "vlm", "language", "text")
_CONTEXT_FIELDS = (
    "max_model_len",  # vLLM
    "context_length",  # OpenRouter, Together
    "context_window",  # Groq
    "max_context_length",  # Mistral
)


async def listed_models(fetch: Fetch, url: str) -> list[Entry]:
    listing = await fetch(f"{url}/models", None)
    return _entries(listing if isinstance(listing, list) else _at(listing, "data"), "id")


def chat_models(listed: list[Entry]) -> list[str]:
    """Return the names of the listed models that can chat."""
    return [entry["id"] for entry in listed if _can_chat(entry)]


async def context_window(fetch: Fetch, url: str, model: str) -> ContextWindow | None:
    """Return the context that the server gives `model`, which may be far less than it can take."""
    listed = await listed_models(fetch, url)
    entry = next((entry for entry in listed if entry["id"] == model), {})
    for field in _CONTEXT_FIELDS:
        if tokens := _size(entry.get(field)):
            return ContextWindow(tokens)
    root = url.removesuffix("/v1")
    if (loaded := _at(await fetch(f"{root}/api/ps", None), "models")) is not None:
        return await _ollama_window(fetch, root, model, _entries(loaded, "name"))
    llama_cpp = await fetch(f"{root}/props", None)
    tokens = _size(_at(llama_cpp, "default_generation_settings", "n_ctx"))
    return ContextWindow(tokens) if tokens else None


async def _ollama_window(fetch: Fetch, root: str, model: str, loaded: list[Entry]) -> ContextWindow:
    """Return Ollama's context size. It tells the real one only while the model is loaded."""
    for entry in loaded:
        is_ours = entry["name"].lower() in (model.lower(), f"{model.lower()}:latest")
        if is_ours and (tokens := _size(entry.get("context_length"))):
            return ContextWindow(tokens, is_ollama=True)
    shown = await fetch(f"{root}/api/show", {"model": model})
    if own := re.search(r"^num_ctx\s+(\d+)", str(_at(shown, "parameters")), re.MULTILINE):
        return ContextWindow(int(own[1]), is_ollama=True)
    family = _at(shown, "model_info", "general.architecture")
    most = _size(_at(shown, "model_info", f"{family}.context_length"))
    if most and model.endswith("cloud"):  # These always run with their whole context.
        return ContextWindow(most)
    return ContextWindow(_OLLAMA_DEFAULT, is_ollama=True, is_guess=True)


def _can_chat(entry: Entry) -> bool:
    return (
        not _NOT_FOR_CHAT.search(entry["id"].replace("_", "-"))
        and entry.get("type") in _CHAT_TYPES
        and _at(entry, "capabilities", "completion_chat") is not False
        and "text" in (_at(entry, "architecture", "output_modalities") or ["text"])
    )


def _entries(value: Any, key: str) -> list[Entry]:
    """Return the objects of a list that have a text under `key`."""
    items = value if isinstance(value, list) else []
    return [item for item in items if isinstance(_at(item, key), str)]


def _at(value: Any, *keys: str) -> Any:
    """Return the value under these nested keys, or None."""
    for key in keys:
        value = value.get(key) if isinstance(value, dict) else None
    return value


def _size(value: Any) -> int | None:
    return value if isinstance(value, int) and value >= 256 else None
