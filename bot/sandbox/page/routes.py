"""Serves the page, keeps it current over a WebSocket, and does what the person does in it."""

import asyncio
import base64
from contextlib import suppress
from pathlib import Path
from typing import Any
from urllib.parse import quote

from aiohttp import web

from bot.sandbox.page.snapshot import snapshot
from bot.sandbox.reading import choices_of
from bot.sandbox.server import LocalSlack
from bot.sandbox.wire import ApiError, Json
from bot.services import Bot

STATIC = Path(__file__).with_name("static")
COMMANDS = ("/research", "/footnote")
NO_FILES = (
    "A command cannot carry files, here or in Slack. Remove them, or send them with a mention of "
    "@Footnote in place of the command."
)
HEADERS = {
    "Content-Security-Policy": "default-src 'self'; base-uri 'none'; frame-ancestors 'none'",
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "same-origin",
    "Cache-Control": "no-cache",
}
PICTURES = ("image/png", "image/jpeg", "image/gif", "image/webp")  # none can hold a script
TYPES = {
    ".html": "text/html",
    ".css": "text/css",
    ".js": "text/javascript",
    ".svg": "image/svg+xml",
}


class SandboxPage:
    def __init__(self, slack: LocalSlack) -> None:
        self._slack = slack
        self._bot: Bot | None = None
        self._connected = asyncio.Event()
        slack.web.add_routes(
            [
                web.get("/", self._static),
                web.get("/healthz", self._health),
                web.get("/page/static/{name}", self._static),
                web.get("/page/live", self._live),
                web.get("/page/files/{id}", self._file),
                web.post("/page/do/{what}", self._do),
                web.get(r"/archives/{channel:\w+}/p{ts:\d+}", self._permalink),
            ]
        )

    def connect(self, bot: Bot) -> None:
        self._bot = bot
        self._connected.set()

    async def _health(self, request: web.Request) -> web.Response:
        is_up = self._bot and self._slack.app.delivery.sockets
        return web.json_response(
            {"status": "ok" if is_up else "starting"}, status=200 if is_up else 503
        )

    async def _static(self, request: web.Request) -> web.Response:
        name = request.match_info.get("name", "index.html")
        if (path := next((p for p in STATIC.iterdir() if p.name == name), None)) is None:
            raise web.HTTPNotFound
        return web.Response(
            text=path.read_text("utf-8"), content_type=TYPES[path.suffix], headers=HEADERS
        )

    async def _permalink(self, request: web.Request) -> web.Response:
        channel, ts = request.match_info["channel"], request.match_info["ts"]
        thread = request.query.get("thread_ts") or f"{ts[:-6]}.{ts[-6:]}"
        raise web.HTTPFound(f"/#{channel}/{thread}")

    async def _file(self, request: web.Request) -> web.Response:
        workspace, id = self._slack.workspace, request.match_info["id"]
        if id not in workspace.contents:
            raise web.HTTPNotFound
        file = workspace.files[id]
        is_picture = file["mimetype"] in PICTURES
        name = quote(file["name"], safe="")
        how = f"{'inline' if is_picture else 'attachment'}; filename*=UTF-8''{name}"
        return web.Response(
            body=workspace.contents[id],
            content_type=file["mimetype"] if is_picture else "application/octet-stream",
            headers=HEADERS | {"Content-Disposition": how},
        )

    async def _live(self, request: web.Request) -> web.WebSocketResponse:
        socket, changed = web.WebSocketResponse(), asyncio.Event()
        await socket.prepare(request)

        async def push() -> None:
            await self._connected.wait()
            assert self._bot
            last = None
            while True:
                changed.clear()
                state = snapshot(
                    self._slack.workspace, request.query["user"], self._bot.engine.context
                )
                if state != last:
                    await socket.send_json(last := state)
                await asyncio.sleep(0.05)
                with suppress(TimeoutError):  # a download's progress announces nothing
                    await asyncio.wait_for(changed.wait(), 1)

        self._slack.workspace.watchers.append(changed.set)
        pushing = asyncio.create_task(push())
        try:
            async for _ in socket:
                pass
        finally:
            pushing.cancel()
            self._slack.workspace.watchers.remove(changed.set)
        return socket

    async def _do(self, request: web.Request) -> web.Response:
        await self._connected.wait()
        try:
            done = await self._perform(request.match_info["what"], await request.json())
        except ApiError as refusal:
            return web.json_response({"error": refusal.detail or refusal.error})
        return web.json_response(
            {"errors": done.get("errors", {}) if isinstance(done, dict) else {}}
        )

    async def _perform(self, what: str, given: Json) -> Any:
        slack, user = self._slack, given["user"]
        match what:
            case "say":
                return await self._say(given)
            case "edit":
                if (message := self._surface(given)).get("user") != user:
                    raise ApiError("", "You can edit only your own messages.")
                return await slack.edit(message, given["text"])
            case "click":
                surface = self._surface(given)
                return await slack.act(
                    surface, _block_of(surface, given), given["action"], given.get("value"), user
                )
            case "submit":
                return await slack.submit(self._surface(given), given["values"], user)
            case "close":
                return await slack.close_modal(user)
            case "check_this" | "save_answer":
                return await slack.shortcut(what, self._surface(given), user)
            case "home":
                return await slack.open_home(user)
            case "model" if self._bot and (local := self._bot.engine.context.models.local):
                return local.start()
        raise web.HTTPNotFound

    async def _say(self, given: Json) -> Json:
        """Send what was typed: a message, or a slash command."""
        text, user, channel = given["text"], given["user"], given["channel"]
        if not text.startswith("/"):
            files = [(file["name"], base64.b64decode(file["data"])) for file in given["files"]]
            return await self._slack.say(text, user, channel, given.get("thread"), files)
        command, *rest = text.split(maxsplit=1)
        if given.get("thread") or command not in COMMANDS:
            raise ApiError("", f"The commands are {' and '.join(COMMANDS)}, outside threads.")
        if given.get("files"):
            raise ApiError("", NO_FILES)
        return await self._slack.command(command, "".join(rest), user, channel)

    def _surface(self, given: Json) -> Json:
        """Return the view or message that the page acted on."""
        workspace, id = self._slack.workspace, given["surface"]
        views = {view["id"]: view for view in workspace.views_of(given["user"])}
        if surface := views.get(id) or workspace.notes.get(id):
            return surface
        if "channel" not in given:  # a second click that came after the first had closed it
            raise ApiError("view_not_found", "That form has already closed.")
        return workspace.message(given["channel"], id)


def _block_of(surface: Json, click: Json) -> str:
    """Return the id of the clicked block as it is now.

    An edit gives blocks new ids, and a click on Stop may cross an edit on its way here.
    """
    blocks = [
        choice.block_id
        for choice in choices_of(surface)
        if (choice.control["action_id"], choice.value) == (click["action"], click.get("value"))
    ]
    return str(blocks[0] if len(blocks) == 1 else click["block"])
