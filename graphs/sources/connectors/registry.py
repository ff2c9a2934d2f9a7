"""The types of source, and the sources that the settings name."""

import hashlib
import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from difflib import get_close_matches
from functools import partial
from pathlib import Path
from pkgutil import resolve_name
from typing import Any, cast

import yaml
from pydantic import ValidationError

from graphs.errors import Failure
from graphs.evidence import MEMBERS, PUBLIC
from graphs.settings import GraphSettings
from graphs.settings.field_types import read_audience
from graphs.settings.search import DOCUMENTS, MANUAL
from graphs.sources.connectors.contract import Connector, Options
from graphs.sources.connectors.folder import Folder, FolderOptions

# By name, so that only the types in use are imported.
BUILT_IN = {
    "folder": "graphs.sources.connectors.folder:Folder",
    "git": "graphs.sources.connectors.git:Git",
    "website": "graphs.sources.connectors.website:Website",
    "notion": "graphs.sources.connectors.notion:Notion",
    "confluence": "graphs.sources.connectors.confluence:Confluence",
    "drive": "graphs.sources.connectors.drive:Drive",
}

_NAME = re.compile(r"\w[\w-]{0,39}")
_VARIABLE = re.compile(r"\$\{(\w+)\}")

ConnectorType = type[Connector[Any]]


@dataclass(frozen=True)
class TeamSource:
    """A named place whose documents are indexed."""

    name: str
    audience: str
    connect: Callable[[], Connector[Any]]  # makes a connector, which is not yet opened
    # Changes if the name comes to stand for other documents. The old ones are then not searched.
    identity: str = ""


def _source_of(
    name: str, audience: str, kind: ConnectorType, options: Options, settings: GraphSettings
) -> TeamSource:
    cache = settings.data_dir / "index" / "cache" / name
    # Secrets are shown as stars, so a new token makes no new source. Identities are stored, so
    # renaming a class of options, or a key, hides its sources until they have been listed again.
    identity = hashlib.sha256(f"{kind.name} {options!r}".encode(errors="replace")).hexdigest()
    return TeamSource(name, audience, partial(kind, options, settings, cache), identity[:16])


def manual_folder() -> Path:
    """Return Footnote's own documentation: in the package once installed, else in the checkout."""
    package = Path(__file__).parents[1]
    return package / "manual" if (package / "manual").is_dir() else package.parents[1] / "docs"


def read_sources(
    settings: GraphSettings, variables: Mapping[str, str], added: Sequence[ConnectorType] = ()
) -> list[TeamSource]:
    """Return the team's sources and then the manual. Raises one `Failure` with every mistake.

    `added` are the types that plugins and the front end supply.
    """
    sources, problems = [], []
    if settings.docs_dir:
        options = FolderOptions(path=settings.docs_dir.resolve(), url=settings.docs_url)
        sources.append(_source_of(DOCUMENTS, settings.docs_audience, Folder, options, settings))
    if file := settings.sources_file:
        types: dict[str, ConnectorType | str] = {**BUILT_IN, **{each.name: each for each in added}}
        for name, keys in _load(file).items():
            try:
                _check_name(name, settings)
                sources += _sources(name, _filled(keys, variables), types, file, settings)
            except Failure as failure:
                problems += [f"  - {name}: {line}" for line in str(failure).splitlines()]
    if problems:
        raise Failure("\n".join([f"Footnote cannot use the sources in {file}:", *problems]))
    manual = _source_of(MANUAL, PUBLIC, Folder, FolderOptions(path=manual_folder()), settings)
    # With no identity, the manual stays the same source wherever Footnote is installed.
    return [*sources, TeamSource(MANUAL, PUBLIC, manual.connect)]


class _Loader(yaml.BaseLoader):
    """Reads every value as text, so that the space NO stays a name, and refuses a repeated key."""

    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict[Any, Any]:
        names = [key.value for key, _ in node.value]
        for at, (key, _) in enumerate(node.value):
            if key.value in names[:at]:
                raise yaml.MarkedYAMLError(None, None, f"{key.value} stands twice", key.start_mark)
        return super().construct_mapping(node, deep)


