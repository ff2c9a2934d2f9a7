"""The graphs and what they work with. Nothing here knows of Slack."""

from graphs.compat.finder import install as _serve_old_imports

_serve_old_imports()
