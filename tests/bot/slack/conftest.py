import pytest
from slack_sdk.web.async_client import AsyncWebClient

from bot.sandbox.server import LocalSlack
from bot.slack.api import SlackApi


@pytest.fixture
async def slack():
    async with LocalSlack() as slack:
        yield slack


@pytest.fixture
def api(slack):
    return SlackApi(AsyncWebClient(slack.bot_token, base_url=slack.api_url, retry_handlers=[]))
