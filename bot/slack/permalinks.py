"""Links to Slack messages, written and read."""

import re
from typing import NamedTuple
from urllib.parse import parse_qs, urlsplit

_PATH = re.compile(r"/archives/([A-Z0-9]+)(?:/p([0-9]{1,12})([0-9]{6}))?/?")
_TS = re.compile(r"[0-9]{1,12}\.[0-9]{6}")


class Permalink(NamedTuple):
    channel: str
    ts: str = ""  # empty in a link to the channel itself
    thread_ts: str = ""  # in a link to a reply

    def at(self, workspace_url: str) -> str:
        """Return the link. With "" for the workspace, it is the part that all its forms share."""
        link = f"{workspace_url.rstrip('/')}/archives/{self.channel}/p{self.ts.replace('.', '')}"
        return f"{link}?thread_ts={self.thread_ts}&cid={self.channel}" if self.thread_ts else link


def read_permalink(url: str, workspace_url: str) -> Permalink | None:
    """Return where a link into Slack leads, or None. On Grid, one workspace has several hosts."""
    try:
        parts = urlsplit(url.strip().replace("&amp;", "&"))
    except ValueError:
        return None
    host = parts.netloc.lower()
    is_slack = host == urlsplit(workspace_url).netloc or f".{host}".endswith(".slack.com")
    if not (is_slack and (path := _PATH.fullmatch(parts.path))):
        return None
    if not path[2]:
        return Permalink(path[1])
    parent = parse_qs(parts.query).get("thread_ts", [""])[0]
    return Permalink(path[1], f"{path[2]}.{path[3]}", parent if _TS.fullmatch(parent) else "")
