import pytest

from tests.bot.slack.channels.company import DECISION, add_people, reader, write


@pytest.fixture
def company_with(office_with):
    """An office with #launch, the private #board, and a decision of Bob's in each."""

    async def make(**settings):
        office = await office_with(**settings)
        office.model.respond = reader
        add_people(office.slack)
        office.slack.add_channel("CLAUNCH")
        office.slack.add_channel("CBOARD", private=True)
        office.decisions = {
            channel: write(office.slack, channel, DECISION, days_ago=2)
            for channel in ("CLAUNCH", "CBOARD")
        }
        return office

    return make


@pytest.fixture
async def company(company_with):
    return await company_with()
