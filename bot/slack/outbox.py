"""The only way out to Slack. Each message has a key, and a key is never posted twice."""

import logging
import time
from collections import deque
from collections.abc import Awaitable, Callable
from contextlib import suppress
from typing import Any

import aiohttp
from slack_sdk.webhook.async_client import AsyncWebhookClient
from sqlalchemy import bindparam, delete, select, update
from sqlalchemy.ext.asyncio import AsyncEngine

from bot.background import Background
from bot.slack.address import Thread
from bot.slack.api import RateLimited, SlackApi, SlackRefused, Unreachable, persist
from bot.store.tables import posts
from bot.views.blocks import Message
from graphs.database import insert_new
from graphs.events import Attachment

log = logging.getLogger(__name__)

CLOCK_SKEW_SECONDS = 300
_SET = update(posts).where(posts.c.key == bindparam("which"))

Match = Callable[[dict[str, Any]], bool]


class Outbox:
    def __init__(self, slack: SlackApi, database: AsyncEngine, background: Background) -> None:
        self._slack, self._database, self._background = slack, database, background
        self._whispered: deque[str] = deque(maxlen=1000)

    async def post(
        self, key: str, thread: Thread, message: Message, *, broadcast: bool = False
    ) -> str:
        """Return the message's `ts`, waiting out any outage. Raises `SlackRefused`."""

        async def send() -> str:
            response = await self._slack.once(
                "chat.postMessage",
                channel=thread.channel,
                thread_ts=thread.ts or None,
                reply_broadcast=broadcast or None,
                unfurl_links=False,
                unfurl_media=False,
                metadata={"event_type": "footnote_post", "event_payload": {"key": key}},
                **message.arguments(),
            )
            return str(response["ts"])

        return await self._once(key, thread, send, _carries(key))

    async def upload(self, key: str, thread: Thread, file: Attachment) -> None:
        async def send() -> str:
            await self._slack.once(
                "files.upload.v2",
                channel=thread.channel,
                thread_ts=thread.ts or None,
                filename=file.name,
                title=file.name,
                file=file.content,
            )
            return ""  # Slack does not say which message it made

        def shares_it(message: dict[str, Any]) -> bool:
            ours = message.get("bot_id") or message.get("upload")
            files = [(f.get("name"), f.get("size")) for f in message.get("files", [])]
            return bool(ours) and (file.name, len(file.content)) in files

        await self._once(key, thread, send, shares_it)

    async def edit(self, thread: Thread, ts: str, message: Message) -> None:
        """One try, for an edit that a later one will replace. Raises `SlackRefused`."""
        with suppress(Unreachable):
            await self._slack.once(
                "chat.update", channel=thread.channel, ts=ts, **message.arguments()
            )

    def acknowledge(self, thread: Thread, ts: str) -> bool:
        """Show that a message was heard, when its answer has to wait and the limit allows."""
        if has_room := self._slack.pace("reactions.add").reserve():
            self._background.start(
                self._slack.attempt(
                    "reactions.add", channel=thread.channel, timestamp=ts, name="eyes"
                )
            )
        return has_room

    async def respond(self, response_url: str, message: Message, *, replace: bool = False) -> None:
        """A private reply to a command or click, which works where the bot is not a member."""
        body = {**message.arguments(), "response_type": "ephemeral", "replace_original": replace}
        try:
            await AsyncWebhookClient(response_url, retry_handlers=[]).send_dict(body)
        except (aiohttp.ClientError, OSError) as error:
            log.warning("left out a private reply: %s", type(error).__name__)

    async def find(self, key: str) -> str | None:
        """The `ts` of what was posted under `key`, even if a crash kept us from noting it."""
        async with self._database.connect() as connection:
            row = (await connection.execute(select(posts).where(posts.c.key == key))).first()
        if row is None or row.ts is not None:
            return row.ts if row else None
        if ts := await self._look(Thread.parse(row.thread), row.created_at, _carries(key)):
            await self._note(key, ts=ts)
        return ts

    async def settle(self, key: str, message: Message | None) -> None:
        """Give a message its last edit, or delete it. That goes on behind, and after a restart."""
        if await self.find(key):
            await self._note(key, last_edit=message.arguments() if message else {})
            self._background.start(self._send_last_edit(key))

    async def resume(self) -> None:
        """Send the last edits that an earlier process still owed."""
        async with self._database.connect() as connection:
            keys = await connection.scalars(
                select(posts.c.key).where(posts.c.last_edit.is_not(None))
            )
        for key in keys:
            self._background.start(self._send_last_edit(key))

    def whisper(self, thread: Thread, user: str, message: Message, key: str = "") -> None:
        """A note that only `user` sees. Under a `key`, this process sends it once."""
        if key and key in self._whispered:
            return
        self._whispered.append(key)
        self._background.start(
            self._slack.call(
                "chat.postEphemeral",
                channel=thread.channel,
                thread_ts=thread.ts or None,
                user=user,
                **message.arguments(),
            )
        )

    async def _once(
        self, key: str, thread: Thread, send: Callable[[], Awaitable[str]], match: Match
    ) -> str:
        since = time.time()
        async with self._database.begin() as connection:
            fresh = await insert_new(
                connection,
                posts,
                key=key,
                thread=thread.id,
                channel=thread.channel,
                created_at=since,
            )
            if not fresh:
                row = (await connection.execute(select(posts).where(posts.c.key == key))).one()
                if row.ts is not None:
                    return str(row.ts)
                since = row.created_at
        unsure = not fresh

        async def try_once() -> str:
            nonlocal unsure
            if unsure and (found := await self._look(thread, since, match)):
                return found
            unsure = True
            try:
                return await send()
            except RateLimited:
                unsure = False
                raise

        try:
            ts = await persist(try_once)
        except SlackRefused:
            async with self._database.begin() as connection:
                await connection.execute(delete(posts).where(posts.c.key == key))
            raise
        await self._note(key, ts=ts)
        return ts

    async def _look(self, thread: Thread, since: float, match: Match) -> str | None:
        method = "conversations.replies" if thread.ts else "conversations.history"
        try:
            messages = await self._slack.pages(
                method,
                "messages",
                2000,
                channel=thread.channel,
                oldest=f"{since - CLOCK_SKEW_SECONDS:.6f}",
                include_all_metadata=True,
                **({"ts": thread.ts} if thread.ts else {}),
            )
        except SlackRefused as error:  # a second copy is better than none
            log.warning("could not look for an earlier copy: %s", error)
            return None
        return next((str(message["ts"]) for message in messages if match(message)), None)

    async def _send_last_edit(self, key: str) -> None:
        async with self._database.connect() as connection:
            row = (await connection.execute(select(posts).where(posts.c.key == key))).first()
        if row is None or row.last_edit is None:
            return
        method = "chat.update" if row.last_edit else "chat.delete"
        try:
            await self._slack.call(method, channel=row.channel, ts=row.ts, **row.last_edit)
        except SlackRefused as error:  # someone deleted it, or archived the channel
            log.info("last edit dropped: %s", error)
        await self._note(key, last_edit=None)

    async def _note(self, key: str, **values: Any) -> None:
        async with self._database.begin() as connection:
            await connection.execute(_SET, {"which": key, **values})


def _carries(key: str) -> Match:
    return lambda message: message.get("metadata", {}).get("event_payload", {}).get("key") == key
