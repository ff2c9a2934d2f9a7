"""A click, a command or a form, and the ways to answer the person who sent it."""

import asyncio
import logging
from collections.abc import Awaitable, Callable, Coroutine
from dataclasses import dataclass
from typing import Any

from bot.domain.thread import Thread
from bot.services import Bot
from bot.views.blocks import Message, View, note, notice
from graphs.errors import Failure

log = logging.getLogger(__name__)

TRIGGER_SECONDS = 1.0  # a trigger lasts three

Json = dict[str, Any]
Ack = Callable[..., Awaitable[Any]]


@dataclass(frozen=True)
class Interaction:
    bot: Bot
    body: Json

    @property
    def user(self) -> str:
        return str(self.body.get("user_id") or self.body["user"]["id"])

    @property
    def channel(self) -> str:
        return str(self.body.get("channel_id") or self.body.get("channel", {}).get("id", ""))

    @property
    def action(self) -> str:
        return str(self.body["actions"][0]["action_id"])

    @property
    def about(self) -> str:
        """The id that the button or form carries."""
        if "actions" in self.body:
            return self._value.partition("@")[0]
        return str(self.body["view"]["private_metadata"])

    @property
    def place_in_list(self) -> str:
        """The page or cursor that follows the id in a pager's button."""
        return self._value.partition("@")[2]

    @property
    def _value(self) -> str:
        return str(self.body["actions"][0]["value"])

    @property
    def page(self) -> int:
        return int(self.place_in_list or 0)

    @property
    def thread(self) -> Thread:
        return Thread.parse(self.about.partition(" ")[0])

    @property
    def entered(self) -> Json:
        values: Json = self.body["view"]["state"]["values"]
        return values

    def tell(self, message: Message | str) -> None:
        """Privately, where they are looking."""
        message = note(message) if isinstance(message, str) else message
        if self.body.get("container", {}).get("type") == "message" and "message" in self.body:
            ts = self.body["message"].get("thread_ts", "")
            place = Thread(team=self.bot.me.team, channel=self.channel, ts=ts)
            self.bot.outbox.whisper(place, self.user, message)
        elif url := self.body.get("response_url"):
            self.bot.background.start(self.bot.outbox.respond(url, message))
        else:
            self.bot.background.start(self._put(notice(message.text)))

    def show(self, view: View | Coroutine[Any, Any, View]) -> asyncio.Task[Any]:
        """Open a modal, or replace the one that they clicked in. It may be slow to build."""
        showing = self._put(view) if isinstance(view, dict) else self._build(view)
        return self.bot.background.start(showing)

    async def _build(self, building: Coroutine[Any, Any, View]) -> None:
        task, view_id = asyncio.create_task(_or_notice(building)), ""
        if not (await asyncio.wait([task], timeout=TRIGGER_SECONDS))[0]:
            view_id = await self._put(notice("One moment…"))
        await self._put(await task, view_id)

    async def _put(self, view: View, view_id: str = "") -> str:
        current = self.body.get("view", {})
        if view_id or (current.get("type") == "modal" and "actions" in self.body):
            await self.bot.slack.attempt(
                "views.update", view_id=view_id or current["id"], view=view
            )
            return view_id or str(current["id"])
        opened = await self.bot.slack.attempt(
            "views.open", trigger_id=self.body["trigger_id"], view=view
        )
        return str(opened["view"]["id"]) if opened else ""


async def _or_notice(building: Coroutine[Any, Any, View]) -> View:
    try:
        return await building
    except Failure as failure:
        return notice(str(failure))
    except Exception:
        log.exception("a view could not be built")
        return notice("Something went wrong on my side. The log has the details.")
