"""`footnote doctor --post`: posts one sample of each kind of message, and reads it back."""

import asyncio
import json
from collections.abc import Awaitable, Callable, Iterator
from dataclasses import dataclass
from functools import partial
from typing import Any, Self
from uuid import uuid4

from tenacity import retry, retry_if_exception_type, stop_after_attempt

from bot.cli.doctor import Results
from bot.cli.doctor.samples import Sample, progress_samples, sample_chart, samples
from bot.domain.thread import Thread
from bot.settings import Settings
from bot.slack.api import UPLOAD_BLOCKED, RateLimited, SlackApi, SlackRefused, Unreachable
from bot.slack.files import download
from bot.slack.identity import Identity, identify, slack_client
from bot.slack.outbox import key_of, post_arguments
from bot.views.blocks import Message, note
from graphs.errors import Failure
from graphs.events import Attachment

Json = dict[str, Any]

OPENING = "footnote doctor is posting samples in this thread. Their buttons run nothing."
FILE_NAME, FILE_CONTENT = "sample.txt", b"A sample file from footnote doctor.\n"
TRIES = 4
ADVICE = {
    "not_in_channel": "Invite the bot with /invite @Footnote.",
    "channel_not_found": "Give the channel's ID, and invite the bot with /invite @Footnote.",
    "is_archived": "Choose a channel that is not archived.",
    "missing_scope": "Add the missing scopes, and reinstall the app.",
    UPLOAD_BLOCKED: "Let files.slack.com through the proxy or firewall.",
}


async def check_posts(settings: Settings, channel: str) -> Results:
    """Yield a result for each kind of message. A kind that fails does not stop the others."""
    try:
        if not settings.slack_bot_token:
            raise Failure("--post needs SLACK_BOT_TOKEN.")
        slack = SlackApi(slack_client(settings))
        me = await identify(slack.client)
        sampler = await _SampleThread.open(
            slack, me, channel.strip("<>").partition("|")[0].lstrip("#")
        )
    except (Failure, SlackRefused, Unreachable) as error:
        yield "FAIL", f"Nothing was posted in {channel}: {_explain(error)}"
        return
    checks: dict[str, Callable[[], Awaitable[None]]] = {
        **{each.name: partial(sampler.show, each) for each in samples(sampler.turn, me.user)},
        "Progress, edited and deleted": sampler.edit_and_delete,
        "A reaction": sampler.react,
        "A file": sampler.upload,
        "A chart": sampler.upload_chart,
    }
    for name, check in checks.items():
        try:
            await check()
        except (Failure, SlackRefused, Unreachable) as error:
            yield "FAIL", f"{name}: {_explain(error)}"
        else:
            yield "ok", f"{name}: posted and read back."
    yield "note", f"See how they look: {me.link(sampler.thread)}"


@dataclass
class _SampleThread:
    """The thread that the samples go in. Each trial raises a `Failure` if Slack spoils it."""

    slack: SlackApi
    thread: Thread

    @classmethod
    async def open(cls, slack: SlackApi, me: Identity, channel: str) -> Self:
        opening = await cls(slack, Thread(team=me.team, channel=channel))._post(note(OPENING))
        return cls(slack, Thread(team=me.team, channel=opening["channel"], ts=opening["ts"]))

    @property
    def turn(self) -> str:
        return f"{self.thread.id}:0"

    async def show(self, sample: Sample) -> None:
        read = [await self._read_back(await self._post(each)) for each in sample.messages]
        blocks = [message.get("blocks") for message in read]
        parts, stored = list(_parts(blocks)), json.dumps(blocks, ensure_ascii=False)
        if missing := [word for word in sample.words if word not in stored]:
            raise Failure(f"Slack dropped “{missing[0]}”.")
        if any(part.get("type") in ("broadcast", "usergroup") for part in parts):
            raise Failure("Slack turned plain text into a mention of the channel.")
        # Where Slack has stored Markdown as rich text, that shows what it made of a citation.
        is_converted = not any(part.get("type") == "markdown" for part in parts)
        cited = any(p.get("url") == sample.link and "1" in str(p.get("text")) for p in parts)
        if sample.link and is_converted and not cited:
            raise Failure("Slack did not make a link of the citation.")

    async def edit_and_delete(self) -> None:
        first, last = progress_samples(self.turn)
        posted = await self._post(first)
        where = {"channel": self.thread.channel, "ts": posted["ts"]}
        await self._call("chat.update", **where, **last.arguments())
        if last.text not in json.dumps((await self._read_back(posted)).get("blocks")):
            raise Failure("The edit did not show.")
        await self._call("chat.delete", **where)
        if posted["ts"] in await self._replies():
            raise Failure("The message is still there after its deletion.")

    async def react(self) -> None:
        thread = self.thread
        await self._call("reactions.add", channel=thread.channel, timestamp=thread.ts, name="eyes")
        if not (await self._replies())[thread.ts].get("reactions"):
            raise Failure("The reaction did not show.")

    async def upload(self) -> None:
        if await self._round_trip(Attachment(name=FILE_NAME, content=FILE_CONTENT)) != FILE_CONTENT:
            raise Failure("The download differs from the upload.")

    async def upload_chart(self) -> None:
        """Upload a picture and download it. Slack may rewrite it, so its bytes are not compared."""
        chart = await asyncio.to_thread(sample_chart)
        if not (await self._round_trip(chart)).startswith(b"\x89PNG"):
            raise Failure("The download is not the picture that was uploaded.")

    async def _round_trip(self, file: Attachment) -> bytes:
        shared = await self._call(
            "files.upload.v2",
            channel=self.thread.channel,
            thread_ts=self.thread.ts,
            filename=file.name,
            file=file.content,
        )
        stored = (await self._call("files.info", file=shared["files"][0]["id"]))["file"]
        with await download(self.slack, stored, 2**20) as content:
            return content.read()

    async def _post(self, message: Message) -> Json:
        key = f"doctor/{uuid4().hex}"
        posted = await self._call("chat.postMessage", **post_arguments(key, self.thread, message))
        return posted | {"key": key}

    async def _read_back(self, posted: Json) -> Json:
        if (message := (await self._replies()).get(posted["ts"])) is None:
            raise Failure("The message is not in its thread.")
        if key_of(message) != posted["key"]:
            raise Failure("Slack dropped its metadata, so a fault could make it post twice.")
        return message

    async def _replies(self) -> dict[str, Json]:
        found = await self._call(
            "conversations.replies",
            channel=self.thread.channel,
            ts=self.thread.ts,
            include_all_metadata=True,
        )
        return {message["ts"]: message for message in found["messages"]}

    @retry(retry=retry_if_exception_type(RateLimited), stop=stop_after_attempt(TRIES), reraise=True)
    async def _call(self, method: str, **arguments: Any) -> Json:
        """Call Slack, waiting out a rate limit but no other fault."""
        return await self.slack.once(method, **arguments)


def _parts(value: Any) -> Iterator[Json]:
    """Yield every object in some blocks, however deep."""
    if isinstance(value, dict):
        yield value
        yield from _parts(list(value.values()))
    elif isinstance(value, list):
        for item in value:
            yield from _parts(item)


def _explain(error: Exception) -> str:
    if isinstance(error, SlackRefused):
        return f"Slack refused {error}. {ADVICE.get(error.code, '')}".strip()
    if isinstance(error, Unreachable):
        return f"Slack gave no clear reply to {error}. Try again."
    return str(error)
