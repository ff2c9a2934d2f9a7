"""No library reaches its maker or writes a device id, though the operator sets nothing."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

NO_NETWORK = ["unshare", "--map-root-user", "--net"]
USE_EVERY_LIBRARY = """
import asyncio, time
from pathlib import Path
from typer.testing import CliRunner
from bot.cli import app

assert "42" in CliRunner().invoke(app, ["ask", "6*7"]).stdout

import dbos, ddgs, duckdb, huggingface_hub.utils, onnxruntime.datasets
from graphs.models import Models
from graphs.settings.models import ModelSettings
from graphs.sources.index.embeddings.networks import OnnxNetwork

async def open_clients():
    for provider in ("openai", "gemini", "anthropic"):
        given = {f"{provider}_api_key": "k", f"{provider}_base_url": "http://127.0.0.1:9"}
        async with Models(ModelSettings(**given), Path()) as models:
            assert models.available

asyncio.run(open_clients())
OnnxNetwork(Path(onnxruntime.datasets.get_example("sigmoid.onnx")))
huggingface_hub.utils.build_hf_headers()
ddgs.DDGS()
time.sleep(2)  # reports are sent from threads
"""


def test_the_switches_are_set_before_any_library_loads():
    script = "import graphs, os, sys; print(*sys.modules, *os.environ)"
    given = {"PYTHONPATH": str(Path(__file__).parents[1])}
    names = subprocess.check_output([sys.executable, "-c", script], env=given, text=True).split()
    assert {"ORT_DISABLE_TELEMETRY", "HF_HUB_DISABLE_TELEMETRY"} <= set(names)
    assert not {"onnxruntime", "huggingface_hub"} & set(names)


@pytest.mark.slow
def test_nothing_is_tried_or_written_where_there_is_no_network(tmp_path):
    has_tools = shutil.which("strace") and shutil.which("unshare")
    if not has_tools or subprocess.run([*NO_NETWORK, "true"], check=False).returncode:
        pytest.skip("This needs strace, and a network namespace of its own.")
    (home := tmp_path / "home").mkdir()
    given = {
        "PATH": os.environ["PATH"],
        "PYTHONPATH": str(Path(__file__).parents[1]),
        "HOME": str(home),
        "TMPDIR": str(home),
        "EMBEDDING_MODEL": "none",
    }
    trace = ["strace", "-f", "--seccomp-bpf", "-e", "trace=connect,sendto,sendmmsg", "-o", "calls"]
    command = [*NO_NETWORK, *trace, sys.executable, "-c", USE_EVERY_LIBRARY]
    subprocess.run(command, env=given, check=True)
    tried = re.findall(r".*AF_INET.*", Path("calls").read_text())
    assert [call for call in tried if "htons(9)" not in call] == []  # the models' own address
    assert [path for path in home.rglob("*") if path.is_file()] == []
