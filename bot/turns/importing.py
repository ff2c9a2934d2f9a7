"""Choosing the plugin's importer, if any, that takes an attached file."""

from collections.abc import Sequence
from typing import IO

from graphs.context import Context
from graphs.plugins.contract import FileImporter
from graphs.plugins.registry import plugins_on

OPENING_BYTES = 16_384


def importers_for(name: str, context: Context) -> list[FileImporter]:
    """Those that may take a file of this name. A later plugin comes before an earlier one."""
    plugins = reversed(plugins_on(context.settings))
    return [each for plugin in plugins for each in plugin.importers if each.matches(name)]


def size_limits(importers: Sequence[FileImporter], context: Context) -> list[int]:
    """Of those that take files in this place."""
    is_direct = context.place.direct
    return [each.max_bytes for each in importers if is_direct or not each.refusal_in_channels]


def importer_of(content: IO[bytes], importers: Sequence[FileImporter]) -> FileImporter | None:
    """The first that takes the file, now that its content is known."""
    opening = content.read(OPENING_BYTES)
    content.seek(0)
    return next((i for i in importers if i.recognises is None or i.recognises(opening)), None)
