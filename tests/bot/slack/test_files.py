"""Downloads from the local Slack."""

import pytest
from aiohttp import web
from aiohttp.test_utils import TestServer
from yarl import URL

from bot.slack import files
from bot.slack.files import download
from graphs.errors import Failure


@pytest.fixture
async def file(slack, monkeypatch):
    monkeypatch.setattr(files, "RETRY_PAUSES", (0, 0))
    return (await slack.say("", files=[("a b.txt", b"words")], deliver=False))["files"][0]


async def read(api, file):
    with await download(api, file, 1000) as content:
        return content.read()


async def test_a_redirect_to_slacks_other_host_keeps_the_token(slack, api, file):
    slack.redirect_downloads()
    assert await read(api, file) == b"words"


async def test_a_redirect_to_any_other_host_is_followed_without_it(slack, api, file):
    async def serve(request):
        return web.Response(text=request.headers.get("Authorization", "no token"))

    app = web.Application()
    app.router.add_get("/{path:.*}", serve)
    async with TestServer(app) as other:
        slack.redirect_downloads(str(other.make_url("")))
        assert await read(api, file) == b"no token"


def test_only_slacks_file_hosts_get_the_token():
    def gets_it(url):
        return files._is_file_host(URL(url), URL("https://slack.com/api/"))

    assert all(map(gets_it, ["https://files.slack.com/a", "https://files-origin.slack.com/a"]))
    others = ["http://files.slack.com", "https://files.slack.com.example", "https://a.slack.com"]
    assert not any(map(gets_it, others))


async def test_an_outage_is_retried_and_then_named(slack, api, file):
    slack.fail("download", status=503, times=2)
    assert await read(api, file) == b"words"
    slack.fail("download", status=503, times=None)
    with pytest.raises(Failure, match="answered 503") as failure:
        await read(api, file)
    assert "files:read" not in str(failure.value)


async def test_a_deleted_file_is_called_deleted(slack, api, file):
    del slack.workspace.contents[file["id"]]
    with pytest.raises(Failure, match="has been deleted"):
        await read(api, file)


async def test_a_canvas_is_told_from_the_sign_in_page(slack, api, file):
    canvas = slack.add_canvas("Plan", "<p>Ship it</p>")
    assert b"Ship it" in await read(api, canvas)
    slack.app.scopes.remove("files:read")
    for each in (canvas, file):
        with pytest.raises(Failure, match="files:read"):
            await read(api, each)
