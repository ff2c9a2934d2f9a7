from functools import partial

import pytest

from tests.bot.turns.helpdesk.desk import open_desk


@pytest.fixture
def desk_with(office_with, tmp_path):
    return partial(open_desk, office_with, tmp_path)


@pytest.fixture
async def desk(desk_with):
    return await desk_with()
