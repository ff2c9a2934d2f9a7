"""The Web API methods that the local Slack answers, with each one's scope and rate."""

from collections.abc import Callable
from typing import NamedTuple

from bot.sandbox.installation import Installation
from bot.sandbox.methods import agents, chat, conversations, files, users, views
from bot.sandbox.wire import Json


class Method(NamedTuple):
    run: Callable[[Installation, Json], Json]
    required: str = ""  # arguments, separated by spaces
    scope: str = ""  # where the scope depends on the channel, the method checks it
    per_minute: int = 100


METHODS = {
    "auth.test": Method(users.test_auth, per_minute=600),
    "apps.connections.open": Method(users.open_connection),
    "users.info": Method(users.describe_user, "user", "users:read"),
    "users.list": Method(users.everyone, "", "users:read", 20),
    "users.conversations": Method(conversations.of_user, per_minute=50),
    "chat.postMessage": Method(chat.post, "channel", "chat:write", 600),
    "chat.postEphemeral": Method(chat.post_ephemeral, "channel user", "chat:write"),
    "chat.update": Method(chat.update, "channel ts", "chat:write", 50),
    "chat.delete": Method(chat.delete, "channel ts", "chat:write", 50),
    "reactions.add": Method(chat.react, "channel timestamp name", "reactions:write", 50),
    "conversations.replies": Method(conversations.replies, "channel ts", per_minute=50),
    "conversations.history": Method(conversations.history, "channel", per_minute=50),
    "conversations.info": Method(conversations.info, "channel", per_minute=50),
    "conversations.members": Method(conversations.members, "channel"),
    "conversations.join": Method(conversations.join, "channel", "channels:join", 50),
    "conversations.open": Method(conversations.open_direct, "users", "im:write", 50),
    "views.open": Method(views.open_modal, "trigger_id view"),
    "views.update": Method(views.update, "view_id view"),
    "views.publish": Method(views.publish, "user_id view"),
    "files.getUploadURLExternal": Method(files.begin_upload, "filename length", "files:write"),
    "files.completeUploadExternal": Method(files.complete_upload, "files", "files:write"),
    "files.info": Method(files.info, "file", "files:read"),
    "agents.sessions.setStatus": Method(agents.set_status, "channel_id status", "assistant:write"),
    "assistant.threads.setSuggestedPrompts": Method(
        agents.suggest, "channel_id prompts", "assistant:write"
    ),
}
