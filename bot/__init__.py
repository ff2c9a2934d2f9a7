"""Footnote in Slack and in a terminal."""

from graphs.compat.finder import install as _serve_old_imports

_serve_old_imports()
