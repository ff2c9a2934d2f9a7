"""A click, a command or a form, and the ways to answer the person who sent it."""

import asyncio
import logging
from collections.abc import Awaitable, Callable, Coroutine
from dataclasses import dataclass
from typing import Any

from bot.domain.kinds import OpenThread
from bot.domain.schedule import Schedule
from bot.domain.thread import Thread
from bot.services import Bot
from bot.views.blocks import Message, View, note, notice
from graphs.errors import Failure

log = logging.getLogger(__name__)

TRIGGER_SECONDS = 1.0  # a trigger, which is the right to open a modal, lasts three

Json = dict[str, Any]
Ack = Callable[..., Awaitable[Any]]


class InvalidForm(Exception):
    """Keeps a submitted form open, with a complaint under some of its inputs, by block id."""

    def __init__(self, errors: dict[str, str]) -> None:
        self.errors = errors


@dataclass(frozen=True)
class Interaction:
    """What Slack sent for a click, a slash command, a shortcut or a submitted form.

    A button's value is an id, which may be followed by `@` and a page or another detail.
    """

    bot: Bot
    body: Json

    @property
    def user(self) -> str:
        return str(self.body.get("user_id") or self.body["user"]["id"])

    @property
    def channel(self) -> str:
        """Where it happened. It is empty for a modal and for Home."""
        return str(self.body.get("channel_id") or self.body.get("channel", {}).get("id", ""))

    @property
    def place(self) -> Thread:
        """That channel itself, outside any thread."""
        return Thread(team=self.bot.me.team, channel=self.channel)

    @property
    def is_form(self) -> bool:
        return self.body.get("type") == "view_submission"

    @property
    def action(self) -> str:
        return str(self.body["actions"][0]["action_id"])

    @property
    def about(self) -> str:
        """The id that the button or form carries."""
        if "actions" in self.body:
            return str(self.body["actions"][0]["value"].partition("@")[0])
        return str(self.body["view"]["private_metadata"])

    @property
    def detail(self) -> str:
        """What follows the id in a button's value."""
        return str(self.body["actions"][0]["value"].partition("@")[2])

    @property
    def page(self) -> int:
        return int(self.detail or 0)

    @property
    def thread(self) -> Thread:
        """The thread that the id belongs to."""
        return Thread.parse(self.about.partition(" ")[0])

    @property
    def entered(self) -> Json:
        """The state of a form's inputs, by block id and action id."""
        values: Json = self.body["view"]["state"]["values"]
        return values

    def typed(self, name: str) -> str:
        """Return what was typed into one of a form's text inputs."""
        return str(self.entered[name][name].get("value") or "").strip()

    @property
    def origin(self) -> str:
        """A command's channel and response URL. A form that it opens must carry them as its id."""
        return self.about if self.is_form else f"{self.channel} {self.body['response_url']}"

    def opening(
        self, question: str, *, effort: str = "", schedule: Schedule | None = None
    ) -> OpenThread:
        """Return the turn by which a command, or the form that it opened, starts a thread."""
        channel, response_url = self.origin.split(" ", 1)
        return OpenThread(
            thread=Thread(team=self.bot.me.team, channel=channel),
            user=self.user,
            text=question,
            effort=effort,
            schedule=schedule,
            response_url=response_url,
            click=self.body["view"]["id"] if self.is_form else self.body["trigger_id"],
        )

    def tell(self, message: Message | str) -> None:
        """Tell the person privately, where they are looking."""
        message = note(message) if isinstance(message, str) else message
        if self.body.get("container", {}).get("type") == "message" and "message" in self.body:
            ts = self.body["message"].get("thread_ts", "")
            self.bot.outbox.whisper(self.place.model_copy(update={"ts": ts}), self.user, message)
        elif url := self.body.get("response_url"):
            self.bot.background.start(self.bot.outbox.respond(url, message))
        else:
            self.show(notice(message.text))

    def show(self, view: View | Coroutine[Any, Any, View]) -> asyncio.Task[Any]:
        """Open a modal, or replace the one that they clicked in. It may be slow to build."""
        showing = self._put(view) if isinstance(view, dict) else self._put_when_built(view)
        return self.bot.background.start(showing)

    async def _put_when_built(self, building: Coroutine[Any, Any, View]) -> None:
        built = asyncio.create_task(_view_or_notice(building))
        await asyncio.wait([built], timeout=TRIGGER_SECONDS)
        stand_in = "" if built.done() else await self._put(notice("One moment…"))
        await self._put(await built, stand_in)

    async def _put(self, view: View, view_id: str = "") -> str:
        """Show a view, in place of the one with `view_id` if that is given. Return its id."""
        slack, current = self.bot.slack, self.body.get("view", {})
        if not view_id and current.get("type") == "modal" and "actions" in self.body:
            view_id = current["id"]
        if view_id:
            await slack.attempt("views.update", view_id=view_id, view=view)
            return view_id
        opened = await slack.attempt("views.open", trigger_id=self.body["trigger_id"], view=view)
        return str(opened["view"]["id"]) if opened else ""


async def _view_or_notice(building: Coroutine[Any, Any, View]) -> View:
    try:
        return await building
    except Failure as failure:
        return notice(str(failure))
    except Exception:
        log.exception("a view could not be built")
        return notice("Something went wrong on my side. The log has the details.")
