"""Research as a built-in plugin."""

from graphs.plugins.contract import Plugin
from graphs.research.graph import RESEARCH

PLUGIN = Plugin(name="research", specialists=[RESEARCH])
