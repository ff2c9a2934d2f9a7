"""Sessions with a real MCP server, over stdio and HTTP."""

import asyncio
import sys
from pathlib import Path

import pytest

from graphs.tools.mcp import server as server_module
from graphs.tools.mcp import startup as mcp
from graphs.tools.mcp.faults import ServerDown
from tests.servers import mcp_earlier_server, mcp_server
from tests.servers.postgres import free_port

SCRIPT = str(Path(mcp_server.__file__))
TICKETS = {"command": sys.executable, "args": [SCRIPT]}


async def reason(joined):
    with pytest.raises(ServerDown) as down:
        await joined.toolbox.servers[0].connect()
    return str(down.value)


async def test_a_session_lasts_between_calls_and_follows_the_list_of_tools(join):
    joined = await join({"tickets": TICKETS | {"env": {"NAME": "${WHO}", "N": 1}}}, WHO="desk")
    await asyncio.gather(*(joined.call("close_ticket", number=7) for _ in range(2)))
    assert (await joined.call("query", config="!")).text == "desk closed [7, 7]!"
    assert (await joined.call("close_ticket", number="x")).status == "error"
    assert len((await joined.call("export")).model_dump_json()) < 21_000

    await joined.call("upgrade")
    await joined.until_offered("reopen")
    assert (await joined.toolbox.servers[0].connect()).protocol_version >= "2026"


async def test_a_server_of_an_earlier_protocol_works_too(join):
    joined = await join({"earlier": TICKETS | {"args": [mcp_earlier_server.__file__]}})
    assert (await joined.call("upgrade")).text == 'Done.\n{"to": 2}'
    await joined.until_offered("reopen")


@pytest.mark.slow
async def test_a_call_that_a_crash_ends_is_not_repeated_and_the_next_one_works(join):
    joined = await join({"tickets": TICKETS})
    assert "may still have acted" in (await joined.call("crash")).text
    await asyncio.gather(*(joined.call("close_ticket", number=7) for _ in range(2)))
    assert (await joined.call("query")).text == "tickets closed [7, 7]"


@pytest.mark.slow
async def test_a_slow_first_start_holds_nothing_up_and_is_not_cut_short(join, monkeypatch):
    monkeypatch.setattr(mcp, "LISTING_SECONDS", 0.05)
    joined = await join({"tickets": TICKETS | {"env": {"DELAY": "1"}}})
    assert joined.tools == []
    await joined.until_offered("query")


@pytest.mark.slow
async def test_the_second_servers_tool_is_not_safe_while_the_first_is_down(join):
    joined = await join({"first": {"command": "no-such-program"}, "second": TICKETS}, ["query"])
    assert joined["query"].metadata["needs_approval"]


@pytest.mark.slow
async def test_over_http_with_a_token_and_through_a_restart(join, listen):
    port = free_port()
    command = (port, sys.executable, SCRIPT, str(port))
    process = await listen(*command, TOKEN="s3cret-token")
    url = f"http://127.0.0.1:{port}/mcp"
    entry = {"url": url, "headers": {"Authorization": "Bearer ${TOKEN}"}}
    assert "HTTP 401" in await reason(await join({"wiki": entry}, TOKEN="wrong"))
    assert "HTTP 404" in await reason(
        await join({"wiki": entry | {"url": f"{url}x"}}, TOKEN="s3cret-token")
    )

    joined = await join({"wiki": entry}, TOKEN="s3cret-token")
    await joined.call("close_ticket", number=1)
    assert "3,000,000 characters" in (await joined.call("export")).text
    process.kill()
    await process.wait()
    process = await listen(*command, TOKEN="s3cret-token")
    assert (await joined.call("query")).text == "tickets closed []"

    process.kill()
    await process.wait()
    assert "wiki is down. The connection was refused" in (await joined.call("query")).text


@pytest.mark.parametrize(
    ("entry", "words"),
    [
        ({"command": "no-such-program"}, "no-such-program could not be started"),
        (
            {"command": "sh", "args": ["-c", "echo Error: bad $K >&2"], "env": {"K": "s3cret-key"}},
            "It stopped. It said: Error: bad …",
        ),
        ({"url": "http://127.0.0.1:PORT/mcp?key=s3cret"}, "connection was refused"),
        ({"url": "http://127.0.0.1:PORT/", "headers": {"A": "${UNSET}"}}, "${UNSET}, which is not"),
    ],
)
async def test_a_server_that_is_down_says_why(join, caplog, entry, words):
    if "url" in entry:
        entry = entry | {"url": entry["url"].replace("PORT", str(free_port()))}
    said = await reason(await join({"tickets": entry}))
    assert words in said
    assert words in caplog.text
    assert "s3cret" not in said


async def test_a_server_that_never_answers_is_given_up(join, monkeypatch):
    monkeypatch.setattr(server_module, "STARTING_SECONDS", 0.05)
    joined = await join({"mute": {"command": "sh", "args": ["-c", "cat >/dev/null"]}})
    assert "did not answer within" in await reason(joined)
