"""The Slack app's manifest, its variants, and the features that its optional scopes open.

An app made from an earlier manifest must keep working. So a scope that is added to manifest.yml
gets a row in `OPTIONAL_FEATURES`, and the code that uses it must cope with `missing_scope`.
"""

import json
from collections.abc import Collection, Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from urllib.parse import quote, urlsplit

import yaml

from graphs.errors import Failure


@dataclass(frozen=True)
class OptionalFeature:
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
    OptionalFeature("group DMs", ("mpim:history", "mpim:read"), events=("message.mpim",)),
    OptionalFeature("first DMs that are sent during an outage", ("im:read",)),
)


def manifest(url: str = "", *, agent: bool = False) -> dict[str, Any]:
    """Return the manifest. `url` is where Slack calls the bot, and `agent` adds the agent view."""
    package = Path(__file__).parents[1]
    path = next(
        p for p in (package / "manifest.yml", package.parent / "manifest.yml") if p.exists()
    )
    app: dict[str, Any] = yaml.safe_load(path.read_text(encoding="utf-8"))
    features, settings = app["features"], app["settings"]
    if url:
        parts = urlsplit(url)
        if parts.scheme != "https" or not parts.hostname:
            raise Failure("--url must start with https://, since Slack calls no other kind.")
        events = url.rstrip("/").removesuffix("/slack/events") + "/slack/events"
        settings["socket_mode_enabled"] = False
        settings["event_subscriptions"]["request_url"] = events
        settings["interactivity"]["request_url"] = events
        for command in features["slash_commands"]:
            command["url"] = events
    if agent:
        features["agent_view"] = {"agent_description": app["display_information"]["description"]}
        app["oauth_config"]["scopes"]["bot"].append("assistant:write")
        settings["event_subscriptions"]["bot_events"].append("agent_session_stopped")
    return app


def required_scopes() -> list[str]:
    """Return every scope that the manifest asks for, the optional ones included."""
    return list(manifest()["oauth_config"]["scopes"]["bot"])


def creation_link(app: dict[str, Any]) -> str:
    compact = json.dumps(app, separators=(",", ":"))
    return f"https://api.slack.com/apps?new_app=1&manifest_json={quote(compact, safe='')}"


def essential(scopes: Iterable[str]) -> list[str]:
    """Return those of the scopes that no installation can do without."""
    optional = {scope for feature in OPTIONAL_FEATURES for scope in feature.scopes}
    return [scope for scope in scopes if scope not in optional]


def scope_advice(granted: Collection[str]) -> str:
    """Return what to tell someone when Slack has answered `missing_scope`."""
    closed = [each.how_to_open(granted) for each in OPTIONAL_FEATURES if not each.is_open(granted)]
    fix = " ".join(closed) or "The command footnote doctor names it."
    return f"My Slack app lacks a scope, which whoever runs me can add. {fix}"
