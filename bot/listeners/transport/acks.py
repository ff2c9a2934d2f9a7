"""Acks each payload within Slack's three seconds, and only once its work is on disk."""

import asyncio
import json
import time
from collections.abc import Awaitable
from typing import Any

from slack_bolt import BoltResponse
from slack_bolt.async_app import AsyncApp
from slack_bolt.request.async_request import AsyncBoltRequest

from bot.listeners.interaction import Interaction, Json
from bot.services import Bot
from bot.store.backend.faults import is_storage_fault
from bot.views.blocks import MENU, Message, View, context, notice, plain
from graphs.text.unicode import storable

ACK_SECONDS = 1.8
ACK_TRAVEL_SECONDS = 0.5  # an edit of a modal must not overtake the ack
_VIEW_FIELDS = ("type", "title", "submit", "close", "callback_id", "private_metadata")


class FastAckApp(AsyncApp):
    """A Bolt app that cleans each payload, and acks for a listener that is late.

    An event is acked only by its listener, so that Slack sends it again if it was not stored.
    Slack never sends a click, command or form again, so a late one waits in the inbox.
    """

    def __init__(self, bot: Bot, **options: Any) -> None:
        super().__init__(**options)
        self._bot = bot
        self._late: set[str] = set()  # the triggers of the stored requests that are being served

    async def async_dispatch(self, req: AsyncBoltRequest) -> BoltResponse:
        req.body = _as_a_click(storable(req.body))
        if "trigger_id" in req.body:
            response = await self._dispatch_in_time(req)
        else:
            response = await super().async_dispatch(req)
        with self._bot.backpressure.arrival():
            await self._bot.engine.persistence.syncer.sync()
        return response

    async def resume(self, age: float) -> None:
        """Serve the requests that a crash left in the inbox, once they are `age` seconds old."""
        for body in await self._bot.inbox.requests_before(time.time() - age):
            if body["trigger_id"] not in self._late:
                request = AsyncBoltRequest(body=body, mode="socket_mode")
                self._finish_late(body, super().async_dispatch(request))

    async def _dispatch_in_time(self, req: AsyncBoltRequest) -> BoltResponse:
        """Return the listener's ack. If it is late, store the request and ack in its place."""
        bot, request = self._bot, Interaction(self._bot, req.body)
        dispatch: asyncio.Task[BoltResponse] = bot.background.start(super().async_dispatch(req))
        await asyncio.wait([dispatch], timeout=ACK_SECONDS)
        if dispatch.done():
            return dispatch.result()
        try:
            await bot.inbox.add_request(request.user, req.body)
        except Exception as error:
            if not is_storage_fault(error):
                raise
            return await dispatch  # it is not stored, so only its listener may ack it
        self._finish_late(req.body, dispatch)
        if request.is_form:
            waiting = {"response_action": "update", "view": notice("One moment…")}
            return BoltResponse(status=200, body=waiting)
        return BoltResponse(status=200)

    def _finish_late(self, body: Json, dispatch: Awaitable[BoltResponse]) -> None:
        """Let the listener of a stored request finish, and then show what it would have acked."""

        async def finish() -> None:
            try:
                response = await dispatch
                await self._bot.inbox.remove_request(body)
                await _reply_late(Interaction(self._bot, body), response)
            finally:
                self._late.discard(body["trigger_id"])

        self._late.add(body["trigger_id"])
        self._bot.background.start(finish())


def _as_a_click(body: Json) -> Json:
    """Turn a choice in one of our menus into a click on the button that it stands for."""
    match body.get("actions"):
        case [{"action_id": id, "selected_option": {"value": chosen}} as control] if id == MENU:
            action, _, value = chosen.partition(" ")
            return body | {"actions": [control | {"action_id": action, "value": value}]}
    return body


async def _reply_late(request: Interaction, response: BoltResponse) -> None:
    """Show what the listener's own ack would have shown, had it been in time."""
    bot, body = request.bot, response.body
    ack: Json = json.loads(body) if body.startswith("{") else {"text": body}
    if request.is_form:
        await asyncio.sleep(ACK_TRAVEL_SECONDS)
        form = request.body["view"]
        await bot.slack.attempt("views.update", view_id=form["id"], view=_view_after(form, ack))
    elif ack.get("text") or ack.get("blocks"):
        request.tell(Message(ack.get("text", ""), ack.get("blocks", [])))


def _view_after(form: Json, ack: Json) -> View:
    """Return what a submitted form turns into, by the ack that came too late to do that."""
    match ack.get("response_action"):
        case "update":
            return dict(ack["view"])
        case "push":
            return _refilled(form, ack["view"]["blocks"])
        case "errors":
            return _refilled(form, [context(plain(error)) for error in ack["errors"].values()])
    return notice("Done. You can close this.")


def _refilled(form: Json, remarks: list[Json]) -> View:
    """Return the form again, with what was entered, under the reasons why it was refused."""
    blocks = []
    for block in form["blocks"]:
        if block["type"] == "input":
            element = block["element"]
            entered = form["state"]["values"][block["block_id"]][element["action_id"]]
            blank = {k: v for k, v in element.items() if not k.startswith("initial_")}
            filled = {
                f"initial_{name.removeprefix('selected_')}": value
                for name, value in entered.items()
                if name != "type" and value
            }
            block = block | {"element": blank | filled}
        blocks.append(block)
    return {key: form[key] for key in _VIEW_FIELDS if form.get(key)} | {"blocks": remarks + blocks}
