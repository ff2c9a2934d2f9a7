"""The HTTP side that the app calls: methods, response URLs, uploads and downloads."""

import json
import math
import time
from collections import defaultdict, deque
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

from aiohttp import web

from bot.sandbox.installation import Installation
from bot.sandbox.methods import METHODS, chat
from bot.sandbox.wire import APP_ID, APP_TOKEN, BOT_TOKEN, ApiError, Json

POST_BURST = 3
# Forms and query strings carry these as text.
_STRUCTURED = ("attachments", "blocks", "files", "metadata", "prompts", "view")
_FLAGS = (
    "exclude_archived",
    "include_all_metadata",
    "inclusive",
    "reply_broadcast",
    "unfurl_links",
    "unfurl_media",
)
_NUMBERS = ("length", "limit")
_LOGIN_PAGE = "<!DOCTYPE html><html><title>Sign in</title><body>Sign in to see this.</body></html>"


@dataclass
class ApiCall:
    method: str  # a Web API method, `response_url`, `upload` or `download`
    args: Json
    error: str | None = None
    detail: str = ""
    at: float = field(default_factory=time.monotonic)


@dataclass
class Fault:
    """A failure that a test has asked for. See `LocalSlack.fail`."""

    method: str
    error: str | None
    status: int | None
    retry_after: int | None
    drop_after_accepting: bool
    times: float

    def refusal(self) -> ApiError:
        status = self.status or (200 if self.retry_after is None else 429)
        error = self.error or ("ratelimited" if status == 429 else "internal_error")
        return _HttpError(error, status, 1 if self.retry_after is None else self.retry_after)


class _HttpError(ApiError):
    def __init__(self, error: str, status: int, retry_after: int) -> None:
        super().__init__(error)
        self.status = status
        self.headers = {"Retry-After": str(retry_after)} if status == 429 else {}


class Rates:
    """Slack's rate limits: so many a minute for each method, and a post a second in a channel."""

    def __init__(self, clock: Callable[[], float] = time.monotonic) -> None:
        self._clock = clock
        self._recent: dict[str, deque[float]] = defaultdict(deque)

    def wait_for(self, method: str, per_minute: int, channel: str) -> int:
        """Count the call and return 0, or return the seconds for `Retry-After`."""
        windows = [(method, per_minute, 60)]
        if method == "chat.postMessage":
            windows.append((f"{method} {channel}", POST_BURST, POST_BURST))
        now = self._clock()
        for key, most, seconds in windows:
            recent = self._recent[key]
            while recent and recent[0] <= now - seconds:
                recent.popleft()
            if len(recent) >= most:
                return math.ceil(recent[0] + seconds - now)
        for key, _, _ in windows:
            self._recent[key].append(now)
        return 0


