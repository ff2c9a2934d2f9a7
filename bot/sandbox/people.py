"""What people do in the workspace, sent to the app as Slack would send it."""

import asyncio
import json
from collections.abc import Iterable
from hashlib import sha256
from typing import Any
from uuid import uuid4

from bot.sandbox.block_kit import forms
from bot.sandbox.block_kit.validation import accept_view
from bot.sandbox.installation import Installation, Ticket
from bot.sandbox.methods import chat, views
from bot.sandbox.reading import choices_of, controls_in
from bot.sandbox.wire import APP_ID, TEAM_ID, ApiError, Json, only, without


class SimulatedPeople:
    def __init__(self, app: Installation) -> None:
        self.app = app
        self.workspace = app.workspace

    async def say(
        self,
        text: str,
        user: str = "UALICE",
        channel: str = "CGENERAL",
        thread_ts: str | None = None,
        files: Iterable[tuple[str, bytes]] = (),
        deliver: bool = True,
        **extra: Any,
    ) -> Json:
        """Post wire text (`<@U1>`, `&amp;`), and return the message once the app has acked it."""
        if self.workspace.channel(channel).archived:
            raise ApiError("is_archived")
        team = self.workspace.users.get(user, {}).get("team_id", TEAM_ID)
        content: Json = {"user": user, "text": text, "team": team, "client_msg_id": str(uuid4())}
        if self.workspace.channel(channel).ext_shared:
            content |= {"user_team": team, "source_team": team}
        if thread_ts:
            parent = self.workspace.messages[channel].get(thread_ts, {})
            content |= {"thread_ts": thread_ts, "parent_user_id": parent.get("user", "")}
        if shared := [self._upload(name, data, user) for name, data in files]:
            content |= {"subtype": "file_share", "files": shared}
        message = self.workspace.post(channel, content | extra)
        if deliver:
            await self._send(self.app.events_for(message))
        return message

    async def say_as_bot(
        self, text: str, bot_id: str, channel: str = "CGENERAL", **extra: Any
    ) -> Json:
        """Post as a workflow does: with a `bot_id` and no `user`."""
        content = {"subtype": "bot_message", "bot_id": bot_id, "username": "Workflow", "text": text}
        message = self.workspace.post(channel, content | extra)
        await self._send(self.app.events_for(message))
        return message

    async def edit(self, message: Json, text: str) -> Json:
        """Edit a message. An edited mention fires `app_mention` again, under a new event id."""
        before = self.workspace.message(message["channel"], message["ts"])
        edited = {"user": before["user"], "ts": self.workspace.next_ts()}
        after = self.workspace.put(before | {"text": text, "edited": edited})
        mentions = [each for each in self.app.events_for(after) if each["type"] == "app_mention"]
        await self._send(self.app.events_for_change(before, after) + mentions)
        return after

    async def delete(self, message: Json) -> None:
        message = self.workspace.message(message["channel"], message["ts"])
        await self._send(self.app.events_for_change(message, self.workspace.remove(message)))

    async def send_event(self, event: Json, retry: int = 0) -> None:
        """Deliver any event. The same event keeps its id, as it does when Slack retries."""
        digest = sha256(json.dumps(event, sort_keys=True).encode()).hexdigest()
        await self.app.delivery.event(self.app.wrapped(event, f"Ev{digest[:12].upper()}"), retry)

    async def open_home(self, user: str = "UALICE", tab: str = "home") -> None:
        event: Json = {"type": "app_home_opened", "user": user, "tab": tab}
        event |= {"channel": self.workspace.direct(user).id, "event_ts": self.workspace.next_ts()}
        if tab == "home" and user in self.workspace.homes:
            event["view"] = self.workspace.homes[user]
        await self.send_event(event)

    async def command(
        self, command: str, text: str = "", user: str = "UALICE", channel: str = "CGENERAL"
    ) -> Json:
        place, person = self._place(channel), self._person(user)
        payload = {
            "command": command,
            "text": text,
            "api_app_id": APP_ID,
            "team_id": TEAM_ID,
            "channel_id": channel,
            "channel_name": place["name"],
            "user_id": user,
            "user_name": person["name"],
            "trigger_id": self.app.tickets.trigger(user),
            "response_url": self._response_url(user, channel),
        }
        ack = await self.app.delivery.request("slash_commands", payload)
        if ack.get("text") or ack.get("blocks"):
            chat.respond(self.app, Ticket(user, channel), ack)
        return ack

    async def shortcut(self, callback_id: str, message: Json, user: str = "UALICE") -> None:
        await self._interact(
            "message_action",
            user,
            callback_id=callback_id,
            channel=self._place(message["channel"]),
            message=without(message, "channel"),
            message_ts=message["ts"],
            action_ts=self.workspace.next_ts(),
            response_url=self._response_url(user, message["channel"]),
        )

    async def click(self, surface: Json, label: str, user: str | None = None, nth: int = 0) -> None:
        """Press the `nth` button, or pick the option, that has this label in a message or view."""
        choices = list(choices_of(surface))
        matches = [choice for choice in choices if choice.label == label]
        if nth >= len(matches):
            raise ApiError("no_such_button", f"{label!r} not among {[c.label for c in choices]}")
        chosen, user = matches[nth], user or self._viewer(surface)
        await self.act(surface, chosen.block_id, chosen.control["action_id"], chosen.value, user)

    async def act(
        self, surface: Json, block_id: str, action_id: str, value: Any, user: str
    ) -> None:
        """Press one control, or set it to `value`."""
        controls = {
            (block["block_id"], control["action_id"]): control
            for block in surface.get("blocks", ())
            for control in controls_in(block)
        }
        if not (control := controls.get((block_id, action_id))):
            raise ApiError("no_such_button", "That button is no longer there.")
        action = {"block_id": block_id, "action_ts": self.workspace.next_ts()}
        action |= only(control, "type", "action_id") | forms.control_state(control, value)
        state = {"values": forms.state_of(surface, {block_id: {action_id: value}})}
        if "ts" in surface:
            where = self._in_message(surface, user) | {"state": state}
        else:
            container = {"type": "view", "view_id": surface["id"]}
            where = {"container": container, "view": surface | {"state": state}}
        await self._interact("block_actions", user, actions=[action], **where)

    async def submit(self, view: Json, values: Json | None = None, user: str | None = None) -> Json:
        """Fill in a modal and send it. Return the ack, or the errors that kept it from going."""
        if "submit" not in view:
            raise ApiError("no_such_button", "This modal has no submit button.")
        user = user or self._viewer(view)
        state = forms.state_of(view, values or {})
        if errors := forms.form_errors(view, state):
            return {"response_action": "errors", "errors": errors}
        ack = await self._interact(
            "view_submission", user, view=view | {"state": {"values": state}}
        )
        match ack.get("response_action"):
            case "errors":
                inputs = {each["block_id"] for each in view["blocks"] if each["type"] == "input"}
                if not ack["errors"].keys() <= inputs:
                    raise ApiError("invalid_arguments", "errors must be keyed by input blocks")
            case "update":
                views.update(self.app, {"view_id": view["id"], "view": ack["view"]})
            case "push":
                views.stack(self.workspace, user, accept_view(ack["view"], "modal"))
            case action:
                self._dismiss(view, user, everything=action == "clear")
        return ack

    async def close_modal(self, user: str = "UALICE", everything: bool = False) -> None:
        if stack := self.workspace.modals[user]:
            self._dismiss(stack[-1], user, everything)

    def _dismiss(self, view: Json, user: str, everything: bool) -> None:
        stack = self.workspace.modals[user]
        stack[:] = [] if everything else [each for each in stack if each["id"] != view["id"]]
        self.workspace.changed()

    async def _send(self, events: list[Json]) -> None:
        await asyncio.gather(*(self.app.delivery.event(self.app.wrapped(each)) for each in events))

    async def _interact(self, kind: str, user: str, **details: Any) -> Json:
        payload = {
            "type": kind,
            "api_app_id": APP_ID,
            "team": {"id": TEAM_ID, "domain": "sandbox"},
            "user": self._person(user),
            "trigger_id": self.app.tickets.trigger(user),
            **details,
        }
        return await self.app.delivery.request("interactive", payload)

    def _in_message(self, message: Json, user: str) -> Json:
        channel, private = message["channel"], "visible_to" in message
        container = {"type": "message", "message_ts": message["ts"], "channel_id": channel}
        return {
            "container": container | only(message, "thread_ts") | {"is_ephemeral": private},
            "channel": self._place(channel),
            "response_url": self._response_url(user, channel, message),
            # Slack does not keep ephemeral messages, so it cannot send one back.
            **({} if private else {"message": without(message, "channel")}),
        }

    def _viewer(self, surface: Json) -> str:
        """Return who is most likely looking at a message or view."""
        if "ts" not in surface:
            return self.workspace.owner_of(surface["id"])
        channel = self.workspace.channel(surface["channel"])
        usual = channel.members[0] if channel.kind == "im" else "UALICE"
        return str(surface.get("visible_to", usual))

    def _person(self, id: str) -> Json:
        user = self.workspace.user(id)
        return only(user, "id", "name", "team_id") | {"username": user["name"]}

    def _place(self, id: str) -> Json:
        channel = self.workspace.channel(id)
        name = {"im": "directmessage", "group": "privategroup"}.get(channel.kind, channel.name)
        return {"id": id, "name": name}

    def _response_url(self, user: str, channel: str, clicked: Json | None = None) -> str:
        return f"{self.workspace.url}/respond/{self.app.tickets.response(user, channel, clicked)}"

    def _upload(self, name: str, content: bytes, user: str) -> Json:
        file = self.workspace.add_file(name, len(content), user)
        self.workspace.contents[file["id"]] = content
        return file
