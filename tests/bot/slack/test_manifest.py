"""The manifest against the code. The local Slack holds each call to the manifest's scopes too."""

import json
import re
from pathlib import Path
from urllib.parse import parse_qs, urlsplit

import pytest

from bot.sandbox.methods import METHODS
from bot.slack.manifest import creation_link, manifest
from graphs.errors import Failure

BOT = Path(__file__).parents[3] / "bot"
SOURCE = "\n".join(
    p.read_text("utf-8") for p in BOT.rglob("*.py") if not {"sandbox", "cli"} & set(p.parts)
)
# Scopes that the local Slack checks by kind of channel, or that events need.
IMPLIED = {
    "conversations.replies": {"channels:history", "groups:history", "im:history", "mpim:history"},
    "conversations.members": {"channels:read", "groups:read", "mpim:read"},
    "users.conversations": {"channels:read", "groups:read", "im:read"},
    "files.upload.v2": {"files:write"},
}


def listened(kind):
    return set(re.findall(rf'@app\.{kind}\("([^"]+)"', SOURCE))


def test_it_declares_what_is_listened_to_and_no_more():
    app = manifest(agent=True)
    events = app["settings"]["event_subscriptions"]["bot_events"]
    assert {event.partition(".")[0] for event in events} == listened("event")
    assert {each["command"] for each in app["features"]["slash_commands"]} == listened("command")
    assert {each["callback_id"] for each in app["features"]["shortcuts"]} == listened("shortcut")


def test_it_has_the_scopes_of_the_methods_in_use_and_no_more():
    used = [name for name in [*METHODS, *IMPLIED] if f'"{name}"' in SOURCE]
    needed = {"app_mentions:read", "commands"}.union(
        *(IMPLIED.get(m) or {METHODS[m].scope} for m in used)
    )
    assert set(manifest(agent=True)["oauth_config"]["scopes"]["bot"]) == needed - {""}
    assert "assistant:write" not in manifest()["oauth_config"]["scopes"]["bot"]


def test_the_http_variant_and_its_link():
    app = manifest("https://bot.example/")
    assert not app["settings"]["socket_mode_enabled"]
    assert json.dumps(app).count("https://bot.example/slack/events") == 4
    assert json.loads(parse_qs(urlsplit(creation_link(app)).query)["manifest_json"][0]) == app
    with pytest.raises(Failure, match="https"):
        manifest("bot.example")
