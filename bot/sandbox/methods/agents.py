"""The agent view: a thread's status and title, and suggested prompts."""

from bot.sandbox.block_kit.shapes import ShapeError, array, record, string
from bot.sandbox.installation import Installation
from bot.sandbox.wire import ApiError, Json, only

STATUSES = ("processing", "active", "suspended", "closed")
MOST_TITLE = 200
PROMPTS = array(record({"title": string(3000), "message": string(3000)}), 4)


def set_status(app: Installation, args: Json) -> Json:
    key = _session_key(app, args)
    if args["status"] not in STATUSES:
        raise ApiError("invalid_status")
    # A title counts only when it creates the session.
    session = app.workspace.sessions.get(key, only(args, "title"))
    app.workspace.sessions[key] = session | only(args, "status")
    app.workspace.changed()
    return {}


def suggest(app: Installation, args: Json) -> Json:
    try:
        PROMPTS(args["prompts"], "/prompts")
    except ShapeError as problem:
        raise ApiError("invalid_arguments", str(problem)) from None
    app.workspace.prompts[app.writable(args["channel_id"]).id] = args["prompts"]
    app.workspace.changed()
    return {}


def _session_key(app: Installation, args: Json) -> str:
    channel = app.writable(args["channel_id"])
    if not args.get("thread_ts"):
        raise ApiError("thread_ts_required")
    if len(args.get("title") or "") > MOST_TITLE:
        raise ApiError("invalid_arguments", f"title is over {MOST_TITLE} characters")
    return f"{channel.id}:{args['thread_ts']}"
