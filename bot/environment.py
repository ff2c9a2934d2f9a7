"""The process environment over `.env`, which python-dotenv reads."""

import io
import os
from dataclasses import dataclass
from pathlib import Path

from dotenv.main import resolve_variables
from dotenv.parser import Original, parse_stream

from graphs.reading.encoding import decode

# Libraries read these from the process environment themselves.
PASSED_ON = (
    "LANGSMITH_",
    "LANGCHAIN_",
    "HTTP_PROXY",
    "HTTPS_PROXY",
    "NO_PROXY",
    "SSL_CERT_",
    "HF_HOME",
    "HF_HUB_",
)


@dataclass
class Environment:
    values: dict[str, str]  # an empty value counts as unset
    filed: set[str]  # the names that `.env` gave
    problems: list[str]


def read_environment(path: Path = Path(".env")) -> Environment:
    """Return every variable, with `${NAME}` in `.env` expanded, and the lines that are faulty."""
    text = decode(path.read_bytes()) if path.is_file() else ""
    lines = list(parse_stream(io.StringIO(text, newline=None)))
    given = resolve_variables(((one.key, one.value) for one in lines if one.key), override=False)
    filed = {name.upper(): value for name, value in given.items() if value}
    for name, value in filed.items():
        if name.startswith(PASSED_ON):
            os.environ.setdefault(name, value)
    problems = [
        f"{path}, line {_number(line.original)}: write NAME=value, and close every quote."
        for line in lines
        if line.error or (line.key and line.value is None)
    ]
    exported = {name: value.strip() for name, value in os.environ.items() if value.strip()}
    return Environment(filed | exported, set(filed), problems)


def _number(line: Original) -> int:
    """Return a line's number. The parser's own count starts at the blank lines before it."""
    return line.line + line.string[: -len(line.string.lstrip())].count("\n")
