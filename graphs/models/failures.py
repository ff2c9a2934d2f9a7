"""Turns whatever a provider's library raises into one plain message."""

import json
import math
import re
from collections.abc import Iterator
from contextlib import suppress
from typing import Any, Literal

from graphs.errors import Failure
from graphs.models.endpoints import Endpoint

Cause = Literal[
    "missing",
    "key",
    "forbidden",
    "data_policy",
    "credit",
    "rate_limit",
    "daily_quota",
    "no_quota",
    "too_large",
    "no_tools",
    "no_images",
    "unknown_model",
    "wrong_address",
    "too_long",
    "refused",
    "declined",
    "unreachable",
    "timeout",
    "server",
    "broke_off",
    "cut_off",
    "junk",
]

_PASSING: set[Cause] = {
    "rate_limit",
    "unreachable",
    "timeout",
    "server",
    "broke_off",
    "cut_off",
    "junk",
}

_MESSAGES: dict[Cause, str] = {
    "key": "{Service} did not accept the API key. Check {key_setting}.",
    "forbidden": "{Service} does not let this key use {model}. "
    "Check {key_setting} and the account's access, or choose another model with {model_setting}.",
    "data_policy": "Every provider of {model} may keep prompts or train on them, which Footnote "
    "declines. Choose another model with {model_setting}; free ones rarely qualify.",
    "credit": "{Service} says that the account is out of credit. Add some, then try again.",
    "rate_limit": "{Service} is at its rate limit. Try again in {wait}.",
    "daily_quota": "{Service} says that this key's daily quota for {model} is used up. Wait for "
    "it to reset, turn on billing, or set LLM_FALLBACK_MODEL to a model with a quota of its own.",
    "no_quota": "{Service} gives this key no quota for {model}. "
    "Turn on billing, or choose another model with {model_setting}.",
    "too_large": "{Service} says that this request is too large for the account's limit on tokens "
    "a minute, so waiting will not help. Lower LLM_CONTEXT_TOKENS, or raise that limit.",
    "no_tools": "The model {model} does not support tool calling. Set {model_setting} to one "
    "that does, or turn tool calling on at the server.",
    "no_images": "The model {model} reads only text. Set LLM_VISION_MODEL to one that can see.",
    "unknown_model": "{Service} has no model named {model}. Check {model_setting}.",
    "wrong_address": "There is no model API at the address in {url_setting}. "
    "Check it; an OpenAI-compatible one usually ends in /v1.",
    "too_long": "This is too long for the model {model}. Start a new thread or shorten the "
    "message. If it keeps happening, lower LLM_CONTEXT_TOKENS.",
    "refused": "{Service} refused the request: {detail}",
    "declined": "The model {model} declined to answer this. Try wording it differently.",
    "unreachable": "Could not reach {service}. Check the network and {url_setting}.",
    "timeout": "The model {model} took too long to answer. Try again, or raise LLM_TIMEOUT.",
    "server": "{Service} is overloaded or down. Try again in {wait}.",
    "broke_off": "The model {model} broke off in the middle of its reply. Try again.",
    "cut_off": "The reply of the model {model} was cut off before it could be used, so no tool "
    "was run from it. Ask for less at once, or choose another model with {model_setting}.",
    "junk": "The model {model} sent a reply that was empty or unreadable. "
    "Try again, or choose another model with {model_setting}.",
}

# What a refusal's text gives away. Services disagree on the status: Gemini's bad key is a 400.
_TELLTALES: dict[Cause, str] = {
    "key": r"api.key.{0,30}(not valid|invalid|expired)|(invalid|incorrect).api.key",
    "data_policy": r"matching your data policy",
    "credit": r"insufficient.(quota|balance|credit)|credits? (are |is )?(depleted|exhausted)"
    r"|balance is too low|spend(ing)? (cap|limit)|billing.hard.limit|API usage limits",
    "no_quota": r"quota.*\blimit: 0\b",
    "too_large": r"request too large.*(tokens|TPM)",
    "daily_quota": r"per.?day|daily (quota|limit)",
    "too_long": r"context.(length|size|window)|maximum number of tokens|prompt is too long",
    "no_images": r"mmproj|unknown variant .image_url|image_url is only supported|not a multi.?modal"
    r"|(not support|no endpoints found that support|missing data required for) (image|vision|multi)"
    r"|(image|vision) (inputs?|content)( modality)? (is |are )?(not |un)(supported|enabled)",
    # These may be worked around, though their words and statuses look like those below.
    "refused": r"schema|v1/responses|responses API|function tools with",
    "no_tools": r"not support.{0,20}(tool|function)|support tool use|enable-auto-tool-choice"
    r"|requires --jinja|(tools?|tool use|tool calling|function calling).{0,20}"
    r"(not |un)(supported|enabled)",
    "unknown_model": r"model.{0,120}(not.found|not.exist)|(unknown|invalid|no such) model",
}
_ABOUT_A_TOOL = r"invalid schema|function_declarations|JSON schema (error|conversion)"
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
_WAIT = re.compile(
    r"(?:retryDelay\W+|(?:try again|retry) in )((?:\d+(?:\.\d+)?(?:ms|[hms]))+)", re.I
)
_UNIT_SECONDS = {"ms": 0.001, "s": 1, "m": 60, "h": 3600}
_KEY_LIKE = re.compile(r"\b(?:sk-|AIza|hf_)[\w*.-]+|\b[A-Za-z0-9_-]{32,}|https?://\S+")


