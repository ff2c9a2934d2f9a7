"""Who the bot is, according to Slack."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

import aiohttp
from slack_sdk.errors import SlackApiError
from slack_sdk.web.async_client import AsyncWebClient

from bot.domain.thread import Thread
from bot.settings import Settings
from bot.slack.api import Json, code_of
from bot.slack.permalinks import Permalink
from graphs.errors import Failure

_APP_TOKEN_FIX = (
    "Make one with the scope connections:write under Basic Information, and turn on Socket Mode."
)


@dataclass(frozen=True)
class Identity:
    team: str
    user: str
    bot_id: str
    name: str  # of the workspace
    url: str
    enterprise: str
    scopes: frozenset[str]

    @property
    def is_agent(self) -> bool:
        return "assistant:write" in self.scopes

    def wrote(self, message: Json) -> bool:
        return message.get("user") == self.user or message.get("bot_id") == self.bot_id

    def link(self, thread: Thread) -> str:
        return Permalink(thread.channel, thread.ts).at(self.url)


def slack_client(
    settings: Settings, session: aiohttp.ClientSession | None = None
) -> AsyncWebClient:
    token = settings.slack_bot_token.get_secret_value() if settings.slack_bot_token else None
    # The SDK's own retries could post twice.
    return AsyncWebClient(
        token, base_url=f"{settings.slack_api_url}/", session=session, retry_handlers=[]
    )


async def identify(client: AsyncWebClient) -> Identity:
    with _explained("SLACK_BOT_TOKEN", "Copy it again from the app's OAuth & Permissions page."):
        response = await client.auth_test()
    headers = {name.lower(): value for name, value in response.headers.items()}
    return Identity(
        team=response["team_id"],
        user=response["user_id"],
        bot_id=response.get("bot_id", "none"),
        name=response.get("team", ""),
        url=response.get("url", "https://slack.com/"),
        enterprise=response.get("enterprise_id", ""),
        scopes=frozenset(headers.get("x-oauth-scopes", "").replace(",", " ").split()),
    )


async def check_app_token(client: AsyncWebClient, token: str) -> str:
    """Return a socket's address. The Socket Mode client would retry a bad token for ever."""
    with _explained("SLACK_APP_TOKEN", _APP_TOKEN_FIX):
        return str((await client.apps_connections_open(app_token=token))["url"])


@contextmanager
def _explained(setting: str, fix: str) -> Iterator[None]:
    """Turn a failed call with this setting's token into a `Failure` that says how to mend it."""
    try:
        yield
    except SlackApiError as error:
        code = code_of(error) or "no clear reply"
        raise Failure(f"Slack refused {setting} ({code}). {fix}") from None
    except (aiohttp.ClientError, OSError) as error:
        raise Failure(
            f"Cannot reach Slack ({type(error).__name__}). Check the network and SLACK_API_URL."
        ) from None
