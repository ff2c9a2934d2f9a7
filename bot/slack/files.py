"""Downloading what people attach."""

from tempfile import SpooledTemporaryFile
from typing import IO, Any

import aiohttp
from yarl import URL

from bot.slack.api import SlackApi
from graphs.errors import Failure

FILE_HOSTS = {"slack.com": "files.slack.com", "slack-gov.com": "files.slack-gov.com"}
TIMEOUT = aiohttp.ClientTimeout(total=600, sock_connect=10, sock_read=30)


async def download(slack: SlackApi, file: dict[str, Any], limit: int) -> IO[bytes]:
    """An open file at its start. The token goes to Slack's file host and follows no redirect."""
    name = file.get("name") or "The file"
    too_large = Failure(f"{name} is over {limit // 10**6:,} MB, which is the limit. Send a part.")
    if (file.get("size") or 0) > limit:
        raise too_large
    url = URL(file.get("url_private_download") or file.get("url_private") or "")
    if not _is_slacks(url, URL(slack.client.base_url)):
        raise Failure(
            f"{name} is not stored in Slack, so I cannot open it. Upload the file itself."
        )
    content: IO[bytes] = SpooledTemporaryFile(max_size=8_000_000)  # noqa: SIM115
    headers = {"Authorization": f"Bearer {slack.client.token}"}
    try:
        async with (
            aiohttp.ClientSession(timeout=TIMEOUT, trust_env=True) as session,
            session.get(url, headers=headers, allow_redirects=False) as response,
        ):
            is_login = response.content_type == "text/html" and "htm" not in name.lower()[-5:]
            if response.status != 200 or is_login:
                raise Failure(
                    f"Slack would not give me {name}. It may be deleted, or the app may lack the "
                    "scope files:read."
                )
            async for chunk in response.content.iter_chunked(2**16):
                if content.tell() + len(chunk) > limit:
                    raise too_large
                content.write(chunk)
    except BaseException as error:
        content.close()
        if isinstance(error, aiohttp.ClientError | OSError):
            raise Failure(f"{name} could not be downloaded. Send it again.") from None
        raise
    content.seek(0)
    return content


def _is_slacks(url: URL, api: URL) -> bool:
    if host := FILE_HOSTS.get((api.host or "").removeprefix("www.")):
        return (url.scheme, url.host, url.port) == ("https", host, 443)
    return url.absolute and url.origin() == api.origin()
