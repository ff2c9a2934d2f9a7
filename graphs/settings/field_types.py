"""Field types and checks shared by the groups of settings."""

import re
from collections.abc import Sequence
from typing import Annotated
from urllib.parse import urlsplit

from pydantic import AfterValidator, BeforeValidator, ValidationInfo

from graphs.evidence import EVERYONE, MEMBERS


def _split(value: object) -> object:
    return re.findall(r"[^\s,;]+", value) if isinstance(value, str) else value


def _lower(value: object) -> object:
    return value.strip().lower() if isinstance(value, str) else value


def _http_url(value: str) -> str:
    parts = urlsplit(value)
    if parts.scheme not in ("http", "https") or not parts.hostname:
        raise ValueError("must be an address that starts with http:// or https://")
    return value.rstrip("/")


def _base(url: str) -> str:
    if "?" in url or "#" in url:
        raise ValueError("must have no ? or #, since each document's path is added to it")
    return url


def require_one_of(fields: Sequence[str], info: ValidationInfo, provider: str) -> None:
    """Raise `ValueError` unless one of the earlier settings that `provider` needs is set."""
    # A field that is absent here was malformed, and has an error of its own.
    if fields and not any(info.data.get(field, True) for field in fields):
        raise ValueError(f"names {provider}, which needs {fields[0].upper()}")


def read_audience(value: str) -> str:
    """Return an audience in its one spelling, or raise `ValueError`."""
    if (word := value.strip().lower()) in (MEMBERS, EVERYONE):
        return word
    if not re.fullmatch(r"[CG][A-Z0-9]+", value.strip()):
        raise ValueError("must be members, everyone or a channel's ID, such as C0123ABCD")
    return value.strip()


Audience = Annotated[str, AfterValidator(read_audience)]
"""Who may see a source: `members`, `everyone` or a channel's id."""

Names = Annotated[tuple[str, ...], BeforeValidator(_split)]
"""A comma-separated list."""

Url = Annotated[str, AfterValidator(_http_url)]
"""An http(s) address, without a trailing slash."""

BaseUrl = Annotated[Url, AfterValidator(_base)]
"""An address to which paths are added."""

AnyCase = BeforeValidator(_lower)
"""Lets a `Literal` setting be written in any letter case."""