class ModelError(Failure):
    """A model call that failed for good.

    `detail` is the service's own reason, shortened and less any secret. `reason` is all of it, for
    code to read: never show or log that.
    """

    def __init__(
        self,
        message: str,
        cause: Cause = "missing",
        detail: str = "",
        wait: float | None = None,
        reason: str = "",
    ) -> None:
        super().__init__(message)
        self.cause = cause
        self.detail = detail
        self.wait = wait
        self.reason = reason

    @property
    def passing(self) -> bool:
        return self.cause in _PASSING


class BadReply(Exception):
    """The call went through, but what came back is of no use."""

    def __init__(self, cause: Cause) -> None:
        self.cause = cause


def explain(error: Exception, endpoint: Endpoint, model: str, model_setting: str) -> ModelError:
    """Return any error of a call as a `ModelError`, whose message names the cause and the fix."""
    if isinstance(error, ModelError):
        return error
    chain = list(_chain(error))
    refusal = next((link for link in chain if _status(link)), None)
    if refusal:
        cause, reason, wait = _cause_of_refusal(refusal), _reason(refusal), _asked_wait(refusal)
        detail = _redact(reason, endpoint)
    else:
        cause, reason, wait = _cause_of_fault(chain), "", None
        detail = type(error).__name__
    if endpoint.kind == "local" and cause in ("unreachable", "server"):
        cause = "broke_off"  # No network is involved, and the next call loads it again.
    message = _MESSAGES[cause].format(
        service=endpoint.title,
        Service=endpoint.capital_title,
        key_setting=endpoint.key_setting,
        url_setting=endpoint.url_setting,
        model=model,
        model_setting=model_setting,
        detail=detail,
        wait=f"about {math.ceil(wait / 60)} minutes" if wait and wait > 60 else "a minute",
    )
    return ModelError(message, cause, detail, wait, reason)


def _chain(error: BaseException | None) -> Iterator[BaseException]:
    while error:
        yield error
        error = error.__cause__


def _body(error: BaseException) -> dict[str, Any]:
    """Return the error object that the service sent. Within a 200, it comes in a ValueError."""
    body = getattr(error, "body", None) or next(iter(error.args), None)
    return _unwrapped(body)


def _unwrapped(body: object) -> dict[str, Any]:
    if isinstance(body, list) and body:  # Google's OpenAI-compatible address sends a list.
        body = body[0]
    if not isinstance(body, dict):
        return {}
    return body["error"] if isinstance(body.get("error"), dict) else body


def _status(error: BaseException) -> int:
    """Return an error's HTTP status, or 0 if it is no refusal."""
    status = getattr(error, "status_code", None) or _body(error).get("code")
    status = status or getattr(error, "code", None)
    return status if isinstance(status, int) and status >= 400 else 0


def _all_said(refusal: BaseException) -> str:
    """Return the message, with the codes and details that the exception's text leaves out."""
    return " ".join(str(part)[:4000] for part in (_reason(refusal), _body(refusal), refusal))


def _cause_of_refusal(refusal: BaseException) -> Cause:
    status, text = _status(refusal), _all_said(refusal)
    if re.search(_ABOUT_A_TOOL, text, re.IGNORECASE):
        return "refused"  # It quotes the tool's fields, whose names may match anything.
    for cause, pattern in _TELLTALES.items():
        if re.search(pattern, text, re.IGNORECASE):
            return cause
    return _STATUSES.get(status, "server" if status >= 500 else "refused")


def _cause_of_fault(chain: list[BaseException]) -> Cause:
    """Return the cause of an error that has no status."""
    if isinstance(chain[0], BadReply):
        return chain[0].cause
    names = " ".join(kind.__name__ for link in chain for kind in type(link).__mro__)
    return next((cause for cause, name in _CLASS_NAMES.items() if re.search(name, names)), "junk")


def _reason(refusal: BaseException) -> str:
    body = _body(refusal)
    # OpenRouter says only "Provider returned error", and passes the real one on beside that.
    if isinstance(metadata := body.get("metadata"), dict) and (raw := metadata.get("raw")):
        with suppress(ValueError, TypeError):
            raw = json.loads(raw)
        return str(_unwrapped(raw).get("message") or raw)
    return str(body.get("message") or getattr(refusal, "message", None) or refusal)


def _redact(text: str, endpoint: Endpoint) -> str:
    if endpoint.key:
        text = text.replace(endpoint.key.get_secret_value(), "…")
    return " ".join(_KEY_LIKE.sub("…", text[:1000]).split())[:300]


def _asked_wait(refusal: BaseException) -> float | None:
    """Return the seconds that a refusal asks us to wait, in its header or its text."""
    headers = getattr(getattr(refusal, "response", None), "headers", None) or {}
    header = headers.get("retry-after", "")
    if re.fullmatch(r"\d{1,9}(\.\d+)?", header):
        return float(header)
    if not (asked := _WAIT.search(_all_said(refusal))):
        return None
    parts = re.findall(r"([\d.]+)([a-z]+)", asked[1].lower())
    return sum(float(number) * _UNIT_SECONDS[unit] for number, unit in parts)
