"""The one policy for repeating an HTTP request that met a passing fault."""

from collections.abc import Mapping, Sequence

from tenacity import AsyncRetrying, RetryCallState, retry_if_exception_type, stop_after_attempt

PASSING_STATUSES = frozenset({429, 500, 502, 503, 504})


class PassingFault(Exception):
    """A request may succeed if it is sent again. `wait` is what the server asked for."""

    def __init__(self, cause: str, wait: int | None = None) -> None:
        super().__init__(cause)
        self.wait = wait


def retrying(pauses: Sequence[float], longest: float) -> AsyncRetrying:
    """Repeat a call that raises `PassingFault`, after each pause or the wait that it asks for."""

    def pause(state: RetryCallState) -> float:
        asked = getattr(state.outcome and state.outcome.exception(), "wait", None)
        usual = pauses[min(state.attempt_number, len(pauses)) - 1]
        return usual if asked is None else min(asked, longest)

    return AsyncRetrying(
        retry=retry_if_exception_type(PassingFault),
        stop=stop_after_attempt(len(pauses) + 1),
        wait=pause,
        reraise=True,
    )


def retry_after(headers: Mapping[str, str]) -> int | None:
    """Return the seconds in a Retry-After header, if there is one."""
    wait = str({name.lower(): value for name, value in headers.items()}.get("retry-after", ""))
    return int(wait) if wait.isdecimal() else None
