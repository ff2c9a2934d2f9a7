"""What is left of rebuilding prompts by running a node, now that they are recorded."""


class Rehearsed(Exception):
    """Raise it from `Models.overheard` to stop a call."""
