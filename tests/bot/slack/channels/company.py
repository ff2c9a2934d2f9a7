"""A workspace with every kind of person and channel, and a model that reads channels."""

import re
import time

from bot.slack.permalinks import Permalink
from tests.graphs.research.script import researcher
from tests.servers.model import Call

DAY = 86_400
SECRET = "zanzibar"
DECISION = f"The launch moves to {SECRET} on 10 March."


def add_people(slack):
    """None of them joins #general."""
    workspace = slack.workspace
    workspace.add_user("UGUEST", "Guest")
    workspace.add_user("USINGLE", "Single")
    workspace.add_user("UOUTSIDER", "Outsider", team_id="TOTHER")
    workspace.add_user("USTRANGER", "Stranger")
    workspace.add_user("ULEFT", "Left")
    workspace.direct("UGUEST")
    workspace.direct("USINGLE")
    workspace.users["UGUEST"]["is_restricted"] = True
    workspace.users["USINGLE"]["is_ultra_restricted"] = True
    workspace.users["USTRANGER"]["is_stranger"] = True
    workspace.users["ULEFT"]["deleted"] = True


def write(slack, channel, text, user="UBOB", *, days_ago=0, under=None, **extra):
    """Put a message in a channel's past, with no event."""
    when = {"ts": f"{time.time() - days_ago * DAY:.6f}"} if days_ago else {}
    thread = {"thread_ts": under["ts"]} if under else {}
    return slack.workspace.post(channel, {"user": user, "text": text, **when, **thread, **extra})


def link_to(slack, message):
    parent = message.get("thread_ts", "")
    parent = "" if parent == message["ts"] else parent
    return Permalink(message["channel"], message["ts"], parent).at(slack.url)


def reader(request):
    """Does what "Read X", "Open X", "Search X" and "Research X" say, and cites the first source."""
    if (reply := researcher(request)) is not None:
        return reply
    if request.last_role == "tool":
        cited = re.search(r"^\[(\d+)\] .*?: (.*)", request.last, re.MULTILINE)
        if not cited and (above := re.search(r"Shown above: \[(\d+)", request.last)):
            cited = re.search(rf"^\[({above[1]})\] .*?: (.*)", request.text, re.MULTILINE)
        return f"{cited[2]} [{cited[1]}]" if cited else f"The tool said: {request.last}"
    said = re.sub(r"^\w+: ", "", request.last.rpartition("\n\n")[2])
    verb, _, rest = said.partition(" ")
    return {
        "Read": Call("read_channel", channel=rest),
        "Open": Call("read_source", source=rest),
        "Search": Call("search", query=rest),
        "Research": Call("research", question=rest),
    }.get(verb, f"You said: {said}")
