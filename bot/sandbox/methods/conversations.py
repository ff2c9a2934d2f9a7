"""conversations.* and users.conversations."""

import time
from decimal import Decimal, InvalidOperation
from typing import Any

from bot.sandbox.installation import SCOPE_FAMILY, Installation
from bot.sandbox.wire import BOT_USER_ID, ApiError, Json, without
from bot.sandbox.workspace import LocalChannel, is_reply

MOST_PER_PAGE = 1000
_KINDS = {"public_channel": "channel", "private_channel": "group", "im": "im", "mpim": "mpim"}


def replies(app: Installation, args: Json) -> Json:
    """List a thread, oldest first. The parent leads every page, whatever range was asked for."""
    thread = app.workspace.thread(_readable(app, args).id, args["ts"])
    if not thread:
        raise ApiError("thread_not_found")
    page, paging = paged(_within(thread[1:], args), args, MOST_PER_PAGE)
    return {"messages": _shown([thread[0], *page], args), **paging}


def history(app: Installation, args: Json) -> Json:
    """List a channel, newest first. With only `oldest`, the pages start at the oldest end."""
    top_level = [
        message
        for message in app.workspace.messages[_readable(app, args).id].values()
        if not is_reply(message) or message.get("subtype") == "thread_broadcast"
    ]
    asked = _within(sorted(top_level, key=lambda each: -Decimal(each["ts"])), args)
    days = app.workspace.history_days
    shown = [m for m in asked if days is None or float(m["ts"]) > time.time() - days * 86_400]
    step = -1 if args.get("oldest") and not args.get("latest") else 1
    page, paging = paged(shown[::step], args, 100)
    limited = {"is_limited": True} if len(shown) < len(asked) else {}
    return {"messages": _shown(page[::step], args), **paging, **limited}


def info(app: Installation, args: Json) -> Json:
    return {"channel": _described(app.visible(args["channel"], "read"))}


def members(app: Installation, args: Json) -> Json:
    page, paging = paged(app.visible(args["channel"], "read").members, args, 100)
    return {"members": page, **paging}


def of_user(app: Installation, args: Json) -> Json:
    """List a person's channels. A private one is listed only if the bot is in it too."""
    user = app.workspace.user(args.get("user") or BOT_USER_ID)["id"]
    kinds = [_KINDS.get(name) for name in str(args.get("types") or "public_channel").split(",")]
    for kind in kinds:
        if kind is None:
            raise ApiError("invalid_types")
        app.require(f"{SCOPE_FAMILY[kind]}:read")
    theirs = [
        without(_described(channel), "is_member")
        for channel in app.workspace.channels.values()
        if channel.kind in kinds
        and user in channel.members
        and (channel.has_bot or not channel.private)
        and not (channel.archived and args.get("exclude_archived"))
    ]
    page, paging = paged(theirs, args, 100)
    return {"channels": page, **paging}


def join(app: Installation, args: Json) -> Json:
    channel = app.visible(args["channel"])
    if channel.private:
        raise ApiError("method_not_supported_for_channel_type")
    if channel.archived:
        raise ApiError("is_archived")
    if not channel.has_bot:
        channel.members.append(BOT_USER_ID)
        app.workspace.changed()
    return {"channel": _described(channel)}


def open_direct(app: Installation, args: Json) -> Json:
    return {"channel": _described(app.workspace.direct(args["users"]))}


def _readable(app: Installation, args: Json) -> LocalChannel:
    channel = app.visible(args["channel"], "history")
    if not channel.has_bot:
        raise ApiError("not_in_channel")
    return channel


def _described(channel: LocalChannel) -> Json:
    common = {"id": channel.id, "is_im": channel.kind == "im", "is_archived": channel.archived}
    if channel.kind == "im":
        return {**common, "user": channel.members[0]}
    return {
        **common,
        "name": channel.name,
        "is_channel": True,
        "is_mpim": channel.group_dm,
        "is_private": channel.private,
        "is_member": channel.has_bot,
        "is_ext_shared": channel.ext_shared,
        "is_pending_ext_shared": channel.pending_ext_shared,
        "is_org_shared": channel.org_shared,
        "is_shared": channel.ext_shared or channel.org_shared,
        "purpose": {"value": channel.purpose},
    }


def _within(messages: list[Json], args: Json) -> list[Json]:
    oldest, latest = _bound(args, "oldest", "0"), _bound(args, "latest", "Infinity")
    edges = (oldest, latest) if args.get("inclusive") else ()
    return [
        each for each in messages if oldest < (ts := Decimal(each["ts"])) < latest or ts in edges
    ]


def _bound(args: Json, name: str, default: str) -> Decimal:
    try:
        return Decimal(args.get(name) or default)
    except InvalidOperation:
        raise ApiError(f"invalid_ts_{name}") from None


def paged(items: list[Any], args: Json, default: int) -> tuple[list[Any], Json]:
    """Return the page of `items` that the cursor names, and the reply's fields about paging."""
    start = str(args.get("cursor") or "next:0").removeprefix("next:")
    if not start.isdecimal():
        raise ApiError("invalid_cursor")
    end = int(start) + min(args.get("limit") or default, MOST_PER_PAGE)
    more = end < len(items)
    paging = {"has_more": more, "response_metadata": {"next_cursor": f"next:{end}" if more else ""}}
    return items[int(start) : end], paging


def _shown(messages: list[Json], args: Json) -> list[Json]:
    hidden = ("channel",) if args.get("include_all_metadata") else ("channel", "metadata")
    return [without(message, *hidden) for message in messages]
