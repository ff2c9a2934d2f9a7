"""A stop lets the requests that have arrived finish, since Slack sends no command again."""

import asyncio

import pytest

from bot.listeners.transport import connection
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
