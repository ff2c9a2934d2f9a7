"""The app as installed in the workspace: what it may see and do, and the events it is sent."""

import time
from collections.abc import Iterable
from dataclasses import dataclass, field
from secrets import token_hex

from bot.sandbox.delivery import Delivery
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
RESPONSE_SECONDS = 30 * 60
MOST_RESPONSES = 5


@dataclass
class Ticket:
    user: str
    channel: str = ""
    clicked: Json | None = None  # the message or view that was acted on
    uses: int = 0
    issued: float = field(default_factory=time.monotonic)

    @property
    def age(self) -> float:
        return time.monotonic() - self.issued


class Tickets:
    """The short-lived rights that come with a click or command: a trigger and a response URL."""

    def __init__(self) -> None:
        self.trigger_seconds = 3.0
        self._triggers: dict[str, Ticket] = {}
        self._responses: dict[str, Ticket] = {}

    def trigger(self, user: str) -> str:
        id = token_hex(12)
        self._triggers[id] = Ticket(user)
        return id

    def response(self, user: str, channel: str, clicked: Json | None = None) -> str:
        id = token_hex(12)
        self._responses[id] = Ticket(user, channel, clicked)
        return id

    def use_trigger(self, id: str) -> Ticket:
        ticket = self._triggers.get(id)
        if ticket is None:
            raise ApiError("invalid_trigger_id")
        if ticket.uses:
            raise ApiError("exchanged_trigger_id")
        if ticket.age > self.trigger_seconds:
            raise ApiError("expired_trigger_id")
        ticket.uses += 1
        return ticket

    def use_response(self, id: str) -> Ticket:
        ticket = self._responses.get(id)
        if ticket is None or ticket.age > RESPONSE_SECONDS:
            raise ApiError("expired_url")
        if ticket.uses >= MOST_RESPONSES:
            raise ApiError("used_url")
        ticket.uses += 1
        return ticket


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
        """Return a channel that the bot may know of.

        `access` is `read` or `history`, to require that scope for this kind of channel.
        """
        channel = self.workspace.channel(id)
        if channel.private and not channel.has_bot:
            raise ApiError("channel_not_found")
        if access:
            self.require(f"{SCOPE_FAMILY[channel.kind]}:{access}")
        return channel

    def writable(self, id: str) -> LocalChannel:
        """Return a channel that the bot may post in. A person's id stands for their DM."""
        channel = self.workspace.direct(id) if id in self.workspace.users else self.visible(id)
        if channel.archived:
            raise ApiError("is_archived")
        if not channel.has_bot and "chat:write.public" not in self.scopes:
            raise ApiError("not_in_channel")
        return channel

    def events_for(self, message: Json) -> list[Json]:
        """Return a message's events. A mention fires `message` and `app_mention`, in either order.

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
        return events if message["ts"][-1] in "02468" else events[::-1]

    def events_for_change(self, before: Json, after: Json | None) -> list[Json]:
        """Return `message_changed`, or `message_deleted` if there is no `after`."""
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
        """Put an event in the envelope that Slack sends it in."""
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
