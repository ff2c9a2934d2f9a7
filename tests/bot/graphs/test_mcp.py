import asyncio
import json
import sys
from pathlib import Path

import pytest

from bot.sandbox.reading import buttons_of, text_of
from graphs.tools.mcp import startup as mcp
from tests.servers.model import Call
from tests.servers.postgres import free_port

SERVER = str(Path(__file__).parents[2] / "servers" / "mcp_server.py")


async def test_mcp_tools_need_approval_unless_safe_and_a_server_may_be_down(
    office_with, tmp_path, monkeypatch
):
    monkeypatch.setattr(mcp, "RETRY_SECONDS", 0.2)
    port = free_port()
    servers = {
        "tickets": {"command": sys.executable, "args": [SERVER]},
        "later": {"url": f"http://127.0.0.1:{port}/mcp"},
    }
    (config := tmp_path / "mcp.json").write_text(json.dumps({"mcpServers": servers}), "utf-8-sig")
    office = await office_with(mcp_config=config, mcp_safe_tools="later_search")
    process = await asyncio.create_subprocess_exec(sys.executable, SERVER, str(port))
    try:
        office.model.script(Call("close_ticket", number=7))
        card = await office.ask("close it")
        assert "Approve" in buttons_of(card)
        assert "Closed ticket 7." in text_of(await office.press(card, "Approve"))

        await office.slack.until(
            lambda: any(t.name == "later_search" for t in office.bot.engine.context.tools)
        )
        office.model.script(Call("later_search", words="disk"))
        assert "Ticket 7 mentions disk." in text_of(await office.ask("find it"))
    finally:
        process.kill()
        await process.wait()
    office.model.script(Call("later_search", words="disk"))
    assert "later_search failed" in text_of(await office.ask("find it"))


@pytest.mark.slow
async def test_an_image_from_a_tool_reaches_the_thread(office_with, tmp_path, monkeypatch):
    (tmp_path / ".env").write_text(f"PYTHON={sys.executable}")
    servers = {"tickets": {"command": "${PYTHON}", "args": [SERVER]}}
    (config := tmp_path / "mcp.json").write_text(json.dumps({"mcpServers": servers}))
    office = await office_with(mcp_config=config, mcp_safe_tools="tickets:chart")
    office.model.script(Call("chart"))
    asked = await office.mention("chart them")
    shared = await office.slack.until(lambda: [m for m in office.thread(asked) if m.get("files")])
    assert shared[0]["files"][0]["name"] == "chart-1.png"
