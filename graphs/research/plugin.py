"""Research as a built-in plugin."""

from graphs.plugins.contract import Plugin
from graphs.research.fact_check import FACT_CHECK
from graphs.research.graph import RESEARCH

PLUGIN = Plugin(name="research", specialists=[RESEARCH, FACT_CHECK])
