"""A stop lets the requests that have arrived finish, since Slack sends no command again."""

import asyncio
import json
import time

import aiohttp
import pytest

from bot.listeners.transport import connection
from bot.sandbox.delivery import signed
from bot.sandbox.reading import text_of


def hold_usage(office, monkeypatch):
    """Hold up `/footnote usage` in its listener. Return the events of its start and its release."""
    reached, released, report = asyncio.Event(), asyncio.Event(), type(office.bot.usage).report

    async def held(*arguments):
        reached.set()
        await released.wait()
        return await report(*arguments)

    monkeypatch.setattr(type(office.bot.usage), "report", held)
    return reached, released


@pytest.mark.parametrize("http", [False, True])
async def test_a_command_that_is_being_served_is_acked(office_with, monkeypatch, caplog, http):
    office = await office_with(http=http)
    reached, released = hold_usage(office, monkeypatch)
    command = asyncio.create_task(office.slack.command("/footnote", "usage"))
    await reached.wait()
    asyncio.get_running_loop().call_later(0.2, released.set)
    await office.stop()
    assert "You, today" in text_of(await command)
    assert not [record for record in caplog.records if record.levelname == "ERROR"]


async def test_a_listener_that_is_stuck_does_not_hold_up_the_stop(office, monkeypatch, caplog):
    monkeypatch.setattr(connection, "CLOSING_SECONDS", 0.05)
    reached, _ = hold_usage(office, monkeypatch)
    command = asyncio.create_task(office.slack.command("/footnote", "usage"))
    await reached.wait()
    await asyncio.wait_for(office.stop(), 10)
    command.cancel()
    assert not [record for record in caplog.records if record.levelname == "ERROR"]


async def test_http_refuses_a_bad_or_stale_signature(office_with):
    office = await office_with(http=True)
    body = json.dumps({"type": "url_verification", "challenge": "abc"})
    headers = [
        signed(body),
        signed(body + " "),
        signed(body, at=time.time() - 600),
        signed(body) | {"X-Slack-Request-Timestamp": "soon"},
        {},
    ]
    async with aiohttp.ClientSession(office.bot.url) as session:
        statuses = [
            (await session.post("/slack/events", data=body, headers=h)).status for h in headers
        ]
        assert (await session.get("/metrics")).status == 404
    assert statuses == [200, 401, 401, 401, 401]


async def test_a_dropped_socket_reconnects_and_healthz_tells_the_truth(office_with, monkeypatch):
    monkeypatch.setattr(connection, "PING_SECONDS", 0.2)
    office = await office_with()
    async with aiohttp.ClientSession(office.bot.url) as session:

        async def says(status):
            return (await session.get("/healthz")).status == status

        assert await says(200)
        office.slack.refuse_sockets = True
        await office.slack.drop_sockets()
        await office.slack.until(lambda: says(503))
        office.slack.refuse_sockets = False
        await office.slack.until(lambda: says(200))
    assert "**42**" in text_of(await office.ask("6*7"))
