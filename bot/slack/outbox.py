"""The outbox, which posts all messages to Slack. Each has a key, and is never posted twice."""

import asyncio
import logging
import time
from collections.abc import Awaitable, Callable
from contextlib import suppress
from typing import Any
from weakref import WeakValueDictionary

import aiohttp
from cachetools import LRUCache
from slack_sdk.webhook.async_client import AsyncWebhookClient
from sqlalchemy import Row, Text, bindparam, cast, delete, select, update
from sqlalchemy.ext.asyncio import AsyncEngine

from bot.background import Background
from bot.domain.thread import Thread
from bot.slack.api import (
    PATIENCE_SECONDS,
    THREAD_GONE,
    UPLOAD_BLOCKED,
    Json,
    RateLimited,
    SlackApi,
    SlackRefused,
    Unreachable,
    with_retries,
)
from bot.store.tables import posts
from bot.views.blocks import Message
from graphs.errors import Failure
from graphs.events import Attachment
from graphs.resources.database import insert_new

log = logging.getLogger(__name__)

UPLOAD_SECONDS = 15  # a file is not worth holding up its thread for longer
MOST_SEARCHED_REPLIES = 20_000  # they come oldest first, so a lost post is at the end
MOST_SEARCHED_HISTORY = 2000
_EDIT_TEXT = cast(posts.c.last_edit, Text)  # Postgres cannot compare JSON
_GET = select(posts, _EDIT_TEXT.label("edit_text")).where(posts.c.key == bindparam("which"))
_SET = update(posts).where(posts.c.key == bindparam("which"))

Match = Callable[[Json], bool]


def post_arguments(key: str, thread: Thread, message: Message) -> Json:
    """Return the arguments of `chat.postMessage`, with the key in the metadata to find it by."""
    return {
        "channel": thread.channel,
        "thread_ts": thread.ts or None,
        "unfurl_links": False,
        "unfurl_media": False,
        "metadata": {"event_type": "footnote_post", "event_payload": {"key": key}},
        **message.arguments(),
    }


def key_of(message: Json) -> str | None:
    key: str | None = message.get("metadata", {}).get("event_payload", {}).get("key")
    return key


