"""The graphs that the assistant can hand a question to. Plugins add theirs at start."""

from langchain_core.messages import AnyMessage

from graphs.assistant.extras import extras_of
from graphs.plugins.registry import built_in, switched_off
from graphs.settings import GraphSettings
from graphs.specialist import Specialist

_BUILT_IN = [each for plugin in built_in() for each in plugin.specialists]
# One that is switched off stays, so that the threads that used it still open.
SPECIALISTS: list[Specialist] = [each for each in _BUILT_IN if not each.variant_of]
VARIANTS = [each for each in _BUILT_IN if each.variant_of]


def specialists(settings: GraphSettings) -> dict[str, Specialist]:
    """Return the specialists that are switched on, by name."""
    off = switched_off(settings)
    return {each.name: each for each in SPECIALISTS if each.name not in off}


def default_specialist(settings: GraphSettings) -> str:
    """Return the name of the last specialist that offers to take questions of fact."""
    defaults = [name for name, each in specialists(settings).items() if each.is_default]
    return defaults[-1] if defaults else ""


def node_for(name: str, question: AnyMessage) -> str:
    """Return the node that takes a handoff: a variant that the brief names, or the specialist."""
    brief = extras_of(question).get("handoff", {}).get("brief", {})
    chosen = (each.name for each in VARIANTS if each.variant_of == name and brief.get(each.name))
    return next(chosen, name)
