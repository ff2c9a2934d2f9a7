"""A Slack on loopback that refuses what Slack refuses."""

import asyncio
import inspect
import math
import time
from collections.abc import Awaitable, Callable, Iterable
from contextlib import AsyncExitStack
from pathlib import Path
from typing import Self, TypeVar

from aiohttp import web
from aiohttp.typedefs import Handler

from bot.sandbox import wire
from bot.sandbox.installation import Installation
from bot.sandbox.people import SimulatedPeople
from bot.sandbox.reading import text_of
from bot.sandbox.storage import Storage
from bot.sandbox.web_api import Fault, WebApi
from bot.sandbox.wire import Json
from bot.sandbox.workspace import LocalChannel, default_workspace

MOST_UPLOAD_BYTES = 256 * 2**20
T = TypeVar("T")
LOOPBACK = ("127.0.0.1", "localhost")


class LocalSlack(SimulatedPeople):
    """The local Slack: `SimulatedPeople`, with the server, set-up, inspection and faults.

    Use it as `async with LocalSlack() as slack`, and point the app at `slack.api_url`.
    """

    bot_token = wire.BOT_TOKEN
    app_token = wire.APP_TOKEN
    signing_secret = wire.SIGNING_SECRET
    team_id = wire.TEAM_ID
    bot_user_id = wire.BOT_USER_ID

    def __init__(
        self,
        rate_limits: bool = False,
        scopes: Iterable[str] | None = None,
        state_file: Path | None = None,
        port: int = 0,
    ) -> None:
        super().__init__(Installation(default_workspace(), scopes))
        self._api = WebApi(self.app, rate_limits)
        self._state_file, self._port = state_file, port
        self._cleanup = AsyncExitStack()
        self.calls = self._api.calls
        self.deliveries = self.app.delivery.attempts
        self.web = web.Application(
            middlewares=[refuse_other_origins], client_max_size=MOST_UPLOAD_BYTES
        )
        self.web.add_routes([*self._api.routes(), web.get("/link", self.app.delivery.serve_socket)])

    async def __aenter__(self) -> Self:
        async with AsyncExitStack() as cleanup:
            runner = web.AppRunner(self.web, access_log=None, shutdown_timeout=0.2)
            await runner.setup()
            cleanup.push_async_callback(runner.cleanup)
            await web.TCPSite(runner, "127.0.0.1", self._port, backlog=2048).start()
            self.workspace.url = f"http://127.0.0.1:{runner.addresses[0][1]}"
            if self._state_file:
                storage = Storage(Path(self._state_file), self.workspace)
                storage.open()
                cleanup.callback(storage.close)
            cleanup.push_async_callback(self.app.delivery.close)
            self._cleanup = cleanup.pop_all()
        return self

    async def __aexit__(self, *_: object) -> None:
        await self._cleanup.aclose()

    @property
    def url(self) -> str:
        return self.workspace.url

    @property
    def api_url(self) -> str:
        return f"{self.url}/api/"

    def deliver_to(self, url: str | None) -> None:
        """Send signed HTTP requests there instead of using the socket."""
        self.app.delivery.request_url = url

    def add_user(self, id: str, name: str, tz: str = "UTC", team_id: str = wire.TEAM_ID) -> None:
        """Add a person to #general. `U…` gets the DM `D…`."""
        self.workspace.add_user(id, name, tz, team_id)
        self.workspace.channel("CGENERAL").members.append(id)
        self.workspace.direct(id)

    def add_channel(
        self,
        id: str,
        private: bool = False,
        bot_is_member: bool = True,
        members: Iterable[str] = ("UALICE", "UBOB"),
        ext_shared: bool = False,
        group_dm: bool = False,
    ) -> None:
        everyone = [*members, *([self.bot_user_id] if bot_is_member else [])]
        self.workspace.channels[id] = LocalChannel(
            id, id[1:].lower(), everyone, private or group_dm, ext_shared, group_dm=group_dm
        )

    def add_canvas(self, title: str, html: str, user: str = "UALICE") -> Json:
        """Return a canvas to put in a message's `files`. It downloads as a fragment of HTML."""
        content = f'<div class="quip-canvas-content">{html}</div>'.encode()
        file = self._upload(title.replace(" ", "_"), content, user)
        kind = {"mode": "quip", "filetype": "quip", "mimetype": "application/vnd.slack-docs"}
        file.update(kind, title=title)
        return file

    def redirect_downloads(self, origin: str = "") -> None:
        """Send each download on to a second host, as Enterprise Grid does, or to `origin`."""
        self._api.file_origin = origin or self.url

    def archive(self, channel: str) -> None:
        self.workspace.channel(channel).archived = True

    def thread(self, ts: str, channel: str = "CGENERAL") -> list[Json]:
        """Return the parent, then its replies."""
        return self.workspace.thread(channel, ts)

    def messages(self, channel: str = "CGENERAL") -> list[Json]:
        """Return every message in the channel, replies included, oldest first."""
        return list(self.workspace.messages[channel].values())

    def ephemerals(self, user: str = "UALICE") -> list[Json]:
        return [note for note in self.workspace.notes.values() if note["visible_to"] == user]

    def modal(self, user: str = "UALICE") -> Json | None:
        """Return the modal on top of the person's stack."""
        return next(reversed(self.workspace.modals[user]), None)

    def home(self, user: str = "UALICE") -> Json | None:
        return self.workspace.homes.get(user)

    async def until(self, found: Callable[[], T | Awaitable[T]], timeout: float = 15) -> T:
        """Wait for `found` to return something truthy, and return that."""
        give_up = time.monotonic() + timeout
        while True:
            result = found()
            value: T = await result if inspect.isawaitable(result) else result
            if value:
                return value
            if time.monotonic() > give_up:
                raise TimeoutError(f"Still waiting after {timeout} s.\n{self._transcript()}")
            await asyncio.sleep(0.005)

    def fail(
        self,
        method: str,
        error: str | None = None,
        status: int | None = None,
        retry_after: int | None = None,
        drop_after_accepting: bool = False,
        times: int | None = 1,
    ) -> None:
        """Spoil the next calls of a method, or of all (`*`). `times=None` lasts until `recover`.

        `upload` and `download` name the file hosts.
        """
        left = math.inf if times is None else times
        self._api.faults.append(
            Fault(method, error, status, retry_after, drop_after_accepting, left)
        )

    def recover(self) -> None:
        self._api.faults.clear()

    @property
    def refuse_sockets(self) -> bool:
        return self.app.delivery.refuse_sockets

    @refuse_sockets.setter
    def refuse_sockets(self, refuse: bool) -> None:
        self.app.delivery.refuse_sockets = refuse

    async def drop_sockets(self) -> None:
        await self.app.delivery.drop_sockets()

    def _transcript(self) -> str:
        posted = [each for channel in self.workspace.channels for each in self.messages(channel)]
        latest = sorted([*posted, *self.workspace.notes.values()], key=lambda each: each["ts"])
        lines = [f"{m['channel']} {m.get('user')}: {text_of(m)[:400]!r}" for m in latest[-20:]]
        refused = [f"refused {c.method}: {c.error} {c.detail}" for c in self.calls if c.error]
        return "\n".join(lines + refused[-10:])


@web.middleware
async def refuse_other_origins(request: web.Request, handler: Handler) -> web.StreamResponse:
    """Keep other web sites out: a browser lets any of them send requests to loopback."""
    host = request.headers.get("Host", "").lower()
    if host.partition(":")[0] not in LOOPBACK:
        raise web.HTTPForbidden(text="The sandbox answers only at 127.0.0.1 or localhost.")
    if request.headers.get("Origin", f"http://{host}") != f"http://{host}":
        raise web.HTTPForbidden(text="The sandbox answers only its own page.")
    return await handler(request)
