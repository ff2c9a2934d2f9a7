"""Keeps every ack within Slack's three seconds, however slow a listener is."""

import asyncio
import json
from collections.abc import Awaitable
from typing import Any

from slack_bolt import BoltResponse
from slack_bolt.async_app import AsyncApp
from slack_bolt.request.async_request import AsyncBoltRequest

from bot.listeners.interaction import Interaction, Json
from bot.services import Bot
from bot.views.blocks import Message, View, context, notice, plain
from graphs.text import storable

ACK_SECONDS = 1.8
ACK_TRAVEL_SECONDS = 0.5  # an edit of a modal must not overtake the ack
_VIEW_FIELDS = ("type", "title", "submit", "close", "callback_id", "private_metadata")


class FastAckApp(AsyncApp):
    """A Bolt app that cleans each payload, and acks for a listener that is late.

    An event is still acked only by its listener, so that Slack sends it again if it was not
    stored. Slack never sends a click, command or form again, so holding their ack gains nothing.
    """

    def __init__(self, bot: Bot, **options: Any) -> None:
        super().__init__(**options)
        self._bot = bot

    async def async_dispatch(self, req: AsyncBoltRequest) -> BoltResponse:
        req.body = storable(req.body)
        if "trigger_id" not in req.body:
            return await super().async_dispatch(req)
        dispatch = self._bot.background.start(super().async_dispatch(req))
        if (await asyncio.wait([dispatch], timeout=ACK_SECONDS))[0]:
            response: BoltResponse = dispatch.result()
            return response
        self._bot.background.start(_reply_late(Interaction(self._bot, req.body), dispatch))
        if req.body.get("type") == "view_submission":
            waiting = {"response_action": "update", "view": notice("One moment…")}
            return BoltResponse(status=200, body=waiting)
        return BoltResponse(status=200)


async def _reply_late(request: Interaction, dispatch: Awaitable[BoltResponse]) -> None:
    """Show what the listener's own ack would have shown."""
    bot, body = request.bot, (await dispatch).body
    ack: Json = json.loads(body) if body.startswith("{") else {"text": body}
    if request.body.get("type") == "view_submission":
        await asyncio.sleep(ACK_TRAVEL_SECONDS)
        form = request.body["view"]
        await bot.slack.attempt("views.update", view_id=form["id"], view=_view_after(form, ack))
    elif ack.get("text") or ack.get("blocks"):
        request.tell(Message(ack.get("text", ""), ack.get("blocks", [])))


def _view_after(form: Json, ack: Json) -> View:
    match ack.get("response_action"):
        case "update":
            return dict(ack["view"])
        case "push":
            return _refilled(form, ack["view"]["blocks"])
        case "errors":
            return _refilled(form, [context(plain(error)) for error in ack["errors"].values()])
    return notice("Done. You can close this.")


def _refilled(form: Json, remarks: list[Json]) -> View:
    """The form again, with what they entered, under the reasons why it was not accepted."""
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