def _load(file: Path) -> dict[str, Any]:
    try:
        sources = yaml.load(file.read_bytes(), _Loader) or {}
    except OSError as error:
        raise Failure(f"{file} cannot be opened ({error.strerror}). Check SOURCES.") from None
    except yaml.MarkedYAMLError as error:  # its own text would quote the line, token and all
        line = error.problem_mark.line + 1 if error.problem_mark else 1
        raise Failure(
            f"{file}, line {line}, is not valid YAML: {error.problem}. Check the indentation, and "
            'put addresses and "${NAME}" in quotes.'
        ) from None
    except yaml.YAMLError:
        raise Failure(f"{file} is not text. Save it as UTF-8.") from None
    if not isinstance(sources, dict):
        raise Failure(
            f"{file} must name each source, as in `wiki: {{type: folder, path: ./wiki}}`."
        )
    return sources


def _check_name(name: str, settings: GraphSettings) -> None:
    if not _NAME.fullmatch(name):
        raise Failure("a name has up to 40 letters, digits, - and _.")
    if name.lower() == MANUAL:
        raise Failure("that is the name of Footnote's own manual. Choose another.")
    if name.lower() == DOCUMENTS and settings.docs_dir:
        raise Failure("that is the name of DOCS_DIR. Choose another, or unset DOCS_DIR.")


def _filled(value: Any, variables: Mapping[str, str]) -> Any:
    """Return `value` with each `${NAME}` replaced, and without the keys that have no value."""
    if isinstance(value, dict):
        return {key: _filled(each, variables) for key, each in value.items() if each != ""}
    if isinstance(value, list):
        return [_filled(each, variables) for each in value]
    if unset := [name for name in _VARIABLE.findall(value) if not variables.get(name)]:
        raise Failure(f"{unset[0]} is not set. Set it in the environment or in .env.")
    return _VARIABLE.sub(lambda found: variables[found[1]], value)


def _sources(
    name: str,
    keys: Any,
    types: Mapping[str, ConnectorType | str],
    file: Path,
    settings: GraphSettings,
) -> list[TeamSource]:
    """Return the source that one item of the file names, or one for each of its parts."""
    choices = f"The types are {', '.join(sorted(types))}."
    if not isinstance(keys, dict) or "type" not in keys:
        raise Failure(f"it needs a `type`. {choices}")
    wanted = str(keys.pop("type")).lower()
    if not (kind := types.get(wanted)):
        raise Failure(f"there is no type {wanted}. {_suggestion(wanted, list(types)) or choices}")
    if isinstance(kind, str):
        kind = cast(ConnectorType, resolve_name(kind))
    has_audience = "audience" in keys
    try:
        audience = read_audience(str(keys.pop("audience", MEMBERS)))
        options = kind.options_type.model_validate(keys)
    except ValidationError as error:
        raise Failure("\n".join(_explain(fault, kind) for fault in error.errors())) from None
    except ValueError as error:
        raise Failure(f"`audience` {error}.") from None
    paths = {
        key: (file.parent / value.expanduser()).resolve()
        for key, value in options
        if isinstance(value, Path)
    }
    options = options.model_copy(update=paths)
    if not (parts := kind.by_audience(options)):
        return [_source_of(name, audience, kind, options, settings)]
    if has_audience:
        raise Failure(f"a {kind.name} source takes no `audience`, since its parts have their own.")
    return [_source_of(f"{name}/{each}", each, kind, parts[each], settings) for each in parts]


def _explain(fault: Mapping[str, Any], kind: ConnectorType) -> str:
    """Say what is wrong with a key. Its value may be a secret, and is not shown."""
    key, known = str(next(iter(fault["loc"]), "")), ["audience", *kind.options_type.model_fields]
    if fault["type"] == "missing":
        return f"a {kind.name} source needs `{key}`."
    if fault["type"] == "too_short":
        return f"`{key}` must not be empty."
    if fault["type"] == "extra_forbidden":
        fix = _suggestion(key, known) or f"Its keys are {', '.join(known)}."
        return f"a {kind.name} source has no `{key}`. {fix}"
    cause = fault["msg"].removeprefix("Value error, ").removeprefix("Input ").rstrip(".")
    cause = cause.partition(", unable to parse")[0]
    return f"`{key}` {cause}." if key else f"{cause}."


def _suggestion(word: str, known: list[str]) -> str:
    close = get_close_matches(word, known, 1, 0.7)
    return f"Did you mean {close[0]}?" if close else ""
