"""files.*: ask for an address, send the bytes there, then share the file."""

from bot.sandbox.installation import Installation
from bot.sandbox.methods.chat import FROM_BOT
from bot.sandbox.wire import BOT_USER_ID, ApiError, Json, only


def begin_upload(app: Installation, args: Json) -> Json:
    if args["length"] < 1:
        raise ApiError("invalid_arguments", "length must be at least 1")
    file = app.workspace.add_file(args["filename"], args["length"], BOT_USER_ID)
    return {"file_id": file["id"], "upload_url": f"{app.workspace.url}/upload/{file['id']}"}


def complete_upload(app: Installation, args: Json) -> Json:
    workspace = app.workspace
    channel = app.writable(args["channel_id"]) if args.get("channel_id") else None
    if any(each.get("id") not in workspace.contents for each in args["files"]):
        raise ApiError("file_not_found")
    files = [workspace.files[each["id"]] | only(each, "title") for each in args["files"]]
    workspace.files |= {file["id"]: file for file in files}
    if channel:
        shared = {"subtype": "file_share", "text": args.get("initial_comment", ""), "files": files}
        message = workspace.post(channel.id, FROM_BOT | shared | only(args, "thread_ts"))
        app.echo(app.events_for(message))
    workspace.changed()
    return {"files": files}


def info(app: Installation, args: Json) -> Json:
    if args["file"] not in app.workspace.contents:
        raise ApiError("file_not_found")
    return {"file": app.workspace.files[args["file"]]}
