import gc
import logging
import os

import pytest
from hypothesis import HealthCheck, settings

from bot import logs
from bot.settings import Settings
from graphs.settings import search as search_settings

# No test downloads an embedding model unless it names one. This line covers settings that are made
# in code, and the next covers the processes that fixtures of any scope start.
search_settings.DEFAULT_EMBEDDING_MODEL = "none"
os.environ["EMBEDDING_MODEL"] = "none"

settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=60,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")


def pytest_collection_finish():
    """The imported libraries never become garbage, so spare each collection the walk over them."""
    gc.freeze()
    gc.set_threshold(20_000)


@pytest.fixture(autouse=True)
def clean_environment(monkeypatch, tmp_path):
    """No test may see the developer's keys or `.env`, or search the web."""
    for name in Settings.model_fields:
        monkeypatch.delenv(name.upper(), raising=False)
    monkeypatch.setenv("SEARCH_PROVIDER", "docs")
    monkeypatch.setenv("EMBEDDING_MODEL", "none")
    monkeypatch.setenv("LANGSMITH_TRACING", "false")
    monkeypatch.chdir(tmp_path)


@pytest.fixture(autouse=True)
def default_log_levels():
    """A command that ran in this process may have silenced the logs."""
    for name in logs.OURS:
        logging.getLogger(name).setLevel(logging.NOTSET)


@pytest.fixture(scope="session")
def unavailable():
    """Skip for want of Postgres or a browser, except where .ci/run has installed them."""

    def give_up(reason):
        (pytest.fail if os.environ.get("FOOTNOTE_FULL_TESTS") else pytest.skip)(reason)

    return give_up
