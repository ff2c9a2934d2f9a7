"""Says why an MCP server is down."""

import re
from collections.abc import Iterator

from graphs.errors import Failure
from graphs.tools.mcp.config import Connection

_STATUS_HINTS = {
    401: "Check its headers in MCP_CONFIG. Footnote cannot sign in through OAuth.",
    403: "Check its headers in MCP_CONFIG, and what that token may do.",
    404: "Check its url in MCP_CONFIG, which usually ends in /mcp.",
    405: 'Check its url in MCP_CONFIG. An older server needs "type": "sse".',
}


class ServerDown(Failure):
    """An MCP server could not be started or reached. The text says why."""


def why_down(
    error: Exception, connection: Connection, stderr: list[str], status: int, seconds: float
) -> str:
    """Explain a failure to connect, without the address or headers, which may hold a secret."""
    causes = list(_causes(error))
    if failure := next((cause for cause in causes if isinstance(cause, Failure)), None):
        return str(failure)
    if any(isinstance(cause, TimeoutError) for cause in causes):
        return f"It did not answer within {seconds:g} s.{_last_words(stderr)}"
    if "command" in connection:
        return _why_stopped(causes[0], connection, stderr)
    return _why_unreachable(causes, status)


def _why_stopped(cause: BaseException, connection: Connection, stderr: list[str]) -> str:
    if isinstance(cause, FileNotFoundError | PermissionError | NotADirectoryError):
        return (
            f"{connection['command']} could not be started: {cause.strerror} ({cause.filename}). "
            "Install it, or check the command and cwd in MCP_CONFIG."
        )
    return f"It stopped.{_last_words(stderr) or ' Try its command in a terminal.'}"


def _why_unreachable(causes: list[BaseException], last_status: int) -> str:
    text = " ".join(f"{type(cause).__name__} {cause}" for cause in causes)
    statuses = (getattr(getattr(cause, "response", None), "status_code", 0) for cause in causes)
    if status := next(filter(None, statuses), last_status if last_status >= 400 else 0):
        return f"It answered HTTP {status}. {_STATUS_HINTS.get(status, '')}".strip()
    if "CERTIFICATE" in text:
        return "Its TLS certificate is not trusted. Set SSL_CERT_FILE to your authority's."
    if re.search("Connect(Error|Timeout)", text):
        return "The connection was refused or its host was not found. Start it, or check its url."
    return f"It did not answer as an MCP server does ({type(causes[0]).__name__}). Check its url."


def _last_words(stderr: list[str]) -> str:
    """Quote the lines of standard error that most likely give the cause."""
    errors = [line for line in stderr if re.search(r"error\b.*\w", line, re.IGNORECASE)]
    # A traceback ends with its cause, but npm ends with advice and the path of its log.
    telling = errors[:2] if errors and errors[0].startswith("npm") else (errors or stderr)[-1:]
    return f" It said: {' '.join(telling)[:300]}" if telling else ""


def _causes(error: BaseException) -> Iterator[BaseException]:
    if isinstance(error, BaseExceptionGroup):
        for inner in error.exceptions:
            yield from _causes(inner)
    else:
        yield error
