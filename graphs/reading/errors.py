"""Failures of reading that a caller can do something about."""

from graphs.errors import Failure


class NoTextLayer(Failure):
    """A PDF whose pages are only pictures, such as a scan."""
