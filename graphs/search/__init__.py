"""Finds passages on the web and in a folder of documents."""

from graphs.search.findings import Findings
from graphs.search.library import Library, Scope

__all__ = ["Findings", "Library", "Scope"]
