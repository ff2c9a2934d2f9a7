"""views.*: each person has a stack of modals and a Home tab."""

from secrets import token_hex

from bot.sandbox.block_kit.validation import accept_view
from bot.sandbox.installation import Installation
from bot.sandbox.wire import APP_ID, BOT_ID, TEAM_ID, ApiError, Json, only
from bot.sandbox.workspace import LocalWorkspace

MOST_STACKED = 3


def open_modal(app: Installation, args: Json) -> Json:
    view = accept_view(args["view"], "modal")
    ticket = app.tickets.use_trigger(args["trigger_id"])
    app.workspace.modals[ticket.user].clear()
    return {"view": stack(app.workspace, ticket.user, view)}


def update(app: Installation, args: Json) -> Json:
    workspace = app.workspace
    user = workspace.owner_of(args["view_id"])
    before = next(view for view in workspace.views_of(user) if view["id"] == args["view_id"])
    view = _stamped(accept_view(args["view"], before["type"]))
    view |= only(before, "id", "root_view_id", "previous_view_id")
    if view["type"] == "home":
        workspace.homes[user] = view
    else:
        workspace.modals[user][workspace.modals[user].index(before)] = view
    workspace.changed()
    return {"view": view}


def publish(app: Installation, args: Json) -> Json:
    user = app.workspace.user(args["user_id"])["id"]
    before = app.workspace.homes.get(user, {})
    view = _stamped(accept_view(args["view"], "home")) | only(before, "id")
    app.workspace.homes[user] = view
    app.workspace.changed()
    return {"view": view}


def stack(workspace: LocalWorkspace, user: str, view: Json) -> Json:
    """Put a modal on top of the person's others, and return it as stored."""
    below = workspace.modals[user]
    if len(below) >= MOST_STACKED:
        raise ApiError("push_limit_reached")
    view = _stamped(view)
    view["root_view_id"] = (below[0] if below else view)["id"]
    view["previous_view_id"] = below[-1]["id"] if below else None
    below.append(view)
    workspace.changed()
    return view


def _stamped(view: Json) -> Json:
    ids = {"team_id": TEAM_ID, "app_id": APP_ID, "bot_id": BOT_ID}
    return view | ids | {"id": f"V{token_hex(5).upper()}", "hash": token_hex(8)}
