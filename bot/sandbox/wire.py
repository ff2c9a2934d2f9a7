"""What every part of the local Slack shares: its identities and its one error."""

from typing import Any

Json = dict[str, Any]

TEAM_ID = "TLOCAL"
APP_ID = "AFOOTNOTE"
BOT_ID = "BFOOTNOTE"
BOT_USER_ID = "UFOOTNOTE"
BOT_TOKEN = "xoxb-local-sandbox"
APP_TOKEN = "xapp-local-sandbox"
SIGNING_SECRET = "local-sandbox-signing-secret"


class ApiError(Exception):
    """Slack says no: `error` is its code, `detail` says what was wrong, `extra` joins the reply."""

    def __init__(self, error: str, detail: str = "", **extra: Any) -> None:
        super().__init__(f"{error}: {detail}" if detail else error)
        self.error, self.detail, self.extra = error, detail, extra

    def reply(self) -> Json:
        reply = {"ok": False, "error": self.error, **self.extra}
        if self.detail:
            reply["response_metadata"] = {"messages": [f"[ERROR] {self.detail}"]}
        return reply


def without(source: Json, *keys: str) -> Json:
    return {key: value for key, value in source.items() if key not in keys}


def only(source: Json, *keys: str) -> Json:
    return {key: source[key] for key in keys if source.get(key) is not None}
