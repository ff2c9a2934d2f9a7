"""Pairs the two events of one mention.

Slack sends `app_mention` and `message` in either order, and only `message` is sure to have the
files. So `message` is the one that is served, and `app_mention` stands in when it does not come.
"""

import asyncio
import logging

from cachetools import LRUCache

from bot.listeners.interaction import Json
from bot.slack.api import SlackApi, SlackRefused, Unreachable

log = logging.getLogger(__name__)

USUAL_GAP_SECONDS = 0.1
LONGEST_GAP_SECONDS = 1.0
MOST_REMEMBERED = 2000


class MentionDedup:
    """Merges the `app_mention` and `message` events that Slack sends for one mention."""

    def __init__(self, slack: SlackApi) -> None:
        self._slack = slack
        self._arrivals: LRUCache[tuple[str, str], asyncio.Event] = LRUCache(MOST_REMEMBERED)
        # The conversations for which the app lacks the scope, so that only mentions come.
        self.unreadable: set[str] = set()

    def note(self, message: Json) -> None:
        """Record that the `message` event of a mention has come."""
        self._arrival(message).set()
        self.unreadable.discard(message["channel"])

    async def complete(self, mention: Json) -> Json | None:
        """Return the mention with its files, or None if its `message` event is being served."""
        arrival = self._arrival(mention)
        if arrival.is_set():
            return None
        if "files" in mention:
            return mention
        arriving = asyncio.create_task(arrival.wait())
        fetching = asyncio.create_task(self._fetch(mention))
        try:
            done, _ = await asyncio.wait(
                [arriving, fetching],
                timeout=LONGEST_GAP_SECONDS,
                return_when=asyncio.FIRST_COMPLETED,
            )
        finally:
            arriving.cancel()
            fetching.cancel()
        if arrival.is_set():
            return None
        return mention | fetching.result() if fetching in done else mention

    async def _fetch(self, mention: Json) -> Json:
        """Ask Slack for the files, since the `message` may be lost or with another worker."""
        await asyncio.sleep(USUAL_GAP_SECONDS)
        try:
            if message := await self._read(mention):
                return {key: message[key] for key in ("files", "attachments") if key in message}
        except (SlackRefused, Unreachable) as error:
            if isinstance(error, SlackRefused) and error.code == "missing_scope":
                self.unreadable.add(mention["channel"])
                return {}  # the `message` event needs the same scope
            log.warning("left out %s", error)
        await asyncio.sleep(LONGEST_GAP_SECONDS)  # only the `message` event can tell now
        return {}

    async def _read(self, mention: Json) -> Json | None:
        """Return the message from its thread, if the rate limit has room for that."""
        if not self._slack.pace("conversations.replies").reserve():
            return None
        ts = mention["ts"]
        found = await self._slack.once(
            "conversations.replies",
            channel=mention["channel"],
            ts=mention.get("thread_ts") or ts,
            oldest=ts,
            latest=ts,
            inclusive=True,
        )
        return next((message for message in found["messages"] if message["ts"] == ts), None)

    def _arrival(self, event: Json) -> asyncio.Event:
        return self._arrivals.setdefault((event["channel"], event["ts"]), asyncio.Event())