class WebApi:
    def __init__(self, app: Installation, rate_limits: bool) -> None:
        self.calls: list[ApiCall] = []
        self.faults: list[Fault] = []
        self.file_origin = ""  # where downloads are redirected, if anywhere
        self._app = app
        self._rates = Rates() if rate_limits else None

    def routes(self) -> list[web.RouteDef]:
        return [
            web.get("/api/{method}", self._method),
            web.post("/api/{method}", self._method),
            web.post("/respond/{ticket}", self._respond),
            web.post("/upload/{file}", self._upload),
            web.get("/files-pri/{file}/{name}", self._download),
            web.get("/files-origin/{file}/{name}", self._download),
        ]

    async def _method(self, request: web.Request) -> web.Response:
        name = request.match_info["method"]
        response = await self._answer(request, name, lambda args: self._run(request, name, args))
        if _bearer(request) == BOT_TOKEN:
            response.headers["x-oauth-scopes"] = ",".join(self._app.scopes)
        return response

    async def _respond(self, request: web.Request) -> web.Response:
        def run(args: Json) -> Json:
            ticket = self._app.tickets.use_response(request.match_info["ticket"])
            chat.respond(self._app, ticket, args)
            return {}

        return await self._answer(request, "response_url", run, refusal_status=404)

    async def _answer(
        self,
        request: web.Request,
        name: str,
        run: Callable[[Json], Json],
        refusal_status: int = 200,
    ) -> web.Response:
        """Record a call, and reply with what `run` returns for its arguments, or with a refusal."""
        call = ApiCall(name, {})
        try:
            call.args = await _arguments(request)
            fault = self._next_fault(name)
            if fault and not fault.drop_after_accepting:
                raise fault.refusal()
            reply = run(call.args)
        except ApiError as refusal:
            call.error, call.detail = refusal.error, refusal.detail
            if isinstance(refusal, _HttpError):
                return web.json_response(
                    refusal.reply(), status=refusal.status, headers=refusal.headers
                )
            return web.json_response(refusal.reply(), status=refusal_status)
        finally:
            self.calls.append(call)
        if fault and request.transport:
            request.transport.abort()
        return web.json_response({"ok": True, **reply})

    def _run(self, request: web.Request, name: str, args: Json) -> Json:
        if name not in METHODS:
            raise ApiError("unknown_method", req_method=name)
        method, token = METHODS[name], _bearer(request) or args.get("token")
        if token not in (BOT_TOKEN, APP_TOKEN):
            raise ApiError("invalid_auth" if token else "not_authed")
        if name == "auth.test" and token == APP_TOKEN:
            return {"app_name": "Footnote", "app_id": APP_ID}
        if (token == APP_TOKEN) != (name == "apps.connections.open"):
            raise ApiError("not_allowed_token_type")
        if method.scope:
            self._app.require(method.scope)
        for argument in method.required.split():
            if args.get(argument) in (None, ""):
                raise ApiError("invalid_arguments", f"missing required field: {argument}")
        channel = args.get("channel", "")
        if self._rates and (wait := self._rates.wait_for(name, method.per_minute, channel)):
            raise _HttpError("ratelimited", 429, wait)
        return method.run(self._app, args)

    def _next_fault(self, method: str) -> Fault | None:
        for fault in self.faults:
            if fault.method in (method, "*") and fault.times > 0:
                fault.times -= 1
                return fault
        return None

    async def _upload(self, request: web.Request) -> web.Response:
        workspace, id = self._app.workspace, request.match_info["file"]
        self.calls.append(call := ApiCall("upload", {"file": id}))
        if fault := self._next_fault("upload"):
            call.error = fault.refusal().error
            return web.Response(status=fault.status or 500)
        if id not in workspace.files or id in workspace.contents:
            raise web.HTTPNotFound
        content = await request.read()
        if len(content) != workspace.files[id]["size"]:
            raise web.HTTPBadRequest(text="The upload's length is not the one declared.")
        workspace.contents[id] = content
        return web.Response(text=f"OK - {len(content)}")

    async def _download(self, request: web.Request) -> web.Response:
        workspace, id = self._app.workspace, request.match_info["file"]
        call = ApiCall("download", {"file": id})
        self.calls.append(call)
        if _bearer(request) != BOT_TOKEN or "files:read" not in self._app.scopes:
            call.error = "not_authed"
            return web.Response(text=_LOGIN_PAGE, content_type="text/html")
        if fault := self._next_fault("download"):
            call.error = fault.refusal().error
            return web.Response(status=fault.status or 500)
        if self.file_origin and request.path.startswith("/files-pri/"):
            raise web.HTTPFound(self.file_origin + request.raw_path.replace("-pri/", "-origin/", 1))
        if id not in workspace.contents:
            call.error = "file_not_found"
            raise web.HTTPNotFound
        file = workspace.files[id]
        kind = "text/html" if file["mode"] == "quip" else file["mimetype"]
        return web.Response(body=workspace.contents[id], content_type=kind)


def _bearer(request: web.Request) -> str:
    return request.headers.get("Authorization", "").removeprefix("Bearer ")


async def _arguments(request: web.Request) -> Json:
    args: Json = dict(request.query)
    if request.content_type != "application/json":
        args |= await request.post()
    elif body := await request.read():
        try:
            args |= json.loads(body)
        except (ValueError, TypeError):
            raise ApiError("invalid_json") from None
    return {name: _typed(name, value) for name, value in args.items() if value is not None}


def _typed(name: str, value: Any) -> Any:
    if not isinstance(value, str):
        return value
    try:
        if name in _STRUCTURED:
            return json.loads(value)
        if name in _NUMBERS:
            return int(value)
    except ValueError:
        error = "invalid_blocks_format" if name == "blocks" else "invalid_arguments"
        raise ApiError(error, f"cannot read {name}") from None
    return value.lower() in ("1", "true") if name in _FLAGS else value
