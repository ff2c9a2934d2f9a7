"""How Slack reaches the bot, by Socket Mode or signed HTTP, and the bot's other routes."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager, suppress

from aiohttp import ClientSession, TraceConfig, web
from prometheus_client import generate_latest
from slack_bolt.adapter.aiohttp import to_aiohttp_response, to_bolt_request
from slack_bolt.adapter.socket_mode.async_handler import AsyncSocketModeHandler
from slack_bolt.async_app import AsyncApp
from slack_sdk.signature import SignatureVerifier
from slack_sdk.socket_mode.async_client import AsyncBaseSocketModeClient
from slack_sdk.socket_mode.request import SocketModeRequest

from bot.listeners.transport.catch_up import catching_up
from bot.services import Bot
from bot.settings import Settings
from bot.slack.identity import check_app_token
from bot.slack_parts import add_routes
from graphs.errors import Failure

PING_SECONDS = 5
CLOSING_SECONDS = 3  # for the acks that are still owed. Slack would take none later


@asynccontextmanager
async def connected(bot: Bot, bolt: AsyncApp) -> AsyncIterator[None]:
    """Take Slack's payloads, and serve the bot's routes, until the block ends."""
    settings, app = bot.settings, web.Application(client_max_size=2**22)
    socket: AsyncSocketModeHandler | None = None

    async def is_listening() -> bool:
        return socket is None or await socket.client.is_connected()

    async def health(request: web.Request) -> web.Response:
        is_up = await is_listening()
        state = {
            "status": "ok" if is_up else "reconnecting",
            "transport": "socket" if socket else "http",
        }
        return web.json_response(state, status=200 if is_up else 503)

    async def metrics(request: web.Request) -> web.Response:
        return web.Response(body=generate_latest(bot.metrics.registry), content_type="text/plain")

    async def events(request: web.Request) -> web.Response:
        if not _is_signed(bot.settings, await request.read(), request):
            return web.json_response({"error": "invalid request"}, status=401)
        return await to_aiohttp_response(await bolt.async_dispatch(await to_bolt_request(request)))

    async with AsyncExitStack() as stack:
        app.router.add_get("/healthz", health)
        if settings.metrics:
            app.router.add_get("/metrics", metrics)
        if settings.slack_app_token:
            token = settings.slack_app_token.get_secret_value()
            await check_app_token(bot.slack.client, token)
            socket = await stack.enter_async_context(_Socket(bolt, token))
        else:
            app.router.add_post("/slack/events", events)
        add_routes(app, bot)

        runner = web.AppRunner(app, access_log=None, shutdown_timeout=CLOSING_SECONDS)
        await runner.setup()
        stack.push_async_callback(runner.cleanup)
        try:
            await web.TCPSite(runner, settings.host, settings.port, backlog=2048).start()
        except OSError as error:
            raise Failure(
                f"Cannot listen on {settings.host}:{settings.port}: {error.strerror}. "
                "Set another PORT or HOST."
            ) from None
        bot.url = f"http://{settings.host}:{runner.addresses[0][1]}"
        if socket:
            await socket.connect_async()  # type: ignore[no-untyped-call]
        await stack.enter_async_context(catching_up(bot, bolt, is_listening))
        yield


class _Socket(AsyncSocketModeHandler):
    """Bolt's Socket Mode handler, made to reconnect after a refusal and to ack before it closes."""

    def __init__(self, bolt: AsyncApp, token: str) -> None:
        super().__init__(bolt, token, ping_interval=PING_SECONDS)
        self._unacked: set[asyncio.Task[None]] = set()

    async def __aenter__(self) -> AsyncSocketModeHandler:
        # An address holds a ticket that works once, and the SDK would try a refused one for ever.
        async def forget_address(*_: object) -> None:
            self.client.wss_uri = None

        handshakes = TraceConfig()
        handshakes.on_request_start.append(forget_address)
        await self.client.aiohttp_client_session.close()
        self.client.aiohttp_client_session = ClientSession(trace_configs=[handshakes])
        return self

    async def handle(self, client: AsyncBaseSocketModeClient, req: SocketModeRequest) -> None:
        task = asyncio.create_task(super().handle(self.client, req))
        self._unacked.add(task)
        task.add_done_callback(self._unacked.discard)
        await task

    async def __aexit__(self, *_: object) -> None:
        """Serve what has arrived, and then close. Slack never sends a click or command again."""
        with suppress(TimeoutError):
            async with asyncio.timeout(CLOSING_SECONDS):
                while self._unacked:
                    await asyncio.wait(self._unacked)
        self.client.socket_mode_request_listeners.clear()
        for task in self._unacked:
            task.cancel()
        await self.close_async()  # type: ignore[no-untyped-call]


def _is_signed(settings: Settings, body: bytes, request: web.Request) -> bool:
    secret = settings.slack_signing_secret
    try:
        return secret is not None and SignatureVerifier(secret.get_secret_value()).is_valid(
            body,
            request.headers.get("X-Slack-Request-Timestamp"),
            request.headers.get("X-Slack-Signature"),
        )
    except (ValueError, TypeError):  # a timestamp that is no number, a body that is no text
        return False
