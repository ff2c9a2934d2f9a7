"""Who is who: auth.test, apps.connections.open, users.info and users.list."""

from datetime import datetime, timedelta
from zoneinfo import ZoneInfo

from bot.sandbox.installation import Installation
from bot.sandbox.methods.conversations import MOST_PER_PAGE, paged
from bot.sandbox.wire import BOT_ID, BOT_USER_ID, TEAM_ID, Json


def test_auth(app: Installation, args: Json) -> Json:
    return {
        "url": f"{app.workspace.url}/",
        "team": "Sandbox",
        "team_id": TEAM_ID,
        "user": "footnote",
        "user_id": BOT_USER_ID,
        "bot_id": BOT_ID,
        "is_enterprise_install": False,
    }


def open_connection(app: Installation, args: Json) -> Json:
    origin = app.workspace.url.replace("http", "ws", 1)
    return {"url": f"{origin}/link?ticket={app.delivery.ticket()}"}


def describe_user(app: Installation, args: Json) -> Json:
    user = app.workspace.user(args["user"])
    offset = datetime.now(ZoneInfo(user["tz"])).utcoffset() or timedelta()
    return {"user": {**user, "tz_offset": int(offset.total_seconds())}}


def everyone(app: Installation, args: Json) -> Json:
    """List the users, but not those of other organisations."""
    ours = [user for user in app.workspace.users.values() if user["team_id"] == TEAM_ID]
    page, paging = paged(ours, args, MOST_PER_PAGE)
    return {"members": page, **paging}
