"""The app as installed in the workspace: what it may see and do, and the events it is sent."""

import time
from collections.abc import Iterable
from secrets import token_hex

from bot.sandbox.delivery import Delivery
from bot.sandbox.tickets import Tickets
from bot.sandbox.wire import APP_ID, BOT_USER_ID, TEAM_ID, ApiError, Json, without
from bot.sandbox.workspace import LocalChannel, LocalWorkspace

SCOPES = (
    "app_mentions:read",
    "assistant:write",
    "channels:history",
    "channels:join",
    "channels:read",
    "chat:write",
    "commands",
    "files:read",
    "files:write",
    "groups:history",
    "groups:read",
    "im:history",
    "im:read",
    "im:write",
    "mpim:history",
    "mpim:read",
    "reactions:write",
    "users:read",
)
SCOPE_FAMILY = {"channel": "channels", "group": "groups", "im": "im", "mpim": "mpim"}


class Installation:
    def __init__(self, workspace: LocalWorkspace, scopes: Iterable[str] | None) -> None:
        self.workspace = workspace
        self.scopes = list(SCOPES if scopes is None else scopes)
        self.delivery = Delivery()
        self.tickets = Tickets()

    def require(self, scope: str) -> None:
        if scope not in self.scopes:
            raise ApiError("missing_scope", needed=scope, provided=",".join(self.scopes))

    def visible(self, id: str, access: str = "") -> LocalChannel:
        """A channel that the bot may know of; `access` is `read` or `history`, to check a scope."""
        channel = self.workspace.channel(id)
        if channel.private and not channel.has_bot:
            raise ApiError("channel_not_found")
        if access:
            self.require(f"{SCOPE_FAMILY[channel.kind]}:{access}")
        return channel

    def writable(self, id: str) -> LocalChannel:
        """A channel that the bot may post in. A person's id stands for their DM."""
        channel = self.workspace.direct(id) if id in self.workspace.users else self.visible(id)
        if channel.archived:
            raise ApiError("is_archived")
        if not channel.has_bot and "chat:write.public" not in self.scopes:
            raise ApiError("not_in_channel")
        return channel

    def events_for(self, message: Json) -> list[Json]:
        """A mention fires both `message` and `app_mention`, in either order.

        Only `message` has the files, and when it has any, it does not say the author's team.
        """
        channel = self.workspace.channel(message["channel"])
        if not channel.has_bot:
            return []
        event = {**message, "event_ts": message["ts"]}
        events = []
        if f"{SCOPE_FAMILY[channel.kind]}:history" in self.scopes:
            hidden = ["team", "user_team", "source_team"] if "files" in event else []
            events.append(without(event, *hidden) | {"channel_type": channel.kind})
        if f"<@{BOT_USER_ID}>" in message.get("text", "") and "app_mentions:read" in self.scopes:
            hidden = ["files", "subtype"] if "files" in event else []
            events.append(without(event, *hidden) | {"type": "app_mention"})
        return events[:: 1 if message["ts"][-1] in "02468" else -1]

    def events_for_change(self, before: Json, after: Json | None) -> list[Json]:
        """`message_changed`, or `message_deleted` when there is no `after`."""
        change = {
            "type": "message",
            "hidden": True,
            "channel": before["channel"],
            "ts": self.workspace.next_ts(),
            "previous_message": without(before, "channel"),
        }
        if after is None:
            change |= {"subtype": "message_deleted", "deleted_ts": before["ts"]}
        else:
            change |= {"subtype": "message_changed", "message": without(after, "channel")}
        return self.events_for(change)

    def echo(self, events: list[Json]) -> None:
        """Tell the app what it did itself, if anything is listening."""
        if self.delivery.sockets or self.delivery.request_url:
            for event in events:
                self.delivery.in_background(self.delivery.event(self.wrapped(event)))

    def wrapped(self, event: Json, event_id: str | None = None) -> Json:
        channel = self.workspace.channels.get(event.get("channel", ""))
        return {
            "type": "event_callback",
            "team_id": TEAM_ID,
            "api_app_id": APP_ID,
            "event": event,
            "event_id": event_id or f"Ev{token_hex(6).upper()}",
            "event_time": int(time.time()),
            "is_ext_shared_channel": bool(channel and channel.ext_shared),
            "authorizations": [
                {
                    "enterprise_id": None,
                    "team_id": TEAM_ID,
                    "user_id": BOT_USER_ID,
                    "is_bot": True,
                    "is_enterprise_install": False,
                }
            ],
        }
