"""Turns whatever a provider's library raises into one plain message."""

import re
from collections.abc import Iterator
from typing import Literal

from graphs.errors import Failure
from graphs.models.endpoints import Endpoint

Cause = Literal[
    "missing",
    "key",
    "forbidden",
    "credit",
    "rate_limit",
    "no_tools",
    "unknown_model",
    "wrong_address",
    "too_long",
    "refused",
    "declined",
    "unreachable",
    "timeout",
    "server",
    "broke_off",
    "junk",
]

_PASSING: set[Cause] = {"rate_limit", "unreachable", "timeout", "server", "broke_off", "junk"}

_MESSAGES: dict[Cause, str] = {
    "key": "{Service} did not accept the API key. Check {key_setting}.",
    "forbidden": "{Service} does not let this key use {model}. "
    "Check {key_setting} and the account's access, or choose another model with {model_setting}.",
    "credit": "{Service} says that the account is out of credit. Add some, then try again.",
    "rate_limit": "{Service} is at its rate limit. Try again in a minute.",
    "no_tools": "The model {model} does not support tool calling. Set {model_setting} to one "
    "that does, or turn tool calling on at the server.",
    "unknown_model": "{Service} has no model named {model}. Check {model_setting}.",
    "wrong_address": "There is no model API at the address in {url_setting}. "
    "Check it; an OpenAI-compatible one usually ends in /v1.",
    "too_long": "This is too long for the model {model}. Start a new thread or shorten the "
    "message. If it keeps happening, lower LLM_CONTEXT_TOKENS.",
    "refused": "{Service} refused the request: {detail}",
    "declined": "The model {model} declined to answer this. Try wording it differently.",
    "unreachable": "Could not reach {service}. Check the network and {url_setting}.",
    "timeout": "The model {model} took too long to answer. Try again, or raise LLM_TIMEOUT.",
    "server": "{Service} is overloaded or down. Try again in a minute.",
    "broke_off": "The model {model} broke off in the middle of its reply. Try again.",
    "junk": "The model {model} sent a reply that was empty or unreadable. "
    "Try again, or choose another model with {model_setting}.",
}

# What a refusal's text gives away. Services disagree on the status: Gemini's bad key is a 400.
_TELLTALES: dict[Cause, str] = {
    "key": r"api.key.{0,30}(not valid|invalid|expired)|(invalid|incorrect).api.key",
    "credit": r"insufficient.(quota|balance|credit)",
    "too_long": r"context.(length|size|window)|maximum number of tokens|prompt is too long",
    "no_tools": r"not support.{0,20}(tool|function)|support tool use|enable-auto-tool-choice"
    r"|requires --jinja|(tools?|tool use|tool calling|function calling).{0,20}"
    r"(not |un)(supported|enabled)",
    "unknown_model": r"model.{0,120}(not.found|not.exist)|(unknown|invalid|no such) model",
}
_STATUSES: dict[int, Cause] = {
    401: "key",
    402: "credit",
    403: "forbidden",
    404: "wrong_address",
    405: "wrong_address",
    408: "timeout",
    413: "too_long",
    429: "rate_limit",
}
# Each library has its own HTTP client, and none may be imported here, so we go by class names.
_CLASS_NAMES: dict[Cause, str] = {
    "timeout": r"Timeout",
    "broke_off": r"IncompleteStream|RemoteProtocol|ReadError|ClientPayload|ServerDisconnected",
    "unreachable": r"Connect",
    "too_long": r"ContextOverflow",
    "server": r"APIError",
}
_KEY_LIKE = re.compile(r"\b(?:sk-|AIza|hf_)[\w*.-]+|\b[A-Za-z0-9_-]{32,}|https?://\S+")


class ModelError(Failure):
    """A model call that failed for good. `detail` is the service's own reason, less any secret."""

    def __init__(
        self, message: str, cause: Cause = "missing", detail: str = "", wait: float | None = None
    ) -> None:
        super().__init__(message)
        self.cause = cause
        self.detail = detail
        self.wait = wait

    @property
    def passing(self) -> bool:
        return self.cause in _PASSING


class BadReply(Exception):
    """The call went through, but what came back is of no use."""

    def __init__(self, cause: Cause) -> None:
        self.cause = cause


def explain(error: Exception, endpoint: Endpoint, model: str, model_setting: str) -> ModelError:
    chain = list(_chain(error))
    refusal = next((link for link in chain if _status(link)), None)
    cause = _cause_of_refusal(refusal) if refusal else _cause_of_fault(chain)
    detail = _redact(_reason(refusal), endpoint) if refusal else type(error).__name__
    if endpoint.kind == "local" and cause in ("unreachable", "server"):
        cause = "broke_off"  # No network is involved, and the next call loads it again.
    message = _MESSAGES[cause].format(
        service=endpoint.title,
        Service=endpoint.title[0].upper() + endpoint.title[1:],
        key_setting=endpoint.key_setting,
        url_setting=endpoint.url_setting,
        model=model,
        model_setting=model_setting,
        detail=detail,
    )
    return ModelError(message, cause, detail, _asked_wait(refusal) if refusal else None)


def _chain(error: BaseException | None) -> Iterator[BaseException]:
    while error:
        yield error
        error = error.__cause__


def _status(error: BaseException) -> int:
    status = getattr(error, "status_code", None) or getattr(error, "code", None)
    return status if isinstance(status, int) and status >= 400 else 0


def _cause_of_refusal(refusal: BaseException) -> Cause:
    status, text = _status(refusal), str(refusal)[:2000]
    for cause, pattern in _TELLTALES.items():
        if re.search(pattern, text, re.IGNORECASE):
            return cause
    return _STATUSES.get(status, "server" if status >= 500 else "refused")


def _cause_of_fault(chain: list[BaseException]) -> Cause:
    if isinstance(chain[0], BadReply):
        return chain[0].cause
    names = " ".join(kind.__name__ for link in chain for kind in type(link).__mro__)
    return next((cause for cause, name in _CLASS_NAMES.items() if re.search(name, names)), "junk")


def _reason(refusal: BaseException) -> str:
    body = getattr(refusal, "body", None)
    message = body.get("message") if isinstance(body, dict) else None
    return str(message or getattr(refusal, "message", None) or refusal)


def _redact(text: str, endpoint: Endpoint) -> str:
    if endpoint.key:
        text = text.replace(endpoint.key.get_secret_value(), "…")
    return " ".join(_KEY_LIKE.sub("…", text[:1000]).split())[:300]


def _asked_wait(refusal: BaseException) -> float | None:
    headers = getattr(getattr(refusal, "response", None), "headers", None) or {}
    in_header = re.fullmatch(r"(\d+(?:\.\d+)?)", headers.get("retry-after", ""))
    asked = in_header or re.search(r"retryDelay\W+(\d+(?:\.\d+)?)s", str(refusal))
    return float(asked[1]) if asked else None
