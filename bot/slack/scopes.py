"""Which feature each optional scope opens.

An app made from an earlier manifest must keep working. So a scope that is added to manifest.yml
gets a row in `OPTIONAL_FEATURES`, and the code that uses it must cope with `missing_scope`.
"""

from collections.abc import Collection, Iterable
from dataclasses import dataclass


@dataclass(frozen=True)
class Feature:
    name: str
    scopes: tuple[str, ...]
    events: tuple[str, ...] = ()  # Slack does not say which of them an app subscribes to

    def is_open(self, granted: Collection[str]) -> bool:
        return all(scope in granted for scope in self.scopes)

    def how_to_open(self, granted: Collection[str]) -> str:
        missing = " and ".join(scope for scope in self.scopes if scope not in granted)
        events = f", subscribe to {' and '.join(self.events)}" if self.events else ""
        return f"For {self.name}, add {missing}{events}, and reinstall the app."


OPTIONAL_FEATURES = (
    Feature("group DMs", ("mpim:history", "mpim:read"), events=("message.mpim",)),
    Feature("first DMs that are sent during an outage", ("im:read",)),
)


def essential(scopes: Iterable[str]) -> list[str]:
    """Those that no installation can do without."""
    optional = {scope for feature in OPTIONAL_FEATURES for scope in feature.scopes}
    return [scope for scope in scopes if scope not in optional]


def scope_advice(granted: Collection[str]) -> str:
    """What to tell someone when Slack has answered `missing_scope`."""
    closed = [each.how_to_open(granted) for each in OPTIONAL_FEATURES if not each.is_open(granted)]
    fix = " ".join(closed) or "The command footnote doctor names it."
    return f"My Slack app lacks a scope, which whoever runs me can add. {fix}"
