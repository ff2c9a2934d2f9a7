"""Every setting that graphs read, in groups. `bot.settings` fills them from the environment."""

from graphs.settings.graph import GraphSettings

__all__ = ["GraphSettings"]
