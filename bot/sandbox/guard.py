"""Keeps other web sites out: a browser lets any of them send requests to loopback."""

from aiohttp import web
from aiohttp.typedefs import Handler

LOOPBACK = ("127.0.0.1", "localhost")


@web.middleware
async def refuse_other_origins(request: web.Request, handler: Handler) -> web.StreamResponse:
    host = request.headers.get("Host", "").lower()
    if host.partition(":")[0] not in LOOPBACK:
        raise web.HTTPForbidden(text="The sandbox answers only at 127.0.0.1 or localhost.")
    if request.headers.get("Origin", f"http://{host}") != f"http://{host}":
        raise web.HTTPForbidden(text="The sandbox answers only its own page.")
    return await handler(request)