class Outbox:
    """Posts, edits and deletes the bot's messages. The table `posts` records each by its key."""

    def __init__(self, slack: SlackApi, database: AsyncEngine, background: Background) -> None:
        self._slack, self._database, self._background = slack, database, background
        self._whispered: LRUCache[str, bool] = LRUCache(1000)
        self._editing: WeakValueDictionary[str, asyncio.Lock] = WeakValueDictionary()

    async def post(
        self, key: str, thread: Thread, message: Message, *, broadcast: bool = False
    ) -> str:
        """Return the message's `ts`, waiting out any outage. Raises `SlackRefused`."""

        async def send() -> str:
            response = await self._slack.once(
                "chat.postMessage",
                reply_broadcast=broadcast or None,
                **post_arguments(key, thread, message),
            )
            # Slack puts a reply to a deleted message at the top level, and calls that success.
            if thread.ts and "message" in response and not response["message"].get("thread_ts"):
                await self._take_back(thread, response["ts"])
                raise SlackRefused("chat.postMessage", THREAD_GONE)
            return str(response["ts"])

        return await self._once(key, thread, send, _carries(key))

    async def claim(self, key: str, thread: Thread) -> bool:
        """Return True to the first caller on any worker. Two must not `post` one key at once."""
        return await self._record(f"{key}/claim", thread)

    async def upload(self, key: str, thread: Thread, file: Attachment, *, after: str = "") -> None:
        """Share a file. Raises `Failure` if it is refused or does not get through in time.

        A file carries no key, so a lost one is known by its name and size, among the messages
        that follow the `ts` in `after`.
        """
        if not after and not thread.ts:
            latest = await self._slack.attempt(
                "conversations.history", channel=thread.channel, limit=1
            )
            after = latest["messages"][0]["ts"] if latest and latest["messages"] else ""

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

        def shares_it(message: Json) -> bool:
            ours = message.get("bot_id") or message.get("upload")
            files = [(f.get("name"), f.get("size")) for f in message.get("files", [])]
            is_later = float(message["ts"]) > float(after or 0)
            return bool(ours) and is_later and (file.name, len(file.content)) in files

        try:
            await self._once(key, thread, send, shares_it, UPLOAD_SECONDS)
        except (SlackRefused, Unreachable) as error:
            code = error.code if isinstance(error, SlackRefused) else UPLOAD_BLOCKED
            raise Failure(_upload_problem(file, code)) from None

    async def edit(self, thread: Thread, ts: str, message: Message) -> None:
        """Try once to make an edit that a later one will replace. Raises `SlackRefused`."""
        with suppress(Unreachable):
            await self._slack.once(
                "chat.update", channel=thread.channel, ts=ts, **message.arguments()
            )

    def acknowledge(self, thread: Thread, ts: str) -> bool:
        """React with 👀 to a message whose answer has to wait. Return False if there is no room."""
        if has_room := self._slack.pace("reactions.add").reserve():
            self._background.start(
                self._slack.attempt(
                    "reactions.add", channel=thread.channel, timestamp=ts, name="eyes"
                )
            )
        return has_room

    async def respond(self, response_url: str, message: Message, *, replace: bool = False) -> None:
        """Reply privately to a command or click. This works where the bot is not a member."""
        body = {**message.arguments(), "response_type": "ephemeral", "replace_original": replace}
        try:
            await AsyncWebhookClient(response_url, retry_handlers=[]).send_dict(body)
        except (aiohttp.ClientError, OSError) as error:
            log.warning("left out a private reply: %s", type(error).__name__)

    async def find(self, key: str) -> str | None:
        """Return the `ts` of what was posted under `key`, even if a crash lost the record."""
        if (row := await self._row(key)) is None:
            return None
        if row.ts is not None:
            return str(row.ts)
        with suppress(SlackRefused):  # its thread is gone
            if ts := await self._look_for(Thread.parse(row.thread), _carries(key)):
                await self._note(key, ts=ts)
                return ts
        return None

    async def settle(self, key: str, message: Message | None) -> None:
        """Edit a message for good, or delete it. It is done in the background, or at a start."""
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
        """Post a note that only `user` sees. Under a `key`, this process sends it once."""
        if key in self._whispered:
            return
        if key:
            self._whispered[key] = True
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
        self,
        key: str,
        thread: Thread,
        send: Callable[[], Awaitable[str]],
        match: Match,
        patience: float = PATIENCE_SECONDS,
    ) -> str:
        """Call `send` until Slack has it, and return its `ts`.

        After a try that may have got through, look for a message that fits `match` first.
        """
        may_be_posted = not await self._record(key, thread)
        if may_be_posted and (row := await self._row(key)) and row.ts is not None:
            return str(row.ts)

        async def try_once() -> str:
            nonlocal may_be_posted
            if may_be_posted and (found := await self._look_for(thread, match)):
                return found
            may_be_posted = True
            try:
                return await send()
            except RateLimited:
                may_be_posted = False
                raise

        try:
            ts = await with_retries(try_once, patience)
        except SlackRefused:
            async with self._database.begin() as connection:
                await connection.execute(delete(posts).where(posts.c.key == key))
            raise
        await self._note(key, ts=ts)
        return ts

    async def _look_for(self, thread: Thread, match: Match) -> str | None:
        """Find a message that may have reached Slack. Raises `SlackRefused` if its thread is gone.

        The search has no bound in time, since this host's clock may be far from Slack's.
        """
        method = "conversations.replies" if thread.ts else "conversations.history"
        try:
            messages = await self._slack.pages(
                method,
                "messages",
                MOST_SEARCHED_REPLIES if thread.ts else MOST_SEARCHED_HISTORY,
                channel=thread.channel,
                include_all_metadata=True,
                **({"ts": thread.ts} if thread.ts else {}),
            )
        except SlackRefused as error:
            if thread.ts and error.code == THREAD_GONE:
                top_level = thread.model_copy(update={"ts": ""})
                if stray := await self._look_for(top_level, lambda m: bool(key_of(m)) and match(m)):
                    await self._take_back(thread, stray)
                raise
            # A second copy is better than none.
            log.warning("could not look for an earlier copy: %s", error)
            return None
        return next((str(message["ts"]) for message in messages if match(message)), None)

    async def _take_back(self, thread: Thread, ts: str) -> None:
        """Delete a reply that Slack put at the top level because its thread was gone."""
        with suppress(SlackRefused):  # it is gone already
            await self._slack.call("chat.delete", channel=thread.channel, ts=ts)

    async def _send_last_edit(self, key: str) -> None:
        """Send a message's stored edit. One that is being retried must not land after a newer."""
        async with self._editing.setdefault(key, asyncio.Lock()):
            row = await self._row(key)
            if row is None or row.last_edit is None:
                return
            method = "chat.update" if row.last_edit else "chat.delete"
            try:
                await self._slack.call(method, channel=row.channel, ts=row.ts, **row.last_edit)
            except SlackRefused as error:  # someone deleted it, or archived the channel
                log.info("last edit dropped: %s", error)
            sent = update(posts).where(posts.c.key == key, row.edit_text == _EDIT_TEXT)
            async with self._database.begin() as connection:
                await connection.execute(sent.values(last_edit=None))

    async def _record(self, key: str, thread: Thread) -> bool:
        """Store a key, and return True if it is new."""
        values = {"thread": thread.id, "channel": thread.channel, "created_at": time.time()}
        async with self._database.begin() as connection:
            return await insert_new(connection, posts, key=key, **values)

    async def _row(self, key: str) -> Row[Any] | None:
        async with self._database.connect() as connection:
            return (await connection.execute(_GET, {"which": key})).first()

    async def _note(self, key: str, **values: Any) -> None:
        async with self._database.begin() as connection:
            await connection.execute(_SET, {"which": key, **values})


def _upload_problem(file: Attachment, code: str) -> str:
    if code == UPLOAD_BLOCKED:
        return (
            f"I could not upload {file.name}, because nothing gets through to Slack's file host. "
            "Whoever runs me can let files.slack.com through the proxy or firewall."
        )
    return f"Slack refused the file {file.name} ({code}). Run footnote doctor."


def _carries(key: str) -> Match:
    return lambda message: key_of(message) == key
