"""The people, channels, messages, files and views of the local Slack.

A stored message or view is replaced, never changed in place. So whoever holds one has what a person
saw at that moment, and can click a button that has since gone.
"""

import time
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass, field
from mimetypes import guess_type
from secrets import token_hex
from urllib.parse import quote

from bot.sandbox.wire import BOT_USER_ID, TEAM_ID, ApiError, Json, without


@dataclass
class LocalChannel:
    id: str
    name: str
    members: list[str]
    private: bool = False
    ext_shared: bool = False
    archived: bool = False
    group_dm: bool = False
    purpose: str = ""
    pending_ext_shared: bool = False
    org_shared: bool = False

    @property
    def kind(self) -> str:
        if self.group_dm:
            return "mpim"
        return "im" if self.id.startswith("D") else "group" if self.private else "channel"

    @property
    def has_bot(self) -> bool:
        return BOT_USER_ID in self.members


@dataclass
class LocalWorkspace:
    url: str = ""
    users: dict[str, Json] = field(default_factory=dict)
    channels: dict[str, LocalChannel] = field(default_factory=dict)
    messages: dict[str, dict[str, Json]] = field(default_factory=lambda: defaultdict(dict))
    notes: dict[str, Json] = field(default_factory=dict)  # ephemeral messages, by ts
    files: dict[str, Json] = field(default_factory=dict)
    contents: dict[str, bytes] = field(default_factory=dict)
    modals: dict[str, list[Json]] = field(default_factory=lambda: defaultdict(list))
    homes: dict[str, Json] = field(default_factory=dict)
    sessions: dict[str, Json] = field(default_factory=dict)  # agent status, by channel:thread_ts
    prompts: dict[str, list[Json]] = field(default_factory=dict)  # suggestions, by channel
    watchers: list[Callable[[], None]] = field(default_factory=list)
    clock_offset: float = 0  # seconds by which Slack's clock is ahead of this machine's
    history_days: float | None = None  # a free plan shows only the last 90
    _replies: dict[tuple[str, str], list[str]] = field(default_factory=lambda: defaultdict(list))
    _last_tick: int = 0

    def changed(self) -> None:
        for watcher in self.watchers:
            watcher()

    def next_ts(self) -> str:
        now = time.time_ns() // 1000 + round(self.clock_offset * 10**6)
        self._last_tick = max(self._last_tick + 1, now)
        return f"{self._last_tick // 10**6}.{self._last_tick % 10**6:06}"

    def add_user(self, id: str, name: str, tz: str = "UTC", team_id: str = TEAM_ID) -> None:
        self.users[id] = {
            "id": id,
            "team_id": team_id,
            "name": name.lower(),
            "real_name": name,
            "tz": tz,
            "is_bot": id == BOT_USER_ID,
            "deleted": False,
            "is_restricted": False,
            "is_ultra_restricted": False,
            "profile": {"display_name": name, "real_name": name},
        }

    def user(self, id: str) -> Json:
        if id not in self.users:
            raise ApiError("user_not_found")
        return self.users[id]

    def channel(self, id: str) -> LocalChannel:
        if id not in self.channels:
            raise ApiError("channel_not_found")
        return self.channels[id]

    def direct(self, user: str) -> LocalChannel:
        """Return the person's DM with the bot, which is opened on first use."""
        name = self.user(user)["name"]
        id = f"D{user[1:]}"
        return self.channels.setdefault(
            id, LocalChannel(id, name, [user, BOT_USER_ID], private=True)
        )

    def message(self, channel: str, ts: str) -> Json:
        if ts not in self.messages[channel]:
            raise ApiError("message_not_found")
        return self.messages[channel][ts]

    def thread(self, channel: str, ts: str) -> list[Json]:
        stored = self.messages[channel]
        return [stored[at] for at in (ts, *self._replies.get((channel, ts), ())) if at in stored]

    def post(self, channel: str, content: Json) -> Json:
        message = {"type": "message", "ts": self.next_ts(), **content, "channel": channel}
        if parent := self.messages[channel].get(message.get("thread_ts", "")):
            message["thread_ts"] = parent.get("thread_ts", parent["ts"])
        else:  # a reply to a deleted message lands at the top level
            message = without(message, "thread_ts", "parent_user_id")
        self.put(message)
        return message

    def put(self, message: Json) -> Json:
        channel, ts = message["channel"], message["ts"]
        is_new = ts not in self.messages[channel]
        self.messages[channel][ts] = message
        if is_new and is_reply(message):
            self._replies[channel, message["thread_ts"]].append(ts)
            self._count_replies(channel, message["thread_ts"])
        self.changed()
        return message

    def remove(self, message: Json) -> Json | None:
        """Delete a message. One with replies leaves a tombstone, which is returned."""
        channel, ts = message["channel"], message["ts"]
        if self._replies.get((channel, ts)):
            stone = without(
                message, "attachments", "blocks", "files", "bot_id", "metadata", "reactions"
            )
            words = {"user": "USLACKBOT", "text": "This message was deleted."}
            return self.put(stone | words | {"subtype": "tombstone"})
        del self.messages[channel][ts]
        if is_reply(message):
            self._replies[channel, message["thread_ts"]].remove(ts)
            self._count_replies(channel, message["thread_ts"])
            parent = self.messages[channel].get(message["thread_ts"], {})
            if parent.get("subtype") == "tombstone" and not parent["reply_count"]:
                del self.messages[channel][parent["ts"]]
        self.changed()
        return None

    def note(self, channel: str, user: str, content: Json) -> Json:
        """Show a message to one person only."""
        note = {"type": "message", "ts": self.next_ts(), **content}
        note |= {"channel": channel, "visible_to": user}
        self.notes[note["ts"]] = note
        self.changed()
        return note

    def add_file(self, name: str, size: int, user: str) -> Json:
        id = f"F{token_hex(5).upper()}"
        address = f"{self.url}/files-pri/{id}/{quote(name, safe='')}"
        self.files[id] = {
            "id": id,
            "name": name,
            "title": name,
            "size": size,
            "user": user,
            "mode": "hosted",
            "mimetype": guess_type(name)[0] or "application/octet-stream",
            "filetype": name.rpartition(".")[2].lower() if "." in name else "binary",
            "url_private": address,
            "url_private_download": address,
            "permalink": f"{self.url}/page/files/{id}",
        }
        return self.files[id]

    def owner_of(self, view_id: str) -> str:
        for user in self.users:
            if any(view["id"] == view_id for view in self.views_of(user)):
                return user
        raise ApiError("not_found", "no such view is open")

    def views_of(self, user: str) -> list[Json]:
        return [*self.modals[user], *([self.homes[user]] if user in self.homes else [])]

    def _count_replies(self, channel: str, ts: str) -> None:
        if parent := self.messages[channel].get(ts):
            replies = self._replies[channel, ts]
            authors = (self.messages[channel][at].get("user") for at in replies)
            counted: Json = {"thread_ts": ts, "reply_count": len(replies)}
            if replies:
                users = list(dict.fromkeys(filter(None, authors)))
                counted |= {"latest_reply": replies[-1], "reply_users": users[:5]}
            self.messages[channel][ts] = without(parent, "latest_reply", "reply_users") | counted


def is_reply(message: Json) -> bool:
    return bool(message.get("thread_ts", message["ts"]) != message["ts"])


def default_workspace() -> LocalWorkspace:
    """Return a workspace of two people in distant time zones, one channel, and a DM each."""
    workspace = LocalWorkspace()
    workspace.add_user(BOT_USER_ID, "Footnote")
    workspace.add_user("UALICE", "Alice", "America/Los_Angeles")
    workspace.add_user("UBOB", "Bob", "Asia/Tokyo")
    workspace.channels["CGENERAL"] = LocalChannel("CGENERAL", "general", list(workspace.users))
    workspace.direct("UALICE")
    workspace.direct("UBOB")
    return workspace
