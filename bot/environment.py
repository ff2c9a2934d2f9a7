"""Reading `.env` as people save it, under the process environment."""

import codecs
import io
import os
import re
from dataclasses import dataclass, field
from pathlib import Path

from dotenv.parser import parse_stream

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
QUOTES = ('""', "''", "“”", "‘’", "„“")


@dataclass
class Environment:
    values: dict[str, str] = field(default_factory=dict)  # an empty value counts as unset
    filed: set[str] = field(default_factory=set)  # the names that `.env` gave
    problems: list[str] = field(default_factory=list)


def read_environment(path: Path = Path(".env")) -> Environment:
    environment = Environment()
    for binding in parse_stream(io.StringIO(_text_of(path), newline=None)):
        if binding.error or (binding.key and binding.value is None):
            source = binding.original.string
            line = binding.original.line + source[: -len(source.lstrip())].count("\n")
            environment.problems.append(
                f"{path}, line {line}: write NAME=value, and close any quote that you open."
            )
        elif binding.key and (value := _bare(binding.value or "")):
            # `NAME= # note` is an empty value with a comment.
            if binding.original.string.partition("=")[2].lstrip().startswith("#"):
                continue
            name = binding.key.upper()
            environment.values[name] = _windows_path(binding.original.string) or _expanded(
                value, environment
            )
            environment.filed.add(name)
            if name.startswith(PASSED_ON):
                os.environ.setdefault(name, value)
    environment.values.update({k: bare for k, v in os.environ.items() if (bare := _bare(v))})
    return environment


def _expanded(value: str, so_far: Environment) -> str:
    known = so_far.values | dict(os.environ)
    return re.sub(r"\$\{(\w+)\}", lambda name: known.get(name[1], name[0]), value)


def _text_of(path: Path) -> str:
    if not path.is_file():
        return ""
    data = path.read_bytes()
    if data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):  # PowerShell's `>`
        return data.decode("utf-16", errors="replace")
    try:
        return data.decode("utf-8-sig").replace("\N{NO-BREAK SPACE}", " ")
    except UnicodeDecodeError:
        return data.decode("cp1252", errors="replace")


def _bare(value: str) -> str:
    """Without the quotes that `docker --env-file` keeps or a word processor curls."""
    value = value.strip()
    return value[1:-1].strip() if len(value) > 1 and value[0] + value[-1] in QUOTES else value


def _windows_path(line: str) -> str:
    r"""In "C:\new\team", the backslashes are not escapes."""
    value = line.partition("=")[2].strip()
    return (
        value[1:].partition('"')[0]
        if value[:1] == '"' and value[2:4] == ":\\" and "\\\\" not in value
        else ""
    )
