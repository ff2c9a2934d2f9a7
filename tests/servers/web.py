"""A web site on loopback, with pages that can be slow, broken or redirected."""

import asyncio
import html
import io
from collections import Counter

from aiohttp import web


class WebServer:
    def __init__(self):
        self.url = ""
        self.fetched = []  # the address of each request for a page
        self.most_at_once = Counter()  # the peak of open requests, by kind: "page" or "search"
        self._open = Counter()
        self._handlers = {}

    async def __aenter__(self):
        app = web.Application()
        app.router.add_route("*", "/{path:.*}", self._handle)
        self._runner = web.AppRunner(
            app, access_log=None, handler_cancellation=True, shutdown_timeout=0.05
        )
        await self._runner.setup()
        await web.TCPSite(self._runner, "127.0.0.1", 0, backlog=512).start()
        self.port = self._runner.addresses[0][1]
        self.url = f"http://127.0.0.1:{self.port}"
        return self

    async def __aexit__(self, *_):
        await self._runner.cleanup()

    def route(self, path, handler):
        """Answer `path` with an aiohttp handler. Returns its address."""
        self._handlers[path] = handler
        return self.url + path

    def serve(self, path, body="", *, content_type="text/html", status=200, delay=0, headers=None):
        """Serve text or bytes at `path`. Returns its address."""

        async def respond(_):
            await asyncio.sleep(delay)
            return web.Response(
                body=body.encode() if isinstance(body, str) else body,
                status=status,
                headers={"Content-Type": content_type, **(headers or {})},
            )

        return self.route(path, respond)

    def redirect(self, path, target):
        return self.serve(path, status=302, headers={"Location": target})

    async def _handle(self, request):
        self.fetched.append(self.url + request.path)
        if request.path not in self._handlers:
            raise web.HTTPNotFound
        return await self._counted("page", self._handlers[request.path](request))

    async def _counted(self, kind, responding):
        self._open[kind] += 1
        self.most_at_once[kind] = max(self.most_at_once[kind], self._open[kind])
        try:
            return await responding
        finally:
            self._open[kind] -= 1


def article(title, text):
    """A page as sites make them: the text among a menu, a script and a footer."""
    paragraphs = "".join(f"<p>{html.escape(part)}</p>" for part in text.split("\n\n"))
    return (
        f'<!doctype html><html><head><meta charset="utf-8"><title>{html.escape(title)}</title>'
        '<script>track("visit")</script></head><body><nav><a href="/">Home</a></nav>'
        f"<main><article>{paragraphs}</article></main><footer>Cookie policy</footer></body></html>"
    )


def pdf(*pages, heading="", password=None):
    """A PDF with one page for each Latin-1 text."""
    from pypdf import PdfWriter
    from pypdf.generic import DecodedStreamObject, DictionaryObject, NameObject

    def names(**entries):
        return DictionaryObject(
            {
                NameObject(f"/{k}"): NameObject(v) if isinstance(v, str) else v
                for k, v in entries.items()
            }
        )

    font = names(Type="/Font", Subtype="/Type1", BaseFont="/Helvetica", Encoding="/WinAnsiEncoding")
    writer = PdfWriter()
    for number, text in enumerate(pages):
        lines = [(20, heading)] if heading and not number else []
        lines += [(10, line) for line in text.splitlines()]
        shown = "".join(
            f"BT /F {size} Tf 50 {750 - 24 * row} Td <{line.encode('latin-1').hex()}> Tj ET\n"
            for row, (size, line) in enumerate(lines)
        )
        content = DecodedStreamObject()
        content.set_data(shown.encode())
        page = writer.add_blank_page(612, 792)
        page[NameObject("/Resources")] = names(Font=names(F=font))
        page.replace_contents(content)
    if password is not None:
        writer.encrypt(password, "owner", algorithm="AES-128")
    writer.write(output := io.BytesIO())
    return output.getvalue()
