"""`Failure`, the one kind of error whose text is fit to show."""


class Failure(Exception):
    """Names the cause and the fix in plain words, and never holds a secret."""
