import sys
from importlib import invalidate_caches
from pathlib import Path
from textwrap import dedent

import pytest

from bot.engine import assistant
from graphs.assistant.specialists import SPECIALISTS
from graphs.plugins.registry import LOADED
from graphs.tools.registry import TOOLS

EXAMPLE = Path(__file__).parents[3] / "examples" / "footnote-glossary"
IMPORTS = """\
from langchain_core.tools import tool
from graphs.errors import Failure
from graphs.plugins.contract import *
"""


@pytest.fixture(autouse=True)
def unloaded(monkeypatch):
    """Plugins last as long as a process, so each test takes its own out again."""
    tools, specialists = list(TOOLS), list(SPECIALISTS)
    monkeypatch.setattr(sys, "path", [*sys.path, str(EXAMPLE)])
    yield
    if specialists != SPECIALISTS:
        assistant.cache_clear()
    TOOLS[:], SPECIALISTS[:] = tools, specialists
    LOADED.clear()


@pytest.fixture
def module(tmp_path):
    """Writes a module in the current folder, and returns its name."""
    names = []

    def write(source, name="acme"):
        (tmp_path / f"{name}.py").write_text(IMPORTS + dedent(source), "utf-8")
        names.append(name)
        invalidate_caches()
        return name

    yield write
    for name in names:
        sys.modules.pop(name, None)
