"""The protocol's own reference server, which .ci/run installs from npm."""

import shutil
from pathlib import Path

import pytest

from graphs.models import Models
from graphs.settings.models import ModelSettings
from tests.servers.model import ModelServer
from tests.servers.postgres import free_port

pytestmark = pytest.mark.slow

PACKAGES = Path(__file__).parents[4] / ".venv" / "node_modules"
SCRIPT = PACKAGES / "@modelcontextprotocol" / "server-everything" / "dist" / "index.js"
# It would listen on every interface, and has no option for that.
LOOPBACK_ONLY = """
const {Server} = require("net"), listen = Server.prototype.listen;
Server.prototype.listen = function (port, ...rest) {
  return listen.call(this, port, "127.0.0.1", ...rest);
};
"""


@pytest.fixture(params=["stdio", "streamableHttp", "sse"])
async def everything(request, listen, join, unavailable, tmp_path):
    if not (shutil.which("node") and SCRIPT.exists()):
        unavailable("The reference MCP server is not installed; .ci/run shows how")
    if request.param == "stdio":
        return await join({"everything": {"command": "node", "args": [str(SCRIPT)]}})
    (preload := tmp_path / "loopback.cjs").write_text(LOOPBACK_ONLY)
    port = free_port()
    await listen(port, "node", "--require", preload, SCRIPT, request.param, PORT=str(port))
    path = "sse" if request.param == "sse" else "mcp"
    entry = {"type": request.param, "url": f"http://127.0.0.1:{port}/{path}"}
    return await join({"everything": entry})


async def test_its_tools_can_be_offered_and_called(everything, tmp_path):
    assert "5" in (await everything.call("get-sum", a=2, b=3)).text
    assert "demo://resource" in (await everything.call("get-resource-links", count=2)).text
    assert "humidity" in (await everything.call("get-structured-content", location="Chicago")).text
    picture = await everything.call("get-tiny-image")
    assert picture.artifact.attachments[0]["name"].endswith(".png")
    toggled = [(await everything.call("toggle-simulated-logging")).text for _ in range(2)]
    assert [text.split()[0] for text in toggled] == ["Started", "Stopped"]  # one session
    assert list(everything.toolbox.left_out) == ["simulate-research-query"]

    for dialect in ("openai", "gemini"):
        async with (
            ModelServer(dialect) as server,
            Models(ModelSettings(**server.settings), tmp_path) as models,
        ):
            server.script("Hello.")
            await models.chat([("human", "hi")], tools=everything.tools)
            assert (len(server.requests[0].tools), server.refused) == (len(everything.tools), [])
