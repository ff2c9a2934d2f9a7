"""Who the bot is, according to Slack."""

from dataclasses import dataclass
from typing import Any

import aiohttp
from slack_sdk.errors import SlackApiError
from slack_sdk.web.async_client import AsyncWebClient

from bot.domain.thread import Thread
from bot.settings import Settings
from graphs.errors import Failure


@dataclass(frozen=True)
class Identity:
    team: str
    user: str
    bot_id: str
    name: str = ""  # of the workspace
    url: str = ""
    enterprise: str = ""
    scopes: frozenset[str] = frozenset()

    @property
    def is_agent(self) -> bool:
        return "assistant:write" in self.scopes

    def wrote(self, message: dict[str, Any]) -> bool:
        return message.get("user") == self.user or message.get("bot_id") == self.bot_id

    def link(self, thread: Thread) -> str:
        return f"{self.url.rstrip('/')}/archives/{thread.channel}/p{thread.ts.replace('.', '')}"


def slack_client(
    settings: Settings, session: aiohttp.ClientSession | None = None
) -> AsyncWebClient:
    token = settings.slack_bot_token.get_secret_value() if settings.slack_bot_token else None
    # The SDK's own retries could post twice.
    return AsyncWebClient(
        token, base_url=f"{settings.slack_api_url}/", session=session, retry_handlers=[]
    )


async def identify(client: AsyncWebClient) -> Identity:
    try:
        response = await client.auth_test()
    except SlackApiError as error:
        raise Failure(
            f"Slack refused SLACK_BOT_TOKEN ({code_of(error)}). "
            "Copy it again from the app's OAuth & Permissions page."
        ) from None
    except (aiohttp.ClientError, OSError) as error:
        raise Failure(
            f"Cannot reach Slack ({type(error).__name__}). Check the network and SLACK_API_URL."
        ) from None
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
    """Returns a socket's address. The Socket Mode client would retry a bad token for ever."""
    try:
        return str((await client.apps_connections_open(app_token=token))["url"])
    except SlackApiError as error:
        raise Failure(
            f"Slack refused SLACK_APP_TOKEN ({code_of(error)}). Make one with the scope "
            "connections:write under Basic Information, and turn on Socket Mode."
        ) from None
    except (aiohttp.ClientError, OSError) as error:
        raise Failure(f"Cannot reach Slack ({type(error).__name__}). Check the network.") from None


def code_of(error: SlackApiError) -> str:
    data = getattr(error.response, "data", None)
    return str(data.get("error")) if isinstance(data, dict) else "no clear reply"
