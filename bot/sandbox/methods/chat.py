"""chat.*, reactions.add and replies to a response URL."""

from bot.sandbox.block_kit.validation import accept_blocks
from bot.sandbox.installation import Installation, Ticket
from bot.sandbox.wire import APP_ID, BOT_ID, BOT_USER_ID, TEAM_ID, ApiError, Json, only, without

FROM_BOT = {"user": BOT_USER_ID, "bot_id": BOT_ID, "app_id": APP_ID, "team": TEAM_ID}
MOST_TEXT = 4_000
TRUNCATED_AT = 40_000


def post(app: Installation, args: Json) -> Json:
    ids = {each.name: each.id for each in app.workspace.channels.values() if each.kind != "im"}
    channel = app.writable(ids.get(args["channel"].removeprefix("#")) or args["channel"])
    content = _content(args) | _place(args)
    text = content["text"]
    parts = [text]
    if text and not content.get("blocks"):  # Slack splits long plain text over several messages
        parts = [text[start : start + MOST_TEXT] for start in range(0, len(text), MOST_TEXT)]
    for part in parts:
        message = app.workspace.post(channel.id, content | {"text": part})
        app.echo(app.events_for(message))
    reply = {"channel": channel.id, "ts": message["ts"], "message": without(message, "channel")}
    if args.get("metadata") and "metadata" not in message:
        reply["warning"] = "invalid_metadata_schema"
    return reply


def post_ephemeral(app: Installation, args: Json) -> Json:
    channel = app.writable(args["channel"])
    if args["user"] not in channel.members:
        raise ApiError("user_not_in_channel")
    note = app.workspace.note(channel.id, args["user"], _content(args) | _place(args))
    return {"message_ts": note["ts"]}


def update(app: Installation, args: Json) -> Json:
    before = _own_message(app, args, "cant_update_message")
    if len(args.get("text") or "") > MOST_TEXT:
        raise ApiError("msg_too_long", f"text is over {MOST_TEXT} characters")
    after = _replace(app, before, before | _content(args))
    return {**only(after, "channel", "ts", "text"), "message": without(after, "channel")}


def delete(app: Installation, args: Json) -> Json:
    message = _own_message(app, args, "cant_delete_message")
    app.echo(app.events_for_change(message, app.workspace.remove(message)))
    return only(message, "channel", "ts")


def react(app: Installation, args: Json) -> Json:
    message = app.workspace.message(app.writable(args["channel"]).id, args["timestamp"])
    reactions = message.get("reactions", [])
    if any(each["name"] == args["name"] for each in reactions):
        raise ApiError("already_reacted")
    added = {"name": args["name"], "users": [BOT_USER_ID], "count": 1}
    app.workspace.put(message | {"reactions": [*reactions, added]})
    return {}


def respond(app: Installation, ticket: Ticket, args: Json) -> None:
    """Reply privately, even where the bot is absent. After a click, replace the message.

    `replace_original=False` keeps the clicked message.
    """
    workspace, clicked = app.workspace, ticket.clicked
    if clicked and args.get("replace_original", True):
        if "visible_to" in clicked:
            workspace.note(ticket.channel, ticket.user, without(clicked, "blocks") | _content(args))
        else:
            before = _own_message(app, clicked, "cant_update_message")
            _replace(app, before, without(before, "blocks") | _content(args))
    else:
        workspace.note(ticket.channel, ticket.user, _content(args) | _place(args))


def _content(args: Json) -> Json:
    blocks = args.get("blocks")
    content: Json = {**FROM_BOT, "text": str(args.get("text") or "")[:TRUNCATED_AT]}
    if blocks is not None:
        content["blocks"] = accept_blocks(blocks)
    if not (content["text"] or blocks or args.get("attachments")):
        raise ApiError("no_text")
    if _is_metadata(args.get("metadata")):
        content["metadata"] = args["metadata"]
    return content | only(args, "attachments")


def _is_metadata(metadata: object) -> bool:
    match metadata:
        case {"event_type": str(kind), "event_payload": dict()}:
            return "." not in kind
    return False


def _place(args: Json) -> Json:
    if not args.get("thread_ts"):
        return {}
    if not isinstance(args["thread_ts"], str):
        raise ApiError("invalid_thread_ts")
    broadcast = {"subtype": "thread_broadcast"} if args.get("reply_broadcast") else {}
    return {"thread_ts": args["thread_ts"], **broadcast}


def _own_message(app: Installation, args: Json, otherwise: str) -> Json:
    message = app.workspace.message(app.writable(args["channel"]).id, args["ts"])
    if message.get("subtype") == "tombstone":
        raise ApiError("message_not_found")
    if message.get("bot_id") != BOT_ID:
        raise ApiError(otherwise)
    return message


def _replace(app: Installation, before: Json, after: Json) -> Json:
    edited = {"user": BOT_USER_ID, "ts": app.workspace.next_ts()}
    after = app.workspace.put(after | {"edited": edited})
    app.echo(app.events_for_change(before, after))
    return after
