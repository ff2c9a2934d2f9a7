import os

import pytest
from hypothesis import HealthCheck, settings

settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=60,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def unavailable():
    """Skip for want of Postgres or a browser, except where .ci/run has installed them."""

    def give_up(reason):
        (pytest.fail if os.environ.get("FOOTNOTE_FULL_TESTS") else pytest.skip)(reason)

    return give_up
